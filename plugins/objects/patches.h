/* The parts of a block in which every pixel belongs to one, as in a class map. There may be as many
 * runs as pixels, so a run is only a bit at its first pixel. Two rows then meet wherever either has
 * a bit, and a walk over those places needs no branch that depends on the samples. */
#ifndef HT_PLUGINS_PATCHES_H
#define HT_PLUGINS_PATCHES_H

#include "objects.h"

/* What ht_find_patches needs of ht_tallying.extra_per_part. */
enum { HT_PATCH_SCRATCH = 52 };

typedef struct ht_patches {
    /* Its `all` has only the valid runs on the rim, which here includes the image's left, right,
     * top and bottom edges. Its `extra` has the tallies. Invalid pixels make parts too, with a
     * tally of 0. */
    ht_parts parts;
    double *values;      /* of each part */
    uint32_t *rim_parts; /* the part that has each rim number */

    ht_runs rows;       /* of all the runs, with nothing but `row_starts` */
    int64_t words;      /* of `starts` for each row */
    uint64_t *starts;   /* a bit for each pixel, set where a run starts */
    uint32_t *run_part; /* for each run */
    void *spare;        /* the rest of the scratch memory, aligned to 8 bytes */
} ht_patches;

/* The block's `user` is an ht_tallying. */
ht_patches ht_find_patches(const ht_block *block);

/* The number of a row in its block, as in ht_runs. */
static inline int64_t ht_row_number(const ht_row *row)
{
    return (row->z - row->of->z) * row->of->height + row->y - row->of->y;
}

/* Calls `visit` for each run of a row, with its first pixel and the one past its last. */
static inline __attribute__((always_inline)) void
ht_visit_patch_runs(const ht_patches *patches, int64_t row,
                    void (*visit)(void *user, uint32_t run, int64_t start, int64_t end), void *user)
{
    const uint64_t *starts = patches->starts + row * patches->words;
    const int64_t words = patches->words;
    uint32_t run = patches->rows.row_starts[row];
    int64_t start = 0;
    for (int64_t word = 0; word < words; word++)
        for (uint64_t bits = starts[word] - (word == 0); bits; bits &= bits - 1) {
            const int64_t end = word * 64 + __builtin_ctzll(bits);
            visit(user, run++, start, end);
            start = end;
        }
    visit(user, run, start, patches->rows.width);
}

/* Where a scan along the later row first sees two runs touch: at pixel `x`, which has the other run
 * at `x + dx`. */
typedef struct ht_contact {
    uint32_t later, earlier;
    int64_t x, dx;
} ht_contact;

static inline __attribute__((always_inline)) void
ht_visit_contacts_within(int64_t reach, const ht_patches *patches, const ht_row_pair *pair,
                         void (*touch)(void *user, ht_contact contact), void *user)
{
    const int64_t words = patches->words;
    const uint64_t *ours = patches->starts + ht_row_number(&pair->a) * words;
    const uint64_t *theirs = patches->starts + ht_row_number(&pair->b) * words;
    uint32_t a = pair->a.first - 1, b = pair->b.first - 1;
    for (int64_t word = 0; word < words; word++) {
        const uint64_t our_bits = ours[word], their_bits = theirs[word];
        for (uint64_t bits = our_bits | their_bits; bits; bits &= bits - 1) {
            const uint64_t bit = bits & -bits;
            const int64_t x = word * 64 + __builtin_ctzll(bits);
            const uint32_t new_a = (our_bits & bit) != 0, new_b = (their_bits & bit) != 0;
            a += new_a;
            b += new_b;
            const int64_t early = reach & ~(int64_t)new_a;
            touch(user, (ht_contact){a, b, x - early, early});
            if (reach && new_a & new_b && x > 0) {
                touch(user, (ht_contact){a, b - 1, x, -1});
                touch(user, (ht_contact){a - 1, b, x - 1, 1});
            }
        }
    }
}

/* Calls `touch` once for each run of row `a` and run of row `b` that touch, whatever their values.
 * The loop is compiled once for each reach. */
static inline __attribute__((always_inline)) void
ht_visit_patch_contacts(const ht_patches *patches, const ht_row_pair *pair,
                        void (*touch)(void *user, ht_contact contact), void *user)
{
    if (pair->reach)
        ht_visit_contacts_within(1, patches, pair, touch, user);
    else
        ht_visit_contacts_within(0, patches, pair, touch, user);
}

/* Follows links to an index that links to itself. Each walk halves its path, so a cycle shrinks
 * until it is such an index. */
static inline uint32_t ht_follow_links(uint32_t *links, uint32_t at)
{
    at = links[links[at]];
    while (links[at] != at)
        at = links[at] = links[links[at]];
    return at;
}

#endif
