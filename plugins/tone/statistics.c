#include "statistics.h"

/* Kernels index tables with an int. */
#define MAX_TABLE_BYTES (1 << 30)

bool ht_measure(ht_step *step, ht_reduce reduce, ht_measures *measures)
{
    const ht_image *image = reduce.input ? reduce.input : step->inputs[0];
    reduce.per_plane = step->arg(step, "scope")->number != 0;
    const ht_statistics *all = step->gather(step, &reduce);
    if (!all)
        return false;
    int64_t plane = all->rows * all->columns * all->bands;
    *measures =
        (ht_measures){all,
                      all->summaries,
                      all->planes * plane,
                      {reduce.per_plane && image->frames > 1 ? (int32_t)(image->depth * plane) : 0,
                       reduce.per_plane && image->depth > 1 ? (int32_t)plane : 0, all->bands > 1}};
    return true;
}

void *ht_measures_table(ht_step *step, const ht_measures *measures, int64_t each, size_t size)
{
    if (measures->count > MAX_TABLE_BYTES / (each * (int64_t)size))
        return step->refuse(step, NULL,
                            "its tables would pass the limit of 1 GiB; measure fewer planes, "
                            "bands or cells");
    return step->allocate(step, measures->count * each, size);
}
