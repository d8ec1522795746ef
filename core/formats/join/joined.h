/* Several files as one image: a mosaic of sheets, or a series along z, t or the bands. This header
 * is what the files of this folder have in common. join.c opens the files, place.c finds where each
 * lies, values.c chooses one type and nodata value for them all, and assemble.c serves any region.
 */
#ifndef HT_FORMATS_JOIN_JOINED_H
#define HT_FORMATS_JOIN_JOINED_H

#include "formats/members.h"
#include "formats/patch.h"

/* What is kept of a part while its file is closed. */
typedef struct ht_part_samples {
    const ht_source *pixels, *mask; /* `mask` may be NULL */
    bool has_nodata;
    double nodata;
    int bits;
    double white;
    const ht_units *units; /* NULL, or one for each of its bands */
    bool converts;         /* its samples must be changed to suit the joined image */
} ht_part_samples;

enum { HT_PARTS_IN_A_HULL = 64 };

typedef struct ht_joined {
    ht_reader base;
    ht_join join;
    ht_source_options as_given; /* for the parts, so without `join` */
    ht_source_options as_stack; /* the same, with a part's loose pages taken for planes */
    ht_members *members;
    GPtrArray *memory; /* blocks that are freed with the rest */

    int64_t count;
    ht_part *parts;
    ht_part_samples *samples; /* by part */
    /* The box around each run of parts. Files that follow one another lie near one another, so a
     * search for those under a tile passes over most runs. */
    ht_region *hulls;
    GArray *labels; /* of ht_band_label, if bands are joined */
    /* NULL, unless the keys ask for another grid: the ht_patch of each grid, and that of each part.
     */
    GArray *patches;
    int64_t *patch_of;

    ht_input input;
    ht_source mask;
    bool unpacks;  /* the parts are packed differently, so each is turned into physical values */
    bool has_gaps; /* some pixel lies in no part */
    /* What a gap holds in each band. Unless `blank_is_invalid`, it takes a mask to hide that. */
    double *blank;
    bool blank_is_invalid;
} ht_joined;

/* A copy that lasts as long as the reader, or NULL for NULL. */
void *ht_joined_keep(ht_joined *self, const void *data, size_t bytes);

/* ---- place.c ---- */

/* Puts the parts, which have only their paths, in order. It refuses a gap in a numbered series. */
bool ht_joined_order(ht_joined *self, bool skip_missing, GError **error);

/* Checks that part `index`, whose image this is, goes with the first, and sets its region. */
bool ht_joined_place(ht_joined *self, int64_t index, const ht_input *part, GError **error);

/* Once all are placed: gives the joined image its size and its place on the ground. */
bool ht_joined_frame(ht_joined *self, GError **error);

/* ---- patches.c: the same for parts that will be resampled ---- */

void ht_joined_use_patches(ht_joined *self);
/* Moves the part's region, which is that of its own image, to its place in a patch. */
bool ht_joined_place_in_patch(ht_joined *self, int64_t index, const ht_input *part, GError **error);
/* Once all are placed: moves the patches, with their parts, so that each lies below the last. */
void ht_joined_stack_patches(ht_joined *self);

/* ---- values.c ---- */

/* Gives the joined image its type, units and nodata value, and says which parts must be converted.
 */
void ht_joined_choose_values(ht_joined *self);

/* Fills `to` from the part's own samples in `from`, which covers the same region. `hidden` is NULL
 * or the part's mask there. It fails if a valid sample is the joined image's nodata value. */
bool ht_joined_convert(const ht_joined *self, int64_t index, const ht_view *to, const ht_view *from,
                       const ht_view *hidden, GError **error);

/* ---- assemble.c: the `assemble` functions of the pixels and the mask ---- */

bool ht_joined_assemble(const ht_source *source, const ht_view *view, const ht_fetcher *parts,
                        GError **error);
bool ht_joined_assemble_mask(const ht_source *source, const ht_view *view, const ht_fetcher *parts,
                             GError **error);
/* As ht_source.expect, for either of the two. */
void ht_joined_expect(const ht_source *source, const ht_region *region, const ht_fetcher *parts);

/* The sample of `view` at a position inside its region. */
static inline char *ht_view_at(const ht_view *view, const int64_t at[HT_AXES])
{
    char *sample = view->data;
    for (int axis = 0; axis < HT_AXES; axis++)
        sample += (at[axis] - view->region.start[axis]) * view->stride[axis];
    return sample;
}

/* Steps `at`, which starts as the region's start, to the first sample of the next row. It goes
 * through the bands only if `bands` is set. Returns false after the last row. */
static inline bool ht_next_row(int64_t at[HT_AXES], const ht_region *region, bool bands)
{
    for (int axis = HT_Y; axis <= (bands ? HT_BAND : HT_T); axis++) {
        if (++at[axis] < region->end[axis])
            return true;
        at[axis] = region->start[axis];
    }
    return false;
}

#endif
