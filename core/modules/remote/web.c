/* Requests to http:// and https:// URLs, through GDAL's HTTP client. GDAL's /vsicurl/ has the same
 * settings, but it spends a HEAD request on opening a file, which signed URLs may refuse, and it
 * hides the headers of each range. Here every answer gives the file's size and version. */
#include <cpl_http.h>
#include <inttypes.h>
#include <string.h>

#include "modules/remote/transport.h"

/* A body may exceed the range by this much, since it may be a page that explains an error. */
enum { SLACK_BYTES = 128 << 10 };

typedef struct download {
    const ht_remote_request *request;
    ht_remote_answer *answer;
    int64_t capacity;
    bool overflowed;
} download;

static size_t receive(void *data, size_t size, size_t count, void *user)
{
    download *self = user;
    ht_remote_answer *answer = self->answer;
    int64_t end = answer->bytes + (int64_t)(size * count);
    self->overflowed = end - SLACK_BYTES > self->request->bytes;
    if (self->overflowed)
        return 0;
    if (end > self->capacity) {
        /* A large request may be for all of a small file, so its memory is taken as needed. */
        self->capacity = MAX(end, MIN(self->request->bytes, MAX(2 * end, 4 << 20)));
        answer->data = g_realloc(answer->data, self->capacity);
    }
    if (end > answer->bytes)
        memcpy(answer->data + answer->bytes, data, size * count);
    answer->bytes = end;
    return count;
}

static int is_wanted(double done G_GNUC_UNUSED, const char *text G_GNUC_UNUSED, void *user)
{
    return !*((const download *)user)->request->abandoned;
}

/* The HEADERS option takes the place of GDAL_HTTP_HEADERS, so it has to repeat those. They are
 * either lines, or a list with commas in which "Accept: a, b" is still one header. */
static char *headers_option(const ht_remote_request *request)
{
    GString *option = g_string_new("HEADERS=Range: bytes=");
    if (request->offset < 0)
        g_string_append_printf(option, "-%" PRId64 "\r\n", request->bytes);
    else
        g_string_append_printf(option, "%" PRId64 "-%" PRId64 "\r\n", request->offset,
                               request->offset + MAX(request->bytes, 1) - 1);
    const char *own = CPLGetConfigOption("GDAL_HTTP_HEADERS", ""), *comma = strchr(own, ',');
    if (strstr(own, "\r\n") || (comma && !strchr(comma, ':')))
        return g_string_free(g_string_append(option, own), FALSE);
    char **headers = CSLTokenizeString2(own, ",", CSLT_HONOURSTRINGS | CSLT_STRIPLEADSPACES);
    for (char **header = headers; header && *header; header++)
        g_string_append_printf(option, "%s\r\n", *header);
    CSLDestroy(headers);
    return g_string_free(option, FALSE);
}

/* Returns the number after the first `mark` in the text, or -1. */
static int64_t number_after(const char *text, const char *mark)
{
    const char *at = text ? strstr(text, mark) : NULL;
    at = at ? at + strlen(mark) : "";
    return g_ascii_isdigit(*at) ? g_ascii_strtoll(at, NULL, 10) : -1;
}

/* The body holds the file's bytes from `first` on. This keeps those that were asked for. */
static ht_remote_outcome keep_range(const ht_remote_request *request, int64_t first,
                                    ht_remote_answer *answer)
{
    int64_t start = request->offset < 0 ? MAX(answer->size - request->bytes, 0)
                                        : MIN(request->offset, answer->size);
    int64_t bytes = MIN(request->bytes, answer->size - start);
    if (bytes > 0 && (start < first || start - first + bytes > answer->bytes))
        return ht_remote_fail(answer, HT_REMOTE_TRANSIENT,
                              "the server sent fewer or other bytes than were asked for");
    if (bytes > 0 && start > first)
        memmove(answer->data, answer->data + (start - first), bytes);
    answer->bytes = bytes;
    answer->data = g_realloc(answer->data, bytes);
    return HT_REMOTE_DONE;
}

static ht_remote_outcome judge(const CPLHTTPResult *result, const download *self)
{
    ht_remote_answer *answer = self->answer;
    const char *range = CSLFetchNameValue(result->papszHeaders, "Content-Range");
    int status = (int)number_after(result->pszErrBuf, "HTTP error code : ");
    if (self->overflowed)
        return ht_remote_fail_without_ranges(answer);
    /* The range starts past the end of the file, as any range does in an empty one. */
    if (status == 416) {
        ht_remote_describe(answer, MAX(number_after(range, "/"), 0), result->papszHeaders);
        answer->bytes = 0;
        return keep_range(self->request, 0, answer);
    }
    if (status > 0)
        return ht_remote_fail_with_status(answer, status);
    if (result->nStatus != 0)
        return ht_remote_fail_to_transfer(answer, result->pszErrBuf ? result->pszErrBuf : "");
    /* A server may answer with the whole file, which does no harm if the file is small. */
    int64_t first = range ? number_after(range, "bytes ") : 0;
    int64_t size = range ? number_after(range, "/") : answer->bytes;
    if (first < 0 || size < 0)
        return ht_remote_fail(answer, HT_REMOTE_FAILED,
                              "the server does not give the file's size; download the file first");
    ht_remote_describe(answer, size, result->papszHeaders);
    return keep_range(self->request, first, answer);
}

/* Sets *length to the length of a body that was too long, or to -1 if the server did not say. */
static ht_remote_outcome get(const char *url, const ht_remote_request *request,
                             ht_remote_answer *answer, int64_t *length)
{
    g_autofree char *headers = headers_option(request);
    /* A named session keeps its connections open, and serves one thread at a time. */
    g_autofree char *session = g_strdup_printf("PERSISTENT=halotile-%p", (void *)g_thread_self());
    download self = {.request = request, .answer = answer};
    answer->bytes = 0;
    CPLHTTPResult *result = CPLHTTPFetchEx(url, (CSLConstList)(char *[]){headers, session, NULL},
                                           is_wanted, &self, receive, &self);
    if (!result)
        return ht_remote_fail(answer, HT_REMOTE_FAILED, "GDAL was built without libcurl");
    ht_remote_outcome outcome = judge(result, &self);
    if (self.overflowed)
        *length = number_after(CSLFetchNameValue(result->papszHeaders, "Content-Length"), "");
    CPLHTTPDestroyResult(result);
    return outcome;
}

ht_remote_outcome ht_remote_ask_web(const char *url, const ht_remote_request *request,
                                    ht_remote_answer *answer)
{
    g_autoptr(GString) escaped = g_string_new(url);
    g_string_replace(escaped, " ", "%20", 0);
    int64_t length = -1;
    ht_remote_outcome outcome = get(escaped->str, request, answer, &length);
    if (request->offset >= 0 || length < request->bytes)
        return outcome;
    /* Some servers take a range only if it counts from the start of the file. */
    ht_remote_request from_start = *request;
    from_start.offset = length - request->bytes;
    return get(escaped->str, &from_start, answer, &length);
}
