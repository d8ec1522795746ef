/* Whether a correlation is done by Fourier transforms, and in what shape.
 *
 * Each plane of a tile is transformed by itself, with its halo. Along z the spectra are then summed
 * directly, with those of the weights' planes. That takes less work than a third transform unless
 * the window is very deep, needs no padding along z, and keeps each transform in the cache. */
#ifndef HT_PLAN_STAGES_FOURIER_H
#define HT_PLAN_STAGES_FOURIER_H

#include "plan/sweep.h"

/* The work for each sample, in the unit of tiles/tiling.c, for a pass that has `weights`. */
double ht_direct_cost(const ht_node *node);
double ht_fourier_cost(const ht_pass *pass);

bool ht_takes_fourier(const ht_node *node, const ht_style *style);

/* The planes that a stage transforms, and where they lie in the arena. */
typedef struct ht_fourier_place {
    int64_t width, height;
    int64_t plane_bytes;
    int64_t batch;            /* planes that are transformed at once */
    int64_t work, work_bytes; /* one band of the tile */
    int64_t spectra,
        set_bytes; /* those of the weights, set after set; they last from tile to tile */
} ht_fourier_place;

/* Fills in all but the two offsets, for a stage that makes at most `made`. */
ht_fourier_place ht_fourier_shape(const ht_pass *pass, ht_type work, const ht_style *style,
                                  const int64_t made[HT_GRID_AXES]);

#endif
