/* What is known of samples before any is read. */
#ifndef HT_PLUGINS_SPAN_H
#define HT_PLUGINS_SPAN_H

#include <halotile/plugin.h>

typedef struct ht_span {
    double low, high;
    bool integers;
} ht_span;

/* The finite values of a type. */
ht_span ht_type_span(ht_type type);

/* The narrowest type of up to 16 bits that holds the span, or 0: a pass's `holds`. */
ht_type ht_span_holder(ht_span span);

/* The values that the image's nominal type, or the depth of its file, allows. */
ht_span ht_nominal_span(const ht_image *image);

/* Whether every value of the span is one of the type. */
bool ht_span_fits(ht_span span, ht_type type);

/* The first of float32 and float64 that has every value of the type, or else float64. */
ht_type ht_float_type(ht_type type);

/* A sample of the image, in the units in which a user would type it. */
double ht_physical_value(const ht_image *image, int band, double sample);

ht_span ht_span_of(double number);
ht_span ht_span_union(ht_span a, ht_span b);

#endif
