/* Moving whole voxels from plane to plane. */
#ifndef HT_PLUGINS_VOXELS_H
#define HT_PLUGINS_VOXELS_H

#include "window.h"

/* For each axis of the result: its size, the input's axis that it runs along, the input's index at
 * its start, and whether it runs backwards from there. */
typedef struct ht_axis_move {
    int64_t size;
    int from;
    int64_t start;
    bool backwards;
} ht_axis_move;

/* Fills in the moves that change nothing. */
void ht_keep_axes(const ht_image *image, ht_axis_move axes[HT_AXIS_COUNT]);

ht_image *ht_move_voxels(ht_step *step, const ht_image *input,
                         const ht_axis_move axes[HT_AXIS_COUNT]);

/* The sections of a stack across x or y, one after another along z. The stack runs down each: along
 * z, or along t if that is its only axis. */
ht_image *ht_reslice(ht_step *step, const ht_image *input, int across);

#endif
