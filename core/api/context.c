/* The public calls for contexts and errors, and the copying of callers' structs. */
#include <math.h>
#include <string.h>

#include "api/api.h"
#include "base/secrets.h"
#include "device/device.h"

enum { SMALLEST_TILE = 16 };

const char *ht_version(void)
{
    return PACKAGE_VERSION;
}

void ht_error_free(ht_error *error)
{
    if (error)
        g_free((char *)error->message);
    g_free(error);
}

/* GLib has allocated with malloc since 2.46, so the caller's free() suits the result. */
char *ht_redact(const char *text)
{
    return ht_without_secrets(text);
}

bool ht_error_export(GError *cause, ht_error **error)
{
    if (!cause)
        return true;
    if (error) {
        bool is_status = cause->domain == ht_error_domain() && cause->code <= HT_CANCELLED;
        *error = g_new(ht_error, 1);
        **error = (ht_error){.status = is_status ? (ht_status)cause->code : HT_FAILED,
                             .message = ht_without_secrets(cause->message)};
    }
    g_error_free(cause);
    return false;
}

bool ht_options_import(void *to, size_t size, const void *from, GError **error)
{
    size_t their_size = from ? *(const size_t *)from : 0;
    if (from && their_size < sizeof(size_t))
        return ht_fail(error, HT_REFUSED, "a struct has no size; set `size` to its sizeof");
    for (size_t i = size; i < their_size; i++)
        if (((const char *)from)[i])
            return ht_fail(error, HT_REFUSED,
                           "a struct has fields that need a newer halotile than %s", ht_version());
    if (from)
        memcpy(to, from, MIN(size, their_size));
    *(size_t *)to = size;
    return true;
}

int64_t ht_parse_size(const char *text)
{
    static const char prefixes[] = "KMGT";
    char *unit = NULL;
    double size = g_ascii_strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, g_ascii_toupper(*unit)) : NULL;
    if (prefix) {
        size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
        unit += g_ascii_tolower(unit[1]) == 'i' ? 2 : 1;
    }
    unit += g_ascii_toupper(*unit) == 'B';
    return !*unit && size >= 1 && size < 0x1p62 ? (int64_t)size : 0;
}

static bool check_options(const ht_context_options *options, GError **error)
{
    if ((unsigned)options->storage > HT_STORAGE_BUFFERS)
        return ht_fail(error, HT_REFUSED, "storage %d is unknown", (int)options->storage);
    if (options->memory < 0 || options->device_memory < 0 || options->threads < 0)
        return ht_fail(error, HT_REFUSED, "memory and threads cannot be negative");
    if ((options->tile_width || options->tile_height) &&
        (MIN(options->tile_width, options->tile_height) < SMALLEST_TILE ||
         MAX(options->tile_width, options->tile_height) > INT32_MAX))
        return ht_fail(error, HT_REFUSED, "a tile's sides are at least 16x16, and under 2^31");
    if (options->tmp_dir && !g_file_test(options->tmp_dir, G_FILE_TEST_IS_DIR))
        return ht_fail(error, HT_REFUSED, "the folder for temporary files, %s, does not exist",
                       options->tmp_dir);
    if (options->trace && !g_str_has_suffix(options->trace, ".json"))
        return ht_fail(error, HT_REFUSED, "the trace's name, %s, must end in .json",
                       options->trace);
    return true;
}

static void emit(void *user, ht_level level, const char *text)
{
    ht_context *context = user;
    g_mutex_lock(&context->speaking);
    if (context->message)
        context->message(context->user, level, text);
    g_mutex_unlock(&context->speaking);
}

ht_context *ht_context_new(const ht_context_options *options, ht_error **error)
{
    GError *cause = NULL;
    ht_context_options own = {0};
    ht_trace *trace = NULL;
    if (ht_options_import(&own, sizeof own, options, &cause) && check_options(&own, &cause) &&
        own.trace)
        trace = ht_trace_open(own.trace, &cause);
    if (cause) {
        ht_error_export(cause, error);
        return NULL;
    }
    ht_context *context = g_new(ht_context, 1);
    *context = (ht_context){.device = g_strdup(own.device),
                            .log = {.emit = emit, .user = context},
                            .message = own.message,
                            .user = own.user};
    g_mutex_init(&context->speaking);
    context->registry = ht_registry_new(own.plugin_dirs, &context->log);
    context->engine = ht_engine_new(&own, &context->log, trace);
    return context;
}

void ht_context_free(ht_context *context)
{
    if (!context || !ht_devices_check_process(NULL))
        return;
    ht_engine_free(context->engine);
    ht_registry_free(context->registry);
    g_mutex_clear(&context->speaking);
    g_free(context->device);
    g_free(context);
}
