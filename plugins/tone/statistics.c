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
    if (image == step->inputs[0] && all->summaries)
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

int64_t ht_count_summaries(ht_step *step, const ht_image *image)
{
    return image->bands * (step->arg(step, "scope")->number ? image->depth * image->frames : 1);
}

ht_image *ht_digest_pass(ht_step *step, ht_pass pass, const ht_measures *measures, int each)
{
    const ht_statistics *all = measures->statistics;
    ht_named *define = pass.defines;
    ht_table *table = pass.tables;
    while (define->name)
        define++;
    while (table->name)
        table++;
    *define = (ht_named){"PAGED", all->table != NULL};
    pass.inputs[0] = step->inputs[0];
    pass.inputs[1] = all->table;
    if (!all->table)
        *table = (ht_table){"entries", HT_FLOAT32, measures->count * each, all->entries};
    return ht_tone_fitted_pass(step, pass);
}

void *ht_measures_table(ht_step *step, const ht_measures *measures, int64_t each, size_t size)
{
    if (measures->count > MAX_TABLE_BYTES / (each * (int64_t)size))
        return step->refuse(step, NULL,
                            "its tables would pass the limit of 1 GiB; measure fewer planes, "
                            "bands or cells");
    return step->allocate(step, measures->count * each, size);
}

void ht_choose_levels(ht_step *step, const char *name, const ht_measures *measures,
                      const double *values, int stride)
{
    const ht_image *image = step->inputs[0];
    double *physical = step->allocate(step, measures->count, sizeof *physical);
    int64_t count = 0;
    for (int64_t i = 0; physical && i < measures->count; i++)
        if (i % image->bands != image->alpha)
            physical[count++] =
                ht_physical_value(image, (int)(i % image->bands), values[i * stride]);
    step->chose(step, name, physical, count);
}
