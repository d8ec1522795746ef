#include "statistics.h"

/* Kernels index tables with an int. */
#define MAX_TABLE_BYTES (1 << 30)

const ht_image *ht_straight_input(ht_step *step)
{
    const ht_image *image = step->inputs[0];
    if (image->alpha < 0 || !image->premultiplied)
        return image;
    ht_span span = ht_type_span(image->holds);
    ht_image *straight = step->pass(
        step,
        &(ht_pass){
            .name = "straighten",
            .source = ht_tone_source,
            .policy = HT_OWN,
            .flags = HT_LANES,
            .inputs = {image},
            .holds = ht_span_holder(span),
            .defines = {{"ALPHA", image->alpha}, {"INTEGER", span.integers}},
            .constants = {{"white", image->white}, {"lowest", span.low}, {"highest", span.high}}});
    if (straight)
        straight->premultiplied = false;
    return straight;
}

bool ht_measure(ht_step *step, ht_reduce reduce, ht_measures *measures)
{
    if (!reduce.input)
        reduce.input = ht_straight_input(step);
    const ht_image *image = reduce.input;
    reduce.per_plane = step->arg(step, "scope")->number != 0;
    const ht_statistics *all = image ? step->gather(step, &reduce) : NULL;
    if (!all)
        return false;
    if (image == step->inputs[0])
        ht_warn_of_unmarked_nodata(step, all);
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
