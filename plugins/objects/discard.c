/* The `discard` filter, which zeroes objects by their size or for touching the edge. */
#include <math.h>

#include "objects.h"

enum { BY_AUTO, BY_PATCH, BY_LABEL };

typedef struct discarding {
    ht_tallying tallying;
    double smaller, larger;
    double blank;
} discarding;

static bool paint(ht_block *block)
{
    const discarding *self = block->user;
    if (!ht_is_alpha(block)) {
        const ht_parts parts =
            self->tallying.labels ? ht_parts_tallied_by_label(block) : ht_tallied_parts(block);
        const ht_runs *all = &parts.all;
        for (uint32_t row = 0, run = 0; row < block->height * block->depth; row++) {
            const int64_t offset = ht_input_offset(block, row);
            for (; run < all->row_starts[row + 1]; run++) {
                const int64_t tally = ((const int64_t *)parts.extra)[all->runs[run].part];
                if (tally & HT_MARKED || (double)tally < self->smaller ||
                    (double)tally > self->larger)
                    ht_repaint(block, offset + all->runs[run].start, offset + all->runs[run].end,
                               self->blank);
            }
        }
    }
    ht_copy_repainted(block);
    return true;
}

/* Whether a physical 0 is stored as another number, which the file's type may not have. */
static bool has_offset(const ht_image *image)
{
    for (int band = 0; !image->stays_packed && band < image->bands; band++)
        if (image->units[band].offset != 0 || image->units[band].curve)
            return true;
    return false;
}

/* Filters make labels of 32 bits. Narrower classes are kinds of things, such as land cover. */
static bool goes_by_label(ht_step *step)
{
    const int by = (int)step->arg(step, "by")->number;
    const ht_image *image = step->inputs[0];
    return by == BY_LABEL || (by == BY_AUTO && image->classes && image->type == HT_UINT32);
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    const bool unpacks = has_offset(step->inputs[0]);
    if (unpacks)
        step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    const ht_arg *smaller = step->arg(step, "smaller"), *larger = step->arg(step, "larger");
    const bool edge = step->arg(step, "edge")->number;
    if (!smaller->given && !larger->given && !edge)
        return step->refuse(step, NULL,
                            "say which objects to discard, with smaller, larger or edge = yes");
    if (larger->given && smaller->number > larger->number)
        return step->refuse(step, "larger",
                            "larger is below smaller, so every object would be discarded");
    discarding *self = step->keep(step, 1, sizeof *self);
    if (!self)
        return NULL;
    /* Where 0 is nodata, an output would store a valid 0 as 1, which is another object's label. */
    const bool zero_is_nodata = image->may_be_invalid && image->has_nodata && image->nodata == 0;
    *self = (discarding){.tallying = {.rule.as = ht_exact_reading(image), .marks_edge = edge},
                         .smaller = smaller->number,
                         .larger = larger->given ? larger->number : INFINITY,
                         .blank = zero_is_nodata ? NAN : 0};
    ht_host_pass pass;
    if (goes_by_label(step)
            ? !ht_tally_labels(step, &self->tallying, &pass)
            : !ht_tally_objects(step, &self->tallying, self->tallying.rule.as, &pass))
        return NULL;
    if (!ht_check_size(step, "smaller", pass.grid) || !ht_check_size(step, "larger", pass.grid))
        return NULL;
    pass.flags = unpacks ? HT_WIDENS : 0;
    return ht_add_repainting(step, pass, paint);
}

static const ht_param params[] = {
    {.name = "smaller",
     .quantity = HT_SIZE,
     .kind = HT_INTEGER,
     .optional = true,
     .min = 1,
     .max = HT_MOST_PIXELS,
     .help = "discard objects of fewer pixels than this"},
    {.name = "larger",
     .quantity = HT_SIZE,
     .kind = HT_INTEGER,
     .optional = true,
     .min = 1,
     .max = HT_MOST_PIXELS,
     .help = "discard objects of more pixels than this"},
    {.name = "edge",
     .kind = HT_FLAG,
     .preset = "no",
     .help = "discard objects that touch the image's edge, or a stack's first or last plane"},
    {.name = "by",
     .kind = HT_CHOICE,
     .preset = "auto",
     .choices = "auto, patch, label",
     .help = "whether an object is a connected patch of one value, or all pixels of one value"},
    HT_CONNECTIVITY_PARAM("full"),
    HT_VOLUME_PARAM,
    {0},
};

const ht_filter ht_discard_filter = {
    .name = "discard",
    .summary = "Remove objects from a mask or from labels, by size or at the edge",
    .help =
        "With `by = patch`, an object is a connected set of pixels with one nonzero value, which "
        "suits a mask or a class map. With `by = label`, it is all the pixels of one nonzero "
        "value, whether or not they touch, as in a table and in scikit-image's "
        "`remove_small_objects`. The default goes by label if the input is known to be classes "
        "of uint32, as the results of `label`, `split`, `watershed` and `basins` are. For "
        "labels read from a file, set `by = label`. Labels that a step has numbered in each "
        "plane are judged in each plane. For such labels in a file, set `scope = plane` too.\n\nA "
        "discarded object becomes 0. The others "
        "keep their values, and the image keeps its type and its alpha." HT_OBJECTS_HELP,
    .params = params,
    .build = build,
};
