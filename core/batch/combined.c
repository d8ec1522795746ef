/* The parts are copied line by line. Inputs may differ in bands or planes, so the table has every
 * column that any part has, and a row leaves the others empty. */
#include "batch/combined.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "batch/fingerprint.h"
#include "io/unflushed.h"
#include "io/url.h"
#include "table/csv.h"
#include "table/file.h"

/* A table's stamp is this, and a digest of the names of all inputs and the stamps of their parts.
 */
#define MARK "\n; inputs "

enum { WRITE_BYTES = 256 << 10 };

struct ht_combined {
    const ht_batch *batch;
    GPtrArray *files; /* of ht_table_file; it is empty if the tables are up to date */
};

static char *parts_folder(const ht_batch *batch)
{
    return g_strconcat(batch->table, ".parts", NULL);
}

static int compare_operands(const void *a, const void *b)
{
    return (*(ht_found *const *)a)->operand - (*(ht_found *const *)b)->operand;
}

/* A part is named by a digest of its input's path, since inputs may have the same stem. */
void ht_combined_name_parts(const ht_batch *batch, GPtrArray *found)
{
    g_autofree char *folder = parts_folder(batch);
    g_ptr_array_sort(found, compare_operands);
    for (guint i = 0; i < found->len; i++) {
        ht_found *one = found->pdata[i];
        g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, one->absolute, -1);
        one->entry.output = g_strdup_printf("%s/%s.csv", folder, name);
    }
}

static void digest_part(GChecksum *sum, const ht_batch_entry *entry, const char *stamp)
{
    g_autofree char *input = ht_path_public(entry->input);
    ht_digest_text(sum, input);
    ht_digest_text(sum, stamp);
}

/* ---- Opening ---- */

static char *wanted_stamp(const ht_batch *batch, const GChecksum *fingerprint)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (guint i = 0; i < batch->entries->len; i++) {
        const ht_batch_entry *entry = batch->entries->pdata[i];
        g_autofree char *provenance = ht_fingerprint_provenance(fingerprint, batch, entry);
        digest_part(sum, entry, provenance + strlen(batch->model.recipe->text));
    }
    return g_strconcat(MARK, g_checksum_get_string(sum), NULL);
}

ht_combined *ht_combined_open(const ht_batch *batch, const GChecksum *fingerprint, GError **error)
{
    g_autoptr(ht_combined) self = g_new(ht_combined, 1);
    *self =
        (ht_combined){batch, g_ptr_array_new_with_free_func((GDestroyNotify)ht_table_file_free)};
    g_autoptr(GPtrArray) paths = ht_recipe_written(batch->model.recipe, batch->table);
    g_autofree bool *is_ours = g_new0(bool, paths->len);
    g_autofree char *wanted = NULL;
    bool is_current = batch->options.resume;
    for (guint i = 0; i < paths->len && batch->options.resume; i++) {
        bool whole = false;
        g_autofree char *stamp = ht_table_file_stamp(paths->pdata[i], &whole);
        is_ours[i] = stamp && g_str_has_prefix(stamp, MARK);
        if (is_ours[i] && !wanted)
            wanted = wanted_stamp(batch, fingerprint);
        is_current = is_current && is_ours[i] && whole && g_str_equal(stamp, wanted) &&
                     ht_unflushed_secure(paths->pdata[i]);
    }
    for (guint i = 0; i < paths->len && !is_current; i++) {
        ht_table_file *file =
            ht_table_file_open(paths->pdata[i], batch->replaces_table || is_ours[i], error);
        if (!file)
            return NULL;
        g_ptr_array_add(self->files, file);
    }
    return g_steal_pointer(&self);
}

void ht_combined_free(ht_combined *combined)
{
    g_ptr_array_unref(combined->files);
    g_free(combined);
}

bool ht_combined_is_current(const ht_combined *combined)
{
    return !combined->files->len;
}

/* ---- Reading a part ---- */

typedef struct part {
    char *path;
    FILE *stream;
    char *line;
    size_t room;
    GPtrArray *cells; /* of `line`, as they are written, quotes and all */
} part;

static void part_clear(part *self)
{
    g_free(self->path);
    g_clear_pointer(&self->stream, fclose);
    free(self->line);
    g_clear_pointer(&self->cells, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(part, part_clear)

/* No cell of a part holds a line break. */
static bool read_line(part *self)
{
    if (getline(&self->line, &self->room, self->stream) < 0)
        return false;
    g_ptr_array_set_size(self->cells, 0);
    bool is_quoted = false;
    for (char *at = self->line, *cell = at; *at; at++) {
        is_quoted ^= *at == '"';
        if (is_quoted || (*at != ',' && *at != '\n'))
            continue;
        *at = '\0';
        g_ptr_array_add(self->cells, cell);
        cell = at + 1;
    }
    return true;
}

static bool fail_to_read(const part *self, GError **error)
{
    return ht_fail(error, HT_FAILED, "cannot read %s: %s", self->path,
                   self->stream && feof(self->stream) ? "it is empty" : g_strerror(errno));
}

/* Reads the header, adds to `names` those that are new, and sets `sources` to the part's column for
 * each name, or -1. A new name goes after the one that it follows in the part. */
static bool open_part(part *self, char *path, GPtrArray *names, GArray *sources, GError **error)
{
    *self = (part){path, fopen(path, "re"), .cells = g_ptr_array_new()};
    if (!self->stream || !read_line(self))
        return fail_to_read(self, error);
    g_array_set_size(sources, names->len);
    for (guint i = 0; i < names->len; i++)
        g_array_index(sources, int, i) = -1;
    for (int column = 0, next = 0; column < (int)self->cells->len; column++) {
        const char *name = self->cells->pdata[column];
        guint at = 0;
        while (at < names->len &&
               (g_array_index(sources, int, at) >= 0 || !g_str_equal(names->pdata[at], name)))
            at++;
        if (at == names->len) {
            at = next;
            g_ptr_array_insert(names, next, g_strdup(name));
            g_array_insert_val(sources, at, column);
        }
        g_array_index(sources, int, at) = column;
        next = (int)at + 1;
    }
    return true;
}

/* ---- Writing ---- */

static bool copy_rows(part *from, const GArray *sources, const char *input, ht_table_file *file,
                      GString *text, GError **error)
{
    g_autofree char *name = ht_path_public(input);
    g_autoptr(GString) first = g_string_new(NULL);
    ht_csv_text(first, name, "./"); /* which keeps it a path */
    while (read_line(from)) {
        g_string_append(text, first->str);
        for (guint i = 0; i < sources->len; i++) {
            const int source = g_array_index(sources, int, i);
            if (source >= 0 && source < (int)from->cells->len)
                g_string_append(text, from->cells->pdata[source]);
            g_string_append_c(text, i + 1 < sources->len ? ',' : '\n');
        }
        if (text->len >= WRITE_BYTES && !ht_table_file_append(file, text, error))
            return false;
    }
    return !ferror(from->stream) || fail_to_read(from, error);
}

static bool write_table(const ht_batch *batch, int table, ht_table_file *file, GError **error)
{
    const ht_recipe *recipe = batch->model.recipe;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (guint i = 0; i < batch->entries->len; i++) {
        const ht_batch_entry *entry = batch->entries->pdata[i];
        g_auto(part) one = {0};
        if (!open_part(&one, ht_recipe_table_path(recipe, table, entry->output), names, sources,
                       error))
            return false;
        bool whole = false;
        g_autofree char *stamp = ht_table_file_stamp(one.path, &whole);
        digest_part(sum, entry, stamp);
    }
    g_autoptr(GString) text = g_string_new("file");
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, ",%s", (const char *)names->pdata[i]);
    g_string_append_c(text, '\n');
    for (guint i = 0; i < batch->entries->len; i++) {
        const ht_batch_entry *entry = batch->entries->pdata[i];
        g_auto(part) one = {0};
        if (!open_part(&one, ht_recipe_table_path(recipe, table, entry->output), names, sources,
                       error) ||
            !copy_rows(&one, sources, entry->input, file, text, error))
            return false;
    }
    g_autofree char *stamp = g_strconcat(MARK, g_checksum_get_string(sum), NULL);
    return ht_table_file_append(file, text, error) &&
           ht_table_file_settle(file, stamp, batch->model.options.sync, error);
}

/* The folder stays if it holds anything else. */
static void remove_parts(const ht_batch *batch)
{
    for (guint i = 0; i < batch->entries->len; i++) {
        const ht_batch_entry *entry = batch->entries->pdata[i];
        g_autoptr(GPtrArray) paths = ht_recipe_written(batch->model.recipe, entry->output);
        for (guint k = 0; k < paths->len; k++)
            ht_table_file_remove(paths->pdata[k]);
    }
    g_autofree char *folder = parts_folder(batch);
    rmdir(folder);
}

bool ht_combined_commit(ht_combined *combined, GError **error)
{
    const ht_batch *batch = combined->batch;
    for (guint i = 0; i < combined->files->len; i++)
        if (!write_table(batch, (int)i, combined->files->pdata[i], error))
            return false;
    for (guint i = 0; i < combined->files->len; i++)
        if (!ht_table_file_publish(combined->files->pdata[i], batch->model.options.sync, error))
            return false;
    if (!batch->options.resume)
        remove_parts(batch);
    return true;
}
