#include "base/trace.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/lock.h"

enum { HOST = 1, DEVICE };

struct ht_trace {
    char *path;
    FILE *file;
    double origin;
    GMutex lock;
    const char *separator;
    char buffer[1 << 16]; /* so that threads seldom wait for a write */
};

static bool failed(const char *path, GError **error)
{
    return ht_fail(error, HT_FAILED, "cannot write the trace %s: %s", path, g_strerror(errno));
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
    free(text);
    trace->separator = ",\n";
}

ht_trace *ht_trace_open(const char *path, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file) {
        failed(path, error);
        return NULL;
    }
    ht_trace *trace = g_new(ht_trace, 1);
    *trace = (ht_trace){g_strdup(path), file, ht_now(), .separator = "["};
    setvbuf(file, trace->buffer, _IOFBF, sizeof trace->buffer);
    g_mutex_init(&trace->lock);
    for (int side = HOST; side <= DEVICE; side++)
        add_event(trace, json_pack("{ss ss si s{ss}}", "ph", "M", "name", "process_name", "pid",
                                   side, "args", "name", side == HOST ? "host" : "device"));
    return trace;
}

bool ht_trace_flush(ht_trace *trace, GError **error)
{
    HT_HOLD(&trace->lock);
    fputs("]\n", trace->file);
    return (fflush(trace->file) == 0 && !ferror(trace->file) &&
            fseek(trace->file, -2, SEEK_CUR) == 0) ||
           failed(trace->path, error);
}

void ht_trace_free(ht_trace *trace)
{
    ht_trace_flush(trace, NULL);
    fclose(trace->file);
    g_mutex_clear(&trace->lock);
    g_free(trace->path);
    g_free(trace);
}

void ht_trace_span(ht_trace *trace, bool on_device, const char *kind, const char *name,
                   double start, double end)
{
    if (trace)
        add_event(trace, json_pack("{ss ss ss si si sf sf}", "ph", "X", "cat", kind, "name", name,
                                   "pid", on_device ? DEVICE : HOST, "tid", (int)gettid(), "ts",
                                   start - trace->origin, "dur", end - start));
}
