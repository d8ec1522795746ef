/* A dry run is an image run that stops once it has its plans. They are the plans that a real run
 * makes, unless a filter adds passes or asks for more when it sees real statistics. */
#include "job/dry_run.h"

#include <inttypes.h>

#include "job/depth.h"
#include "job/explain.h"
#include "job/tables.h"

enum { MEGABYTE = 1 << 20 };

/* `report` may be NULL. After a refusal for memory, *least_memory is what would take it further. */
static bool plan_goals(ht_open_job *job, int64_t index, ht_goal_maker *maker,
                       const ht_limits *limits, json_t *report, int64_t *least_memory,
                       GError **error)
{
    g_auto(ht_image_run) run = ht_image_run_of(job, index, HT_PLAN);
    run.limits = *limits;
    bool planned = ht_image_run_deliver(&run, maker, error);
    *least_memory = run.least_memory;
    return planned && (!report || ht_explain_run(&run, report, error));
}

bool ht_dry_run_fits(ht_open_job *job, int64_t index, ht_goal_maker *maker, const ht_limits *limits)
{
    g_autoptr(GError) refusal = NULL;
    int64_t least_memory;
    return plan_goals(job, index, maker, limits, NULL, &least_memory, &refusal);
}

static bool plan_within(ht_open_job *job, int64_t index, int64_t memory, json_t *report,
                        int64_t *least_memory, GError **error)
{
    ht_limits limits = job->limits;
    limits.memory = memory;
    return (!ht_depth_is_in_doubt(&job->outputs) ||
            plan_goals(job, index, ht_depth_goals, &limits, report, least_memory, error)) &&
           plan_goals(job, index, ht_outputs_goals, &limits, report, least_memory, error);
}

/* Returns the least ceiling that does, in megabytes. */
static int64_t narrow_down(ht_open_job *job, int64_t index, int64_t refused, int64_t enough)
{
    for (refused /= MEGABYTE, enough /= MEGABYTE; enough - refused > 1;) {
        const int64_t middle = (refused + enough) / 2;
        g_autoptr(GError) refusal = NULL;
        int64_t least;
        if (plan_within(job, index, middle * MEGABYTE, NULL, &least, &refusal))
            enough = middle;
        else
            refused = middle;
    }
    return enough;
}

/* A refusal says only what one sweep needs, so the ceiling is raised until all of them fit. */
static bool plan_image(ht_open_job *job, int64_t index, json_t *report, GError **error)
{
    const int64_t given = job->limits.memory;
    int64_t memory = given, refused = 0, least = 0;
    g_autoptr(GError) cause = NULL;
    while (!plan_within(job, index, memory, memory == given ? report : NULL, &least, &cause)) {
        if (!given || least <= memory) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        g_clear_error(&cause);
        refused = memory;
        memory = ht_round_up(least, MEGABYTE);
    }
    return memory == given ||
           ht_fail(error, HT_REFUSED,
                   "%s: the job does not fit the `memory` option, or would be many times slower in "
                   "it; the least that would do is %" PRId64 "M",
                   ht_inputs_name(&job->inputs, 0), narrow_down(job, index, refused, memory));
}

bool ht_dry_run_check_memory(ht_open_job *job, GError **error)
{
    for (int64_t index = 0; job->limits.memory && index < job->inputs.image_count; index++)
        if (!ht_inputs_repeat(&job->inputs, index) && !plan_image(job, index, NULL, error))
            return false;
    return true;
}

json_t *ht_job_explain(const ht_job *job, GError **error)
{
    bool split = false;
    for (int i = 0; i < job->recipe->output_count; i++)
        split |= job->recipe->outputs[i].options.split && !job->outputs;
    g_autoptr(ht_open_job) self = ht_job_open(job, error);
    if (!self || !ht_outputs_create(&self->outputs, split, self->tmp_dir, self->log, error))
        return NULL;
    json_t *images = json_array();
    json_auto_t *report =
        json_pack("{so so so}", "images", images, "outputs", ht_explain_outputs(&self->outputs),
                  "steps", ht_explain_recipe(&self->outputs));
    if (self->tables)
        json_object_set_new(report, "tables", ht_job_tables_explain(self->tables));
    ht_explain_joins(&self->inputs, report);
    const int64_t count = self->inputs.image_count;
    for (int64_t first = 0, next; first < count; first = next) {
        for (next = first + 1; next < count && ht_inputs_repeat(&self->inputs, next);)
            next++;
        json_t *image = json_pack("{sI sI s[] si}", "first_page", (json_int_t)first + 1, "pages",
                                  (json_int_t)(next - first), "sweeps", "spill_bytes", 0);
        json_array_append_new(images, image);
        if (!plan_image(self, first, image, error))
            return NULL;
    }
    return json_incref(report);
}
