/* The filter `straighten`, which turns a page by the angle that it finds. */
#include <math.h>

#include "geometry.h"
#include "skew.h"

/* Angles are rounded to this many parts of a degree, so that the report says just what was done. */
#define PARTS 100.0

/* A file is laid out before the angle is found, so its georeferencing could not follow the turn.
 * Such an image is passed on with a warning, as a page without lines is passed on. */
static bool can_be_searched(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    const bool is_placed = input->georeferenced || input->control_points;
    const bool is_stack = input->depth * input->frames > 1;
    if (is_placed)
        step->warn(step, "%s is georeferenced, so it is not turned unless you give `degrees`",
                   step->input_names[0]);
    else if (is_stack)
        step->warn(step,
                   "%s is a stack, so it is not turned; to straighten each of its pages, set axes "
                   "= none in [source]",
                   step->input_names[0]);
    return !is_placed && !is_stack;
}

/* The paper is each band's median. NULL after a refusal. */
static const double *find_paper(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    const ht_statistics *all = step->gather(step, &(ht_reduce){.histogram = true});
    double *values = step->allocate(step, input->bands, sizeof *values);
    for (int band = 0; all && values && band < input->bands; band++) {
        const ht_summary *summary = all->summaries[band];
        uint64_t below = 0;
        int bin = 0;
        while (summary->count && bin < summary->bins - 1 &&
               2 * (below += summary->histogram[bin]) < (uint64_t)summary->count)
            bin++;
        values[band] = summary->count ? summary->low + bin * summary->step : 0;
        values[band] = input->type < HT_FLOAT16 ? rint(values[band]) : values[band];
    }
    return all ? values : NULL;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE);
    const ht_image *input = step->inputs[0];
    const bool finds = !step->arg(step, "degrees")->given;
    ht_skew skew = {.degrees = step->arg(step, "degrees")->number};
    ht_kernel kernel;
    if (!ht_choose_kernel(step, &kernel))
        return NULL;
    if (finds && step->arg(step, "expand")->number != 0)
        return step->refuse(step, "expand",
                            "the result's size must be known before the angle is found; put `pad` "
                            "first, or give `degrees`");
    if (finds && !can_be_searched(step))
        return input;
    const double *fill = step->arg(step, "fill")->given ? ht_read_fill(step) : find_paper(step);
    if (!fill || (finds && !ht_find_skew(step, input, step->arg(step, "max")->number, &skew)))
        return NULL;
    if (finds) {
        skew.degrees = rint(skew.degrees * PARTS) / PARTS + 0.0;
        step->chose(step, "degrees", &skew.degrees, 1);
        step->chose(step, "contrast", &(double){rint(skew.contrast * 10) / 10}, 1);
    }
    return ht_turn(step, skew.degrees, fill, finds);
}

static const ht_param params[] = {
    {.name = "max",
     .preset = "15",
     .min = 0.1,
     .max = 45,
     .help = "the largest skew to look for, in degrees"},
    {.name = "degrees",
     .optional = true,
     .help = "an anticlockwise turn to make in place of the one that it would find"},
    {.name = "expand",
     .kind = HT_FLAG,
     .preset = "no",
     .help = "with `degrees`: whether the result grows to hold the whole page"},
    {.name = "fill",
     .kind = HT_TEXT,
     .optional = true,
     .help = "for the corners: " HT_FILL_HELP "; by default the paper, which is the median"},
    {.name = "kernel",
     .kind = HT_CHOICE,
     .preset = "cubic",
     .choices = "nearest, linear, cubic, lanczos",
     .help = "how to sample between pixels; classes and masks take nearest"},
    {0},
};

const ht_filter ht_straighten_filter = {
    .name = "straighten",
    .summary = "Find the skew of a scanned page, and turn it level",
    .help = "It looks for the angle at which lines of text, rules or columns line up best, and "
            "turns the page as `rotate` does. It does not tell which way up a page is.\n\nA report "
            "gives the turn as `degrees`. Its `contrast` says how many times better the lines line "
            "up there than at a typical angle. Below 5, as on a blank page or most photographs, "
            "the page is not "
            "turned.",
    .params = params,
    .build = build,
};
