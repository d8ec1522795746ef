/* The filter `register`: its keys, what it reports, and the move that undoes the drift. */
#include <math.h>
#include <strings.h>

#include "../common/shrink.h"
#include "../common/window.h"
#include "drift.h"
#include "shift.h"

enum { LEAST_SIDE = 8 };

/* Shifts are rounded to this many parts of a pixel, so that the table says just what was done. */
#define PARTS 1000.0

static bool check_input(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    if (!ht_require_frames(step))
        return false;
    if (input->width < LEAST_SIDE || input->height < LEAST_SIDE)
        return step->refuse(step, NULL, "%s is too small: a frame needs %d x %d pixels or more",
                            step->input_names[0], LEAST_SIDE, LEAST_SIDE);
    if (step->arg(step, "channel")->number > input->bands)
        return step->refuse(step, "channel", "%s has %d channel%s, and they count from 1",
                            step->input_names[0], input->bands, input->bands > 1 ? "s" : "");
    if (step->arg(step, "frame")->number >= (double)input->frames)
        return step->refuse(step, "frame", "%s has %lld frames, and they count from 0",
                            step->input_names[0], (long long)input->frames);
    if (step->arg(step, "frame")->given &&
        step->arg(step, "reference")->number == HT_PREVIOUS_FRAME)
        return step->refuse(step, "frame",
                            "with reference = previous, the first frame stays in place; leave out "
                            "one of the two keys");
    return true;
}

/* Sets *fill to NULL where the edge is to be repeated. Returns false after a refusal. */
static bool read_fill(ht_step *step, const double **fill)
{
    const ht_arg *arg = step->arg(step, "fill");
    const bool repeats = arg->given ? !strcasecmp(arg->text, "edge") : !step->inputs[0]->has_nodata;
    *fill = repeats ? NULL : ht_read_fill(step);
    return repeats || *fill;
}

static void warn_of_lost_frames(ht_step *step, const ht_drift_request *request,
                                const ht_drift *drift)
{
    const int64_t count = request->frames->frames;
    long long lost = 0, first = 0;
    for (int64_t t = count - 1; t >= 0; t--)
        if (!drift->matches[t].found && t != request->anchor) {
            lost++;
            first = t;
        }
    if (lost)
        step->warn(step,
                   "no clear match for %lld of %lld frames, first at t = %lld, so each is moved as "
                   "its neighbour is; try another `channel`, `frame` or `reference`",
                   lost, (long long)count, first);
}

static bool report(ht_step *step, const ht_drift *drift)
{
    static const char columns[] = "t, dx, dy, correlation";
    const int64_t count = drift->measured ? step->inputs[0]->frames : 0;
    double *along = step->allocate(step, count, sizeof *along);
    if (!along || !step->rows(step, columns, NULL, 0))
        return false;
    for (int axis = 0; axis < 2; axis++) {
        for (int64_t t = 0; t < count; t++)
            along[t] = drift->shifts[2 * t + axis];
        step->chose(step, axis ? "dy" : "dx", along, count);
    }
    for (int64_t t = 0; t < count; t++) {
        const ht_match *match = &drift->matches[t];
        const double row[] = {(double)t, drift->shifts[2 * t], drift->shifts[2 * t + 1],
                              match->found ? rint(match->correlation * PARTS) / PARTS : NAN};
        if (!step->rows(step, columns, row, 1))
            return false;
    }
    return true;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE);
    const ht_image *input = step->inputs[0];
    ht_kernel kernel;
    const double *fill;
    if (!check_input(step) || !ht_choose_kernel(step, &kernel) || !read_fill(step, &fill))
        return NULL;
    const ht_arg *most = step->arg(step, "max");
    const ht_image *channel = ht_one_band(step, input, (int)step->arg(step, "channel")->number - 1);
    const ht_drift_request request = {
        .frames = ht_mean_of_slices(step, channel),
        .reference = (ht_reference)step->arg(step, "reference")->number,
        .anchor = (int64_t)step->arg(step, "frame")->number,
        .reach = {most->given ? most->number : INFINITY, most->given ? most->number_y : INFINITY}};
    ht_drift drift;
    if (!request.frames || !ht_measure_drift(step, &request, &drift))
        return NULL;
    for (int64_t i = 0; i < 2 * input->frames; i++)
        drift.shifts[i] = rint(drift.shifts[i] * PARTS) / PARTS + 0.0;
    if (drift.measured)
        warn_of_lost_frames(step, &request, &drift);
    if (!report(step, &drift))
        return NULL;
    return ht_shift_frames(step, input, ht_whole_frame(input), drift.shifts, kernel, fill);
}

static const ht_param params[] = {
    {.name = "reference",
     .kind = HT_CHOICE,
     .preset = "frame",
     .choices = "frame, previous, mean",
     .help = "what each frame is compared with: the one that `frame` names, the one before it, or "
             "the mean of the others once they are aligned"},
    {.name = "frame",
     .kind = HT_INTEGER,
     .preset = "0",
     .max = INT32_MAX,
     .quantity = HT_DURATION,
     .help = "the frame that stays in place, counted from 0"},
    {.name = "channel",
     .kind = HT_INTEGER,
     .preset = "1",
     .min = 1,
     .max = INT32_MAX,
     .help = "the band that is measured, counted from 1"},
    {.name = "max",
     .optional = true,
     .min = 1,
     .max = INT32_MAX,
     .quantity = HT_LENGTH,
     .help =
         "about how far from its reference to look for a frame, in pixels; default half a side"},
    {.name = "fill",
     .kind = HT_TEXT,
     .optional = true,
     .help =
         "for the margin that a frame leaves: edge, to repeat the nearest pixel, or " HT_FILL_HELP
         "; default nodata if the image has such a value, and else edge"},
    {.name = "kernel",
     .kind = HT_CHOICE,
     .preset = "cubic",
     .choices = "nearest, linear, cubic, lanczos",
     .help = "how to sample between pixels; nearest moves by whole pixels and changes no value"},
    {0},
};

const ht_filter ht_register_filter = {
    .name = "register",
    .summary = "Undo the drift of a time series",
    .help = "It measures each frame's shift along x and y to a fraction of a pixel, by phase "
            "correlation in which noisy frequencies count for less. All channels and slices of a "
            "frame are moved back alike, and a stack along z is measured by the mean of its "
            "slices. It does not correct rotation, or drift along z.\n\nA table with `by = step` "
            "gets the columns `t`, `dx`, `dy` and `correlation`. The shifts say how far the scene "
            "had moved right and down, in pixels. A frame with no clear match gets a warning and "
            "no correlation, and is moved as its neighbour is.",
    .params = params,
    .build = build,
};
