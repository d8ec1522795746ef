/* A fold is known by its step, its place among that step's folds, and the versions of all the files
 * that the step depends on. */
#include "job/joined/common_folds.h"

#include <string.h>

#include "base/cache_key.h"
#include "exec/spill.h"
#include "job/file_arg.h"
#include "plan/spill.h"

/* A batch goes through its folders in order, so it needs only those of the last few. */
enum { MOST_KEPT = 16 };

typedef struct common_fold {
    GArray *key;
    GMutex computing;
    ht_feed feed;
    ht_spill *spill; /* NULL until it has been computed */
} common_fold;

struct ht_common_folds {
    GMutex lock;
    GPtrArray *kept; /* the one that was used last comes last */
};

static void clear_fold(void *data)
{
    common_fold *fold = data;
    g_clear_pointer(&fold->spill, ht_spill_free);
    g_mutex_clear(&fold->computing);
    g_array_unref(fold->key);
}

void ht_common_fold_release(void *fold)
{
    g_atomic_rc_box_release_full(fold, clear_fold);
}

ht_common_folds *ht_common_folds_new(void)
{
    ht_common_folds *folds = g_new(ht_common_folds, 1);
    g_mutex_init(&folds->lock);
    folds->kept = g_ptr_array_new_with_free_func(ht_common_fold_release);
    return folds;
}

void ht_common_folds_free(ht_common_folds *folds)
{
    g_ptr_array_unref(folds->kept);
    g_mutex_clear(&folds->lock);
    g_free(folds);
}

/* ---- Keys ---- */

/* Adds all that the step's result depends on, or returns false if that may differ between jobs in a
 * way that no key shows. `seen` is by step. */
static bool add_step(GArray *key, const ht_image_run *run, int index, bool *seen)
{
    const ht_inputs *inputs = &run->job->inputs;
    const ht_recipe_step *step = &inputs->recipe->steps[index];
    const ht_reader *reader = inputs->readers[index];
    if (seen[index])
        return true;
    seen[index] = true;
    if (reader) {
        if (index == 0 || step->source.like_source || !reader->format->identify)
            return false;
        HT_CACHE_KEY_ADD(key, reader->count > 1 ? (double)run->index : 0);
        reader->format->identify(reader, key);
        ht_plan_cache_key_add_input(key, ht_inputs_image(inputs, index, run->index));
        return true;
    }
    for (int i = 0; i < step->input_count; i++)
        if (!add_step(key, run, step->inputs[i], seen))
            return false;
    return !ht_step_has_file_args(step);
}

/* NULL if the fold is this job's alone. */
static GArray *key_of(const ht_image_run *run, const ht_graph *graph, const ht_node *fold)
{
    const ht_recipe *recipe = run->job->inputs.recipe;
    int step = 0, earlier = 0;
    while (step < recipe->step_count && !g_str_equal(recipe->steps[step].name, fold->step))
        step++;
    for (int i = 0; i < fold->index; i++) {
        const ht_node *node = graph->nodes->pdata[i];
        earlier += ht_node_is_fold(node) && g_str_equal(node->step, fold->step);
    }
    g_autoptr(GArray) key = ht_cache_key_new();
    g_autofree bool *seen = g_new0(bool, recipe->step_count);
    HT_CACHE_KEY_ADD(key, step, earlier, ht_lossless_type(fold), fold->image.bands,
                     fold->image.may_be_invalid);
    return step < recipe->step_count && add_step(key, run, step, seen) ? g_steal_pointer(&key)
                                                                       : NULL;
}

/* The caller releases the result. */
static common_fold *find_or_add(ht_common_folds *self, GArray *key, const ht_node *node)
{
    HT_HOLD(&self->lock);
    common_fold *fold = NULL;
    for (guint i = 0; i < self->kept->len && !fold; i++)
        if (ht_cache_key_equal(((const common_fold *)self->kept->pdata[i])->key, key))
            fold = g_ptr_array_steal_index(self->kept, i);
    if (!fold) {
        fold = g_atomic_rc_box_new(common_fold);
        *fold = (common_fold){.key = g_array_ref(key), .feed = ht_spill_feed(node)};
        g_mutex_init(&fold->computing);
    }
    if (self->kept->len == MOST_KEPT)
        g_ptr_array_remove_index(self->kept, 0);
    g_ptr_array_add(self->kept, fold);
    return g_atomic_rc_box_acquire(fold);
}

/* ---- Computing ---- */

static bool compute(ht_image_run *run, const ht_graph *graph, const ht_node *node, ht_spill *spill,
                    GError **error)
{
    g_autofree char *purpose = g_strdup_printf("%s, for the whole batch", node->step);
    g_auto(ht_goals) goals = ht_goals_new();
    ht_goals_add(&goals, purpose, node, spill->feed->type, &spill->feed->whole, &spill->sink);
    /* The other jobs are waiting for it, so their threads are free. */
    const ht_limits own = run->limits;
    run->limits.threads = ht_engine_limits(run->executor.engine).threads;
    const ht_compiled_plan *plan = ht_image_run_plan_as_it_is(run, graph, &goals, error);
    run->limits = own;
    if (!plan)
        return false;
    bool done = ht_execute(&run->executor, plan,
                           &(ht_portion){.sinks = (const ht_sink *[]){&spill->sink}}, 1, 0, error);
    ht_image_run_drop_plan(run);
    return done && ht_inputs_unchanged(&run->job->inputs, error);
}

static bool make_ready(common_fold *fold, ht_image_run *run, const ht_graph *graph,
                       const ht_node *node, GError **error)
{
    HT_HOLD(&fold->computing);
    if (fold->spill)
        return true;
    fold->spill = ht_spill_open(&fold->feed, NULL, run->executor.tmp_dir, error);
    if (fold->spill && !compute(run, graph, node, fold->spill, error))
        g_clear_pointer(&fold->spill, ht_spill_free);
    return fold->spill != NULL;
}

bool ht_common_folds_adopt(ht_image_run *run, const ht_graph *graph, GError **error)
{
    const ht_job *job = run->job->job;
    if (!job->globs || job->comm || run->mode != HT_EXECUTE)
        return true;
    for (guint i = 0; i < graph->nodes->len; i++) {
        const ht_node *node = graph->nodes->pdata[i];
        if (!ht_node_is_fold(node) || g_hash_table_contains(run->spilled, node))
            continue;
        g_autoptr(GArray) key = key_of(run, graph, node);
        if (!key)
            continue;
        common_fold *fold = find_or_add(ht_plan_cache_folds(run->job->plan_cache), key, node);
        g_ptr_array_add(run->folds, fold);
        if (!make_ready(fold, run, graph, node, error))
            return false;
        g_hash_table_insert(run->spilled, (void *)node, &fold->feed);
        ht_executor_lend(&run->executor, &fold->feed, &fold->spill->source);
    }
    return true;
}
