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

ht_span ht_span_of(double number);
ht_span ht_span_union(ht_span a, ht_span b);

#endif
