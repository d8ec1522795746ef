/* A timeline in the Trace Event format, which Perfetto opens. Safe on several threads at once. */
#ifndef HT_BASE_TRACE_H
#define HT_BASE_TRACE_H

#include "base/error.h"

typedef struct ht_trace ht_trace;

/* Events go to the file as they come, so a long run holds none in memory. */
ht_trace *ht_trace_open(const char *path, GError **error);
/* Makes the file whole as it stands. More events may follow. */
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
