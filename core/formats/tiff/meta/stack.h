/* What a file says about a group of its pages: their axes, their order and their spacing. */
#ifndef HT_FORMATS_TIFF_META_STACK_H
#define HT_FORMATS_TIFF_META_STACK_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "formats/tiff/meta/metadata.h"
#include "formats/tiff/meta/xml.h"

typedef struct ht_tiff_stack {
    ht_tiff_kind kind; /* the convention that suits its outputs */
    ht_tiff_axes axes;
    /* The page of each plane, by channel, then z, then t; NULL if `axes` give their order. */
    int64_t *pages;
    double spacing[4];
    char *units[4];
    bool unit_of_resolution; /* the resolution tags hold the steps along x and y, in `units` */
    const char *description; /* NULL, or tifffile's, which belongs to the file */
    /* The maker's description lists directories or embeds the label, so no output may have it. */
    bool tells_of_slide;

    /* The rest is what ImageJ and OME say. */
    /* `pages` counts the whole stack as one page */
    bool indivisible;
    int64_t channels, depth, frames; /* a channel is one page, of however many samples */
    char order[4];                   /* fastest first */
    int64_t series;
    int64_t first_channel; /* among the description's; those before it are in other files */
    char *name;
    ht_band_label *labels;     /* NULL, or OME's for each channel; the stack owns their names */
    double mean_frame_seconds; /* 0, or what the times of OME's planes give */
} ht_tiff_stack;

/* A page, and its place along c, z and t. */
typedef struct ht_tiff_plane {
    int64_t at[3], page;
} ht_tiff_plane;

void ht_tiff_stack_clear(ht_tiff_stack *stack);

/* Sets the step along x, y, z or t, if its size is a number above 0. `unit` may be NULL. */
void ht_tiff_stack_step(ht_tiff_stack *stack, int axis, double step, const char *unit);

/* Makes `axes` from the three sizes and `order`. */
void ht_tiff_stack_follow_order(ht_tiff_stack *stack);

/* Sets the sizes, axes and pages from a list of at least one plane. Returns false unless the planes
 * fill a box, as they do when a set has one file for each channel or time. */
bool ht_tiff_stack_arrange(ht_tiff_stack *stack, const ht_tiff_plane *planes, int64_t count,
                           const char *order);

/* Returns an empty GArray of ht_tiff_stack, which clears its elements. */
GArray *ht_tiff_stacks_new(void);

#endif
