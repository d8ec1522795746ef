/* Numbers with units, as in `0.2um`, `400 nm`, `50 µm²` and `30s`. */
#ifndef HT_TEXT_UNITS_H
#define HT_TEXT_UNITS_H

#include <halotile/plugin.h>

#include "base/error.h"

/* The names of the quantities, in order, as a list. */
#define HT_QUANTITY_NAMES "none, length, length_x, length_y, length_z, duration, size, metres"

/* Each returns 0 if `name` is NULL or no such unit. */
double ht_unit_metres(const char *name);
double ht_unit_seconds(const char *name);

/* What a unit is worth in metres, in their square or cube, or in seconds. For a word such as
 * `pixels`, `dimensions` is 0. */
typedef struct ht_unit {
    double worth;
    int dimensions;
} ht_unit;

/* Refuses a unit that does not suit the quantity, and names some that do. */
bool ht_unit_find(const char *name, ht_quantity quantity, ht_unit *unit, GError **error);

#endif
