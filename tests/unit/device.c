/* The OpenCL layer, on the device that HALOTILE_DEVICE names, with an empty cache of its own. */
#include <string.h>

#include "device/device.h"
#include "device/pocl/division.h"

static const char source[] = "kernel void add(int amount, global int *to, global const int *from)\n"
                             "{ int i = get_global_id(0); to[i] += from[i] + amount; }\n"
                             "kernel void unpack(global int *to, read_only image2d_t from)\n"
                             "{ int x = get_global_id(0), y = get_global_id(1);\n"
                             "  to[y * 8 + x] = read_imageui(from, (int2)(x, y)).x; }\n";

enum { COUNT = 64 };

typedef struct fixture {
    GPtrArray *devices;
    ht_device *device;
    ht_queue *queue;
    int builds, loads;
} fixture;

static void listen(void *user, ht_level level, const char *text)
{
    fixture *test = user;
    g_assert_cmpint(level, ==, HT_DETAIL);
    g_atomic_int_add(&test->builds, strstr(text, "built") != NULL);
    g_atomic_int_add(&test->loads, strstr(text, "loaded") != NULL);
}

static void set_up(fixture *test, G_GNUC_UNUSED const void *data)
{
    GError *error = NULL;
    test->devices = ht_devices_open(NULL, &(ht_log){listen, test}, &error);
    g_assert_no_error(error);
    test->device = test->devices->pdata[0];
    test->queue = ht_queue_new(test->device, &error);
    g_assert_no_error(error);
}

static void tear_down(fixture *test, G_GNUC_UNUSED const void *data)
{
    ht_queue_free(test->queue);
    g_ptr_array_unref(test->devices);
}

static void launch(fixture *test, const char *name, ht_launch launch)
{
    GError *error = NULL;
    ht_program *program = ht_device_program(test->device, source, &error);
    g_assert_no_error(error);
    launch.kernel = ht_queue_kernel(test->queue, program, name, &error);
    g_assert_no_error(error);
    launch.group = (ht_size){1, 1};
    g_assert_true(ht_queue_launch(test->queue, &launch, NULL));
}

static void add(fixture *test, ht_memory *to, ht_memory *from, int32_t amount)
{
    launch(test, "add",
           (ht_launch){.numbers = &amount,
                       .number_count = 1,
                       .memories = (ht_memory *[]){to, from},
                       .memory_count = 2,
                       .items = {COUNT, 1, 1}});
}

static void fetch(fixture *test, ht_memory *buffer, int32_t *to)
{
    g_assert_true(ht_queue_read(test->queue, buffer, 0, COUNT * sizeof *to, to, NULL));
    g_assert_true(ht_queue_finish(test->queue, NULL));
}

static void test_changed_arguments(fixture *test, G_GNUC_UNUSED const void *data)
{
    int32_t values[COUNT];
    ht_memory *total = ht_buffer_new(test->queue, sizeof values, NULL);
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < COUNT; i++)
            values[i] = i * round;
        ht_memory *constants = ht_constants_new(test->device, values, sizeof values, NULL);
        add(test, total, constants, -1);
        add(test, total, constants, round);
        g_assert_true(ht_queue_finish(test->queue, NULL));
        ht_constants_free(constants);
    }
    fetch(test, total, values);
    for (int i = 0; i < COUNT; i++)
        g_assert_cmpint(values[i], ==, 6 * i);
}

static void test_host_buffer(fixture *test, G_GNUC_UNUSED const void *data)
{
    ht_memory *host = ht_host_buffer_new(test->queue, 3 << 20, NULL);
    int32_t *values = ht_host_buffer_data(host);
    g_assert_cmpuint((uintptr_t)values % 64, ==, 0);
    g_assert_cmpint(values[5], ==, 0);
    values[5] = 20;
    if (ht_device_profile(test->device)->gpu) {
        ht_memory *buffer = ht_buffer_new(test->queue, COUNT * sizeof *values, NULL);
        g_assert_true(ht_queue_write(test->queue, buffer, 0, COUNT * sizeof *values, values, NULL));
        add(test, buffer, buffer, 2);
        fetch(test, buffer, values);
    } else {
        g_assert_true(ht_queue_lend(test->queue, host, NULL));
        add(test, host, host, 2);
        g_assert_true(ht_queue_reclaim(test->queue, host, NULL));
        g_assert_true(ht_queue_finish(test->queue, NULL));
    }
    g_assert_true(ht_host_buffer_data(host) == values);
    g_assert_cmpint(values[5], ==, 42);
}

static void test_image(fixture *test, G_GNUC_UNUSED const void *data)
{
    const uint16_t rows[2][4] = {{1, 2, 3, 99}, {4, 5, 6, 99}};
    int32_t values[COUNT];
    g_assert_true(ht_device_profile(test->device)->image_types & 1U << HT_UINT16);
    ht_memory *memories[] = {ht_buffer_new(test->queue, sizeof values, NULL),
                             ht_image_new(test->queue, HT_UINT16, 8, 8, NULL)};
    g_assert_true(ht_queue_write_image(test->queue, memories[1], 3, 2, rows, sizeof *rows, NULL));
    launch(test, "unpack",
           (ht_launch){.memories = memories, .memory_count = 2, .items = {8, 8, 1}});
    fetch(test, memories[0], values);
    for (int i = 0; i < COUNT; i++)
        g_assert_cmpint(values[i], ==, i % 8 < 3 && i / 8 < 2 ? rows[i / 8][i % 8] : 0);
}

static void *ask_for_program(void *device)
{
    return ht_device_program(device, source, NULL);
}

static void test_built_once(fixture *test, G_GNUC_UNUSED const void *data)
{
    GThread *other = g_thread_new("other", ask_for_program, test->device);
    ht_program *program = ask_for_program(test->device);
    g_assert_nonnull(program);
    g_assert_true(g_thread_join(other) == program);
    ht_program_store(program);

    tear_down(test, NULL);
    set_up(test, NULL);
    test_changed_arguments(test, NULL);
    g_assert_cmpint(test->builds, ==, 1);
    g_assert_cmpint(test->loads, ==, 1);
}

static void test_build_error(fixture *test, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(ht_device_program(
        test->device, "#line 7 \"mine.cl\"\nkernel void k(global int *a) { *a = oops; }", &error));
    g_assert_error(error, ht_error_domain(), HT_REFUSED);
    if (g_str_equal(ht_device_profile(test->device)->vendor, "pocl")) /* Oclgrind ignores #line */
        g_assert_nonnull(strstr(error->message, "mine.cl:7"));
    g_assert_nonnull(strstr(error->message, "oops"));
}

static void test_shortage(fixture *test, G_GNUC_UNUSED const void *data)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(ht_buffer_new(test->queue, INT64_C(1) << 50, &error));
    g_assert_error(error, ht_error_domain(), HT_NO_MEMORY);
}

#ifdef __x86_64__
/* A wrong length would lead into the middle of the division, or past the step that follows it. */
static void test_every_form_of_division(void)
{
    static int64_t zeros[64] __asm__("ht_zeros") __attribute__((used));
    int steps = 0;
    ht_divisions_forgive(true);
    __asm__ volatile(
        "xor %%ecx, %%ecx; xor %%r9d, %%r9d\n"
        ".irp form, \"divb %%cl\", \"idivw %%cx\", \"idivq %%r9\", \"divl (%1)\", "
        "\"divl 8(%1)\", \"idivq 256(%1)\", \"divl (%1,%%r9,4)\", \"divl 8(%1,%%rcx)\", "
        "\"divl 256(%1,%%rcx)\", \"divl 0(,%1,1)\", \"divl ht_zeros(%%rip)\"\n"
        "\\form; inc %0\n"
        ".endr"
        : "+b"(steps)
        : "S"(zeros)
        : "rax", "rcx", "rdx", "r9", "memory");
    ht_divisions_forgive(false);
    g_assert_cmpint(steps, ==, 11);
}
#endif

int main(int argc, char **argv)
{
    g_unsetenv("HALOTILE_CACHE_DIR");
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add("/device/changed-arguments", fixture, NULL, set_up, test_changed_arguments,
               tear_down);
    g_test_add("/device/host-buffer", fixture, NULL, set_up, test_host_buffer, tear_down);
    g_test_add("/device/image", fixture, NULL, set_up, test_image, tear_down);
    g_test_add("/device/built-once", fixture, NULL, set_up, test_built_once, tear_down);
    g_test_add("/device/build-error", fixture, NULL, set_up, test_build_error, tear_down);
    g_test_add("/device/shortage", fixture, NULL, set_up, test_shortage, tear_down);
#ifdef __x86_64__
    g_test_add_func("/device/every-form-of-division", test_every_form_of_division);
#endif
    return g_test_run();
}
