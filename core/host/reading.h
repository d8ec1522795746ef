/* Turns stored samples into those that a filter's C function has asked for: see ht_reading. */
#ifndef HT_HOST_READING_H
#define HT_HOST_READING_H

#include "base/error.h"
#include "base/holes.h"

/* Both arrays of ht_reading_convert must be padded to a multiple of this many samples. */
enum { HT_READING_GRAIN = 64 };

/* The type in which the function gets them. */
ht_type ht_reading_type(ht_reading as);

/* The sample that stands for an invalid one. */
double ht_reading_blank(ht_reading as);

/* Whether stored samples are already what is asked for. */
bool ht_reading_is_plain(ht_reading as, ht_type stored, const ht_hole_rule *holes);

/* Returns false if a label is negative, fractional or too large, and then sets *bad to it. */
bool ht_reading_convert(ht_reading as, void *to, ht_type stored, const void *from, int64_t count,
                        const ht_hole_rule *holes, double *bad);

#endif
