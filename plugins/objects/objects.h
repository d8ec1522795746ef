/* What the filters on objects have in common: the sizes of objects, and painting over an input. */
#ifndef HT_PLUGINS_OBJECTS_H
#define HT_PLUGINS_OBJECTS_H

#include "../common/rims.h"

extern const ht_filter ht_discard_filter, ht_fillholes_filter, ht_hysteresis_filter,
    ht_sieve_filter;

/* ---- Tallies: tally.c ---- */

/* A *tally* is a number of pixels, plus this bit if any of them is marked. */
#define HT_MARKED ((int64_t)1 << 62)

static inline int64_t ht_add_tallies(int64_t a, int64_t b)
{
    return (a + (b & ~HT_MARKED)) | (b & HT_MARKED);
}

/* The upper limit of a parameter that counts pixels. */
#define HT_MOST_PIXELS 1e15

/* The last paragraph of each filter's help. */
#define HT_OBJECTS_HELP                                                                            \
    "\n\nEach band and time point stands alone. Invalid samples join nothing and stay invalid. "   \
    "Nothing is "                                                                                  \
    "joined across the image's edge, even under `border = wrap` or at the date line."

/* A filter's state starts with this, and is the `user` of its passes. */
typedef struct ht_tallying {
    ht_part_rule rule;
    int64_t extra_per_part;           /* scratch memory that the filter wants, after the tallies */
    void (*prepare)(ht_block *block); /* NULL, or it turns the block's input into a mask */
    /* NULL, or a survey of the filter's own, whose rims have each part's tally in `extra`. */
    bool (*survey)(ht_block *block);
    bool marks_edge;      /* pixels on the volume's edge are marked */
    uint8_t marking_byte; /* 0, or the byte of a mask that marks its pixel */

    int alpha; /* the band, or -1 */
    int64_t volumes_per_band;
    ht_objects objects;
    int64_t *of_root;       /* the tally of each object that touches a rim */
    const ht_notes *labels; /* in place of those two, after ht_tally_labels */
    ht_type stores;         /* of a repainted result */
} ht_tallying;

/* Makes the grid, and fills in all of `pass` but its function. Returns false if the job has failed.
 */
bool ht_plan_tallying(ht_step *step, ht_tallying *self, ht_reading as, ht_host_pass *pass);

/* A block's parts, with the tally of each part alone in `extra`. */
ht_parts ht_tally_parts(ht_block *block);

/* Surveys the step's input, read `as` given, and sums the tallies. It sets `pass` to the survey,
 * for later passes to start from. Returns false if the job has failed. */
bool ht_tally_objects(ht_step *step, ht_tallying *self, ht_reading as, ht_host_pass *pass);

/* For later passes: a block's parts, with the tally of each one's whole object in `extra`. */
ht_parts ht_tallied_parts(ht_block *block);

/* Whether the block is of the image's alpha band. */
bool ht_is_alpha(const ht_block *block);

/* Where a row starts in the block's input, and in its result. Rows count as in ht_runs. */
static inline int64_t ht_input_offset(const ht_block *block, int64_t row)
{
    return row / block->height * block->plane + row % block->height * block->row;
}

static inline int64_t ht_output_offset(const ht_block *block, int64_t row)
{
    return row / block->height * block->out_plane + row % block->height * block->out_row;
}

/* ---- Tallies of labels: census.c ---- */

/* Refuses an area for objects that are volumes, or a volume for flat ones. Returns false after
 * that. */
bool ht_check_size(ht_step *step, const char *param, const ht_grid *grid);

/* As ht_tally_objects and ht_tallied_parts, but all parts that have one value make one object. */
bool ht_tally_labels(ht_step *step, ht_tallying *self, ht_host_pass *pass);
ht_parts ht_parts_tallied_by_label(ht_block *block);

/* ---- Changing the values of some runs: repaint.c ---- */

/* A reading that keeps each value of the image, and tells invalid samples from 0. */
ht_reading ht_exact_reading(const ht_image *image);

/* Overwrites the samples from `start` up to `end` in the block's input. */
static inline void ht_repaint(ht_block *block, int64_t start, int64_t end, double value)
{
    const ht_reading as = ((const ht_tallying *)block->user)->rule.as;
    for (int64_t at = start; at < end; at++)
        if (as == HT_AS_LABELS)
            ((uint32_t *)block->in[0])[at] = (uint32_t)value;
        else if (as == HT_AS_FLOAT)
            ((float *)block->in[0])[at] = (float)value;
        else
            ((double *)block->in[0])[at] = value;
}

/* Copies the block's input to its result. */
void ht_copy_repainted(ht_block *block);

/* Adds the pass whose function calls those two. The result is described like the input. */
ht_image *ht_add_repainting(ht_step *step, ht_host_pass pass, bool (*run)(ht_block *block));

#endif
