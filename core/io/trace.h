/* A timeline in the Trace Event format, which Perfetto opens. Safe on several threads at once. */
#ifndef HT_IO_TRACE_H
#define HT_IO_TRACE_H

#include <time.h>

#include "base/error.h"

typedef struct ht_trace ht_trace;

/* Creates the folder if need be, and replaces an earlier trace but no other file. Events are
 * written as they come, so a long run holds few in memory. The file is valid between writes. */
ht_trace *ht_trace_open(const char *path, GError **error);
/* Writes the events so far. More events may follow. */
bool ht_trace_flush(ht_trace *trace, GError **error);
void ht_trace_free(ht_trace *trace);

/* The monotonic time in microseconds, with their fraction: a small kernel takes less than one. */
static inline double ht_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Records something that the calling thread did, or with `on_device` had a device do, between two
 * times from ht_now. `trace` may be NULL. */
void ht_trace_span(ht_trace *trace, bool on_device, const char *kind, const char *name,
                   double start, double end);

#endif
