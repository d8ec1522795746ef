/* The `sieve` filter. Each small object chooses its largest neighbour, and follows such choices to
 * an object that is large enough. A first survey finds the sizes. A second one notes where the
 * choice of each part on a rim leads within its block: to a value, or to another object on the rim.
 * So the solution has only to follow chains of objects that touch rims. */
#include <math.h>

#include "objects.h"

enum { END = -1 };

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

/* ---- Choices ---- */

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

/* When a scan in raster order first sees two runs touch. At each pixel GDAL's scan looks up, up and
 * left, up and right, and then left. In a stack, this one first looks at the plane before. */
static inline int64_t order_of_contact(const int64_t size[3], int reach, placed_run later,
                                       placed_run earlier)
{
    const int64_t x = later.start > earlier.start - reach ? later.start : earlier.start - reach;
    const int64_t row_rank = (later.z != earlier.z ? 1 : 4) - (later.y - earlier.y);
    const int64_t rank = row_rank * 3 + (x >= earlier.end) + 2 * (x < earlier.start);
    return ((later.z * size[1] + later.y) * size[0] + x) * 16 + rank;
}

static inline void keep_better(choice *held, choice offered)
{
    if (offered.size > held->size || (offered.size == held->size && offered.order < held->order))
        *held = offered;
}

/* The parts of one block, or the objects that touch rims. */
typedef struct choosers {
    const sieving *sieving;
    const int64_t *sizes;
    choice *choices;
} choosers;

static inline void offer(const choosers *among, int64_t chooser, int64_t other, double value,
                         int64_t order)
{
    const int64_t size = among->sizes[other], least = among->sieving->size;
    if (among->sizes[chooser] < least)
        keep_better(&among->choices[chooser],
                    (choice){size, order, size < least ? other : END, value});
}

static inline void meet(const choosers *among, const ht_row_pair *pair, uint32_t a, uint32_t b,
                        int64_t ours, int64_t theirs)
{
    const int64_t least = among->sieving->size;
    if (ht_runs_match(pair, a, b) || (among->sizes[ours] >= least && among->sizes[theirs] >= least))
        return;
    const int64_t *size = among->sieving->tallying.objects.grid->size;
    const placed_run one = placed(&pair->a, a), other = placed(&pair->b, b);
    const int64_t order = is_later(one, other) ? order_of_contact(size, pair->reach, one, other)
                                               : order_of_contact(size, pair->reach, other, one);
    offer(among, ours, theirs, pair->b.of->values[b], order);
    offer(among, theirs, ours, pair->a.of->values[a], order);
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

/* ---- Within a block ---- */

static inline void meet_parts(void *user, const ht_row_pair *pair, uint32_t a, uint32_t b)
{
    meet(user, pair, a, b, pair->a.of->runs[a].part, pair->b.of->runs[b].part);
}

static void meet_in_block(void *user, const ht_row_pair *pair)
{
    ht_visit_contacts(pair, meet_parts, user);
}

static choice *choose_in_block(const sieving *self, const ht_parts *parts)
{
    const ht_runs *all = &parts->all;
    choosers among = {self, parts->extra, (choice *)((int64_t *)parts->extra + parts->count)};
    for (uint32_t part = 0; part < parts->count; part++)
        among.choices[part] = (choice){.next = END, .value = NAN};
    ht_visit_row_pairs(all, self->tallying.rule.diagonal, meet_in_block, &among);
    for (int64_t row = 0; row < all->height * all->depth; row++) {
        const ht_row own = ht_row_at(all, row % all->height, row / all->height);
        const ht_row_pair pair = {own, own, 1};
        for (uint32_t run = own.first + 1; run < own.end; run++)
            if (all->runs[run].start == all->runs[run - 1].end)
                meet_parts(&among, &pair, run, run - 1);
    }
    return among.choices;
}

/* The note is the choice of each part on the rim, with a root's place as `next`. */
static bool survey_choices(ht_block *block)
{
    const sieving *self = block->user;
    const ht_objects *objects = &self->tallying.objects;
    const int64_t *roots = objects->roots + ht_rim_of(objects, block->index)->first_place;
    const ht_parts parts = ht_tallied_parts(block);
    choice *choices = choose_in_block(self, &parts);
    choice *noted = block->note(block, parts.rim_count * (int64_t)sizeof *noted);
    if (!noted)
        return false;
    for (uint32_t part = 0; part < parts.count; part++)
        if (parts.rim_numbers[part] != HT_INTERIOR) {
            noted[parts.rim_numbers[part]] = choices[part];
            choices[part].next = END;
        }
    for (choice *own = noted; own < noted + parts.rim_count; own++)
        if (own->next != END) {
            const int64_t last = end_of_chain(choices, own->next);
            const uint32_t k = parts.rim_numbers[last];
            own->next = k == HT_INTERIOR ? END : roots[k];
            own->value = choices[last].value;
        }
    return true;
}

static bool paint(ht_block *block)
{
    const sieving *self = block->user;
    const ht_objects *objects = &self->tallying.objects;
    if (!ht_is_alpha(block)) {
        const int64_t *roots = objects->roots + ht_rim_of(objects, block->index)->first_place;
        const ht_parts parts = ht_tallied_parts(block);
        choice *choices = choose_in_block(self, &parts);
        for (uint32_t part = 0; part < parts.count; part++)
            if (parts.rim_numbers[part] != HT_INTERIOR)
                choices[part] = self->of_root[roots[parts.rim_numbers[part]]];
        for (uint32_t row = 0, run = 0; row < block->height * block->depth; row++)
            for (; run < parts.all.row_starts[row + 1]; run++) {
                const double value = choices[end_of_chain(choices, parts.all.runs[run].part)].value;
                if (!isnan(value))
                    ht_repaint_run(block, row, &parts.all.runs[run], value);
            }
    }
    ht_copy_repainted(block);
    return true;
}

/* ---- Across blocks ---- */

static inline void meet_objects(void *user, const ht_row_pair *pair, uint32_t a, uint32_t b)
{
    const int64_t *roots = ((const choosers *)user)->sieving->tallying.objects.roots;
    meet(user, pair, a, b, roots[ht_place_of(&pair->a, a)], roots[ht_place_of(&pair->b, b)]);
}

static void meet_across_rim(void *user, const ht_row_pair *pair)
{
    ht_visit_contacts(pair, meet_objects, user);
}

/* Afterwards each choice is the END of a chain. */
static void solve(const sieving *self, const ht_notes *notes)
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
    ht_visit_rim_pairs(objects, meet_across_rim,
                       &(choosers){self, self->tallying.of_root, choices});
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
        .tallying = {.rule = {.as = as, .background = true}, .extra_per_part = sizeof(choice)},
        .size = (int64_t)step->arg(step, "size")->number};
    ht_host_pass pass;
    if (!ht_tally_objects(step, &self->tallying, as, &pass))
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
                                  .kind = HT_INTEGER,
                                  .min = 1,
                                  .max = HT_MOST_PIXELS,
                                  .help = "merge patches of fewer pixels than this"},
                                 HT_CONNECTIVITY_PARAM("faces"),
                                 HT_VOLUME_PARAM,
                                 {0}},
    .build = build,
};
