/* Measures where a worker thread's time goes, for a run's detailed messages and for its trace. The
 * thread divides its time into laps, as with a stopwatch, and charges each to one activity. */
#ifndef HT_IO_METER_H
#define HT_IO_METER_H

#include "io/trace.h"

typedef enum ht_activity {
    HT_STARTING,
    HT_READING,
    HT_DECODING,
    HT_COMPUTING,
    HT_ENCODING,
    HT_WRITING,
    HT_ACTIVITIES
} ht_activity;

const char *ht_activity_name(ht_activity activity);

typedef struct ht_meter {
    ht_trace *trace;        /* may be NULL */
    _Atomic int64_t *spent; /* microseconds for each activity; meters may share them */
    double since;           /* when the last lap ended */
    double within;          /* the time of this lap that is already accounted for */
} ht_meter;

/* Makes `meter` the calling thread's meter until the next call. It may be NULL. */
void ht_meter_attach(ht_meter *meter);

/* Charges the time since the last lap to `activity`, and starts a new lap. */
void ht_meter_lap(ht_meter *meter, ht_activity activity);

/* Charges the time since `start` to `activity`, and takes it out of the current lap of the calling
 * thread's meter. It does nothing if the thread has none. */
void ht_meter_note(ht_activity activity, double start);

#endif
