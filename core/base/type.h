/* Facts about sample types. */
#ifndef HT_BASE_TYPE_H
#define HT_BASE_TYPE_H

#include <halotile/plugin.h>

typedef struct ht_type_facts {
    const char *name;    /* as users write it */
    const char *cl_name; /* in OpenCL C */
    int bytes;
    bool is_float, is_signed;
    double lowest, highest; /* finite */
} ht_type_facts;

const ht_type_facts *ht_facts(ht_type type);

/* Full scale: the largest integer, or 1 for floats. */
double ht_type_white(ht_type type);

/* Whether every value of `narrow` is a value of `wide`. */
bool ht_type_contains(ht_type wide, ht_type narrow);

/* The sample at `at`, which need not be aligned. */
double ht_sample_get(ht_type type, const void *at);

/* Stores `value`, rounded half to even and saturated. An integer type stores NaN as 0. */
void ht_sample_set(ht_type type, void *at, double value);

/* `value` as a sample of `type` would read back. */
double ht_sample_round(ht_type type, double value);

/* Programs print a nodata value near the end of a float's range with few digits: -3.4e38 is meant
 * for -FLT_MAX. For such a value, this stores the least and the greatest magnitude that stand for
 * it. For any other it returns false, and only the value itself is invalid. */
bool ht_nodata_magnitudes(ht_type type, double nodata, double range[2]);

/* Whether stored samples differ from their physical values. */
static inline bool ht_units_are_packed(const ht_units *units)
{
    return units->scale != 1 || units->offset != 0 || units->curve;
}

/* The physical value of a stored sample. */
double ht_units_value(const ht_units *units, double sample);

static inline bool ht_units_pack_alike(const ht_units *a, const ht_units *b)
{
    return a->scale == b->scale && a->offset == b->offset && a->curve == b->curve;
}

/* Whether float32 cannot hold every value of the type. */
static inline bool ht_type_needs_double(ht_type type)
{
    return !ht_type_contains(HT_FLOAT32, type);
}

static inline bool ht_type_is_unsigned(ht_type type)
{
    return !ht_facts(type)->is_float && !ht_facts(type)->is_signed;
}

#endif
