/* A survey matches each frame with its reference, as one block. To keep that block small, a large
 * frame is measured twice: all of it in a shrunken copy, and then one window of it in full detail.
 * The two results are averaged by their precision. */
#include "drift.h"

#include <math.h>
#include <string.h>

#include "../common/shrink.h"
#include "../common/voxels.h"
#include "shift.h"

/* The longest side that is transformed, and the side of the window. */
enum { MOST_SIDE = 768, WINDOW_SIDE = 512 };
/* Frames that shrink by this much or less need no window. */
enum { MOST_FACTOR_ALONE = 2 };
/* The inputs and the scratch memory of the survey. */
enum { BYTES_PER_PIXEL = 20 };

/* Aliasing adds this error to a shift in a shrunken copy, in that copy's pixels. */
#define SHRUNKEN_ERROR 0.01

static bool match_block(ht_block *block)
{
    ht_match *match = block->note(block, sizeof *match);
    return match && (ht_match_planes(block->user, block->in[0], block->in[1], block->row,
                                     block->scratch, match) ||
                     block->fail(block, "out of memory for a Fourier transform"));
}

/* `shifts` are those of the frames so far, which only their mean needs. That leaves out the frame
 * itself, whose noise would match at the shift that it has already. */
static const ht_image *reference_of(ht_step *step, const ht_drift_request *request,
                                    const double *shifts)
{
    const ht_image *frames = request->frames;
    if (request->reference == HT_MEAN_FRAME) {
        const ht_image *aligned =
            ht_shift_frames(step, frames, ht_whole_frame(frames), shifts,
                            frames->categorical ? HT_NEAREST : HT_CUBIC, &(double){NAN});
        return ht_mean_of_other_frames(step, aligned);
    }
    ht_axis_move axes[HT_AXIS_COUNT];
    ht_keep_axes(frames, axes);
    if (request->reference == HT_PREVIOUS_FRAME)
        axes[HT_ALONG_T].start = -1;
    else
        axes[HT_ALONG_T] = (ht_axis_move){.size = 1, .from = HT_ALONG_T, .start = request->anchor};
    return ht_move_voxels(step, frames, axes);
}

/* Fills in the drift's matches, in the pixels of the request's frames. */
static bool match_frames(ht_step *step, const ht_drift_request *request, ht_drift *drift)
{
    const ht_image *frames = request->frames;
    const ht_image *reference = reference_of(step, request, drift->shifts);
    const ht_correlator *correlator =
        ht_correlator_new(step, frames->width, frames->height, request->reach);
    const ht_grid *grid = step->grid(
        step,
        &(ht_grid_request){.image = frames, .bytes_per_pixel = BYTES_PER_PIXEL, .spans = {1, 1}});
    if (!reference || !correlator || !grid)
        return false;
    const ht_notes *notes = step->survey(
        step, &(ht_host_pass){.grid = grid,
                              .inputs = {{frames, HT_AS_FLOAT}, {reference, HT_AS_FLOAT}},
                              .scratch = ht_correlator_scratch(correlator),
                              .run = match_block,
                              .user = (void *)correlator,
                              .last_use = true});
    drift->measured = !grid->checking;
    for (int64_t t = 0; notes && drift->measured && t < frames->frames; t++)
        drift->matches[t] = *(const ht_match *)notes->of(notes, t, NULL);
    return notes != NULL;
}

/* Turns the matches into shifts, outwards from the anchor. */
static void add_up(const ht_drift_request *request, ht_drift *drift)
{
    const int64_t anchor = request->anchor, count = request->frames->frames;
    for (int axis = 0; axis < 2; axis++) {
        double *shifts = drift->shifts + axis;
        const double origin = drift->matches[anchor].shift[axis];
        shifts[2 * anchor] = 0;
        for (int64_t way = -1; way <= 1; way += 2)
            for (int64_t t = anchor + way; t >= 0 && t < count; t += way) {
                const ht_match *match = &drift->matches[t];
                const double neighbour = shifts[2 * (t - way)];
                shifts[2 * t] = request->reference == HT_PREVIOUS_FRAME
                                    ? neighbour + match->shift[axis]
                                : match->found ? match->shift[axis] - origin
                                               : neighbour;
            }
    }
}

static bool start_drift(ht_step *step, int64_t frames, ht_drift *drift)
{
    *drift = (ht_drift){.shifts = step->allocate(step, 2 * frames, sizeof *drift->shifts),
                        .matches = step->allocate(step, frames, sizeof *drift->matches)};
    return drift->shifts && drift->matches;
}

/* A mean must be sharp, so the frames are first aligned with the anchor. */
static bool match_with_reference(ht_step *step, const ht_drift_request *request, ht_drift *drift)
{
    if (request->reference == HT_MEAN_FRAME) {
        ht_drift_request first = *request;
        first.reference = HT_ONE_FRAME;
        if (!match_frames(step, &first, drift))
            return false;
        add_up(&first, drift);
    }
    return match_frames(step, request, drift);
}

/* The request's frames are shrunken, and the matches are in the pixels of the full ones. */
static bool measure_copy(ht_step *step, ht_drift_request request, const int64_t factors[2],
                         ht_drift *drift)
{
    for (int axis = 0; axis < 2; axis++)
        request.reach[axis] /= (double)factors[axis];
    if (!match_with_reference(step, &request, drift))
        return false;
    for (int64_t t = 0; t < request.frames->frames; t++)
        for (int axis = 0; axis < 2; axis++) {
            ht_match *match = &drift->matches[t];
            const double factor = (double)factors[axis];
            match->shift[axis] *= factor;
            match->variance[axis] += SHRUNKEN_ERROR * SHRUNKEN_ERROR;
            match->variance[axis] *= factor * factor;
        }
    return true;
}

/* Finds the part of the anchor with most contrast. The outer ones count for less, since they are
 * the first to drift out of view. */
static bool choose_window(ht_step *step, const ht_drift_request *request, const ht_image *copy,
                          const int64_t factors[2], ht_frame_window *window)
{
    const int64_t sides[] = {request->frames->width, request->frames->height};
    int cell[2];
    for (int axis = 0; axis < 2; axis++) {
        window->size[axis] = factors[axis] > 1 ? WINDOW_SIDE : sides[axis];
        cell[axis] = (int)fmax((double)window->size[axis] / (double)factors[axis], 8);
    }
    const ht_image *anchor = reference_of(
        step, &(ht_drift_request){copy, HT_ONE_FRAME, .anchor = request->anchor}, NULL);
    const ht_statistics *all =
        anchor ? step->gather(step, &(ht_reduce){anchor, .cell = {cell[0], cell[1]}}) : NULL;
    double best = -1;
    for (int64_t i = 0; all && i < all->rows * all->columns; i++) {
        const int64_t place[] = {i % all->columns, i / all->columns};
        double score = all->summaries[i]->deviation * (double)all->summaries[i]->count;
        int64_t start[2];
        for (int axis = 0; axis < 2; axis++) {
            const int64_t size = window->size[axis], span = cell[axis] * factors[axis];
            start[axis] = (int64_t)fmin((double)(place[axis] * span) + (double)(span - size) / 2,
                                        (double)(sides[axis] - size));
            score *=
                sqrt(sin(M_PI * ((double)start[axis] + (double)size / 2) / (double)sides[axis]));
        }
        if (score > best) {
            best = score;
            memcpy(window->start, start, sizeof start);
        }
    }
    return all != NULL;
}

/* The window follows the drift by whole pixels, so that only a small shift is left to find. */
static bool refine_in_window(ht_step *step, const ht_drift_request *request, ht_frame_window window,
                             const int64_t factors[2], ht_drift *drift)
{
    const int64_t count = request->frames->frames;
    double *wholes = step->allocate(step, 2 * count, sizeof *wholes);
    ht_drift rest;
    if (!wholes || !start_drift(step, count, &rest))
        return false;
    for (int64_t i = 0; i < 2 * count; i++)
        wholes[i] = rint(drift->shifts[i]);
    const ht_drift_request own = {
        ht_shift_frames(step, request->frames, window, wholes, HT_NEAREST, &(double){NAN}),
        request->reference,
        request->anchor,
        {(double)factors[0] + 1, (double)factors[1] + 1}};
    if (!own.frames || !match_with_reference(step, &own, &rest))
        return false;
    for (int64_t t = 0; t < count; t++) {
        ht_match *coarse = &drift->matches[t], *fine = &rest.matches[t];
        const int64_t other =
            request->reference == HT_PREVIOUS_FRAME && t ? t - 1 : request->anchor;
        for (int axis = 0; axis < 2 && coarse->found && fine->found; axis++) {
            const double shift =
                fine->shift[axis] + wholes[2 * t + axis] - wholes[2 * other + axis];
            coarse->shift[axis] += (shift - coarse->shift[axis]) * coarse->variance[axis] /
                                   (coarse->variance[axis] + fine->variance[axis]);
        }
    }
    add_up(request, drift);
    return true;
}

bool ht_measure_drift(ht_step *step, const ht_drift_request *request, ht_drift *drift)
{
    const ht_image *frames = request->frames;
    const int64_t factors[] = {ht_shrink_factor(frames->width, MOST_SIDE),
                               ht_shrink_factor(frames->height, MOST_SIDE)};
    ht_drift_request copy = *request;
    copy.frames = ht_shrink(step, frames, factors);
    if (!copy.frames || !start_drift(step, frames->frames, drift) ||
        !measure_copy(step, copy, factors, drift))
        return false;
    add_up(request, drift);
    if (factors[0] <= MOST_FACTOR_ALONE && factors[1] <= MOST_FACTOR_ALONE)
        return true;
    ht_frame_window window = {0};
    return choose_window(step, request, copy.frames, factors, &window) &&
           refine_in_window(step, request, window, factors, drift);
}
