/* A filter that hands rows to a table: how far each plane's mean lies above that of the plane
 * before. The image goes through unchanged. */
#include <halotile/plugin.h>
#include <math.h>

static const ht_image *build(ht_step *step)
{
    const ht_statistics *all = step->gather(step, &(ht_reduce){.per_plane = true});
    if (!all)
        return NULL;
    double before = NAN;
    for (int64_t plane = 0; plane < all->planes; plane++) {
        const ht_summary *first_band = all->summaries[plane * all->bands];
        const double mean = first_band->count ? first_band->mean : NAN;
        const double row[] = {(double)plane, mean, mean - before};
        if (!step->rows(step, "plane, mean, rise", row, 1))
            return NULL;
        before = mean;
    }
    return step->inputs[0];
}

static const ht_filter flicker = {
    .name = "flicker",
    .summary = "List how the brightness changes from plane to plane",
    .build = build,
};

HT_PLUGIN(&flicker);
