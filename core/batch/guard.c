/* The identities of all paths go in hash tables, so the time for these checks grows only linearly
 * with the batch. */
#include "batch/guard.h"

#include <string.h>

#include "batch/fingerprint.h"
#include "batch/origin.h"
#include "io/identity.h"
#include "job/overwrite.h"

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static bool has_second_input(const ht_recipe *recipe)
{
    for (int step = 1; step < recipe->step_count; step++)
        if (recipe->steps[step].file)
            return true;
    return false;
}

/* ---- Second inputs that lie among the main ones ---- */

typedef struct second_inputs {
    const ht_recipe *recipe;
    ht_globs *globs;
    const ht_log *log;
    GHashTable *all;
    GHashTable *paired; /* those named after an input, by {stem} */
} second_inputs;

static void note_second_inputs(second_inputs *self, ht_batch_entry *entry)
{
    g_autofree char *own = ht_file_identity(entry->input);
    const ht_recipe_step *unmatched = NULL;
    bool has_pair = false;
    for (int index = 1; index < self->recipe->step_count; index++) {
        const ht_recipe_step *step = &self->recipe->steps[index];
        if (!step->file || step->source.join)
            continue;
        const GPtrArray *paths = ht_globs_find(self->globs, index, entry->input)->paths;
        if (!paths->len)
            continue;
        bool follows = strcasestr(step->file, "{stem");
        g_autofree char *other = ht_file_identity(paths->pdata[0]);
        if (g_str_equal(other, own)) {
            unmatched = strcasestr(step->file, "{stem/") ? step : unmatched;
            continue;
        }
        has_pair |= follows;
        if (follows)
            g_hash_table_add(self->paired, g_strdup(other));
        g_hash_table_add(self->all, g_steal_pointer(&other));
    }
    if (unmatched && !has_pair && !entry->problem)
        entry->problem = g_strdup_printf(
            "%s: step %s would pair it with itself, since its name does not fit %s; choose the "
            "inputs with the `include` option",
            entry->input, unmatched->name, unmatched->file);
}

static bool is_second_input(void *user, const ht_found *one)
{
    const second_inputs *self = user;
    g_autofree char *own = ht_file_identity(one->entry.input);
    if (!g_hash_table_contains(one->named ? self->paired : self->all, own))
        return false;
    ht_say(self->log, HT_DETAIL, "%s is read with another file, so it is no input itself",
           one->entry.input);
    return true;
}

bool ht_batch_drop_second_inputs(GPtrArray *found, const ht_recipe *recipe, ht_globs *globs,
                                 const ht_log *log, GError **error)
{
    g_autoptr(GHashTable) all = new_table(), paired = new_table();
    g_autoptr(GPtrArray) parameters = ht_recipe_files(recipe, false);
    second_inputs self = {recipe, globs, log, all, paired};
    for (guint i = 0; i < parameters->len; i++)
        g_hash_table_add(all, ht_file_identity(parameters->pdata[i]));
    for (guint i = 0; i < found->len && has_second_input(recipe); i++)
        note_second_inputs(&self, found->pdata[i]);
    if (g_hash_table_size(all))
        ht_found_drop(found, is_second_input, &self);
    return found->len ||
           ht_fail(error, HT_REFUSED, "each input is read with another, so none is left to run");
}

/* ---- Globs ---- */

/* The entries whose outputs count. The files of a join without `split` all have the same one. */
static guint writer_count(const ht_batch *batch, const GPtrArray *found)
{
    return batch->to_folder ? found->len : 1;
}

typedef struct own_outputs {
    const ht_batch *batch;
    const GPtrArray *found;
    GHashTable *inputs; /* by the identity of an output's name; NULL until a glob matches a file */
} own_outputs;

static GHashTable *map_outputs(const ht_batch *batch, const GPtrArray *found)
{
    GHashTable *inputs = new_table();
    const ht_recipe *recipe = batch->model.recipe;
    for (guint i = 0; i < writer_count(batch, found); i++) {
        const ht_batch_entry *entry = found->pdata[i];
        g_autoptr(GPtrArray) paths = ht_recipe_written(recipe, entry->output);
        for (guint k = 0; k < paths->len; k++)
            g_hash_table_insert(inputs, ht_output_identity(paths->pdata[k]), entry->input);
    }
    return inputs;
}

/* A file that merely has an output's name stays in the glob. The guard then refuses to replace it.
 */
static bool is_own_output(void *user, const char *path)
{
    own_outputs *self = user;
    if (!self->inputs)
        self->inputs = map_outputs(self->batch, self->found);
    g_autofree char *name = ht_output_identity(path);
    const char *input = g_hash_table_lookup(self->inputs, name);
    if (!input)
        return false;
    g_autofree char *origin = ht_recipe_joins(self->batch->model.recipe)
                                  ? ht_origin_of_set(self->batch->root, &(ht_file_set){0})
                                  : ht_origin_of(input);
    bool is_of_input = false;
    ht_fingerprint_maker(path, origin, &is_of_input);
    return is_of_input;
}

void ht_batch_expand_globs(const ht_batch *batch, const GPtrArray *found)
{
    const ht_recipe *recipe = batch->model.recipe;
    ht_globs *globs = batch->model.globs;
    own_outputs self = {batch, found, NULL};
    ht_globs_set_filter(globs, is_own_output, &self);
    for (int step = 1; step < recipe->step_count; step++)
        for (guint i = 0; i < found->len && recipe->steps[step].file; i++)
            ht_globs_find(globs, step, ((const ht_found *)found->pdata[i])->entry.input);
    ht_globs_set_filter(globs, NULL, NULL);
    g_clear_pointer(&self.inputs, g_hash_table_unref);
}

/* ---- Outputs ---- */

/* `taken` maps each output so far to its input. */
static bool claim_outputs(GHashTable *taken, ht_reads *reads, const ht_recipe *recipe,
                          const ht_batch_entry *entry, GError **error)
{
    g_autoptr(GPtrArray) paths = ht_recipe_written(recipe, entry->output);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!ht_reads_check_spared(reads, path, error))
            return false;
        g_autofree char *name = ht_output_identity(path);
        const char *first = g_hash_table_lookup(taken, name);
        if (first)
            return ht_fail(
                error, HT_REFUSED,
                "%s and %s would both write %s; rename one, or run it into another folder", first,
                entry->input, path);
        g_hash_table_insert(taken, g_steal_pointer(&name), entry->input);
    }
    return true;
}

static ht_reads *list_reads(const ht_batch *batch, const GPtrArray *found)
{
    ht_reads *reads = ht_reads_new();
    g_autoptr(GPtrArray) fixed = ht_recipe_files(batch->model.recipe, true);
    ht_reads_add_all(reads, fixed);
    if (batch->options.list)
        ht_reads_add(reads, batch->options.list);
    for (guint i = 0; i < found->len; i++) {
        const ht_batch_entry *entry = found->pdata[i];
        ht_reads_add(reads, entry->input);
        ht_reads_add_all(reads, entry->companions);
    }
    ht_reads_add_globs(reads, batch->model.globs);
    return reads;
}

bool ht_batch_guard(const ht_batch *batch, const GPtrArray *found, GError **error)
{
    g_autoptr(ht_reads) reads = list_reads(batch, found);
    g_autoptr(GHashTable) taken = new_table();
    const ht_batch_entry all = {.input = "the batch", .output = batch->table};
    if (batch->table && !claim_outputs(taken, reads, batch->model.recipe, &all, error))
        return false;
    for (guint i = 0; i < writer_count(batch, found); i++)
        if (!claim_outputs(taken, reads, batch->model.recipe, found->pdata[i], error))
            return false;
    return true;
}
