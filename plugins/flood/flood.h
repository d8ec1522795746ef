/* The engine of the flooding filters: a minimum spanning forest of the whole image.
 *
 * Neighbouring pixels are joined by an edge that is as high as the higher of the two. Some pixels
 * also have an edge to an outlet. Kruskal's algorithm, with all outlets taken as one node, leads
 * each pixel to one outlet. The highest edge on that path is the pixel's level, and the outlet's
 * name is its label.
 *
 * Blocks overlap by one pixel, so each edge lies within a block. The survey reduces a block to the
 * forest between its outlets and its terminals, which are the nodes that other blocks have too. The
 * solver merges those forests in pairs. Painting then only looks up the answer for each basin. */
#ifndef HT_PLUGINS_FLOOD_H
#define HT_PLUGINS_FLOOD_H

#include <halotile/plugin.h>

#define HT_INVALID_LABEL UINT32_MAX

/* Where the outlets are. The first two give levels, and the last two give labels. */
typedef enum ht_outlets {
    HT_AT_EDGES,  /* beyond the image, and at invalid samples */
    HT_AT_MARKER, /* at every pixel, at the height of a second image */
    HT_AT_SEEDS,  /* at the labels of a second image, below all edges */
    HT_AT_PEAKS   /* at every nonzero pixel, `depth` above it, and named by its position */
} ht_outlets;

typedef struct ht_flood {
    ht_outlets outlets;
    bool upside_down; /* heights are negated */
    bool diagonal;    /* pixels that touch at a corner or along an edge are neighbours */
    bool per_plane;
    float depth;

    /* These serve only while the step is built. */
    const ht_image *like; /* the result is described like this, but for `flags` */
    unsigned flags;
    const ht_image *relief, *second, *mask;

    /* The engine sets these. */
    bool wide; /* heights are doubles */
    bool has_mask;
    bool may_be_invalid; /* the relief or the mask may be */
    const ht_notes *notes;
} ht_flood;

static inline bool ht_flood_gives_labels(const ht_flood *flood)
{
    return flood->outlets >= HT_AT_SEEDS;
}

/* Surveys, solves and paints. Returns NULL if the job has failed. */
ht_image *ht_flood_image(ht_step *step, const ht_flood *request);

#endif
