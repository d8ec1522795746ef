/* Chooses the transport for a request, repeats it while that may help, and words its failures.
 * GDAL's own retries are turned off, since they miss broken connections and cannot be abandoned. */
#include <cpl_error.h>
#include <cpl_string.h>
#include <string.h>

#include "modules/remote/settings.h"
#include "modules/remote/transport.h"

/* ---- Answers ---- */

void ht_remote_describe(ht_remote_answer *answer, int64_t size, char **headers)
{
    const char *date = CSLFetchNameValueDef(headers, "Last-Modified", "");
    const char *version = CSLFetchNameValueDef(headers, "ETag", date);
    /* A proxy may mark an ETag as weak in some of its answers only. */
    version += g_str_has_prefix(version, "W/") ? 2 : 0;
    g_strlcpy(answer->version, version, sizeof answer->version);
    g_strstrip(answer->version);
    answer->size = size;
}

ht_remote_outcome ht_remote_fail(ht_remote_answer *answer, ht_remote_outcome outcome,
                                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(answer->cause, sizeof answer->cause, format, arguments);
    va_end(arguments);
    return outcome;
}

ht_remote_outcome ht_remote_fail_with_status(ht_remote_answer *answer, int status)
{
    answer->absent = status == 404;
    if (answer->absent)
        return ht_remote_fail(answer, HT_REMOTE_FAILED, "the server has no such file (HTTP 404)");
    if (status == 401 || status == 403)
        return ht_remote_fail(answer, HT_REMOTE_FAILED,
                              "the server denies access (HTTP %d); check the name and the "
                              "credentials, which may have expired",
                              status);
    if (status == 408 || status == 429 || (status >= 500 && status != 501))
        return ht_remote_fail(answer, HT_REMOTE_TRANSIENT, "the server failed (HTTP %d)", status);
    return ht_remote_fail(answer, HT_REMOTE_FAILED, "the server refuses the request (HTTP %d)",
                          status);
}

ht_remote_outcome ht_remote_fail_without_ranges(ht_remote_answer *answer)
{
    return ht_remote_fail(
        answer, HT_REMOTE_FAILED,
        "the server ignores requests for ranges of bytes; download the file first");
}

ht_remote_outcome ht_remote_fail_to_transfer(ht_remote_answer *answer, const char *text)
{
    if (strstr(text, "too slow") || strstr(text, "timed out"))
        return ht_remote_fail(answer, HT_REMOTE_TRANSIENT, "the server has stalled (%s)", text);
    bool lasts = strstr(text, "certificate") || strstr(text, "redirects") || strstr(text, "URL");
    return ht_remote_fail(answer, lasts ? HT_REMOTE_FAILED : HT_REMOTE_TRANSIENT,
                          "the connection failed (%s)", text);
}

/* ---- Requests ---- */

static struct {
    int retries;
    double first_delay, stall_seconds;
} policy;

static void *read_settings(void *unused G_GNUC_UNUSED)
{
    ht_gdal_set_network_defaults();
    policy.retries = (int)CPLAtof(CPLGetConfigOption("GDAL_HTTP_MAX_RETRY", ""));
    policy.first_delay = CPLAtof(CPLGetConfigOption("GDAL_HTTP_RETRY_DELAY", ""));
    policy.stall_seconds = CPLAtof(CPLGetConfigOption("GDAL_HTTP_LOW_SPEED_TIME", ""));
    return NULL;
}

static void ignore(CPLErr kind G_GNUC_UNUSED, CPLErrorNum number G_GNUC_UNUSED,
                   const char *text G_GNUC_UNUSED)
{
}

static void prepare_thread(void)
{
    static GOnce once = G_ONCE_INIT;
    static _Thread_local bool prepared;
    if (prepared)
        return;
    prepared = true;
    /* GDAL would print its messages, which hold whole URLs. */
    CPLPushErrorHandler(ignore);
    g_once(&once, read_settings, NULL);
    static const char *const settings[][2] = {
        {"GDAL_HTTP_MAX_RETRY", "0"},
        {"CPL_CURL_GZIP", "NO"}, /* offsets must count the file's own bytes */
        {"GDAL_DISABLE_READDIR_ON_OPEN", "YES"},
        {"VSI_CACHE", "NO"},
        {"GDAL_HTTP_MULTIRANGE", "PARALLEL"},
        {"GDAL_HTTP_MERGE_CONSECUTIVE_RANGES", "YES"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        CPLSetThreadLocalConfigOption(settings[i][0], settings[i][1]);
}

static ht_remote_outcome ask(const ht_remote_request *request, ht_remote_answer *answer)
{
    g_free(answer->data);
    *answer = (ht_remote_answer){.size = -1};
    if (*request->abandoned)
        return ht_remote_fail(answer, HT_REMOTE_FAILED, "the request was abandoned");
    return g_str_has_prefix(request->name, "/vsicurl/http")
               ? ht_remote_ask_web(request->name + strlen("/vsicurl/"), request, answer)
               : ht_remote_ask_bucket(request, answer);
}

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static bool fetch(const ht_remote_request *request, ht_remote_answer *answer)
{
    prepare_thread();
    *answer = (ht_remote_answer){0};
    double delay = policy.first_delay;
    for (int tries = 1, stalls = 0;; tries++) {
        double start = now();
        ht_remote_outcome outcome = ask(request, answer);
        if (outcome != HT_REMOTE_TRANSIENT)
            return outcome == HT_REMOTE_DONE;
        /* A stall is slow to find, so it gets only one more try. */
        stalls += policy.stall_seconds > 0 && now() - start >= policy.stall_seconds;
        if (tries > policy.retries || stalls > 1) {
            size_t length = strlen(answer->cause);
            if (tries > 1)
                g_snprintf(answer->cause + length, sizeof answer->cause - length,
                           ", after %d tries", tries);
            return false;
        }
        /* The random part keeps requests that failed together from coming back together. */
        double resume = now() + delay * g_random_double_range(1, 1.25);
        delay *= 2;
        while (now() < resume && !*request->abandoned)
            g_usleep(10 * G_TIME_SPAN_MILLISECOND);
    }
}

__attribute__((visibility("default"))) const ht_remote_table ht_module_table = {fetch};
