/* The tally of each label, whether or not its pixels touch. A block's note lists the labels that it
 * has, in order. A heap then merges the lists of a volume, and writes each sum back into them. So
 * neither time nor memory depends on how large or how scattered the labels are. */
#include <string.h>

#include "objects.h"

/* How many entries of a note the merge uses before it tells the core again that it needs them. */
enum { ENTRIES_PER_VISIT = 256 };

typedef struct entry {
    uint64_t key; /* the label's bits as a double; any order of labels will do */
    int64_t tally;
} entry;

static uint64_t key_of(const ht_runs *all, uint32_t run)
{
    uint64_t key;
    memcpy(&key, &all->values[run], sizeof key);
    return key;
}

static entry *entries_of(const ht_notes *notes, int64_t block, int64_t *count)
{
    int64_t bytes = 0;
    entry *entries = notes->of(notes, block, &bytes);
    *count = entries ? bytes / (int64_t)sizeof *entries : 0;
    return entries;
}

/* ---- Within a block ---- */

/* A radix sort. The result is in one of the two arrays. */
static entry *sort_entries(entry *from, entry *to, uint32_t count)
{
    uint64_t varying = 0;
    bool is_sorted = true;
    for (uint32_t i = 1; i < count; i++) {
        varying |= from[i].key ^ from[0].key;
        is_sorted &= from[i - 1].key <= from[i].key;
    }
    for (int shift = 0; shift < 64 && !is_sorted; shift += 8) {
        if (!(varying >> shift & 255))
            continue;
        uint32_t starts[257] = {0};
        for (uint32_t i = 0; i < count; i++)
            starts[(from[i].key >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < count; i++)
            to[starts[from[i].key >> shift & 255]++] = from[i];
        entry *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static bool survey(ht_block *block)
{
    const ht_parts parts = ht_tally_parts(block);
    if (!parts.count)
        return true;
    const int64_t *tallies = parts.extra;
    entry *entries = (entry *)(tallies + parts.count);
    for (uint32_t run = 0, part = 0; part < parts.count; run++)
        if (parts.all.runs[run].part == part) {
            entries[part] = (entry){key_of(&parts.all, run), tallies[part]};
            part++;
        }
    entries = sort_entries(entries, entries + parts.count, parts.count);
    entry *last = entries;
    for (const entry *own = entries + 1; own < entries + parts.count; own++)
        if (own->key == last->key)
            last->tally = ht_add_tallies(last->tally, own->tally);
        else
            *++last = *own;
    const int64_t bytes = (last + 1 - entries) * (int64_t)sizeof *entries;
    entry *note = block->note(block, bytes);
    return note && memcpy(note, entries, bytes);
}

/* The key must be among the entries. */
static const entry *find_entry(const entry *entries, int64_t count, uint64_t key)
{
    for (; count > 1; count -= count / 2)
        entries += entries[count / 2].key <= key ? count / 2 : 0;
    return entries;
}

ht_parts ht_parts_tallied_by_label(ht_block *block)
{
    const ht_tallying *self = block->user;
    const ht_parts parts = ht_find_parts(block, block->in[0], self->rule);
    int64_t count;
    const entry *entries = entries_of(self->labels, block->index, &count), *found = entries;
    for (uint32_t run = 0, part = 0; part < parts.count; run++)
        if (parts.all.runs[run].part == part) {
            /* Labels often count up in raster order, as the parts do. */
            const uint64_t key = key_of(&parts.all, run);
            const bool is_next = found + 1 < entries + count && found[1].key == key;
            found = is_next ? found + 1 : find_entry(entries, count, key);
            ((int64_t *)parts.extra)[part++] = found->tally;
        }
    return parts;
}

/* ---- Across blocks ---- */

/* The first entry of a block that has not been merged. */
typedef struct cursor {
    uint64_t key;
    entry *at;
    int64_t left, block;
} cursor;

static void sift_down(cursor *heap, int64_t count, int64_t at)
{
    const cursor moved = heap[at];
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].key < heap[child].key;
        if (moved.key <= heap[child].key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Moves the least cursor on, and returns how many cursors are left. */
static int64_t advance(const ht_notes *notes, cursor *heap, int64_t count)
{
    if (--heap->left == 0) {
        *heap = heap[--count];
    } else {
        if (heap->left % ENTRIES_PER_VISIT == 0)
            notes->of(notes, heap->block, NULL);
        heap->key = (++heap->at)->key;
    }
    sift_down(heap, count, 0);
    return count;
}

/* `heap` and `sharers` each have room for all the blocks. */
static void merge_blocks(const ht_notes *notes, int64_t first, int64_t end, cursor *heap,
                         entry **sharers)
{
    int64_t count = 0;
    for (int64_t block = first, left; block < end; block++) {
        entry *entries = entries_of(notes, block, &left);
        if (left)
            heap[count++] = (cursor){entries->key, entries, left, block};
    }
    for (int64_t at = count / 2 - 1; at >= 0; at--)
        sift_down(heap, count, at);
    while (count) {
        int64_t sum = 0, shared = 0;
        for (const uint64_t key = heap->key; count && heap->key == key;) {
            sum = ht_add_tallies(sum, heap->at->tally);
            sharers[shared++] = heap->at;
            count = advance(notes, heap, count);
        }
        for (int64_t i = 0; shared > 1 && i < shared; i++)
            sharers[i]->tally = sum;
    }
}

bool ht_tally_labels(ht_step *step, ht_tallying *self, ht_host_pass *pass)
{
    self->extra_per_part = 2 * sizeof(entry);
    if (!ht_plan_tallying(step, self, self->rule.as, pass))
        return false;
    pass->run = survey;
    if (!(self->labels = step->survey(step, pass)))
        return false;
    const ht_grid *grid = pass->grid;
    if (grid->checking)
        return true;
    cursor *heap = step->keep(step, grid->blocks_in_volume, sizeof *heap);
    entry **sharers = heap ? step->keep(step, grid->blocks_in_volume, sizeof *sharers) : NULL;
    for (int64_t first = 0; sharers && first < grid->blocks; first += grid->blocks_in_volume)
        merge_blocks(self->labels, first, first + grid->blocks_in_volume, heap, sharers);
    return sharers != NULL;
}
