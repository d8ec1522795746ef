/* The known-answer test that a device must pass before it is given pixels. Some drivers build and
 * run every kernel without complaint, and compute wrongly: Mesa's llvmpipe, for one, leaves a loop
 * after 65,535 iterations. The verdict is cached for each device and driver version. */
#include <math.h>
#include <string.h>

#include "device/cache.h"
#include "device/internal.h"
#include "device/pocl/cache.h"

#define RIGHT "right"
#define WRONG "wrong"

enum { ITEMS = 4, ANSWERS = 7, TURNS = 100000 };

/* OpenCL 1.2 fixes each of these results to the bit. */
static const char source[] =
    "#pragma OPENCL FP_CONTRACT OFF\n"
    "kernel void trial(int turns, global const float *given, global uint *answers) {\n"
    "    uint item = get_global_id(0), state = item;\n"
    "    for (int turn = 0; turn < turns; turn++)\n"
    "        state = (state ^ state >> 15) * 1664525u + turn;\n"
    "    float v = given[item];\n"
    "    global uint *answer = answers + 7 * item;\n"
    "    answer[0] = state;\n"
    "    answer[1] = (ulong)state * state >> 32;\n"
    "    answer[2] = as_uint(rint(v));\n"
    "    answer[3] = convert_uchar_sat_rte(v);\n"
    "    answer[4] = as_uint(fma(v, v, -(v * v)));\n"
    "    answer[5] = as_uint((vload4(0, given) * v).w);\n"
    "    answer[6] = given[4] != given[4] ? as_uint(fmin(given[4], v)) : 0;\n"
    "}\n";
static const float given[ITEMS + 1] = {2.5F, 3.5F, 1000.7F, 0.1F, NAN};

static uint32_t bits_of(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static bool are_right(uint32_t answers[ITEMS][ANSWERS])
{
    for (uint32_t item = 0; item < ITEMS; item++) {
        uint32_t state = item;
        for (uint32_t turn = 0; turn < TURNS; turn++)
            state = (state ^ state >> 15) * 1664525U + turn;
        float v = given[item], square = v * v;
        const uint32_t expected[ANSWERS] = {state,
                                            (uint32_t)((uint64_t)state * state >> 32),
                                            bits_of(rintf(v)),
                                            (uint32_t)fminf(rintf(v), UINT8_MAX),
                                            bits_of(fmaf(v, v, -square)),
                                            bits_of(given[3] * v),
                                            bits_of(v)};
        if (memcmp(answers[item], expected, sizeof expected) != 0)
            return false;
    }
    return true;
}

static bool fetch_answers(ht_queue *queue, ht_program *program, uint32_t answers[ITEMS][ANSWERS],
                          GError **error)
{
    const int64_t bytes = sizeof(uint32_t[ITEMS][ANSWERS]);
    ht_kernel *kernel = ht_queue_kernel(queue, program, "trial", error);
    ht_memory *from = kernel ? ht_buffer_new(queue, sizeof given, error) : NULL;
    ht_memory *to = from ? ht_buffer_new(queue, bytes, error) : NULL;
    const ht_launch launch = {
        kernel,        "trial", (int32_t[]){TURNS}, 1, (ht_memory *[]){from, to}, 2,
        {ITEMS, 1, 1}, {1, 1}};
    return to && ht_queue_write(queue, from, 0, sizeof given, given, error) &&
           ht_queue_launch(queue, &launch, error) &&
           ht_queue_read(queue, to, 0, bytes, answers, error) && ht_queue_finish(queue, error);
}

/* Returns RIGHT or WRONG, or NULL if the kernel could not run. */
static const char *run_test(ht_device *device, GError **error)
{
    uint32_t answers[ITEMS][ANSWERS] = {0};
    ht_program *program =
        ht_device_serial_program(device, source, (const char *[]){"trial", NULL}, error);
    ht_queue *queue = program ? ht_queue_new(device, error) : NULL;
    bool ran = queue && fetch_answers(queue, program, answers, error);
    ht_queue_free(queue);
    if (!ran)
        return NULL;
    return are_right(answers) ? RIGHT : WRONG;
}

/* If halotile's cache is off, the verdict goes in PoCL's, since PoCL cannot run without one. */
static bool keeps_with_pocl(const ht_device *device)
{
    return ht_device_is_pocl(device) && !ht_binary_can_store();
}

static char *load_verdict(const ht_device *device, const char *key)
{
    g_autoptr(GBytes) kept = ht_binary_load(key);
    if (kept)
        return g_strndup(g_bytes_get_data(kept, NULL), g_bytes_get_size(kept));
    return keeps_with_pocl(device) ? ht_pocl_note_load(key) : NULL;
}

static void store_verdict(const ht_device *device, const char *key, const char *verdict)
{
    if (keeps_with_pocl(device))
        ht_pocl_note_store(key, verdict);
    else if (ht_binary_can_store())
        ht_binary_store(key, verdict, strlen(verdict));
}

bool ht_device_try(ht_device *device, GError **error)
{
    /* Only Oclgrind has `one_thread`. It is a simulator, and would take seconds. */
    if (device->is_trusted || device->flaw || device->profile.one_thread)
        return true;
    g_autofree char *key =
        ht_device_key(device, device->is_direct ? "direct verdict" : "verdict", source);
    g_autofree char *kept = load_verdict(device, key);
    if (!kept && !ht_device_start(device, error))
        return false;
    g_autoptr(GError) cause = NULL;
    const char *verdict = kept ? kept : run_test(device, &cause);
    if (!kept && verdict)
        store_verdict(device, key, verdict);
    device->is_trusted = g_strcmp0(verdict, RIGHT) == 0;
    if (!device->is_trusted)
        device->flaw =
            cause ? g_strdup(cause->message)
                  : g_strdup_printf("the device '%s' gives wrong answers in a test; update its "
                                    "driver, %s %s, or use another, such as pocl-opencl-icd",
                                    device->name, device->platform_name, device->driver);
    return true;
}
