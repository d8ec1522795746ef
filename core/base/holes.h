/* Which stored samples are invalid, for code on the host that has to tell. */
#ifndef HT_BASE_HOLES_H
#define HT_BASE_HOLES_H

#include <float.h>
#include <math.h>

#include "base/options.h"
#include "base/type.h"

/* A sample is invalid if it is NaN, or if its value or its magnitude lies in the range. */
typedef struct ht_hole_rule {
    bool by_magnitude;
    double range[2];
} ht_hole_rule;

/* The value that marks holes besides NaN, or NaN if there is none. Many programs mark them with the
 * extreme float32 and do not say so in the file, so that is the default for floats. */
static inline double ht_hole_marker(ht_type type, bool has_nodata, double nodata,
                                    ht_nodata_choice choice)
{
    bool can_hold = type == HT_FLOAT32 || type == HT_FLOAT64;
    return has_nodata ? nodata : can_hold && choice == HT_NODATA_AUTO ? -FLT_MAX : NAN;
}

static inline ht_hole_rule ht_hole_rule_of(ht_type type, bool has_nodata, double nodata,
                                           ht_nodata_choice choice)
{
    double marker = ht_sample_round(type, ht_hole_marker(type, has_nodata, nodata, choice));
    marker = has_nodata || ht_facts(type)->is_float ? marker : NAN;
    ht_hole_rule rule = {.range = {marker, marker}};
    rule.by_magnitude = !isnan(marker) && ht_nodata_magnitudes(type, marker, rule.range);
    return rule;
}

static inline bool ht_is_hole(const ht_hole_rule *rule, double sample)
{
    double value = rule->by_magnitude ? fabs(sample) : sample;
    return isnan(sample) || (value >= rule->range[0] && value <= rule->range[1]);
}

#endif
