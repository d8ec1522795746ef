/* The `fillholes` and `hysteresis` filters. Each makes a mask by choosing among parts: the first
 * among those of the background, and the second among those above the low threshold. */
#include <math.h>
#include <string.h>

#include "../common/classes.h"
#include "../common/span.h"
#include "objects.h"

enum { ON = 255, INVALID_MARKER = 1 };
/* As `hysteresis` sorts samples. The lowest bit makes a byte foreground. */
enum { WEAK = 1, STRONG = 3 };

typedef struct choosing {
    ht_tallying tallying;
    int64_t least; /* the parts with a tally of this or more are chosen */
    bool may_be_invalid;
    ht_reading as;
    double low, high;
} choosing;

/* Chosen parts stay as they were: background for `fillholes`, and foreground for `hysteresis`. */
static bool paint(ht_block *block)
{
    const choosing *self = block->user;
    const ht_parts parts = ht_tallied_parts(block);
    const int64_t *tallies = parts.extra, least = ht_is_alpha(block) ? 0 : self->least;
    const uint8_t chosen = self->tallying.rule.background ? 0 : ON;
    const ht_run *run = parts.all.runs;
    for (int64_t row = 0; row < block->height * block->depth; row++) {
        const uint8_t *in = (const uint8_t *)block->in[0] + ht_input_offset(block, row);
        uint8_t *out = (uint8_t *)block->out + ht_output_offset(block, row);
        memset(out, ON - chosen, block->width);
        for (; run < parts.all.runs + parts.all.row_starts[row + 1]; run++)
            if (tallies[run->part] >= least)
                memset(out + run->start, chosen, run->end - run->start);
        if (!self->may_be_invalid || !memchr(in, HT_MASK_INVALID, block->width))
            continue;
        for (int64_t x = 0; x < block->width; x++)
            out[x] = in[x] == HT_MASK_INVALID ? INVALID_MARKER : out[x];
    }
    return true;
}

static const ht_image *choose_parts(ht_step *step, choosing wanted)
{
    choosing *self = step->keep(step, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = wanted;
    self->tallying.rule.as = HT_AS_MASK;
    self->may_be_invalid = step->inputs[0]->may_be_invalid;
    ht_host_pass pass;
    if (!ht_tally_objects(step, &self->tallying, self->as, &pass) ||
        (self->tallying.rule.background && !ht_check_size(step, "smaller", pass.grid)))
        return NULL;
    pass.run = paint;
    pass.stores = pass.type = HT_UINT8;
    pass.flags = HT_NEW_MEANING;
    pass.has_marker = true;
    pass.marker = INVALID_MARKER;
    return ht_mark_as_mask(step->paint(step, &pass));
}

/* ---- fillholes ---- */

static const ht_image *build_fillholes(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_arg *smaller = step->arg(step, "smaller");
    return choose_parts(
        step, (choosing){.tallying = {.rule.background = true,
                                      .marks_edge = true,
                                      .marking_byte = HT_MASK_INVALID},
                         .least = smaller->given ? (int64_t)ceil(smaller->number) : HT_MARKED,
                         .as = HT_AS_MASK});
}

const ht_filter ht_fillholes_filter = {
    .name = "fillholes",
    .summary = "Fill the holes in a mask's objects, as 255 on 0 in uint8",
    .help = "A hole is a connected set of zeros that does not reach the image's edge, as in "
            "SciPy's `binary_fill_holes`. `connectivity` applies to the zeros. Zeros that touch an "
            "invalid sample are no hole either, so a frame of nodata encloses nothing. In a stack, "
            "a hole must also be closed along z, unless `scope = plane`." HT_OBJECTS_HELP,
    .params = (const ht_param[]){{.name = "smaller",
                                  .quantity = HT_SIZE,
                                  .kind = HT_INTEGER,
                                  .optional = true,
                                  .min = 1,
                                  .max = HT_MOST_PIXELS,
                                  .help = "fill only holes of fewer pixels than this"},
                                 HT_CONNECTIVITY_PARAM("faces"),
                                 HT_VOLUME_PARAM,
                                 {0}},
    .build = build_fillholes,
};

/* ---- hysteresis ---- */

/* Turns samples into bytes in place, in groups of a fixed length, which compilers vectorise. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SORT_SAMPLES(name, T)                                                                      \
    static void name(void *samples, int64_t count, T low, T high)                                  \
    {                                                                                              \
        uint8_t group[64];                                                                         \
        for (int64_t at = 0; at < count; at += sizeof group) {                                     \
            for (size_t k = 0; k < sizeof group; k++) {                                            \
                const T v = ((const T *)samples)[at + k];                                          \
                group[k] = (v > low) * WEAK | (v > high) * STRONG | (v != v) * HT_MASK_INVALID;    \
            }                                                                                      \
            memcpy((uint8_t *)samples + at, group, sizeof group);                                  \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SORT_SAMPLES(sort_floats, float)
SORT_SAMPLES(sort_doubles, double)

static void sort_samples(ht_block *block)
{
    const choosing *self = block->user;
    const int64_t count = ht_input_offset(block, block->height * block->depth - 1) + block->width;
    const double low = ht_is_alpha(block) ? 0 : self->low;
    const double high = ht_is_alpha(block) ? 0 : self->high;
    if (self->as == HT_AS_FLOAT)
        sort_floats(block->in[0], count, (float)low, (float)high);
    else
        sort_doubles(block->in[0], count, low, high);
}

static const ht_image *build_hysteresis(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_type holds = step->inputs[0]->holds;
    const double low = step->arg(step, "low")->number, high = step->arg(step, "high")->number;
    if (low > high)
        return step->refuse(step, "low", "low must not be above high");
    /* As a float32, a threshold just below an integer would round up to it. */
    const bool integers = ht_type_span(holds).integers;
    return choose_parts(
        step, (choosing){.tallying = {.prepare = sort_samples, .marking_byte = STRONG},
                         .least = HT_MARKED,
                         .as = ht_float_type(holds) == HT_FLOAT32 ? HT_AS_FLOAT : HT_AS_DOUBLE,
                         .low = integers ? floor(low) : low,
                         .high = integers ? floor(high) : high});
}

const ht_filter ht_hysteresis_filter = {
    .name = "hysteresis",
    .summary = "Threshold at a low level, keeping only objects that pass a high one, as uint8",
    .help = "It keeps each connected set of samples above `low` that has a sample above `high`, as "
            "scikit-image's `apply_hysteresis_threshold` does." HT_OBJECTS_HELP,
    .params =
        (const ht_param[]){
            {.name = "low", .help = "what all of an object exceeds, in the image's units"},
            {.name = "high", .help = "what some of an object exceeds, in the image's units"},
            HT_CONNECTIVITY_PARAM("faces"),
            HT_VOLUME_PARAM,
            {0}},
    .build = build_hysteresis,
};
