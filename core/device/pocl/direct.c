/* PoCL compiles each kernel into a shared object, with a function that runs one work-group. That
 * object needs nothing of PoCL's, so it is copied out of the program's binary and loaded by itself.
 * The device's known-answer test runs this way too. */
#include "device/pocl/direct.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/elf.h"
#include "device/cache.h"
#include "device/pocl/division.h"

/* The releases of PoCL whose way of calling a work-group is known to be the one below. */
enum { OLDEST_RELEASE = 3, NEWEST_RELEASE = 7 };

/* PoCL's struct pocl_context. Its later fields serve printf and features beyond OpenCL 1.2. */
typedef struct grid {
    size_t groups[3], offset[3], group[3];
    size_t unused[16];
} grid;

typedef void work_group(const void **arguments, grid *grid, size_t x, size_t y, size_t z);

struct ht_direct_kernel {
    void *library;
    work_group *run;
};

/* A profiler or a debugger that stands between halotile and the driver wants to see each launch. */
static bool launches_are_watched(void)
{
    Dl_info launcher, loader;
    return g_getenv("OPENCL_LAYERS") || !dladdr((void *)clEnqueueNDRangeKernel, &launcher) ||
           !dladdr((void *)clGetExtensionFunctionAddressForPlatform, &loader) ||
           launcher.dli_fbase != loader.dli_fbase;
}

bool ht_direct_suits(const ht_device *device)
{
    const long release = strtol(device->driver, NULL, 10);
    return ht_device_is_pocl(device) && !device->profile.gpu && release >= OLDEST_RELEASE &&
           release <= NEWEST_RELEASE && !g_getenv("HALOTILE_THROUGH_DRIVER") &&
           !launches_are_watched();
}

static char *key_of(const char *program_key, const char *kernel)
{
    return ht_binary_key((const char *[]){"machine code", program_key, kernel, NULL});
}

/* A binary holds files, each as its path and its bytes, and each of those after its length. The
 * folder 0-0-0 has the code for work-groups of any size. */
bool ht_direct_store(const char *program_key, const char *kernel, GBytes *binary)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "/%s/0-0-0/%s.so", kernel, kernel);
    uint32_t length = GUINT32_TO_LE(name->len);
    g_string_prepend_len(name, (const char *)&length, sizeof length);
    size_t size = 0;
    const char *start = g_bytes_get_data(binary, &size);
    const char *found = memmem(start, size, name->str, name->len);
    const size_t at = found ? found - start + name->len + sizeof length : SIZE_MAX;
    if (at > size)
        return false;
    memcpy(&length, start + at - sizeof length, sizeof length);
    size = MIN(GUINT32_FROM_LE(length), size - at);
    char *code = g_memdup2(start + at, size);
    g_autoptr(GBytes) file = g_bytes_new_take(code, size);
    if (!ht_elf_is_whole(file))
        return false;
    /* PoCL 7 links every kernel to itself, for printf alone. By that name the loader might even
     * find another PoCL. */
    ht_elf_drop_libraries(code, size, "libpocl");
    g_autofree char *key = key_of(program_key, kernel);
    return ht_binary_store(key, code, size);
}

ht_direct_kernel *ht_direct_load(const char *program_key, const char *kernel)
{
    g_autofree char *key = key_of(program_key, kernel), *path = ht_binary_find(key);
    g_autofree char *symbol = g_strdup_printf("_pocl_kernel_%s_workgroup", kernel);
    ht_direct_kernel loaded = {path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL, NULL};
    if (!loaded.library)
        return NULL;
    if ((loaded.run = (work_group *)dlsym(loaded.library, symbol)))
        return g_memdup2(&loaded, sizeof loaded);
    dlclose(loaded.library);
    return NULL;
}

void ht_direct_free(ht_direct_kernel *kernel)
{
    dlclose(kernel->library);
    g_free(kernel);
}

/* The driver's threads have stacks of the usual size, but a caller's own thread may have less. */
bool ht_direct_has_stack(void)
{
    static _Thread_local void *bottom;
    static _Thread_local size_t size, usual;
    pthread_attr_t own, plain;
    if (!size && pthread_getattr_np(pthread_self(), &own) == 0) {
        pthread_attr_getstack(&own, &bottom, &size);
        pthread_attr_destroy(&own);
        pthread_attr_init(&plain);
        pthread_attr_getstacksize(&plain, &usual);
        pthread_attr_destroy(&plain);
    }
    const size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left < size && left > usual / 4 * 3;
}

void ht_direct_call(const ht_direct_kernel *kernel, const ht_launch *launch)
{
    const void **arguments = g_newa(const void *, launch->number_count + launch->memory_count);
    for (int i = 0; i < launch->number_count; i++)
        arguments[i] = &launch->numbers[i];
    for (int i = 0; i < launch->memory_count; i++)
        arguments[launch->number_count + i] = &launch->memories[i]->data;
    grid whole = {.groups = {launch->items[0], launch->items[1], launch->items[2]},
                  .group = {1, 1, 1}};

    /* The caller may have chosen another rounding, or to flush tiny numbers to zero. */
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    ht_divisions_forgive(true);
    for (size_t z = 0; z < whole.groups[2]; z++)
        for (size_t y = 0; y < whole.groups[1]; y++)
            for (size_t x = 0; x < whole.groups[0]; x++)
                kernel->run(arguments, &whole, x, y, z);
    ht_divisions_forgive(false);
    fesetenv(&callers);
}
