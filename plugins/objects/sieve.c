/* The `sieve` filter. Each small object chooses its largest neighbour, and follows such choices to
 * an object that is large enough. A first survey finds the sizes. A second one notes where the
 * choice of each part on a rim leads within its block: to a value, or to another object on the rim.
 * So the solution has only to follow chains of objects that touch rims. */
#include <math.h>
#include <string.h>

#include "patches.h"

/* No block has 2^PART_BITS pixels, since its scratch memory would be over 100 GB. */
enum { END = -1, RANKS = 16, PART_BITS = 30 };

typedef struct choice {
    int64_t size;  /* of the largest neighbour so far, or 0 */
    int64_t order; /* of the first contact with that neighbour, which breaks ties */
    int64_t next;  /* that neighbour's index if it is small too, or else END */
    double value;  /* at the END of a chain: the value to take, or NaN for no change */
} choice;

typedef struct sieving {
    ht_tallying tallying;
    int64_t size;
    choice *of_root;
} sieving;

/* Contacts count in the order in which a raster scan first sees them. At each pixel GDAL's scan
 * looks up, up and left, up and right, and then left. In a stack, this one first looks at the plane
 * before. This is the rank of the look in that direction, out of RANKS. */
static inline int64_t rank_of(int64_t dx, int64_t dy, int64_t dz)
{
    return ((dz ? 1 : 4) + dy) * 3 + (dx < 0) + 2 * (dx > 0);
}

/* ---- Within a block ---- */

/* What a neighbour offers a part, where greater is better. From the highest bits down, it holds the
 * neighbour's size in 64 bits, the order of the contact in the block, inverted, and the neighbour.
 */
typedef __uint128_t offer __attribute__((aligned(8)));

static inline int64_t size_of(offer best)
{
    return (int64_t)(best >> 64);
}

typedef struct choosing {
    const ht_patches *patches;
    const uint32_t *run_part;
    const int64_t *sizes;
    offer *best;
    int64_t order; /* that of a contact at the row's first pixel */
} choosing;

/* This compiles without a branch, which noise would make unpredictable. */
static inline void keep_greater(offer *held, uint64_t contact, uint64_t size)
{
    const offer offered = (offer)size << 64 | contact;
    *held = offered > *held ? offered : *held;
}

/* Two runs of one part offer each other a size of 0, which counts as no neighbour. */
static inline void meet_parts(const choosing *self, uint32_t a, uint32_t b, bool differ,
                              int64_t order)
{
    const uint64_t contact = ~(uint64_t)order << PART_BITS, mask = -(uint64_t)differ;
    keep_greater(&self->best[a], contact | b, self->sizes[b] & mask);
    keep_greater(&self->best[b], contact | a, self->sizes[a] & mask);
}

static inline void meet_above(void *user, ht_contact contact)
{
    const choosing *self = user;
    const uint32_t a = self->run_part[contact.later], b = self->run_part[contact.earlier];
    meet_parts(self, a, b, a != b,
               self->order + contact.x * RANKS + rank_of(contact.dx, 0, 0) - rank_of(0, 0, 0));
}

static void meet_rows(void *user, const ht_row_pair *pair)
{
    choosing self = *(const choosing *)user;
    self.order = ht_row_number(&pair->a) * self.patches->rows.width * RANKS +
                 rank_of(0, pair->b.y - pair->a.y, pair->b.z - pair->a.z);
    ht_visit_patch_contacts(self.patches, pair, meet_above, &self);
}

static inline void meet_left(void *user, uint32_t run, int64_t start, int64_t end)
{
    (void)end;
    const choosing *self = user;
    if (start > 0)
        meet_parts(self, self->run_part[run], self->run_part[run - 1], true,
                   self->order + start * RANKS);
}

static inline uint32_t neighbour_of(offer best)
{
    return (uint32_t)(best & ((1 << PART_BITS) - 1));
}

/* What later passes know of a block. */
typedef struct chains {
    ht_patches patches;
    const int64_t *sizes, *roots;
    const offer *best;
    /* For each part, a later one of its chain in the block, for ht_follow_links. A chain stops at a
     * large part, on the rim, or in a cycle. */
    uint32_t *links;
} chains;

/* Fills in `best`, unless no part is small. */
static void choose_neighbours(const sieving *self, const ht_patches *patches, offer *best)
{
    const int64_t *sizes = patches->parts.extra;
    const ht_runs *rows = &patches->rows;
    memset(best, 0, patches->parts.count * sizeof *best);
    uint32_t small = 0;
    while (small < patches->parts.count && (sizes[small] >= self->size || !sizes[small]))
        small++;
    if (small == patches->parts.count)
        return;
    const choosing all = {patches, patches->run_part, sizes, best, .order = 0};
    ht_visit_row_pairs(rows, self->tallying.rule.diagonal, meet_rows, (void *)&all);
    for (int64_t row = 0; row < rows->height * rows->depth; row++) {
        choosing own = {patches, patches->run_part, sizes, best,
                        row * rows->width * RANKS + rank_of(-1, 0, 0)};
        ht_visit_patch_runs(patches, row, meet_left, &own);
    }
}

static chains link_parts(ht_block *block)
{
    const sieving *self = block->user;
    const ht_objects *objects = &self->tallying.objects;
    const int64_t *roots = objects->roots + ht_rim_of(objects, block->index)->first_place;
    const ht_patches patches = ht_find_patches(block);
    const uint32_t count = patches.parts.count, rim_count = patches.parts.rim_count;
    int64_t *sizes = patches.parts.extra;
    for (uint32_t k = 0; k < rim_count; k++)
        sizes[patches.rim_parts[k]] = self->tallying.of_root[roots[k]];
    offer *best = patches.spare;
    choose_neighbours(self, &patches, best);
    uint32_t *links = (uint32_t *)(best + count);
    const int64_t least = self->size;
    for (uint32_t part = 0; part < count; part++) {
        const bool goes_on = (sizes[part] < least) & (sizes[part] > 0) & (size_of(best[part]) > 0) &
                             (patches.parts.rim_numbers[part] == HT_INTERIOR);
        const uint32_t next = goes_on ? neighbour_of(best[part]) : part;
        /* Most links lead to an earlier part, and skip to where that one leads. */
        links[part] = next;
        links[part] = links[next < part ? next : part];
    }
    return (chains){patches, sizes, roots, best, links};
}

static bool survey_sizes(ht_block *block)
{
    const ht_patches patches = ht_find_patches(block);
    const ht_parts *parts = &patches.parts;
    const ht_rim *rim = ht_note_rim(block, parts, parts->rim_count * (int64_t)sizeof(int64_t));
    for (uint32_t k = 0; rim && k < parts->rim_count; k++)
        ((int64_t *)rim->extra)[k] = ((const int64_t *)parts->extra)[patches.rim_parts[k]];
    return rim != NULL;
}

/* The order in the volume of an offer's contact. */
static int64_t order_of(const ht_block *block, offer best)
{
    const int64_t order = (int64_t)(~(uint64_t)best >> PART_BITS), *size = block->grid->size;
    const int64_t x = order / RANKS % block->width, row = order / RANKS / block->width;
    const int64_t y = block->y + row % block->height, z = block->z + row / block->height;
    return ((z * size[1] + y) * size[0] + block->x + x) * RANKS + order % RANKS;
}

/* The note is the choice of each part on the rim, with a root's place as `next`. */
static bool survey_choices(ht_block *block)
{
    const int64_t least = ((const sieving *)block->user)->size;
    const chains found = link_parts(block);
    const ht_parts *parts = &found.patches.parts;
    choice *noted = block->note(block, parts->rim_count * (int64_t)sizeof *noted);
    for (uint32_t k = 0; noted && k < parts->rim_count; k++) {
        const offer best = found.best[found.patches.rim_parts[k]];
        if (found.sizes[found.patches.rim_parts[k]] >= least || !size_of(best))
            continue;
        const uint32_t last = ht_follow_links(found.links, neighbour_of(best));
        noted[k] = (choice){size_of(best), order_of(block, best), END, NAN};
        if (found.sizes[last] >= least)
            noted[k].value = found.patches.values[last];
        else if (parts->rim_numbers[last] != HT_INTERIOR)
            noted[k].next = found.roots[parts->rim_numbers[last]];
    }
    return noted != NULL;
}

typedef struct painting {
    ht_block *block;
    const uint32_t *run_part;
    uint32_t *links;
    const double *values; /* to take at the end of a chain, or NaN for no change */
    const int64_t *sizes;
    int64_t least, offset;
} painting;

static inline void paint_run(void *user, uint32_t run, int64_t start, int64_t end)
{
    const painting *self = user;
    const uint32_t part = self->run_part[run];
    if (self->sizes[part] >= self->least)
        return;
    const double value = self->values[ht_follow_links(self->links, part)];
    if (!isnan(value))
        ht_repaint(self->block, self->offset + start, self->offset + end, value);
}

static void repaint_small_parts(ht_block *block)
{
    const sieving *self = block->user;
    const int64_t least = self->size;
    const chains found = link_parts(block);
    const ht_patches *patches = &found.patches;
    for (uint32_t part = 0; part < patches->parts.count; part++)
        patches->values[part] = found.sizes[part] < least ? NAN : patches->values[part];
    for (uint32_t k = 0; k < patches->parts.rim_count; k++)
        if (found.sizes[patches->rim_parts[k]] < least)
            patches->values[patches->rim_parts[k]] = self->of_root[found.roots[k]].value;
    for (int64_t row = 0; row < block->height * block->depth; row++)
        ht_visit_patch_runs(patches, row, paint_run,
                            &(painting){block, patches->run_part, found.links, patches->values,
                                        found.sizes, least, ht_input_offset(block, row)});
}

static bool paint(ht_block *block)
{
    if (!ht_is_alpha(block))
        repaint_small_parts(block);
    ht_copy_repainted(block);
    return true;
}

/* ---- Across blocks ---- */

/* A run, in the coordinates of its volume. */
typedef struct placed_run {
    int64_t start, end, y, z;
} placed_run;

static inline placed_run placed(const ht_row *row, uint32_t run)
{
    const ht_run *own = &row->of->runs[run];
    return (placed_run){row->of->x + own->start, row->of->x + own->end, row->y, row->z};
}

static inline bool is_later(placed_run a, placed_run b)
{
    return a.z != b.z ? a.z > b.z : a.y != b.y ? a.y > b.y : a.start > b.start;
}

static int64_t order_of_contact(const int64_t size[3], int reach, placed_run later,
                                placed_run earlier)
{
    const int64_t x = later.start > earlier.start - reach ? later.start : earlier.start - reach;
    const int64_t dx = (x < earlier.start) - (x >= earlier.end);
    return ((later.z * size[1] + later.y) * size[0] + x) * RANKS +
           rank_of(dx, earlier.y - later.y, earlier.z - later.z);
}

static inline void keep_better(choice *held, choice offered)
{
    if (offered.size > held->size || (offered.size == held->size && offered.order < held->order))
        *held = offered;
}

static void offer_object(const sieving *self, int64_t chooser, int64_t other, double value,
                         int64_t order)
{
    const int64_t *sizes = self->tallying.of_root;
    if (sizes[chooser] < self->size)
        keep_better(&self->of_root[chooser],
                    (choice){sizes[other], order, sizes[other] < self->size ? other : END, value});
}

static inline void meet_objects(void *user, const ht_row_pair *pair, uint32_t a, uint32_t b)
{
    const sieving *self = user;
    const ht_objects *objects = &self->tallying.objects;
    if (ht_runs_match(pair, a, b))
        return;
    const int64_t ours = objects->roots[ht_place_of(&pair->a, a)];
    const int64_t theirs = objects->roots[ht_place_of(&pair->b, b)], *size = objects->grid->size;
    const placed_run one = placed(&pair->a, a), other = placed(&pair->b, b);
    const int64_t order = is_later(one, other) ? order_of_contact(size, pair->reach, one, other)
                                               : order_of_contact(size, pair->reach, other, one);
    offer_object(self, ours, theirs, pair->b.of->values[b], order);
    offer_object(self, theirs, ours, pair->a.of->values[a], order);
}

static void meet_across_rim(void *user, const ht_row_pair *pair)
{
    ht_visit_contacts(pair, meet_objects, user);
}

/* The last index of a chain. Each walk halves the chain, so a cycle shrinks until it is noticed.
 * A cycle has no large object, and so changes nothing. */
static int64_t end_of_chain(choice *choices, int64_t at)
{
    while (choices[at].next != END) {
        const int64_t next = choices[at].next, after = choices[next].next;
        if (after == END)
            return next;
        if (after == at)
            choices[at] = (choice){.next = END, .value = NAN};
        else
            at = choices[at].next = after;
    }
    return at;
}

/* Afterwards each choice is the END of a chain. */
static void solve(sieving *self, const ht_notes *notes)
{
    const ht_objects *objects = &self->tallying.objects;
    choice *choices = self->of_root;
    for (int64_t index = 0, place = 0; index < objects->grid->blocks; index++) {
        const choice *noted = notes->of(notes, index, NULL);
        for (int64_t end = place + ht_rim_of(objects, index)->count; place < end; place++) {
            choices[place] = (choice){.next = END, .value = NAN};
            keep_better(&choices[objects->roots[place]], *noted++);
        }
    }
    ht_visit_rim_pairs(objects, meet_across_rim, self);
    for (int64_t index = 0, place = 0; index < objects->grid->blocks; index++)
        for (int64_t end = place + ht_rim_of(objects, index)->count; place < end; place++) {
            const double value = choices[end_of_chain(choices, place)].value;
            choices[place] = (choice){.next = END, .value = value};
        }
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE);
    sieving *self = step->keep(step, 1, sizeof *self);
    if (!self)
        return NULL;
    const ht_reading as = ht_exact_reading(step->inputs[0]);
    *self = (sieving){
        .tallying = {.rule.as = as,
                     .survey = survey_sizes,
                     .extra_per_part = HT_PATCH_SCRATCH + sizeof(offer) + sizeof(uint32_t)},
        .size = (int64_t)ceil(step->arg(step, "size")->number)};
    ht_host_pass pass;
    if (!ht_tally_objects(step, &self->tallying, as, &pass) ||
        !ht_check_size(step, "size", pass.grid))
        return NULL;
    ht_host_pass second = pass;
    second.name = "neighbours";
    second.run = survey_choices;
    const ht_notes *notes = step->survey(step, &second);
    if (!notes ||
        !(self->of_root = step->keep(step, self->tallying.objects.places, sizeof(choice))))
        return NULL;
    if (!pass.grid->checking)
        solve(self, notes);
    return ht_add_repainting(step, pass, paint);
}

const ht_filter ht_sieve_filter = {
    .name = "sieve",
    .summary = "Merge the small patches of a class map into their largest neighbours",
    .help = "A patch is a connected set of pixels with one value, which may be 0. A small patch "
            "takes the value of its largest neighbour. If that is small too, the choice passes on "
            "to its own largest neighbour, and so on. A patch stays as it is if this leads to none "
            "that is large enough. The result is that of `gdal_sieve`, ties included, but floats "
            "are not rounded. Alpha is kept." HT_OBJECTS_HELP,
    .params = (const ht_param[]){{.name = "size",
                                  .quantity = HT_SIZE,
                                  .kind = HT_INTEGER,
                                  .min = 1,
                                  .max = HT_MOST_PIXELS,
                                  .help = "merge patches of fewer pixels than this"},
                                 HT_CONNECTIVITY_PARAM("faces"),
                                 HT_VOLUME_PARAM,
                                 {0}},
    .build = build,
};
