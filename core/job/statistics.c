/* The statistics in the report on a file: a job that gathers them and writes nothing. */
#include "job/gather.h"

static json_t *report_bands(const ht_statistics *statistics)
{
    json_t *bands = json_array();
    for (int band = 0; band < statistics->bands; band++) {
        const ht_summary *of = statistics->summaries[band];
        const char *const keys[] = {"min", "max", "mean", "deviation"};
        const double values[] = {of->min, of->max, of->mean, of->deviation};
        json_t *row = json_pack("{si sI}", "band", band + 1, "valid", (json_int_t)of->count);
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
            json_t *number = of->count ? json_real(values[i]) : NULL;
            json_object_set_new(row, keys[i], number ? number : json_null());
        }
        json_array_append_new(bands, row);
    }
    return bands;
}

json_t *ht_job_statistics(const ht_job *job, GError **error)
{
    g_autoptr(ht_open_job) self = ht_job_open(job, error);
    if (!self)
        return NULL;
    json_auto_t *images = json_array();
    for (int64_t index = 0; index < self->inputs.image_count; index++) {
        g_auto(ht_image_run) run = ht_image_run_of(self, index, HT_EXECUTE);
        if (!ht_image_run_build(&run, error))
            return NULL;
        const ht_reduce reduce = {.input = &run.built->outputs[0].result->image};
        const ht_statistics *statistics = ht_gather(&run, run.built->graph, &reduce, error);
        if (!statistics)
            return NULL;
        json_array_append_new(images, report_bands(statistics));
    }
    return json_incref(images);
}
