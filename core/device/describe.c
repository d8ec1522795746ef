/* Fills in a device's profile from the driver's answers and the defaults of config/devices.ini. */
#include <string.h>

#include "device/pocl/direct.h"
#include "device/settings.h"

/* A series of queries to the driver. After one has failed, the rest do nothing. */
typedef struct inquiry {
    const ht_device *device;
    cl_int status;
} inquiry;

/* Notes an answer that the driver has just given, or recalls it if there is no driver. */
static void exchange(inquiry *inquiry, const char *subject, cl_uint what, size_t size, void *answer)
{
    const ht_device *device = inquiry->device;
    g_autofree char *question = g_strdup_printf("%s %x", subject, what);
    if (device->id) {
        g_autofree char *text = g_base64_encode(answer, size);
        json_object_set_new(device->answers, question, json_string(text));
        return;
    }
    const char *text = json_string_value(json_object_get(device->answers, question));
    size_t length = 0;
    g_autofree guchar *bytes = text ? g_base64_decode(text, &length) : NULL;
    if (bytes && length == size)
        memcpy(answer, bytes, size);
    else
        inquiry->status = CL_INVALID_VALUE;
}

static void ask(inquiry *inquiry, cl_device_info what, size_t size, void *answer)
{
    if (inquiry->status == CL_SUCCESS && inquiry->device->id)
        inquiry->status = clGetDeviceInfo(inquiry->device->id, what, size, answer, NULL);
    exchange(inquiry, "device", what, size, answer);
}

static int64_t ask_uint(inquiry *inquiry, cl_device_info what)
{
    cl_uint answer = 0;
    ask(inquiry, what, sizeof answer, &answer);
    return answer;
}

static int64_t ask_ulong(inquiry *inquiry, cl_device_info what)
{
    cl_ulong answer = 0;
    ask(inquiry, what, sizeof answer, &answer);
    return (int64_t)answer;
}

static int64_t ask_size(inquiry *inquiry, cl_device_info what)
{
    size_t answer = 0;
    ask(inquiry, what, sizeof answer, &answer);
    return (int64_t)answer;
}

static char *ask_text(inquiry *inquiry, cl_device_info what)
{
    char answer[1024] = "";
    ask(inquiry, what, sizeof answer - 1, answer);
    return g_utf8_make_valid(g_strstrip(answer), -1);
}

static char *ask_platform(inquiry *inquiry, cl_platform_info what)
{
    char answer[1024] = "";
    if (inquiry->status == CL_SUCCESS && inquiry->device->id)
        inquiry->status =
            clGetPlatformInfo(inquiry->device->platform, what, sizeof answer - 1, answer, NULL);
    exchange(inquiry, "platform", what, sizeof answer - 1, answer);
    return g_utf8_make_valid(g_strstrip(answer), -1);
}

/* The vendor comes from the platform's name, because PoCL gives the CPU's maker as the device's. */
static const char *vendor_of(const char *platform_name)
{
    static const char *const marks[][2] = {
        {"Portable Computing Language", "pocl"},
        {"NVIDIA", "nvidia"},
        {"AMD", "amd"},
        {"Intel", "intel"},
        {"Apple", "apple"},
        {"rusticl", "mesa"},
        {"Clover", "mesa"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (strstr(platform_name, marks[i][0]))
            return marks[i][1];
    return "other";
}

static void ask_limits(inquiry *inquiry, ht_profile *profile)
{
    /* Oclgrind claims every type, and counts as a GPU. So does an accelerator, which has its own
     * memory too. */
    int64_t type = ask_ulong(inquiry, CL_DEVICE_TYPE);
    profile->gpu = (type & CL_DEVICE_TYPE_GPU) || !(type & CL_DEVICE_TYPE_CPU);
    profile->has_double = ask_uint(inquiry, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE) > 0;
    profile->memory = ask_ulong(inquiry, CL_DEVICE_GLOBAL_MEM_SIZE);
    profile->max_allocation = ask_ulong(inquiry, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    profile->local_memory = ask_ulong(inquiry, CL_DEVICE_LOCAL_MEM_SIZE);
    profile->max_group = (int)ask_size(inquiry, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (ask_uint(inquiry, CL_DEVICE_IMAGE_SUPPORT)) {
        profile->max_image_width = ask_size(inquiry, CL_DEVICE_IMAGE2D_MAX_WIDTH);
        profile->max_image_height = ask_size(inquiry, CL_DEVICE_IMAGE2D_MAX_HEIGHT);
        profile->max_read_images = (int)ask_uint(inquiry, CL_DEVICE_MAX_READ_IMAGE_ARGS);
    }
}

ht_profile ht_device_untuned(const ht_device *device)
{
    ht_profile profile = device->profile;
    profile.vector_bytes = profile.untuned_vector_bytes;
    ht_settings_default(&profile);
    profile.untuned_vector_bytes = profile.vector_bytes;
    return profile;
}

/* Some drivers, such as Mesa's Clover, offer only OpenCL 1.1, and the kernels need 1.2. */
static char *flaw_of_version(const ht_device *device)
{
    const char *version = device->version;
    if (!g_str_has_prefix(version, "OpenCL 1.0") && !g_str_has_prefix(version, "OpenCL 1.1"))
        return NULL;
    return g_strdup_printf("the device '%s' has %.10s, and halotile needs 1.2; use another driver "
                           "than %s, such as pocl-opencl-icd",
                           device->name, version, device->platform_name);
}

bool ht_device_describe(ht_device *device, GError **error)
{
    inquiry inquiry = {device, CL_SUCCESS};
    device->name = ask_text(&inquiry, CL_DEVICE_NAME);
    device->driver = ask_text(&inquiry, CL_DRIVER_VERSION);
    device->platform_name = ask_platform(&inquiry, CL_PLATFORM_NAME);
    device->platform_version = ask_platform(&inquiry, CL_PLATFORM_VERSION);
    device->compute_units = ask_uint(&inquiry, CL_DEVICE_MAX_COMPUTE_UNITS);
    device->megahertz = ask_uint(&inquiry, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    device->usable =
        ask_uint(&inquiry, CL_DEVICE_AVAILABLE) && ask_uint(&inquiry, CL_DEVICE_COMPILER_AVAILABLE);
    device->version = ask_text(&inquiry, CL_DEVICE_VERSION);
    device->flaw = flaw_of_version(device);
    device->integrated = ask_uint(&inquiry, CL_DEVICE_HOST_UNIFIED_MEMORY);
    device->exact_division =
        ask_ulong(&inquiry, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;

    ht_profile *profile = &device->profile;
    profile->name = device->name;
    profile->vendor = vendor_of(device->platform_name);
    profile->one_thread = g_str_equal(device->platform_name, "Oclgrind");
    ask_limits(&inquiry, profile);
    int64_t lanes = ask_uint(&inquiry, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    /* The native width holds unless the defaults name another. */
    profile->untuned_vector_bytes = (int)CLAMP(lanes * sizeof(cl_float), 16, 64);
    *profile = ht_device_untuned(device);
    device->is_direct = ht_direct_suits(device);
    return ht_device_check(device, inquiry.status, "describe itself", error);
}

cl_image_format ht_image_format(ht_type type)
{
    static const cl_channel_type channels[HT_FLOAT64 + 1] = {
        [HT_UINT8] = CL_UNSIGNED_INT8,   [HT_INT8] = CL_SIGNED_INT8,
        [HT_UINT16] = CL_UNSIGNED_INT16, [HT_INT16] = CL_SIGNED_INT16,
        [HT_UINT32] = CL_UNSIGNED_INT32, [HT_INT32] = CL_SIGNED_INT32,
        [HT_FLOAT16] = CL_HALF_FLOAT,    [HT_FLOAT32] = CL_FLOAT,
    };
    return (cl_image_format){CL_R, channels[type]};
}

static cl_int list_image_types(const ht_device *device, unsigned *types)
{
    cl_image_format formats[512];
    cl_uint count = 0;
    cl_int status =
        clGetSupportedImageFormats(device->context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                   G_N_ELEMENTS(formats), formats, &count);
    for (ht_type type = HT_UINT8; type <= HT_FLOAT64 && status == CL_SUCCESS; type++) {
        cl_image_format wanted = ht_image_format(type);
        for (size_t i = 0; i < MIN(count, G_N_ELEMENTS(formats)); i++)
            if (memcmp(&formats[i], &wanted, sizeof wanted) == 0)
                *types |= 1U << type;
    }
    return status;
}

bool ht_device_find_image_types(ht_device *device, GError **error)
{
    unsigned *types = &device->profile.image_types;
    const bool asks = device->id && device->profile.max_read_images > 0;
    inquiry inquiry = {device, asks ? list_image_types(device, types) : CL_SUCCESS};
    exchange(&inquiry, "formats", CL_MEM_OBJECT_IMAGE2D, sizeof *types, types);
    return ht_device_check(device, inquiry.status, "list its image formats", error);
}
