/* The connected parts of one block. A *run* is a stretch of one row, a *part* is a set of runs that
 * are connected inside the block, and an *object* is a set of parts that are connected across
 * blocks. rims.h joins parts into objects. */
#ifndef HT_PLUGINS_PARTS_H
#define HT_PLUGINS_PARTS_H

#include <halotile/plugin.h>

/* Its number is ht_part_rule.diagonal. */
#define HT_CONNECTIVITY_PARAM(usual)                                                               \
    {                                                                                              \
        .name = "connectivity", .kind = HT_CHOICE, .preset = (usual), .choices = "faces, full",    \
        .help = "which pixels touch: 4 neighbours (6 in a stack), or all 8 (26 in a stack)"        \
    }

/* Its number is ht_grid_request.per_plane. */
#define HT_VOLUME_PARAM                                                                            \
    {                                                                                              \
        .name = "scope", .kind = HT_CHOICE, .preset = "stack", .choices = "stack, plane",          \
        .help = "whether a z stack is one volume, or each plane stands alone"                      \
    }

typedef struct ht_part_rule {
    /* With HT_AS_MASK, the lowest bit of each byte tells the foreground. With any other reading, a
     * part has one value throughout, and 0 and NaN belong to no part. */
    ht_reading as;
    bool background; /* a mask's parts are those of its background */
    bool diagonal;   /* pixels also touch by their edges and corners */
} ht_part_rule;

typedef struct ht_run {
    int32_t start, end; /* in the block; `end` is one past the last pixel */
    uint32_t part;
} ht_run;

/* Runs of a block, in raster order. Row (y, z) is number z * height + y. */
typedef struct ht_runs {
    int64_t x, y, z, width, height, depth; /* of the block */
    ht_run *runs;
    double *values;       /* one for each run, or NULL for a mask */
    uint32_t *row_starts; /* each row's first run, and then the number of runs */
} ht_runs;

#define HT_INTERIOR UINT32_MAX

typedef struct ht_parts {
    ht_runs all;
    uint32_t count; /* parts count from 0, in the raster order of their first pixels */
    /* The parts that touch a side with another block beyond it are numbered again, in the same
     * order. This is that number for each part, or HT_INTERIOR. */
    uint32_t *rim_numbers;
    uint32_t rim_count;
    void *extra; /* the caller's scratch memory for each part, aligned to 8 bytes */
} ht_parts;

/* The ht_host_pass.scratch that ht_find_parts needs on blocks of this width. */
int64_t ht_parts_scratch(ht_part_rule rule, int64_t width, int64_t extra_per_part);

/* `samples` has the steps of the block's inputs. The result lies in the block's scratch memory. */
ht_parts ht_find_parts(const ht_block *block, const void *samples, ht_part_rule rule);

/* Calls `visit` for each run that touches a side with another block beyond it, in order. */
void ht_visit_rim_runs(const ht_grid *grid, const ht_runs *all,
                       void (*visit)(void *user, int64_t row, uint32_t run), void *user);

/* One row of some ht_runs. */
typedef struct ht_row {
    const ht_runs *of;
    int64_t y, z; /* in the volume */
    uint32_t first, end;
} ht_row;

static inline ht_row ht_row_at(const ht_runs *of, int64_t y, int64_t z)
{
    const uint32_t *starts = of->row_starts + z * of->height + y;
    return (ht_row){of, of->y + y, of->z + z, starts[0], starts[1]};
}

/* Two rows whose runs touch if they overlap once one of them is `reach` longer at each end. */
typedef struct ht_row_pair {
    ht_row a, b;
    int reach;
} ht_row_pair;

typedef void ht_pair_visitor(void *user, const ht_row_pair *pair);

/* Visits each pair of neighbouring rows of a block once. Row `a` is the later one. */
void ht_visit_row_pairs(const ht_runs *all, bool diagonal, ht_pair_visitor *visit, void *user);

/* Calls `touch` for each run of row `a` and run of row `b` that touch, whatever their values. It is
 * inline so that `touch` can be too. */
static inline __attribute__((always_inline)) void
ht_visit_contacts(const ht_row_pair *pair,
                  void (*touch)(void *user, const ht_row_pair *pair, uint32_t a, uint32_t b),
                  void *user)
{
    const ht_run *ours = pair->a.of->runs, *theirs = pair->b.of->runs;
    const int64_t shift = pair->a.of->x - pair->b.of->x, reach = pair->reach;
    const uint32_t our_end = pair->a.end, their_end = pair->b.end;
    for (uint32_t a = pair->a.first, next = pair->b.first; a < our_end; a++) {
        const int64_t start = ours[a].start + shift - reach, end = ours[a].end + shift + reach;
        while (next < their_end && theirs[next].end <= start)
            next++;
        for (uint32_t b = next; b < their_end && theirs[b].start < end; b++)
            touch(user, pair, a, b);
    }
}

/* Whether two runs that touch belong to one object. */
static inline bool ht_runs_match(const ht_row_pair *pair, uint32_t a, uint32_t b)
{
    return !pair->a.of->values || pair->a.of->values[a] == pair->b.of->values[b];
}

#endif
