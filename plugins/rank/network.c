/* What the windows of some outputs have in common is sorted once, and cut down to the samples that
 * can still have the rank. Each half of those outputs then merges in what is common to it, and so
 * on down to single outputs. Equal operations are made once, and unused ones are dropped. */
#include "network.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Sorting a window from nothing takes under 32 operations for each of its samples. */
#define OPERATIONS_PER_SAMPLE 32
#define LONGEST_STATEMENT 48

typedef enum opcode { AT = 1, LOW, HIGH, PUT } opcode;

/* The operands are a position for AT, an operation and a row for PUT, and else two operations. */
typedef struct operation {
    opcode code;
    int a, b, c;
    bool used;
} operation;

typedef struct network {
    ht_window window;
    operation *operations;
    int count;
    int *slots; /* a hash table of operations' numbers, which start at 1 */
    unsigned slot_count;
} network;

typedef struct list {
    int count;
    int items[HT_MAX_NETWORK_SAMPLES];
} list;

/* Outputs, from the first to the last. */
typedef struct span {
    int first, last;
} span;

static int add(network *self, opcode code, int a, int b, int c)
{
    unsigned hash = (((unsigned)a * 40503U + (unsigned)b) * 2654435761U + (unsigned)c) * 5U + code;
    for (;; hash++) {
        int *slot = &self->slots[hash % self->slot_count];
        if (!*slot) {
            *slot = ++self->count;
            self->operations[*slot] = (operation){code, a, b, c, false};
        }
        const operation *known = &self->operations[*slot];
        if (known->code == code && known->a == a && known->b == b && known->c == c)
            return *slot;
    }
}

static void append(list *to, int item)
{
    to->items[to->count++] = item;
}

static list slice(const list *of, int start, int end, int stride)
{
    list part = {0};
    for (int i = start; i < end; i += stride)
        append(&part, of->items[i]);
    return part;
}

static void append_ordered(network *self, list *to, int a, int b)
{
    append(to, add(self, LOW, a, b, 0));
    append(to, add(self, HIGH, a, b, 0));
}

/* Batcher's odd-even merge, for any two lengths. */
static list merge(network *self, const list *a, const list *b)
{
    if (!a->count || !b->count)
        return a->count ? *a : *b;
    list merged = {0}, halves[2];
    if (a->count == 1 && b->count == 1) {
        append_ordered(self, &merged, a->items[0], b->items[0]);
        return merged;
    }
    for (int parity = 0; parity < 2; parity++) {
        list of_a = slice(a, parity, a->count, 2), of_b = slice(b, parity, b->count, 2);
        halves[parity] = merge(self, &of_a, &of_b);
    }
    const list *even = &halves[0], *odd = &halves[1];
    append(&merged, even->items[0]);
    for (int i = 0; i < odd->count || i + 1 < even->count; i++)
        if (i < odd->count && i + 1 < even->count)
            append_ordered(self, &merged, odd->items[i], even->items[i + 1]);
        else
            append(&merged, i < odd->count ? odd->items[i] : even->items[i + 1]);
    return merged;
}

/* Halves between rows where it can, since other outputs need the same rows sorted. */
static list sort(network *self, const list *samples)
{
    int count = samples->count, cut = 0;
    if (count < 2)
        return *samples;
    for (int i = 1; i < count; i++)
        if (self->operations[samples->items[i]].b != self->operations[samples->items[i - 1]].b &&
            abs(2 * i - count) < abs(2 * cut - count))
            cut = i;
    cut = cut ? cut : count / 2;
    list head = slice(samples, 0, cut, 1), tail = slice(samples, cut, count, 1);
    head = sort(self, &head);
    tail = sort(self, &tail);
    return merge(self, &head, &tail);
}

/* How far all the windows of `outputs` reach along a row. */
static int common_reach(const network *self, span outputs, int row)
{
    int first = ht_window_reach(self->window, HT_ALONG_X, row - outputs.first);
    int last = ht_window_reach(self->window, HT_ALONG_X, row - outputs.last);
    return first < last ? first : last;
}

/* The samples that are common to `outputs`, but not to `parent`. */
static list new_samples(network *self, span outputs, const span *parent)
{
    ht_window window = self->window;
    list samples = {0};
    for (int y = outputs.last - window.radii[HT_ALONG_Y];
         y <= outputs.first + window.radii[HT_ALONG_Y]; y++) {
        int reach = common_reach(self, outputs, y);
        int known = parent ? common_reach(self, *parent, y) : -1;
        for (int plane = 0; plane < ht_window_planes(window); plane++)
            for (int x = -reach; x <= reach; x++)
                if (abs(x) > known)
                    append(&samples, add(self, AT, x, y, plane));
    }
    return samples;
}

/* The result has index `rank` among `candidates` and the `unseen` other samples of its window. */
static void select_for(network *self, span outputs, const span *parent, const list *candidates,
                       int rank, int unseen)
{
    list fresh = new_samples(self, outputs, parent);
    unseen -= fresh.count;
    fresh = sort(self, &fresh);
    list kept = merge(self, candidates, &fresh);
    int too_low = rank > unseen ? rank - unseen : 0;
    kept = slice(&kept, too_low, rank < kept.count ? rank + 1 : kept.count, 1);
    if (outputs.first == outputs.last) {
        add(self, PUT, kept.items[0], outputs.first, 0);
        return;
    }
    int middle = (outputs.first + outputs.last) / 2;
    select_for(self, (span){outputs.first, middle}, &outputs, &kept, rank - too_low, unseen);
    select_for(self, (span){middle + 1, outputs.last}, &outputs, &kept, rank - too_low, unseen);
}

static void mark_used(network *self)
{
    for (int i = self->count; i > 0; i--) {
        operation *each = &self->operations[i];
        each->used |= each->code == PUT;
        if (each->used && each->code != AT)
            self->operations[each->a].used = true;
        if (each->used && (each->code == LOW || each->code == HIGH))
            self->operations[each->b].used = true;
    }
}

static int write_statement(const operation *each, int number, char *at)
{
    if (each->code == AT)
        return snprintf(at, LONGEST_STATEMENT, "real v%d = AT(%d, %d, %d);\n", number, each->a,
                        each->b, each->c);
    if (each->code == PUT)
        return snprintf(at, LONGEST_STATEMENT, "PUT(%d, v%d);\n", each->b, each->a);
    return snprintf(at, LONGEST_STATEMENT, "real v%d = %s(v%d, v%d);\n", number,
                    each->code == LOW ? "LOW" : "HIGH", each->a, each->b);
}

const char *ht_network_source(ht_step *step, const char *preamble, ht_window window, int rank,
                              int rows)
{
    network self = {.window = window};
    int samples = (int)ht_window_samples(window), most = 2 * rows * samples * OPERATIONS_PER_SAMPLE;
    self.slot_count = (unsigned)most + 1;
    self.operations = step->allocate(step, most + 1, sizeof *self.operations);
    self.slots = step->allocate(step, self.slot_count, sizeof *self.slots);
    if (!self.operations || !self.slots)
        return NULL;
    select_for(&self, (span){0, rows - 1}, NULL, &(list){0}, rank, samples);
    mark_used(&self);

    size_t length = strlen(preamble);
    char *source =
        step->allocate(step, (int64_t)length + (int64_t)LONGEST_STATEMENT * self.count, 1);
    if (!source)
        return NULL;
    memcpy(source, preamble, length + 1);
    for (int i = 1; i <= self.count; i++)
        if (self.operations[i].used)
            length += write_statement(&self.operations[i], i, source + length);
    return source;
}
