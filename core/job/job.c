#include "job/job.h"

#include "job/images.h"

/* A job of up to this many pixels meets a refusal soon enough without being planned first. */
#define BRIEF_PIXELS (1 << 24)

/* Checks the pipeline against every image, before any pixel is read. */
static ht_outputs *lay_out(ht_running *self, const char *path, uint64_t widened, GError **error)
{
    g_autoptr(ht_outputs) outputs = ht_outputs_new(&self->files, path, self->job->sink, widened);
    for (int64_t index = 0; index < self->files.image_count; index++) {
        g_auto(ht_attempt) dry = ht_attempt_dry(self, false);
        if (!ht_attempt_build(self, &dry, index, error))
            return NULL;
        ht_outputs_describe(outputs, index, dry.outputs);
        self->gathers = MAX(self->gathers, dry.precedent->gathers);
    }
    return ht_outputs_lay_out(outputs, self->job, self->tmp_dir, self->log, error)
               ? g_steal_pointer(&outputs)
               : NULL;
}

static bool plan_all(ht_running *self, ht_outputs *outputs, GError **error)
{
    for (int64_t index = 0; ht_job_memory(self->job) && index < self->files.image_count; index++)
        if (!ht_running_repeats(self, index) && !ht_running_plan(self, outputs, index, NULL, error))
            return false;
    return true;
}

static bool write_outputs(ht_running *self, uint64_t widened, GError **error)
{
    g_autoptr(ht_outputs) outputs = lay_out(self, self->job->output, widened, error);
    if (!outputs || (self->progress.pixels > BRIEF_PIXELS && !plan_all(self, outputs, error)))
        return false;
    self->progress.share = 0;
    if (!ht_outputs_open(outputs, error) || !ht_progress_add(&self->progress, 0, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (ht_make_images(self, outputs, &cause))
        return ht_progress_add(&self->progress, 1, error) &&
               ht_outputs_publish(outputs, self->job->comm, self->log, error);
    /* Only a plan can tell how much memory would do. */
    if (!self->lacks_memory || plan_all(self, outputs, error))
        g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool ht_job_run(const ht_job *job, GError **error)
{
    g_auto(ht_running) self;
    GError *cause = NULL;
    bool started = ht_running_start(&self, job, &cause);
    /* Whether the values fit a source's odd bit depth shows only as they are made. */
    for (uint64_t widened = 0;;) {
        if (started)
            write_outputs(&self, widened, &cause);
        if (ht_comm_meet(job->comm, "end of job", 0, &cause))
            return true;
        uint64_t narrow = cause->code >= HT_TOO_WIDE ? 1ULL << (cause->code - HT_TOO_WIDE) : 0;
        if (!(narrow & ~widened)) {
            g_propagate_error(error, cause);
            return false;
        }
        widened |= narrow;
        g_clear_error(&cause);
        if (job->comm)
            g_clear_error(&job->comm->error);
    }
}

bool ht_job_describe(const ht_job *job, ht_image *image, GError **error)
{
    g_auto(ht_running) self;
    if (!ht_running_start(&self, job, error))
        return false;
    self.log->emit = NULL; /* the run will warn */
    g_auto(ht_attempt) dry = ht_attempt_dry(&self, false);
    if (!ht_attempt_build(&self, &dry, 0, error))
        return false;
    *image = dry.outputs[0].image;
    return true;
}

json_t *ht_job_explain(const ht_job *job, GError **error)
{
    g_auto(ht_running) self;
    if (!ht_running_start(&self, job, error))
        return NULL;
    g_autoptr(ht_outputs) outputs = lay_out(&self, NULL, 0, error);
    if (!outputs)
        return NULL;
    json_t *images = json_array();
    json_auto_t *report =
        json_pack("{so so}", "images", images, "outputs", ht_outputs_report(outputs));
    for (int64_t first = 0, next; first < self.files.image_count; first = next) {
        for (next = first + 1; next < self.files.image_count && ht_running_repeats(&self, next);)
            next++;
        json_t *image = json_pack("{sI sI s[]}", "first_page", (json_int_t)first + 1, "pages",
                                  (json_int_t)(next - first), "sweeps");
        json_array_append_new(images, image);
        if (!ht_running_plan(&self, outputs, first, image, error))
            return NULL;
    }
    return json_incref(report);
}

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
    g_auto(ht_running) self;
    if (!ht_running_start(&self, job, error))
        return NULL;
    json_auto_t *images = json_array();
    for (int64_t index = 0; index < self.files.image_count; index++) {
        g_auto(ht_attempt) real = ht_attempt_real(&self, index);
        if (!ht_attempt_build(&self, &real, index, error))
            return NULL;
        const ht_statistics *statistics =
            ht_course_gather(&real.course, real.graph,
                             &(ht_reduce){.input = &real.outputs[0].result->image}, true, error);
        if (!statistics)
            return NULL;
        json_array_append_new(images, report_bands(statistics));
    }
    return json_incref(images);
}
