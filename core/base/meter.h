/* Where a thread's time goes, for the summary of -v and for a trace. */
#ifndef HT_BASE_METER_H
#define HT_BASE_METER_H

#include "base/trace.h"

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

/* Until the next call, this is the calling thread's meter. It may be NULL. */
void ht_meter_attach(ht_meter *meter);

/* Puts the time since the last lap down to `activity`. */
void ht_meter_lap(ht_meter *meter, ht_activity activity);

/* For code that knows no meter: a part of the calling thread's lap, if it has one, from `start`. */
void ht_meter_note(ht_activity activity, double start);

#endif
