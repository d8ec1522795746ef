/* Makes a batch's list in three steps: find the inputs (find.c), check that no output is in the way
 * of another file (guard.c), and keep this shard's entries. Every shard checks the whole list, so
 * all of them refuse the same mistakes. */
#include "batch/batch.h"

#include <string.h>

#include "batch/guard.h"
#include "formats/formats.h"

static void free_entry(void *pointer)
{
    ht_batch_entry *entry = pointer;
    g_free(entry->input);
    g_free(entry->output);
    g_free(entry->problem);
    g_free(entry);
}

static bool is_folder(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

static GPtrArray *list_one(const char *input, const char *output)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)ht_found_free);
    ht_found *found = ht_found_new(input, true);
    found->entry.output = g_strdup(output);
    g_ptr_array_add(all, found);
    return all;
}

static bool check_folder(const char *output, GError **error)
{
    g_autofree char *bare = g_strdup(output);
    for (size_t length = strlen(bare); length > 1 && bare[length - 1] == '/';)
        bare[--length] = '\0';
    bool is_file = g_file_test(bare, G_FILE_TEST_EXISTS) || ht_formats_is_file_name(bare);
    return is_folder(output) || !is_file ||
           ht_fail(error, HT_REFUSED,
                   "with several inputs, a folder or a list, the output is a folder, and %s names "
                   "a file",
                   bare);
}

static GPtrArray *list_many(const ht_batch *self, const char *const *inputs, const char *output,
                            GError **error)
{
    const ht_log *log = ht_engine_log(self->model.engine);
    const char *const *include = self->options.include;
    g_autoptr(GPtrArray) all = !output || check_folder(output, error)
                                   ? ht_batch_find(inputs, output, include, log, error)
                                   : NULL;
    if (!all)
        return NULL;
    guint count = all->len;
    ht_batch_drop_companions(all, self->model.recipe, log);
    if (all->len)
        return g_steal_pointer(&all);
    g_autofree char *formats = ht_formats_input_names();
    if (count)
        ht_fail(error, HT_REFUSED, "each input is read with another, so none is left to run");
    else if (include && *include)
        ht_fail(error, HT_REFUSED, "no file in %s matches the `include` option %s", *inputs,
                *include);
    else
        ht_fail(error, HT_REFUSED,
                "%s holds no %s; the `include` option takes files with other endings", *inputs,
                formats);
    return NULL;
}

static int compare_as_given(const void *one, const void *other)
{
    const ht_found *a = *(ht_found *const *)one, *b = *(ht_found *const *)other;
    return a->operand != b->operand ? a->operand - b->operand
                                    : strverscmp(a->entry.input, b->entry.input);
}

static GPtrArray *list_joined(ht_batch *self, const char *const *inputs, const char *output,
                              GError **error)
{
    self->to_folder = ht_recipe_splits(self->model.recipe);
    g_autoptr(GPtrArray) all = list_many(self, inputs, self->to_folder ? output : NULL, error);
    if (!all)
        return NULL;
    g_ptr_array_sort(all, compare_as_given);
    self->members = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all->len; i++) {
        ht_batch_entry *entry = &((ht_found *)all->pdata[i])->entry;
        if (entry->problem) {
            ht_fail(error, HT_FAILED, "%s: %s", entry->input, entry->problem);
            return NULL;
        }
        entry->member = i;
        g_ptr_array_add(self->members, g_strdup(entry->input));
    }
    self->model.members = (ht_file_set){(const char *const *)self->members->pdata, all->len};
    return self->to_folder ? g_steal_pointer(&all) : list_one(self->members->pdata[0], output);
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
    return true;
}

ht_batch *ht_batch_new(const ht_job *model, const char *const *inputs, const char *output,
                       const ht_batch_options *options, GError **error)
{
    if (!check_request(inputs, output, options, error))
        return NULL;
    g_autoptr(ht_batch) self = g_new(ht_batch, 1);
    *self = (ht_batch){.model = *model,
                       .options = *options,
                       .to_folder = inputs[1] || options->prefer_folder || is_folder(*inputs) ||
                                    is_folder(output) || g_str_has_suffix(output, "/"),
                       .entries = g_ptr_array_new_with_free_func(free_entry)};
    g_autoptr(GPtrArray) all = ht_recipe_joins(model->recipe)
                                   ? list_joined(self, inputs, output, error)
                               : self->to_folder ? list_many(self, inputs, output, error)
                                                 : list_one(*inputs, output);
    if (!all || !ht_batch_guard(all, model->recipe, options->list, error))
        return NULL;
    self->model.options.sync |= options->resume;
    for (guint i = options->shard; i < all->len; i += MAX(options->shards, 1)) {
        ht_batch_entry *entry = &((ht_found *)all->pdata[i])->entry;
        g_ptr_array_add(self->entries, g_memdup2(entry, sizeof *entry));
        *entry = (ht_batch_entry){0};
    }
    return g_steal_pointer(&self);
}

void ht_batch_free(ht_batch *batch)
{
    if (!batch)
        return;
    g_ptr_array_unref(batch->entries);
    g_clear_pointer(&batch->members, g_ptr_array_unref);
    g_free(batch);
}

void ht_batch_announce(const ht_batch *batch)
{
    for (guint i = 0; batch->options.outcome && i < batch->entries->len; i++) {
        const ht_batch_entry *entry = batch->entries->pdata[i];
        batch->options.outcome(batch->options.user,
                               &(ht_outcome){.index = i,
                                             .count = batch->entries->len,
                                             .input = entry->input,
                                             .output = entry->output,
                                             .warnings = (const char *[]){NULL}});
    }
}
