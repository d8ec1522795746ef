/* A trace is a JSON array of events. They collect in the stream's buffer, and each flush closes the
 * array, so the file is valid even if the run is killed. */
#include "io/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/lock.h"
#include "io/atomic_file.h"

#define FIRST_BYTES                                                                                \
    "[{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"host\"}}"

enum { HOST = 1, DEVICE };
/* The buffer is large so that threads seldom wait for a write. */
enum { BUFFER_BYTES = 1 << 17 };

struct ht_trace {
    char *path;
    FILE *file;
    double origin;
    GMutex lock;
    const char *separator;
    size_t waiting; /* bytes in the buffer */
    char buffer[BUFFER_BYTES];
};

static bool failed(const char *path, GError **error)
{
    return ht_fail(error, HT_FAILED, "cannot write the trace %s: %s", path, g_strerror(errno));
}

/* Writes the closing bracket and steps back over it, so that the next event replaces it. */
static bool write_out(ht_trace *trace)
{
    trace->waiting = 0;
    fputs("]\n", trace->file);
    return fflush(trace->file) == 0 && !ferror(trace->file) &&
           fseek(trace->file, -2, SEEK_CUR) == 0;
}

static void add_event(ht_trace *trace, json_t *event)
{
    char *text = json_dumps(event, JSON_COMPACT | JSON_REAL_PRECISION(13));
    json_decref(event);
    if (!text)
        return;
    HT_HOLD(&trace->lock);
    fputs(trace->separator, trace->file);
    fputs(text, trace->file);
    trace->separator = ",\n";
    trace->waiting += strlen(trace->separator) + strlen(text);
    free(text);
    if (trace->waiting > BUFFER_BYTES / 2)
        write_out(trace); /* the stream remembers a failure for ht_trace_flush */
}

/* A trace replaces its file without the `overwrite` option, so a mistyped path must not destroy
 * anything else. Only an empty file or an earlier trace may be replaced. */
static bool check_old_file(const char *path, GError **error)
{
    char head[sizeof FIRST_BYTES - 1];
    FILE *old = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    size_t length = old ? fread(head, 1, sizeof head, old) : 0;
    if (old)
        (void)fclose(old);
    bool is_replaceable =
        old ? !length || (length == sizeof head && !memcmp(head, FIRST_BYTES, length))
            : !g_file_test(path, G_FILE_TEST_EXISTS);
    return is_replaceable ||
           ht_fail(error, HT_REFUSED,
                   "%s exists, and is no earlier trace; give the trace a name of its own", path);
}

static FILE *create(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    (void)g_mkdir_with_parents(folder, 0777); /* if it fails, so does the next call */
    g_autoptr(ht_atomic_file) new_file = ht_atomic_file_open(path, true, error);
    if (!new_file || !ht_atomic_file_publish(new_file, false, error)) {
        ht_fail_within(error, "cannot write the trace %s", path);
        return NULL;
    }
    FILE *file = fdopen(fcntl(ht_atomic_file_fd(new_file), F_DUPFD_CLOEXEC, 0), "w");
    if (!file)
        failed(path, error);
    return file;
}

ht_trace *ht_trace_open(const char *path, GError **error)
{
    FILE *file = check_old_file(path, error) ? create(path, error) : NULL;
    if (!file)
        return NULL;
    ht_trace *trace = g_new(ht_trace, 1);
    *trace = (ht_trace){g_strdup(path), file, ht_now(), .separator = "["};
    setvbuf(file, trace->buffer, _IOFBF, sizeof trace->buffer);
    g_mutex_init(&trace->lock);
    for (int side = HOST; side <= DEVICE; side++)
        add_event(trace, json_pack("{ss ss si s{ss}}", "ph", "M", "name", "process_name", "pid",
                                   side, "args", "name", side == HOST ? "host" : "device"));
    if (!ht_trace_flush(trace, error))
        g_clear_pointer(&trace, ht_trace_free);
    return trace;
}

bool ht_trace_flush(ht_trace *trace, GError **error)
{
    HT_HOLD(&trace->lock);
    return write_out(trace) || failed(trace->path, error);
}

void ht_trace_free(ht_trace *trace)
{
    ht_trace_flush(trace, NULL);
    fclose(trace->file);
    g_mutex_clear(&trace->lock);
    g_free(trace->path);
    g_free(trace);
}

static double to_nanosecond(double microseconds)
{
    return round(microseconds * 1e3) / 1e3;
}

void ht_trace_span(ht_trace *trace, bool on_device, const char *kind, const char *name,
                   double start, double end)
{
    if (trace)
        add_event(trace, json_pack("{ss ss ss si si sf sf}", "ph", "X", "cat", kind, "name", name,
                                   "pid", on_device ? DEVICE : HOST, "tid", (int)gettid(), "ts",
                                   to_nanosecond(start - trace->origin), "dur",
                                   to_nanosecond(end - start)));
}
