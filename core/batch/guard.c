/* The identities of all paths go in hash tables, so the time for these checks grows only linearly
 * with the batch. */
#include "batch/guard.h"

#include <string.h>

#include "io/identity.h"
#include "job/overwrite.h"

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* ---- Companions: files that are read along with an input ---- */

typedef struct companions {
    GHashTable *all;
    GHashTable *paired; /* those named after an input, by {stem} */
} companions;

static void note_companions(companions *self, const ht_recipe *recipe, ht_batch_entry *entry)
{
    g_autofree char *own = ht_file_identity(entry->input);
    const ht_recipe_step *unmatched = NULL;
    bool has_pair = false;
    for (int index = 1; index < recipe->step_count; index++) {
        const ht_recipe_step *step = &recipe->steps[index];
        bool follows = step->file && strcasestr(step->file, "{stem");
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        ht_recipe_step_reads(recipe, index, entry->input, paths);
        for (guint i = 0; i < paths->len; i++) {
            g_autofree char *other = ht_file_identity(paths->pdata[i]);
            if (g_str_equal(other, own)) {
                unmatched = follows && strcasestr(step->file, "{stem/") ? step : unmatched;
                continue;
            }
            has_pair |= follows;
            if (follows)
                g_hash_table_add(self->paired, g_strdup(other));
            g_hash_table_add(self->all, g_steal_pointer(&other));
        }
    }
    if (unmatched && !has_pair && !entry->problem)
        entry->problem = g_strdup_printf(
            "%s: step %s would pair it with itself, since its name does not fit %s; choose the "
            "inputs with the `include` option",
            entry->input, unmatched->name, unmatched->file);
}

void ht_batch_drop_companions(GPtrArray *found, const ht_recipe *recipe, const ht_log *log)
{
    g_autoptr(GHashTable) all = new_table(), paired = new_table();
    g_autoptr(GPtrArray) reads = ht_recipe_reads(recipe, "any.tif", false);
    if (reads->len == 1)
        return;
    for (guint i = 0; i < found->len; i++)
        note_companions(&(companions){all, paired}, recipe, &((ht_found *)found->pdata[i])->entry);
    gsize count = 0;
    g_autofree ht_found **each = (ht_found **)g_ptr_array_steal(found, &count);
    for (gsize i = 0; i < count; i++) {
        g_autofree char *own = ht_file_identity(each[i]->entry.input);
        if (g_hash_table_contains(each[i]->named ? paired : all, own)) {
            ht_say(log, HT_DETAIL, "%s is read with another file, so it is no input itself",
                   each[i]->entry.input);
            ht_found_free(each[i]);
        } else {
            g_ptr_array_add(found, each[i]);
        }
    }
}

/* ---- Outputs ---- */

static bool check_not_read(GHashTable *read, const char *output, GError **error)
{
    g_autoptr(GPtrArray) displaced = ht_files_displaced(output);
    for (guint i = 0; i < displaced->len; i++) {
        g_autofree char *identity = ht_file_identity(displaced->pdata[i]);
        if (g_hash_table_contains(read, identity))
            return ht_files_refuse_input(displaced->pdata[i], error);
    }
    return true;
}

/* `taken` maps each output so far to its input. */
static bool claim_outputs(GHashTable *taken, GHashTable *read, const ht_recipe *recipe,
                          const ht_batch_entry *entry, GError **error)
{
    for (int i = 0; i < recipe->output_count; i++) {
        g_autofree char *path = ht_recipe_output_path(recipe, i, entry->output);
        if (!check_not_read(read, path, error))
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

bool ht_batch_guard(const GPtrArray *found, const ht_recipe *recipe, const char *list,
                    GError **error)
{
    g_autoptr(GHashTable) read = new_table(), taken = new_table();
    if (list)
        g_hash_table_add(read, ht_file_identity(list));
    for (guint i = 0; i < found->len; i++) {
        g_autoptr(GPtrArray) paths =
            ht_recipe_reads(recipe, ((const ht_found *)found->pdata[i])->entry.input, i == 0);
        for (guint k = 0; k < paths->len; k++)
            g_hash_table_add(read, ht_file_identity(paths->pdata[k]));
    }
    for (guint i = 0; i < found->len; i++)
        if (!claim_outputs(taken, read, recipe, &((const ht_found *)found->pdata[i])->entry, error))
            return false;
    return true;
}
