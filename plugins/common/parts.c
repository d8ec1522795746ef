/* Rows are cut into runs, 64 pixels at a time. Runs that touch are then merged by
 * union-find, with the earliest run as the root, so that parts come out in raster order. */
#include "parts.h"

#include <string.h>

#include "changes.h"

/* ---- Runs ---- */

static int64_t most_runs(ht_part_rule rule, int64_t width)
{
    return rule.as == HT_AS_MASK ? (width + 1) / 2 : width;
}

int64_t ht_parts_scratch(ht_part_rule rule, int64_t width, int64_t extra_per_part)
{
    int64_t per_run = (int64_t)(sizeof(ht_run) + sizeof(uint32_t)) + extra_per_part +
                      (rule.as == HT_AS_MASK ? 0 : (int64_t)sizeof(double));
    /* The last byte pays for alignment and for the end of `row_starts`. */
    return (most_runs(rule, width) * per_run + (int64_t)sizeof(uint32_t) + width - 1) / width + 1;
}

/* Each of these adds the runs of a row to the `count` that there are, and returns the new count. */
static uint32_t cut_mask(const ht_runs *all, uint32_t count, const uint8_t *row, bool background)
{
    ht_run *starting = all->runs + count, *ending = starting;
    const int64_t width = all->width;
    uint64_t carry = 0;
    for (int64_t x = 0; x < width; x += 64) {
        uint64_t bits = background ? ~ht_lowest_bits(row + x) : ht_lowest_bits(row + x);
        if (width - x < 64)
            bits &= ((uint64_t)1 << (width - x)) - 1;
        const uint64_t before = bits << 1 | carry;
        for (uint64_t starts = bits & ~before; starts; starts &= starts - 1) {
            starting->start = (int32_t)x + __builtin_ctzll(starts);
            (starting++)->part = count++;
        }
        for (uint64_t ends = before & ~bits; ends; ends &= ends - 1)
            (ending++)->end = (int32_t)x + __builtin_ctzll(ends);
        carry = bits >> 63;
    }
    if (carry)
        ending->end = (int32_t)width;
    return count;
}

/* Each run is written, and then counted only if it belongs to a part. That spares a branch. */
HT_INLINE uint32_t cut_values(const ht_runs *all, uint32_t count, const void *samples, int64_t row,
                              ht_reading as)
{
    ht_run *runs = all->runs;
    double *values = all->values;
    const int64_t width = all->width;
    for (int64_t x = 0, start = 0; x < width; x += HT_WORD) {
        uint64_t lasts = ht_changes_from(samples, row + x, as);
        if (width - x <= HT_WORD) {
            const uint64_t final = (uint64_t)1 << (width - x - 1);
            lasts = (lasts & (final - 1)) | final;
        }
        for (; lasts; lasts &= lasts - 1) {
            const int64_t end = x + __builtin_ctzll(lasts) + 1;
            const double value = ht_sample_at(samples, row + start, as);
            runs[count] = (ht_run){(int32_t)start, (int32_t)end, count};
            values[count] = value;
            count += (value < 0) | (value > 0);
            start = end;
        }
    }
    return count;
}

static uint32_t cut_rows(const ht_runs *all, const ht_block *block, const void *samples,
                         ht_part_rule rule)
{
    uint32_t count = 0, *row_start = all->row_starts;
    for (int64_t z = 0; z < all->depth; z++)
        for (int64_t y = 0; y < all->height; y++) {
            const int64_t at = z * block->plane + y * block->row;
            *row_start++ = count;
            if (rule.as == HT_AS_MASK)
                count = cut_mask(all, count, (const uint8_t *)samples + at, rule.background);
            else if (rule.as == HT_AS_LABELS)
                count = cut_values(all, count, samples, at, HT_AS_LABELS);
            else if (rule.as == HT_AS_FLOAT)
                count = cut_values(all, count, samples, at, HT_AS_FLOAT);
            else
                count = cut_values(all, count, samples, at, HT_AS_DOUBLE);
        }
    return *row_start = count;
}

/* ---- Parts ---- */

void ht_visit_row_pairs(const ht_runs *all, bool diagonal, ht_pair_visitor *visit, void *user)
{
    for (int64_t z = 0; z < all->depth; z++)
        for (int64_t y = 0; y < all->height; y++) {
            ht_row_pair pair = {.a = ht_row_at(all, y, z), .reach = diagonal};
            if (y > 0) {
                pair.b = ht_row_at(all, y - 1, z);
                visit(user, &pair);
            }
            for (int64_t other = y - diagonal; z > 0 && other <= y + diagonal; other++)
                if (other >= 0 && other < all->height) {
                    pair.b = ht_row_at(all, other, z - 1);
                    visit(user, &pair);
                }
        }
}

/* Until the parts are numbered, a run's `part` is its parent: itself, or an earlier run. */
static inline uint32_t root_of(ht_run *runs, uint32_t run)
{
    while (runs[run].part != run)
        run = runs[run].part = runs[runs[run].part].part;
    return run;
}

/* Joins run `b` to the part whose root is `ours`, and returns the root of both. */
static inline uint32_t join_run(ht_run *runs, uint32_t ours, uint32_t b)
{
    if (runs[b].part == ours)
        return ours;
    const uint32_t theirs = root_of(runs, runs[b].part), root = ours < theirs ? ours : theirs;
    return runs[ours].part = runs[theirs].part = root;
}

/* This is the walk of ht_visit_contacts, but it finds the root of each run of row `a` only once. */
HT_INLINE void merge_alike(ht_run *runs, const double *values, const ht_row_pair *pair)
{
    const int32_t reach = pair->reach;
    const uint32_t our_end = pair->a.end, their_end = pair->b.end;
    for (uint32_t a = pair->a.first, next = pair->b.first; a < our_end; a++) {
        const int32_t start = runs[a].start - reach, end = runs[a].end + reach;
        uint32_t root = root_of(runs, a);
        while (next < their_end && runs[next].end <= start)
            next++;
        for (uint32_t b = next; b < their_end && runs[b].start < end; b++)
            if (!values || values[a] == values[b])
                root = join_run(runs, root, b);
        runs[a].part = root;
    }
}

static void merge_rows(void *user, const ht_row_pair *pair)
{
    const double *values = pair->a.of->values;
    if (values)
        merge_alike(user, values, pair);
    else
        merge_alike(user, NULL, pair);
}

static uint32_t number_parts(ht_run *runs, uint32_t run_count)
{
    uint32_t count = 0;
    for (uint32_t run = 0; run < run_count; run++) {
        const uint32_t parent = runs[run].part;
        const uint32_t inherited = runs[parent].part;
        runs[run].part = parent == run ? count : inherited;
        count += parent == run;
    }
    return count;
}

/* ---- The rim ---- */

static bool faces_a_block(int64_t at, int64_t origin, int64_t side, int64_t size)
{
    return (at == 0 && origin > 0) || (at == side - 1 && origin + side < size);
}

void ht_visit_rim_runs(const ht_grid *grid, const ht_runs *all,
                       void (*visit)(void *user, int64_t row, uint32_t run), void *user)
{
    for (int64_t z = 0, row = 0; z < all->depth; z++)
        for (int64_t y = 0; y < all->height; y++, row++) {
            const uint32_t first = all->row_starts[row], end = all->row_starts[row + 1];
            const bool whole_row = faces_a_block(y, all->y, all->height, grid->size[1]) ||
                                   faces_a_block(z, all->z, all->depth, grid->size[2]);
            /* Of any other row, only the first and the last run can touch a side. */
            const uint32_t stride = whole_row || end - first < 2 ? 1 : end - first - 1;
            for (uint32_t run = first; run < end; run += stride)
                if (whole_row ||
                    faces_a_block(all->runs[run].start, all->x, all->width, grid->size[0]) ||
                    faces_a_block(all->runs[run].end - 1, all->x, all->width, grid->size[0]))
                    visit(user, row, run);
        }
}

static void mark_as_rim(void *user, int64_t row, uint32_t run)
{
    (void)row;
    const ht_parts *parts = user;
    parts->rim_numbers[parts->all.runs[run].part] = 0;
}

static void number_rim(const ht_grid *grid, ht_parts *parts)
{
    memset(parts->rim_numbers, 0xff, parts->count * sizeof *parts->rim_numbers);
    ht_visit_rim_runs(grid, &parts->all, mark_as_rim, parts);
    for (uint32_t part = 0; part < parts->count; part++)
        if (parts->rim_numbers[part] != HT_INTERIOR)
            parts->rim_numbers[part] = parts->rim_count++;
}

static void *take(char **memory, int64_t count, size_t size)
{
    void *taken = *memory;
    *memory += (count * size + 7) / 8 * 8;
    return taken;
}

ht_parts ht_find_parts(const ht_block *block, const void *samples, ht_part_rule rule)
{
    const int64_t rows = block->height * block->depth, most = rows * most_runs(rule, block->width);
    ht_parts parts = {
        {block->x, block->y, block->z, block->width, block->height, block->depth, .runs = NULL},
        .count = 0};
    ht_runs *all = &parts.all;
    char *memory = block->scratch;
    all->row_starts = take(&memory, rows + 1, sizeof *all->row_starts);
    all->values = rule.as == HT_AS_MASK ? NULL : take(&memory, most, sizeof *all->values);
    all->runs = (ht_run *)memory;
    const uint32_t run_count = cut_rows(all, block, samples, rule);
    take(&memory, run_count, sizeof *all->runs);
    ht_visit_row_pairs(all, rule.diagonal, merge_rows, all->runs);
    parts.count = number_parts(all->runs, run_count);
    parts.rim_numbers = take(&memory, parts.count, sizeof *parts.rim_numbers);
    parts.extra = memory;
    number_rim(block->grid, &parts);
    return parts;
}
