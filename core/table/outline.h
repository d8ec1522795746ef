/* The perimeter of a label in a plane, by the estimate that scikit-image uses. Each pixel on the
 * label's border counts for one of three lengths, by how the border passes through it. That depends
 * on the pixels within 2 of it. */
#ifndef HT_TABLE_OUTLINE_H
#define HT_TABLE_OUTLINE_H

#include <halotile/plugin.h>

enum { HT_OUTLINE_KINDS = 3, HT_OUTLINE_REACH = 2 };

typedef struct ht_outline {
    int64_t counts[HT_OUTLINE_KINDS]; /* of straight, diagonal and bending pixels */
} ht_outline;

/* Adds `length` pixels of one label along x. `row` is the step along y. */
void ht_outline_add(ht_outline *outline, const uint32_t *labels, int64_t row, int64_t length);

double ht_outline_length(const ht_outline *outline);

/* ---- The pixels near a block's edge, which only a second survey can count ---- */

/* Keeps the rim of the labels, which are the block's first input, as its note. */
bool ht_outline_note_rim(ht_block *block);

/* Calls `found` with the outlines of the pixels within HT_OUTLINE_REACH of the block's edge, maybe
 * several times for a label. The block needs that halo, and 4 bytes of scratch. */
bool ht_outline_of_rim(const ht_block *block, const ht_notes *rims,
                       bool (*found)(void *user, uint32_t label, const ht_outline *outline),
                       void *user);

#endif
