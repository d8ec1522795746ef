/* A timeline in the Trace Event format, which Perfetto opens. Safe on several threads at once. */
#ifndef HT_BASE_TRACE_H
#define HT_BASE_TRACE_H

#include "base/error.h"

typedef struct ht_trace ht_trace;

/* Creates the folder if need be, and replaces an earlier trace but no other file. Events go there
 * as they come, so a long run holds few in memory, and the file is whole between writes. */
ht_trace *ht_trace_open(const char *path, GError **error);
/* Writes the events so far. More events may follow. */
bool ht_trace_flush(ht_trace *trace, GError **error);
void ht_trace_free(ht_trace *trace);

/* In microseconds. */
static inline double ht_now(void)
{
    return (double)g_get_monotonic_time();
}

/* Something that the calling thread did, or with `on_device` that it had a device do. `trace` may
 * be NULL. */
void ht_trace_span(ht_trace *trace, bool on_device, const char *kind, const char *name,
                   double start, double end);

#endif
