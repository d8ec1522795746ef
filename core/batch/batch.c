/* Makes a batch's list in three steps: find the inputs (find.c, and joined.c for a join), check
 * that no output is in the way of another file (guard.c), and keep this shard's entries. Every
 * shard checks the whole list, so all of them refuse the same mistakes. */
#include "batch/batch.h"

#include <string.h>

#include "batch/combined.h"
#include "batch/guard.h"
#include "batch/joined.h"
#include "formats/formats.h"
#include "io/path.h"
#include "io/url.h"
#include "job/overwrite.h"
#include "pipeline/input_name.h"

void ht_batch_entry_clear(ht_batch_entry *entry)
{
    g_free(entry->input);
    g_free(entry->output);
    g_free(entry->problem);
    g_clear_pointer(&entry->companions, g_ptr_array_unref);
}

static void free_entry(void *entry)
{
    ht_batch_entry_clear(entry);
    g_free(entry);
}

/* ---- The output: a file or a folder ---- */

/* Such an output is a folder on disk, but one image. */
static bool is_store(const char *output)
{
    const ht_format *format = ht_input_claimant(output);
    return format && format->create && format->list;
}

/* A name with a store's ending means a store even if some other folder has it. The format then
 * refuses to replace that folder, and the user does not find an output inside it. */
static bool names_folder(const char *output)
{
    g_autofree char *bare = ht_input_trim(output);
    const ht_format *format = ht_format_to_write(bare, NULL);
    return (g_str_has_suffix(output, "/") || g_file_test(output, G_FILE_TEST_IS_DIR)) &&
           !is_store(output) && !(format && format->list);
}

static bool check_folder(const ht_batch *self, const char *output, GError **error)
{
    g_autofree char *bare = ht_input_trim(output);
    bool is_file = g_file_test(bare, G_FILE_TEST_EXISTS) || ht_formats_is_file_name(bare);
    if (!is_store(output) && (!is_file || g_file_test(output, G_FILE_TEST_IS_DIR)))
        return true;
    bool splits = ht_recipe_splits(self->model.recipe);
    return ht_fail(error, HT_REFUSED, "with %s, the output is a folder, and %s names a file%s",
                   splits                 ? "split = inputs"
                   : self->options.ending ? "the `ending` option"
                                          : "several inputs, a folder or a list",
                   bare,
                   splits || self->options.ending
                       ? ""
                       : "; to make one image of the inputs, set `join` in [source]");
}

static bool choose_table(ht_batch *self, const char *output, GError **error)
{
    self->table = g_strdup(output);
    self->replaces_table = self->model.options.overwrite;
    self->model.options.overwrite = true;
    if (!self->model.recipe->table_count)
        return ht_fail(error, HT_REFUSED,
                       "%s names a table, and the pipeline has no [table]; add one, or name a "
                       "folder as the output",
                       output);
    return self->options.shards < 2 ||
           ht_fail(error, HT_REFUSED,
                   "shards cannot write one table together; name a folder as the output, and set "
                   "the `ending` option to .csv");
}

static bool choose_folder(ht_batch *self, const char *const *inputs, const char *output,
                          GError **error)
{
    const ht_batch_options *options = &self->options;
    bool wants_folder = options->ending || names_folder(output);
    if (ht_recipe_joins(self->model.recipe))
        self->to_folder = ht_recipe_splits(self->model.recipe);
    else
        self->to_folder =
            wants_folder || inputs[1] || options->prefer_folder || ht_batch_is_several(*inputs);
    if (self->to_folder && !wants_folder && ht_path_is_table(output))
        return choose_table(self, output, error);
    if (self->to_folder)
        return check_folder(self, output, error);
    return !wants_folder ||
           ht_fail(error, HT_REFUSED,
                   "`join` makes one image, and %s; name a file as the output, or set split = "
                   "inputs in [output] to write one for each input",
                   options->ending ? "the `ending` option is for a folder of them"
                                   : "the output is a folder");
}

/* Returns the ending with its dot, which the user may leave out. */
static char *parse_ending(const char *given, GError **error)
{
    g_autofree char *name = g_strconcat(*given == '.' ? "a" : "a.", given, NULL);
    if (ht_path_is_table(name) && ht_path_extension(name) == name + 1)
        return g_strdup(name + 1);
    const ht_format *format = ht_format_to_write(name, error);
    if (!format) {
        ht_fail_within(error, "the `ending` option");
        return NULL;
    }
    /* Any ending that names no format is written in the default one, which a typo must not be. */
    bool is_known = format != ht_format_to_write(NULL, NULL) || ht_formats_is_file_name(name);
    if (is_known && ht_path_extension(name) == name + 1)
        return g_strdup(name + 1);
    ht_fail(error, HT_REFUSED,
            "the `ending` option: '%s' names no format; give one such as .tif or .ome.tif", given);
    return NULL;
}

/* ---- The list ---- */

static GPtrArray *find_inputs(ht_batch *self, const char *const *inputs, const char *output,
                              GError **error)
{
    const char *given = self->options.ending;
    g_autofree char *ending = given ? parse_ending(given, error) : NULL;
    if (given && !ending)
        return NULL;
    const ht_search search = {inputs, self->options.include,
                              self->to_folder && !self->table ? output : NULL, ending,
                              ht_engine_log(self->model.engine)};
    GPtrArray *found = NULL;
    if (self->to_folder || ht_recipe_joins(self->model.recipe)) {
        found = ht_batch_find(&search, &self->root, error);
    } else {
        found = g_ptr_array_new_with_free_func((GDestroyNotify)ht_found_free);
        g_ptr_array_add(found, ht_found_new(*inputs, true));
    }
    if (found && self->table)
        ht_combined_name_parts(self, found);
    for (guint i = 0; found && i < found->len && !self->to_folder; i++)
        ((ht_found *)found->pdata[i])->entry.output = ht_input_trim(output);
    return found;
}

static bool sift_inputs(ht_batch *self, GPtrArray *found, const char *output, GError **error)
{
    const ht_recipe *recipe = self->model.recipe;
    const ht_log *log = ht_engine_log(self->model.engine);
    bool joins = ht_recipe_joins(recipe);
    g_autofree char *file = self->to_folder ? NULL : ht_input_trim(output);
    if (!ht_found_group(found, &recipe->steps[0].source, log, error))
        return false;
    ht_batch_expand_globs(self, found);
    if (((self->to_folder || joins) &&
         !ht_batch_drop_second_inputs(found, recipe, self->model.globs, log, error)) ||
        (joins && !ht_joined_choose(found, self->root, recipe, file, log, error)))
        return false;
    const GPtrArray *seconds = ht_globs_all(self->model.globs);
    for (guint i = 0; i < seconds->len; i++)
        ht_joined_warn_of_outputs(((const ht_step_files *)seconds->pdata[i])->paths, log);
    return true;
}

static void take_members(ht_batch *self, GPtrArray *found)
{
    self->members = ht_joined_paths(found);
    self->companions = g_ptr_array_new_with_free_func(g_free);
    self->model.members = (ht_file_set){(const char *const *)self->members->pdata, found->len};
    self->model.input = self->members->pdata[0];
    for (guint i = 0; i < found->len; i++) {
        ht_batch_entry *entry = found->pdata[i];
        entry->member = i;
        if (entry->companions)
            g_ptr_array_extend_and_steal(self->companions, g_steal_pointer(&entry->companions));
    }
    if (!self->to_folder)
        g_ptr_array_set_size(found, 1);
}

/* A shard of a split takes files that follow one another, since each needs its neighbours' pixels.
 */
static void take_shard(ht_batch *self, GPtrArray *found)
{
    int64_t count = found->len, shard = self->options.shard, shards = MAX(self->options.shards, 1);
    bool in_a_row = ht_recipe_splits(self->model.recipe);
    for (int64_t i = 0; i < count; i++) {
        if ((in_a_row ? i * shards / count : i % shards) != shard)
            continue;
        ht_batch_entry *entry = found->pdata[i];
        g_ptr_array_add(self->entries, g_memdup2(entry, sizeof *entry));
        *entry = (ht_batch_entry){0};
    }
}

static bool check_request(const char *const *inputs, const char *output,
                          const ht_batch_options *options, GError **error)
{
    if (!inputs || !*inputs || !output || !*output)
        return ht_fail(error, HT_REFUSED, "a batch needs an input and an output");
    if (g_strv_contains(inputs, ""))
        return ht_fail(error, HT_REFUSED, "an input's name is empty");
    if (options->shard < 0 || options->shards < 0 || options->shard >= MAX(options->shards, 1))
        return ht_fail(error, HT_REFUSED, "there is no shard %d of %d: they count from 0",
                       options->shard, options->shards);
    return ht_output_check_local(output, error);
}

ht_batch *ht_batch_new(const ht_job *model, const char *const *inputs, const char *output,
                       const ht_batch_options *options, GError **error)
{
    if (!check_request(inputs, output, options, error))
        return NULL;
    g_autoptr(ht_batch) self = g_new(ht_batch, 1);
    *self = (ht_batch){.model = *model,
                       .options = *options,
                       .entries = g_ptr_array_new_with_free_func(free_entry)};
    self->model.globs = ht_globs_new(model->recipe);
    self->model.options.sync |= options->resume;
    if (!choose_folder(self, inputs, output, error))
        return NULL;
    g_autoptr(GPtrArray) found = find_inputs(self, inputs, output, error);
    if (!found || !sift_inputs(self, found, output, error) || !ht_batch_guard(self, found, error))
        return NULL;
    if (ht_recipe_joins(model->recipe))
        take_members(self, found);
    take_shard(self, found);
    return g_steal_pointer(&self);
}

void ht_batch_free(ht_batch *batch)
{
    if (!batch)
        return;
    ht_globs_free(batch->model.globs);
    g_ptr_array_unref(batch->entries);
    g_clear_pointer(&batch->members, g_ptr_array_unref);
    g_clear_pointer(&batch->companions, g_ptr_array_unref);
    g_free(batch->root);
    g_free(batch->table);
    g_free(batch);
}

void ht_batch_tell(const ht_batch *batch, ht_outcome outcome)
{
    if (!batch->options.outcome)
        return;
    const ht_batch_entry *entry = batch->entries->pdata[outcome.index];
    g_autofree char *input = ht_path_public(entry->input);
    outcome.count = batch->entries->len;
    outcome.input = input;
    outcome.output = batch->table ? batch->table : entry->output;
    outcome.chosen = outcome.chosen ? outcome.chosen : "[]";
    outcome.joined = batch->model.members.count;
    batch->options.outcome(batch->options.user, &outcome);
}

void ht_batch_announce(const ht_batch *batch)
{
    for (guint i = 0; i < batch->entries->len; i++)
        ht_batch_tell(batch, (ht_outcome){.index = i, .warnings = (const char *[]){NULL}});
}
