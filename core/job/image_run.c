/* A run takes its graph and its last plan from the plan cache if it can, and leaves them there. */
#include "job/image_run.h"

#include "base/lock.h"
#include "exec/fourier.h"
#include "graph/build.h"
#include "graph/chosen.h"
#include "job/file_arg.h"
#include "job/gather.h"
#include "job/joined/common_folds.h"
#include "job/joined/split.h"
#include "job/sample.h"
#include "job/tables.h"
#include "job/whole/whole.h"
#include "statistics/parts.h"

ht_image_run ht_image_run_of(ht_open_job *job, int64_t index, ht_run_mode mode)
{
    double pixels = ht_inputs_pixels(&job->inputs, index);
    return (ht_image_run){
        .job = job,
        .index = index,
        .mode = mode,
        .limits = job->limits,
        .share = mode == HT_EXECUTE ? pixels / job->progress.pixels : 0,
        .gathers_left = job->gathers,
        .is_reusable = true,
        .executor = {.engine = job->job->engine,
                     .inputs = ht_inputs_of_image(&job->inputs, index),
                     .tmp_dir = job->tmp_dir,
                     .progress = &job->progress,
                     .log = job->log},
        .plans = g_ptr_array_new_with_free_func((GDestroyNotify)ht_compiled_plan_free),
        .spilled = g_hash_table_new(NULL, NULL),
        .folds = g_ptr_array_new_with_free_func(ht_common_fold_release),
        .stored = g_hash_table_new(NULL, NULL),
        .reducers = g_ptr_array_new_with_free_func((GDestroyNotify)ht_reducer_free),
        .parts = g_ptr_array_new_with_free_func((GDestroyNotify)ht_parts_free)};
}

void ht_image_run_clear(ht_image_run *run)
{
    g_clear_pointer(&run->whole, ht_whole_free);
    ht_executor_clear(&run->executor);
    g_ptr_array_unref(run->plans);
    g_hash_table_unref(run->spilled);
    g_hash_table_unref(run->stored);
    g_ptr_array_unref(run->folds);
    g_ptr_array_unref(run->reducers);
    g_ptr_array_unref(run->parts);
    g_free((void *)run->executor.inputs);
    /* After a refusal for memory comes a dry run, which must start with nothing, as the user's next
     * run will. */
    if (run->built && run->built->graph && run->is_reusable && !run->least_memory)
        ht_plan_cache_leave(run->job->plan_cache, run->built);
    else if (run->built)
        ht_built_graph_free(run->built);
    if (run->mode == HT_EXECUTE && run->least_memory)
        run->job->lacks_memory = true;
}

void ht_image_run_use_ranks(ht_image_run *run)
{
    run->executor.comm = run->job->job->comm;
    /* The user's folder for temporary files may be one that each host has to itself. */
    if (run->executor.comm)
        run->executor.tmp_dir = run->job->outputs.folder;
}

/* Each counts as much as the outputs do, if there are any. */
double ht_image_run_take_share(ht_image_run *run)
{
    double share =
        run->share / (MAX(run->gathers_left, 1) + !ht_outputs_are_left_out(&run->job->outputs));
    run->share -= share;
    run->gathers_left--;
    return share;
}

/* ---- The graph ---- */

/* A graph with statistics in it can serve again only if they are real, and of other files than the
 * main input, such as a flat field. The regions of one file share its statistics too. MPI ranks
 * gather together, so none of them may skip that. */
static const ht_statistics *gather(void *user, ht_graph *graph, int step, const ht_reduce *reduce,
                                   GError **error)
{
    ht_image_run *self = user;
    const ht_job *job = self->job->job;
    self->built->gathers++;
    self->built->last_gatherer = step;
    self->built->measures_main |= ht_graph_reads(graph, ht_node_of(reduce->input), 0);
    self->is_reusable &= self->mode == HT_EXECUTE && !job->comm && !job->sampled &&
                         self->built->versions &&
                         (!self->built->measures_main || self->built->main_version);
    const ht_statistics *statistics = ht_sample_pays(self, graph, step, reduce)
                                          ? ht_sample(self, graph, step, reduce, error)
                                          : ht_gather(self, graph, reduce, error);
    self->is_reusable &= statistics && !statistics->table; /* a table lies in this run's spill */
    return statistics;
}

static void note_warning(void *user, ht_level level G_GNUC_UNUSED, const char *text)
{
    g_ptr_array_add(user, g_strdup(text));
}

static void build_graph(ht_image_run *self, GError **error)
{
    ht_built_graph *built = self->built;
    ht_builder builder = {.recipe = self->job->job->recipe,
                          .inputs = self->executor.inputs,
                          .demands = self->job->outputs.demands,
                          .memory = built->memory,
                          .log = &(ht_log){note_warning, built->warnings},
                          .chosen = built->chosen,
                          .fourier = ht_fourier_on_host,
                          .gather = gather,
                          .load = ht_file_arg_load,
                          .rows = ht_job_tables_take_rows,
                          .host = &ht_whole_services,
                          .user = self};
    /* A file that is a filter's parameter may change at any time. */
    self->is_reusable = !ht_recipe_has_file_args(builder.recipe);
    self->limits.reserved = ht_job_tables_memory(self->job->tables);
    built->graph = self->job->tables
                       ? ht_job_tables_build_and_measure(self, &builder, error)
                       : ht_graph_build(&builder, built->results, built->outputs, error);
    /* The passes have copied what they need of the statistics, so the outputs get that memory. */
    g_ptr_array_set_size(self->reducers, 0);
    g_ptr_array_set_size(self->parts, 0);
    self->limits.reserved =
        ht_job_tables_memory(self->job->tables) + ht_whole_resident_bytes(self->whole);
}

/* An image may be run twice, and small pages run side by side. */
static void publish_chosen(const ht_image_run *self)
{
    ht_open_job *job = self->job;
    json_t *chosen = self->built->chosen;
    if (self->mode != HT_EXECUTE || !json_array_size(chosen))
        return;
    HT_HOLD(&job->chosen_lock);
    if (!job->published)
        job->published = g_new0(bool, job->inputs.image_count);
    if (job->published[self->index])
        return;
    job->published[self->index] = true;
    ht_chosen_say(chosen, job->log);
    for (size_t i = 0; job->job->chosen && i < json_array_size(chosen); i++) {
        json_t *entry = json_deep_copy(json_array_get(chosen, i));
        if (job->inputs.image_count > 1)
            json_object_set_new(entry, "page", json_integer(self->index + 1));
        json_array_append_new(job->job->chosen, entry);
    }
}

bool ht_image_run_build(ht_image_run *run, GError **error)
{
    ht_open_job *job = run->job;
    run->built = ht_plan_cache_take(job->plan_cache, &job->inputs, run->index, job->outputs.demands,
                                    ht_limits_ceiling(&run->limits), ht_job_has_region(job->job));
    if (!run->built->graph)
        build_graph(run, error);
    const GPtrArray *warnings = run->built->warnings;
    for (guint i = 0; i < warnings->len; i++)
        ht_say(job->log, HT_WARNING, "%s", (const char *)warnings->pdata[i]);
    if (run->built->graph)
        publish_chosen(run);
    return run->built->graph != NULL;
}

/* ---- Plans ---- */

static void copy_entry(void *node, void *feed, void *table)
{
    g_hash_table_insert(table, node, feed);
}

/* Opens the devices if the goals need one. Otherwise it sets *devices to NULL. */
static bool make_request(const ht_image_run *self, const ht_graph *graph, const ht_goals *goals,
                         ht_plan_request *request, const ht_device_list **devices, GError **error)
{
    const ht_compiled_plan *last =
        self->plans->len ? self->plans->pdata[self->plans->len - 1] : NULL;
    g_hash_table_remove_all(self->stored);
    if (last)
        g_hash_table_foreach(last->plan->stored, copy_entry, self->stored);
    g_hash_table_foreach(self->spilled, copy_entry, self->stored);
    *request = (ht_plan_request){.graph = graph,
                                 .goals = (const ht_goal *)goals->goals->data,
                                 .goal_count = (int)goals->goals->len,
                                 .stored = self->stored,
                                 .limits = self->limits};
    request->limits.shares_spills = self->executor.comm != NULL;
    *devices = NULL;
    if (!ht_plan_needs_device(request))
        return true;
    *devices = ht_engine_devices(self->executor.engine, error);
    if (!*devices)
        return false;
    request->limits.styles = (*devices)->styles;
    request->limits.device_count = (*devices)->count;
    return true;
}

static ht_compiled_plan *make_plan(ht_image_run *self, const ht_plan_request *request,
                                   const ht_device_list *devices, GError **error)
{
    ht_plan *plan = ht_ranks_plan(self->executor.comm, request, &self->least_memory, error);
    return plan ? ht_compiled_plan_new(plan, devices) : NULL;
}

const ht_compiled_plan *ht_image_run_plan(ht_image_run *run, const ht_graph *graph,
                                          const ht_goals *goals, GError **error)
{
    return ht_common_folds_adopt(run, graph, error)
               ? ht_image_run_plan_as_it_is(run, graph, goals, error)
               : NULL;
}

const ht_compiled_plan *ht_image_run_plan_as_it_is(ht_image_run *run, const ht_graph *graph,
                                                   const ht_goals *goals, GError **error)
{
    ht_plan_request request;
    const ht_device_list *devices;
    if (!make_request(run, graph, goals, &request, &devices, error))
        return NULL;
    ht_compiled_plan *plan = make_plan(run, &request, devices, error);
    if (plan)
        g_ptr_array_add(run->plans, plan);
    return plan;
}

void ht_image_run_drop_plan(ht_image_run *run)
{
    const ht_compiled_plan *last = run->plans->pdata[run->plans->len - 1];
    ht_executor_drop_spills(&run->executor, last->plan);
    g_ptr_array_set_size(run->plans, (int)run->plans->len - 1);
}

/* The plan belongs to the built graph, unless it depends on this run's spills or on other ranks. */
static const ht_compiled_plan *plan_last(ht_image_run *self, const ht_goals *goals, GError **error)
{
    ht_plan_request request;
    const ht_device_list *devices;
    if (!ht_common_folds_adopt(self, self->built->graph, error) ||
        !make_request(self, self->built->graph, goals, &request, &devices, error))
        return NULL;
    if (g_hash_table_size(request.stored) || self->executor.comm)
        return ht_image_run_plan_as_it_is(self, request.graph, goals, error);
    request.is_final = !self->job->outputs.split;
    self->last_plan = ht_built_graph_find_plan(self->built, &request);
    if (self->last_plan)
        return self->last_plan;
    ht_compiled_plan *plan = make_plan(self, &request, devices, error);
    if (plan)
        ht_built_graph_add_plan(self->built, &request, plan);
    return self->last_plan = plan;
}

bool ht_image_run_deliver(ht_image_run *run, ht_goal_maker *maker, GError **error)
{
    g_auto(ht_goals) goals = ht_goals_new();
    if (!ht_image_run_build(run, error) ||
        !maker(&run->job->outputs, run->index, run->built->outputs, &goals, error))
        return false;
    if (ht_outputs_are_left_out(&run->job->outputs))
        return true;
    const ht_compiled_plan *plan = plan_last(run, &goals, error);
    if (!plan || run->mode != HT_EXECUTE)
        return plan != NULL;
    ht_split *split = maker == ht_outputs_goals ? run->job->outputs.split : NULL;
    const ht_portion all = {.sinks = (const ht_sink *const *)goals.sinks->pdata};
    bool done =
        split ? ht_split_run(split, run->built->outputs, &run->executor, plan, run->share, error)
              : ht_execute(&run->executor, plan, &all, 1, run->share, error);
    run->is_reusable &= done && ht_compiled_plan_is_sound(plan);
    return done;
}
