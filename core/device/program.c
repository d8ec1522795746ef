/* Builds programs from source, or loads them from the cache on disk. */
#include <malloc.h>
#include <string.h>

#include "base/lock.h"
#include "device/cache.h"
#include "device/pocl/cache.h"
#include "device/pocl/direct.h"

/* PoCL 7 declares its image functions only under a macro of OpenCL C 3. */
static char *build_options(const ht_device *device)
{
    const ht_profile *profile = &device->profile;
    bool pocl_images = ht_device_is_pocl(device) && profile->max_read_images > 0;
    return g_strconcat("-cl-std=CL1.2 -w",
                       device->exact_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
                       pocl_images ? " -D__opencl_c_images=1" : "", NULL);
}

static cl_int build(const ht_device *device, cl_program handle)
{
    g_autofree char *options = build_options(device);
    return clBuildProgram(handle, 1, &device->id, options, NULL, NULL);
}

static void say_done(const ht_program *program, const char *what, int64_t start)
{
    ht_say(&program->device->log, HT_DETAIL, "program %.8s: %s in %" G_GINT64_FORMAT " ms",
           program->key, what, (g_get_monotonic_time() - start + 500) / 1000);
}

static bool load(ht_program *program)
{
    const ht_device *device = program->device;
    int64_t start = g_get_monotonic_time();
    g_autoptr(GBytes) binary = ht_binary_load(program->key);
    if (!binary)
        return false;
    size_t bytes = 0;
    const unsigned char *data = g_bytes_get_data(binary, &bytes);
    cl_int status = CL_SUCCESS;
    cl_program handle =
        clCreateProgramWithBinary(device->context, 1, &device->id, &bytes, &data, NULL, &status);
    if (status != CL_SUCCESS)
        return false;
    if (build(device, handle) != CL_SUCCESS) {
        clReleaseProgram(handle);
        return false;
    }
    program->handle = handle;
    program->stored = true;
    say_done(program, "loaded from the cache", start);
    return true;
}

static bool compile(ht_program *program, GError **error)
{
    const char *source = program->source;
    const ht_device *device = program->device;
    int64_t start = g_get_monotonic_time();
    cl_int status = CL_SUCCESS;
    cl_program handle = clCreateProgramWithSource(device->context, 1, &source, NULL, &status);
    if (!ht_device_check(device, status, "take a program", error))
        return false;
    status = build(device, handle);
    /* The compiler leaves the heap full of holes, which would count as resident for good. */
    malloc_trim(0);
    if (status == CL_SUCCESS) {
        program->handle = handle;
        say_done(program, "built", start);
        return true;
    }
    g_autofree char *complaints = ht_build_complaints(device, handle, source);
    clReleaseProgram(handle);
    if (status != CL_BUILD_PROGRAM_FAILURE)
        return ht_device_check(device, status, "build a program", error);
    /* LLVM calls a processor that is newer than itself "generic", which Clang then rejects. */
    if (strstr(complaints, "unknown target CPU"))
        return ht_fail(error, HT_FAILED,
                       "the driver of '%s', %s %s, is too old to know this processor; install a "
                       "newer PoCL (on Debian and Ubuntu: sudo apt install pocl-opencl-icd; with "
                       "conda: conda install -c conda-forge pocl)",
                       device->name, device->platform_name, device->driver);
    return ht_fail(error, HT_REFUSED, "a kernel does not build on '%s': %s", device->name,
                   complaints);
}

char *ht_device_key(const ht_device *device, const char *first, const char *second)
{
    return ht_binary_key((const char *[]){first, second, device->name, device->version,
                                          device->driver, device->platform_name,
                                          device->platform_version, NULL});
}

/* The device's one entry for this source, which may not be built yet. */
static ht_program *find_program(ht_device *device, const char *source)
{
    g_mutex_lock(&device->lock);
    ht_program *program = g_hash_table_lookup(device->programs, source);
    if (!program) {
        program = g_new0(ht_program, 1);
        program->device = device;
        g_autofree char *options = build_options(device);
        program->key = ht_device_key(device, source, options);
        g_mutex_init(&program->lock);
        program->source = g_strdup(source);
        g_hash_table_insert(device->programs, (char *)program->source, program);
    }
    g_mutex_unlock(&device->lock);
    return program;
}

/* Called with the program's lock. */
static bool start(ht_program *program, GError **error)
{
    if (program->handle)
        return true;
    if (!ht_device_start(program->device, error))
        return false;
    if (!program->unsealed && ht_device_is_pocl(program->device))
        program->unsealed = ht_pocl_mend(program->key);
    return load(program) || compile(program, error);
}

bool ht_program_start(ht_program *program, GError **error)
{
    HT_HOLD(&program->lock);
    return start(program, error);
}

ht_program *ht_device_program(ht_device *device, const char *source, GError **error)
{
    ht_program *program = find_program(device, source);
    return ht_program_start(program, error) ? program : NULL;
}

/* To hand this out, PoCL compiles every kernel for work-groups of any size. */
static GBytes *fetch_binary(const ht_program *program)
{
    size_t bytes = 0;
    if (clGetProgramInfo(program->handle, CL_PROGRAM_BINARY_SIZES, sizeof bytes, &bytes, NULL) ||
        bytes == 0)
        return NULL;
    g_autofree unsigned char *binary = g_malloc(bytes);
    const cl_int status =
        clGetProgramInfo(program->handle, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    malloc_trim(0);
    return status == CL_SUCCESS ? g_bytes_new_take(g_steal_pointer(&binary), bytes) : NULL;
}

static bool load_direct(ht_program *program, const char *const *kernels)
{
    g_autoptr(GHashTable) loaded =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ht_direct_free);
    for (; *kernels; kernels++) {
        ht_direct_kernel *kernel = ht_direct_load(program->key, *kernels);
        if (!kernel)
            return false;
        g_hash_table_insert(loaded, g_strdup(*kernels), kernel);
    }
    program->direct = g_steal_pointer(&loaded);
    program->stored = true;
    return true;
}

/* If this fails, the driver runs the kernels. */
static void make_direct(ht_program *program, const char *const *kernels)
{
    const int64_t began = g_get_monotonic_time();
    g_autoptr(GBytes) binary = ht_binary_can_store() ? fetch_binary(program) : NULL;
    if (!binary)
        return;
    ht_pocl_seal_binary(program->key, binary);
    for (const char *const *name = kernels; *name; name++)
        if (!ht_direct_store(program->key, *name, binary))
            return;
    if (load_direct(program, kernels))
        say_done(program, "stored", began);
}

/* Only the driver can carry out a kernel's printf. */
ht_program *ht_device_serial_program(ht_device *device, const char *source,
                                     const char *const *kernels, GError **error)
{
    if (!device->is_direct || strstr(source, "printf"))
        return ht_device_program(device, source, error);
    ht_program *program = find_program(device, source);
    HT_HOLD(&program->lock);
    if (program->direct || program->handle)
        return program;
    const int64_t began = g_get_monotonic_time();
    if (load_direct(program, kernels))
        say_done(program, "loaded from the cache", began);
    else if (start(program, error))
        make_direct(program, kernels);
    else
        return NULL;
    return program;
}

void ht_program_store(ht_program *program)
{
    HT_HOLD(&program->lock);
    if (!program->stored) {
        program->stored = true;
        const int64_t began = g_get_monotonic_time();
        g_autoptr(GBytes) binary = ht_binary_can_store() ? fetch_binary(program) : NULL;
        if (binary &&
            ht_binary_store(program->key, g_bytes_get_data(binary, NULL), g_bytes_get_size(binary)))
            say_done(program, "stored", began);
        else
            ht_say(&program->device->log, HT_DETAIL,
                   "program %.8s: not stored; set HALOTILE_CACHE_DIR to a writable folder",
                   program->key);
    }
    if (program->unsealed)
        ht_pocl_seal(program->key, program->unsealed);
    g_clear_pointer(&program->unsealed, g_hash_table_unref);
}

void ht_program_free(ht_program *program)
{
    if (program->handle)
        clReleaseProgram(program->handle);
    g_mutex_clear(&program->lock);
    g_clear_pointer(&program->unsealed, g_hash_table_unref);
    g_clear_pointer(&program->direct, g_hash_table_unref);
    g_free(program->key);
    g_free(program);
}
