/* Along each axis that wraps, a view is split into runs that are unbroken in the image. */
#include "exec/repeat.h"

#include "graph/wrap.h"

/* The part of `view` from `at` on, described as if it started at `as`. */
static ht_view run_of(const ht_view *view, ht_axis axis, int64_t at, int64_t length, int64_t as)
{
    ht_region region = view->region;
    region.start[axis] = at;
    region.end[axis] = at + length;
    ht_view run = ht_view_part(view, &region);
    run.region.start[axis] = as;
    run.region.end[axis] = as + length;
    return run;
}

bool ht_fetch_repeating(ht_cache *cache, const ht_source *source, const ht_image *image,
                        unsigned wraps, const ht_view *view, GError **error)
{
    if (!wraps)
        return ht_cache_fetch(cache, source, view, error);
    ht_axis axis = (ht_axis)g_bit_nth_msf(wraps, -1);
    int64_t size = ht_region_of(image).end[axis], period = ht_period(image, axis);
    int64_t start = view->region.start[axis], end = view->region.end[axis];
    for (int64_t at = start, length; at < end; at += length) {
        int64_t turns = at < 0      ? ht_floor_div(at, period)
                        : at < size ? 0
                                    : (at - size) / period + 1;
        int64_t from = at - turns * period;
        length = MIN(end - at, (at < 0 ? period : size) - from);
        ht_view run = run_of(view, axis, at, length, from);
        /* A halo many times as wide as the image is quicker filled from itself. */
        if (turns && at - period >= start) {
            ht_view earlier = run_of(view, axis, at - period, length, from);
            ht_view_copy(&run, &earlier);
        } else if (!ht_fetch_repeating(cache, source, image, wraps & ~(1U << axis), &run, error)) {
            return false;
        }
    }
    return true;
}
