#ifndef HT_PLUGINS_SCOPE_H
#define HT_PLUGINS_SCOPE_H

#include <halotile/plugin.h>

/* For a filter that gathers statistics. Its number is ht_reduce.per_plane. */
#define HT_SCOPE_PARAM                                                                             \
    {                                                                                              \
        .name = "scope", .kind = HT_CHOICE, .preset = "stack", .choices = "stack, plane",          \
        .help = "what each band's statistics are taken over"                                       \
    }

/* Many programs mark holes with the extreme float32 and do not say so in the file. One such sample
 * leaves all the others in one bin of a histogram, or at one end of a ramp. */
static inline void ht_warn_of_unmarked_nodata(ht_step *step, const ht_statistics *all)
{
    const double wild = 1e38;
    for (int64_t i = 0; i < all->planes * all->rows * all->columns * all->bands; i++)
        if (all->summaries[i]->min < -wild || all->summaries[i]->max > wild) {
            step->warn(step,
                       "%s has samples beyond 1e38 in size, which count as data; if they mark "
                       "holes, set nodata in [source] to the value that `halotile info` shows with "
                       "the `statistics` option",
                       step->input_names[0]);
            return;
        }
}

#endif
