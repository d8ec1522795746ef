/* What the filters of flowing water have in common: the eight directions, and the grid. */
#ifndef HT_PLUGINS_FLOW_H
#define HT_PLUGINS_FLOW_H

#include <halotile/plugin.h>

extern const ht_filter ht_flowdir_filter, ht_flowacc_filter, ht_basins_filter;

/* Directions are numbered in the order that settles ties: E, S, W, N, SE, SW, NW, NE. */
enum { HT_DIRECTIONS = 8, HT_HIGHEST_CODE = 128 };

/* ESRI's code for each direction. */
extern const uint8_t ht_direction_codes[HT_DIRECTIONS];

/* The step from a pixel to its neighbour in each direction. */
typedef struct ht_compass {
    int x[HT_DIRECTIONS], y[HT_DIRECTIONS];
} ht_compass;

/* East is along the axis that the georeferencing puts nearest to it. Without any, north is up. */
ht_compass ht_compass_of(const ht_image *image);

/* A grid over each plane of the first input, in which an int32_t can number the pixels of a block
 * with its halo. NULL after a refusal. */
const ht_grid *ht_flow_grid(ht_step *step, int64_t side, int64_t bytes_per_pixel);

/* Adds a painting pass whose result is a new quantity, of the type that it stores. */
ht_image *ht_flow_paint(ht_step *step, ht_host_pass pass);

#endif
