/* Runs are merged by union-find as in parts.c, but the pairs to merge are first listed without a
 * branch. Each function that reads samples is compiled once for each way of reading them. */
#include "patches.h"

#include <math.h>
#include <string.h>

#include "../common/changes.h"

enum { MOST_PAIRS = 256 };

static void *take(ht_patches *self, int64_t count, size_t size)
{
    char *taken = self->spare;
    self->spare = taken + (count * size + 7) / 8 * 8;
    return taken;
}

/* ---- Runs ---- */

/* Returns the number of runs. */
HT_INLINE uint32_t cut_rows(ht_patches *self, const ht_block *block, ht_reading as)
{
    uint32_t count = 0;
    uint64_t *starts = self->starts;
    for (int64_t row = 0; row < block->height * block->depth; row++) {
        const int64_t offset = ht_input_offset(block, row);
        self->rows.row_starts[row] = count;
        uint64_t carry = 1;
        for (int64_t x = 0; x < block->width; x += HT_WORD) {
            const uint64_t changes = ht_changes_from(block->in[0], offset + x, as);
            uint64_t bits = changes << 1 | carry;
            if (block->width - x < HT_WORD)
                bits &= ((uint64_t)1 << (block->width - x)) - 1;
            carry = changes >> (HT_WORD - 1);
            count += bits ? __builtin_popcountll(bits) : 0;
            *starts++ = bits;
        }
    }
    return self->rows.row_starts[block->height * block->depth] = count;
}

/* ---- Parts ---- */

typedef struct merging {
    const void *samples;
    ht_reading as;
    int64_t later, earlier; /* where the two rows start in `samples` */
    uint32_t *parents;
    uint32_t (*pairs)[2];
    int64_t count; /* of pairs */
} merging;

/* A root is the earliest run of its part, so a parent never comes after its children. */
static void merge_pairs(uint32_t *parents, uint32_t (*pairs)[2], int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const uint32_t a = pairs[i][0], b = pairs[i][1];
        const uint32_t ours = ht_follow_links(parents, a), theirs = ht_follow_links(parents, b);
        parents[ours] = parents[theirs] = parents[a] = parents[b] = ours < theirs ? ours : theirs;
    }
}

HT_INLINE void list_pair(void *user, ht_contact contact)
{
    merging *self = user;
    self->pairs[self->count][0] = contact.later;
    self->pairs[self->count][1] = contact.earlier;
    self->count += ht_are_alike(self->samples, self->later + contact.x,
                                self->earlier + contact.x + contact.dx, self->as);
    if (self->count == MOST_PAIRS) {
        merge_pairs(self->parents, self->pairs, MOST_PAIRS);
        self->count = 0;
    }
}

typedef struct finding {
    const ht_patches *patches;
    const ht_block *block;
} finding;

HT_INLINE void merge_rows_as(const finding *in, const ht_row_pair *pair, ht_reading as)
{
    uint32_t pairs[MOST_PAIRS][2];
    merging self = {in->block->in[0],
                    as,
                    ht_input_offset(in->block, ht_row_number(&pair->a)),
                    ht_input_offset(in->block, ht_row_number(&pair->b)),
                    in->patches->run_part,
                    pairs,
                    .count = 0};
    ht_visit_patch_contacts(in->patches, pair, list_pair, &self);
    merge_pairs(self.parents, pairs, self.count);
}

static void merge_rows(void *user, const ht_row_pair *pair)
{
    const finding *in = user;
    const ht_reading as = ((const ht_tallying *)in->block->user)->rule.as;
    if (as == HT_AS_LABELS)
        merge_rows_as(in, pair, HT_AS_LABELS);
    else if (as == HT_AS_FLOAT)
        merge_rows_as(in, pair, HT_AS_FLOAT);
    else
        merge_rows_as(in, pair, HT_AS_DOUBLE);
}

typedef struct counting {
    const void *samples;
    ht_reading as;
    int64_t offset; /* of the row */
    uint32_t *run_part;
    int64_t *tallies;
    double *values;
    uint32_t count; /* of parts so far */
} counting;

/* Replaces the run's parent with its part. */
HT_INLINE void count_run(void *user, uint32_t run, int64_t start, int64_t end)
{
    counting *self = user;
    const double value = ht_sample_at(self->samples, self->offset + start, self->as);
    const uint32_t parent = self->run_part[run];
    const uint32_t inherited = self->run_part[parent];
    const uint32_t part = self->run_part[run] = parent == run ? self->count : inherited;
    self->count += parent == run;
    self->tallies[part] += self->as != HT_AS_LABELS && isnan(value) ? 0 : end - start;
    self->values[part] = value;
}

HT_INLINE void find_parts(ht_patches *self, const ht_block *block, ht_reading as)
{
    const uint32_t runs = cut_rows(self, block, as);
    uint32_t *parents = self->run_part = take(self, runs, sizeof *parents);
    for (uint32_t run = 0; run < runs; run++)
        parents[run] = run;
    ht_visit_row_pairs(&self->rows, ((const ht_tallying *)block->user)->rule.diagonal, merge_rows,
                       &(finding){self, block});
    self->parts.extra = take(self, runs, sizeof(int64_t));
    self->values = take(self, runs, sizeof *self->values);
    memset(self->parts.extra, 0, runs * sizeof(int64_t));
    counting counted = {block->in[0], as, 0, parents, self->parts.extra, self->values, .count = 0};
    for (int64_t row = 0; row < block->height * block->depth; row++) {
        counted.offset = ht_input_offset(block, row);
        ht_visit_patch_runs(self, row, count_run, &counted);
    }
    self->parts.count = counted.count;
}

/* ---- The rim ---- */

typedef struct listing {
    ht_patches *patches;
    uint32_t count;
} listing;

static void list_run(void *user, uint32_t run, int64_t start, int64_t end)
{
    listing *self = user;
    ht_parts *parts = &self->patches->parts;
    const ht_runs *rim = &parts->all;
    const uint32_t part = self->patches->run_part[run];
    if (isnan(self->patches->values[part]))
        return;
    if (parts->rim_numbers[part] == HT_INTERIOR) {
        parts->rim_numbers[part] = parts->rim_count;
        self->patches->rim_parts[parts->rim_count++] = part;
    }
    rim->runs[self->count] = (ht_run){(int32_t)start, (int32_t)end, part};
    rim->values[self->count++] = self->patches->values[part];
}

static bool is_outer_row(const ht_block *block, int64_t row)
{
    const int64_t y = row % block->height, z = row / block->height;
    return y == 0 || y == block->height - 1 || (z == 0 && block->z > 0) ||
           (z == block->depth - 1 && block->z + block->depth < block->grid->size[2]);
}

/* Another block can touch only the two end pixels of an inner row, so those stand for their runs.
 */
static void list_rim(ht_patches *self, const ht_block *block)
{
    const int64_t rows = block->height * block->depth, width = block->width;
    const uint32_t *firsts = self->rows.row_starts;
    ht_runs *rim = &self->parts.all;
    rim->row_starts = take(self, rows + 1, sizeof *rim->row_starts);
    rim->runs = take(self, firsts[rows], sizeof *rim->runs);
    rim->values = take(self, firsts[rows], sizeof *rim->values);
    self->rim_parts = take(self, self->parts.count, sizeof *self->rim_parts);
    self->parts.rim_numbers = take(self, self->parts.count, sizeof *self->parts.rim_numbers);
    memset(self->parts.rim_numbers, 0xff, self->parts.count * sizeof *self->parts.rim_numbers);
    listing listed = {self, .count = 0};
    for (int64_t row = 0; row < rows; row++) {
        rim->row_starts[row] = listed.count;
        if (firsts[row + 1] - firsts[row] == 1 || is_outer_row(block, row)) {
            ht_visit_patch_runs(self, row, list_run, &listed);
        } else {
            list_run(&listed, firsts[row], 0, 1);
            list_run(&listed, firsts[row + 1] - 1, width - 1, width);
        }
    }
    rim->row_starts[rows] = listed.count;
}

ht_patches ht_find_patches(const ht_block *block)
{
    const ht_reading as = ((const ht_tallying *)block->user)->rule.as;
    const int64_t rows = block->height * block->depth;
    const ht_runs place = {block->x,      block->y,     block->z,    block->width,
                           block->height, block->depth, .runs = NULL};
    ht_patches self = {.parts.all = place,
                       .rows = place,
                       .words = (block->width + HT_WORD - 1) / HT_WORD,
                       .spare = block->scratch};
    self.starts = take(&self, rows * self.words, sizeof *self.starts);
    self.rows.row_starts = take(&self, rows + 1, sizeof *self.rows.row_starts);
    if (as == HT_AS_LABELS)
        find_parts(&self, block, HT_AS_LABELS);
    else if (as == HT_AS_FLOAT)
        find_parts(&self, block, HT_AS_FLOAT);
    else
        find_parts(&self, block, HT_AS_DOUBLE);
    list_rim(&self, block);
    return self;
}
