/* What the survey keeps of a block, and the functions that write and solve it. */
#ifndef HT_PLUGINS_FLOOD_NOTE_H
#define HT_PLUGINS_FLOOD_NOTE_H

#include "flood.h"
#include "forest.h"

/* An edge between two owners. Links are ordered by their first three members. */
typedef struct ht_link {
    double high, low; /* the heights of its two pixels */
    int64_t place;
    ht_end ends[2];
} ht_link;

/* A node's level is the greater of `level` and its owner's level, and its label is its owner's.
 * Once it is solved, the owner is an outlet. */
typedef struct ht_fate {
    double level;
    ht_end owner;
} ht_fate;

/* The same for a basin, in half the space, since a noisy image has very many. */
typedef union ht_basin_fate {
    ht_end owner; /* for labels */
    struct {
        int32_t key, terminal; /* for levels; the terminal is negative for an outlet */
    };
} ht_basin_fate;

/* All that the rest of the image needs to know of a block, or of a box of blocks. */
typedef struct ht_outline {
    int64_t terminal_count, link_count;
    int64_t *positions; /* of the terminals, in raster order through the volume */
    ht_link *links;     /* in order */
    ht_fate *fates;     /* of the terminals; the solver writes them */
} ht_outline;

/* A pixel whose own outlet may be in the forest. */
typedef struct ht_peak {
    int64_t position;
    uint32_t basin, number;
} ht_peak;

typedef struct ht_flood_note {
    ht_outline outline;
    int64_t basin_count, peak_count;
    ht_basin_fate *basins;
    ht_peak *peaks; /* in raster order */
} ht_flood_note;

/* The label of a basin of a solved block. */
static inline int64_t ht_basin_label(const ht_flood_note *note, int64_t basin)
{
    ht_end owner = note->basins[basin].owner;
    return ~(owner < 0 ? owner : note->outline.fates[owner].owner);
}

/* The survey of a block, whose `user` is the ht_flood. */
bool ht_flood_survey(ht_block *block);

/* Finds the fates of all terminals. Returns false if the job has failed. */
bool ht_flood_solve(ht_step *step, const ht_grid *grid, const ht_notes *notes);

/* Replaces labels that are 1 + the position of a peak by numbers from 1 in each volume, in the
 * peaks' raster order. Returns false if the job has failed. */
bool ht_number_peaks(ht_step *step, const ht_grid *grid, const ht_notes *notes);

#endif
