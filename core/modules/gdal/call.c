/* Starts GDAL, and surrounds each call into it. A program that links halotile may use GDAL too, so
 * the error handler and the settings belong to the calling thread, and last for one call. */
#include <stdatomic.h>
#include <string.h>

#include "modules/gdal/internal.h"
#include "modules/remote/settings.h"

/* The start of GDAL's warning about a request that it repeats. No error gives the status. */
#define RETRYING "HTTP error code: "

enum { CACHE_BYTES = 64 << 20, MOST_NAMES = 20 };

/* Each applies unless the user has set it. */
static const char *const settings[][2] = {
    /* Without this, the missing part of a truncated JPEG is gray. */
    {"GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE"},
    /* halotile has its own threads, and the errors of GDAL's would pass the handler by. */
    {"GDAL_NUM_THREADS", "1"},
    {"GTIFF_REPORT_COMPD_CS", "YES"},
    /* Reading must not leave a file beside the input. */
    {"CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"},
    /* GDAL then tries the names of side files, and does not list a folder for each file in it. */
    {"GDAL_DISABLE_READDIR_ON_OPEN", "TRUE"},
    /* Only in this mode are failed requests for ranges tried again. */
    {"GDAL_HTTP_MULTIRANGE", "SERIAL"},
};

static void *start(void *unused G_GNUC_UNUSED)
{
    ht_gdal_set_network_defaults();
    /* By default the cache takes a twentieth of the machine's memory. If there are drivers already,
     * the host program has started GDAL, and the cache is its own. */
    if (GDALGetDriverCount() == 0 && !CPLGetConfigOption("GDAL_CACHEMAX", NULL))
        GDALSetCacheMax64(CACHE_BYTES);
    GDALAllRegister();
    return NULL;
}

/* The first error has the cause. If that arose in a part of a VRT, only a later one names the part,
 * as in "a.tif, band 1: IReadBlock failed at...". */
static void CPL_STDCALL note_error(CPLErr level, CPLErrorNum number G_GNUC_UNUSED, const char *text)
{
    ht_gdal_call *call = CPLGetErrorHandlerUserData();
    if (g_str_has_prefix(text, RETRYING))
        call->status = (int)g_ascii_strtoll(text + strlen(RETRYING), NULL, 10);
    if (level < CE_Failure)
        return;
    g_autofree char *line = g_strstrip(g_strdelimit(g_utf8_make_valid(text, -1), "\r\n", ' '));
    char *band = strstr(line, "IReadBlock failed") ? strstr(line, ", band ") : NULL;
    if (!call->failure) {
        call->failure = call->status >= 400 ? g_strdup_printf("%s, after HTTP %d from the server",
                                                              line, call->status)
                                            : g_steal_pointer(&line);
    } else if (band && !call->names_part) {
        g_autofree char *cause = call->failure;
        call->failure = g_strdup_printf("%s (in %.*s)", cause, (int)(band - line), line);
        call->names_part = true;
    }
}

void ht_gdal_enter(ht_gdal_call *call)
{
    static GOnce once = G_ONCE_INIT;
    CPLPushErrorHandlerEx(note_error, call);
    g_once(&once, start, NULL);
    ht_gdal_forgive(call);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (CPLGetConfigOption(settings[i][0], NULL))
            continue;
        CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
        call->settings |= 1U << i;
    }
}

void ht_gdal_leave(ht_gdal_call *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (call->settings >> i & 1)
            CPLSetThreadLocalConfigOption(settings[i][0], NULL);
    CPLPopErrorHandler();
    g_free(call->failure);
}

void ht_gdal_forgive(ht_gdal_call *call)
{
    g_clear_pointer(&call->failure, g_free);
    call->names_part = false;
}

bool ht_gdal_fail(GError **error, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error_literal(error, g_quark_from_static_string("halotile"), code, text);
    return false;
}

bool ht_gdal_check(const ht_gdal_call *call, bool succeeded, const char *what, GError **error)
{
    return (succeeded && !call->failure) ||
           ht_gdal_fail(error, HT_FAILED, "%s: %s", what,
                        call->failure ? call->failure : "GDAL gives no reason");
}

char *ht_gdal_some_names(const GPtrArray *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MOST_NAMES); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > MOST_NAMES)
        g_string_append_printf(text, " and %u more", names->len - MOST_NAMES);
    return g_string_free(text, FALSE);
}

char *ht_gdal_scratch_name(void)
{
    static atomic_uint count;
    return g_strdup_printf("/vsimem/halotile-%u", count++);
}

GDALDatasetH ht_gdal_wrap(const ht_view *view)
{
    GDALDataType type = view->type == HT_FLOAT32 ? GDT_Float32 : GDT_Float64;
    GDALDatasetH dataset =
        GDALCreate(GDALGetDriverByName("MEM"), "", (int)ht_extent(&view->region, HT_X),
                   (int)ht_extent(&view->region, HT_Y), 0, type, NULL);
    g_autofree char *pointer = g_strdup_printf("DATAPOINTER=%p", view->data);
    if (dataset)
        GDALAddBand(dataset, type, (char *[]){pointer, NULL});
    return dataset;
}

__attribute__((visibility("default"))) const ht_gdal_table ht_module_table = {
    .open = ht_gdal_raster_open,
    .read = ht_gdal_raster_read,
    .read_mask = ht_gdal_raster_read_mask,
    .close = ht_gdal_raster_close,
    .list_files = ht_gdal_list_files,
    .system_of = ht_gdal_system_of,
    .same_system = ht_gdal_same_system,
    .choose_system = ht_gdal_choose_system,
    .model_of = ht_gdal_model_of,
    .map = ht_gdal_map,
    .suggest = ht_gdal_suggest,
    .locate = ht_gdal_locate,
    .unmap = ht_gdal_unmap,
    .resample = ht_gdal_resample,
    .scan = ht_gdal_scan_features,
    .burn = ht_gdal_burn,
};
