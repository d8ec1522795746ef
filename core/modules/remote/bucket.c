/* Requests to S3 and the other stores, through GDAL's virtual file system, which finds the user's
 * credentials and signs with them. Its calls say only that they failed, so the cause is taken from
 * GDAL's messages. Its ranges come without headers, so they do not give the file's version. */
#include <cpl_conv.h>
#include <cpl_error.h>
#include <cpl_string.h>
#include <cpl_vsi.h>
#include <cpl_vsi_error.h>
#include <string.h>

#include "modules/remote/transport.h"

/* What GDAL's messages have told of the last request. */
typedef struct clues {
    int status;
    bool ignores_ranges;
    char transfer[160]; /* libcurl's message */
} clues;

/* The debug messages are such as "DownloadRegion(URL): response_code=0, msg=Empty reply". */
static void note_clues(CPLErr kind G_GNUC_UNUSED, CPLErrorNum number G_GNUC_UNUSED,
                       const char *text)
{
    clues *self = CPLGetErrorHandlerUserData();
    self->ignores_ranges |= strstr(text, "Range downloading not supported") != NULL;
    const char *status = strstr(text, "response_code=");
    if (!status)
        return;
    self->status = (int)g_ascii_strtoll(strchr(status, '=') + 1, NULL, 10);
    const char *message = strstr(status, "server error") ? NULL : strstr(status, "msg=");
    if (message)
        g_strlcpy(self->transfer, strchr(message, '=') + 1, sizeof self->transfer);
}

static ht_remote_outcome explain(const clues *found, ht_remote_answer *answer)
{
    VSIErrorNum number = VSIGetLastErrorNo();
    if (number == VSIE_AWSBucketNotFound)
        return ht_remote_fail(answer, HT_REMOTE_FAILED, "the server has no such bucket");
    if (found->status >= 300 || number == VSIE_AWSObjectNotFound)
        return ht_remote_fail_with_status(answer, found->status ? found->status : 404);
    if (found->ignores_ranges)
        return ht_remote_fail_without_ranges(answer);
    if (number == VSIE_AWSInvalidCredentials)
        return ht_remote_fail(answer, HT_REMOTE_FAILED,
                              "there are no valid credentials for it; for a public bucket, set "
                              "AWS_NO_SIGN_REQUEST, GS_NO_SIGN_REQUEST or AZURE_NO_SIGN_REQUEST "
                              "to YES");
    if (number == VSIE_HttpError && g_str_has_prefix(VSIGetLastErrorMsg(), "CURL error: "))
        return ht_remote_fail_to_transfer(answer, VSIGetLastErrorMsg() + strlen("CURL error: "));
    if (found->transfer[0])
        return ht_remote_fail_to_transfer(answer, found->transfer);
    return ht_remote_fail(answer, HT_REMOTE_TRANSIENT,
                          "the server did not send what was asked for");
}

/* Reading two halves that touch makes GDAL send one request for just those bytes. A plain read
 * would go through its cache, which may hold an earlier version, and which other threads may flush
 * before the read is over. The header is there already, though, if the file was just described. */
static bool read_range(VSILFILE *file, int64_t start, bool described, ht_remote_answer *answer)
{
    size_t bytes = answer->bytes, half = bytes / 2;
    uint8_t *data = answer->data = g_malloc(bytes);
    if (bytes == 0)
        return true;
    if (half == 0 || (described && start + answer->bytes <= HT_REMOTE_HEADER_BYTES))
        return VSIFSeekL(file, start, SEEK_SET) == 0 && VSIFReadL(data, 1, bytes, file) == bytes;
    return VSIFReadMultiRangeL(2, (void *[]){data, data + half},
                               (vsi_l_offset[]){start, start + half},
                               (size_t[]){half, bytes - half}, file) == 0;
}

static bool get(const ht_remote_request *request, const clues *found, ht_remote_answer *answer)
{
    char **headers = NULL;
    /* GDAL may still hold the header of a version that an earlier job read. */
    if (request->describe && request->bytes)
        VSICurlPartialClearCache(request->name);
    if (request->describe)
        headers = VSIGetFileMetadata(request->name, "HEADERS", NULL);
    /* GDAL now knows the file's size, so opening it costs no request. */
    bool failed = request->describe && (!headers || found->status >= 300);
    VSILFILE *file = failed ? NULL : VSIFOpenExL(request->name, "rb", TRUE);
    bool done = file && VSIFSeekL(file, 0, SEEK_END) == 0;
    if (done) {
        int64_t size = (int64_t)VSIFTellL(file);
        int64_t start =
            request->offset < 0 ? MAX(size - request->bytes, 0) : MIN(request->offset, size);
        if (request->describe)
            ht_remote_describe(answer, size, headers);
        answer->bytes = MIN(request->bytes, size - start);
        done = read_range(file, start, request->describe, answer);
    }
    if (file)
        (void)VSIFCloseL(file);
    CSLDestroy(headers);
    return done;
}

ht_remote_outcome ht_remote_ask_bucket(const ht_remote_request *request, ht_remote_answer *answer)
{
    clues found = {0};
    VSIErrorReset();
    /* Other categories must stay off. GDAL prints those of its search for credentials itself. */
    CPLSetThreadLocalConfigOption("CPL_DEBUG", "VSICURL S3 GS AZURE ADLS OSS SWIFT");
    CPLPushErrorHandlerEx(note_clues, &found);
    bool done = get(request, &found, answer);
    ht_remote_outcome outcome = done ? HT_REMOTE_DONE : explain(&found, answer);
    /* GDAL would remember a file whose server failed as one that does not exist. */
    if (!done)
        VSICurlPartialClearCache(request->name);
    CPLPopErrorHandler();
    CPLSetThreadLocalConfigOption("CPL_DEBUG", NULL);
    return outcome;
}
