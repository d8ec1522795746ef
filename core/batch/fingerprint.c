/* The digest covers parsed values, not the pipeline's text, so a new comment or another spelling of
 * a number makes no output stale. A file counts by its name, size and time, and a plugin by its
 * bytes. */
#include "batch/fingerprint.h"

#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "batch/origin.h"
#include "formats/formats.h"
#include "io/unflushed.h"
#include "io/url.h"
#include "pipeline/file_keys.h"
#include "pipeline/input_name.h"
#include "table/file.h"

/* The stored pipeline ends with these two lines. The first release wrote only the second. */
#define ORIGIN_MARK "\n; input "
#define MARK "\n; fingerprint "
/* This line comes before them in an output that holds the whole of a joined image. */
#define JOIN_MARK "\n; joined "

/* ---- Making one ---- */

/* A number counts by its value, however it was typed, and a file by its size and time. */
static void add_arg(GChecksum *sum, const ht_param *param, const ht_recipe_arg *arg)
{
    const ht_arg *value = &arg->value;
    HT_DIGEST(sum, value->given, value->number, arg->step, (double)value->count,
              (double)value->columns);
    ht_digest_numbers(sum, value->numbers, value->numbers ? value->count : 0);
    if (param->kind == HT_TEXT)
        ht_digest_text(sum, value->text);
}

static void add_filter_step(GChecksum *sum, const ht_recipe_step *step, GHashTable *plugins)
{
    const ht_entry *entry = step->entry;
    ht_digest_text(sum, entry->filter.name);
    if (g_hash_table_add(plugins, entry->contents)) {
        gsize bytes = 0;
        const guchar *contents = g_bytes_get_data(entry->contents, &bytes);
        g_checksum_update(sum, contents, (gssize)bytes);
    }
    HT_DIGEST(sum, step->border, step->input_count);
    for (int i = 0; i < step->input_count; i++)
        HT_DIGEST(sum, step->inputs[i]);
    for (int i = 0; i < entry->param_count; i++)
        add_arg(sum, &entry->filter.params[i], &step->args[i]);
}

GChecksum *ht_fingerprint_begin(const ht_recipe *recipe)
{
    /* MD5 is GLib's fastest digest. It need only detect changes, not resist an attacker. */
    GChecksum *sum = g_checksum_new(G_CHECKSUM_MD5);
    g_autoptr(GHashTable) plugins = g_hash_table_new(NULL, NULL);
    ht_digest_text(sum, PACKAGE_VERSION);
    HT_DIGEST(sum, recipe->precision, recipe->step_count, recipe->output_count);
    for (const ht_recipe_step *step = recipe->steps; step < recipe->steps + recipe->step_count;
         step++) {
        ht_digest_text(sum, step->name);
        if (step->entry)
            add_filter_step(sum, step, plugins);
        else
            ht_source_keys_digest(sum, &step->source);
    }
    for (int i = 0; i < recipe->output_count; i++) {
        ht_digest_text(sum, recipe->outputs[i].name);
        HT_DIGEST(sum, recipe->outputs[i].input);
        ht_output_keys_digest(sum, &recipe->outputs[i].options);
    }
    for (const ht_recipe_table *table = recipe->tables;
         table < recipe->tables + recipe->table_count; table++) {
        ht_digest_text(sum, table->name);
        HT_DIGEST(sum, table->by, table->input_count);
        for (int i = 0; i < table->input_count; i++)
            HT_DIGEST(sum, table->inputs[i]);
    }
    return sum;
}

static void add_files(GChecksum *sum, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++)
        ht_input_digest(sum, paths->pdata[i]);
}

/* The main input is not in the digest, since the origin has its version. */
char *ht_fingerprint_provenance(const GChecksum *begun, const ht_batch *batch,
                                const ht_batch_entry *entry)
{
    const ht_job *model = &batch->model;
    const ht_recipe *recipe = model->recipe;
    const char *input = batch->members ? model->input : entry->input;
    g_autoptr(GChecksum) sum = g_checksum_copy(begun);
    g_autoptr(GPtrArray) parameters = ht_recipe_files(recipe, false);
    add_files(sum, parameters);
    add_files(sum, batch->members ? batch->companions : entry->companions);
    for (int step = 1; step < recipe->step_count; step++)
        if (recipe->steps[step].file)
            ht_digest_text(sum, ht_globs_digest(ht_globs_find(model->globs, step, input)));

    g_autofree char *origin =
        batch->members ? ht_origin_of_set(batch->root, &model->members) : ht_origin_of(input);
    GString *text = g_string_new(recipe->text);
    if (batch->members && !batch->to_folder)
        g_string_append_printf(text, JOIN_MARK "%u files", batch->members->len);
    g_string_append_printf(text, ORIGIN_MARK "%s" MARK "%s\n", origin, g_checksum_get_string(sum));
    return g_string_free(text, FALSE);
}

/* ---- Checking one ---- */

/* Returns the origin on the line above the fingerprint at `mark`, or NULL if there is none. */
static const char *origin_above(const char *text, const char *mark)
{
    const ptrdiff_t line = strlen(ORIGIN_MARK) + HT_ORIGIN_LENGTH;
    return mark - text >= line && g_str_has_prefix(mark - line, ORIGIN_MARK)
               ? mark - HT_ORIGIN_LENGTH
               : NULL;
}

/* Compares an existing output's text, which may be NULL, with the text that it would get now. */
static ht_standing compare(const char *theirs, const char *ours)
{
    const char *their_mark = theirs ? g_strrstr(theirs, MARK) : NULL, *mark = g_strrstr(ours, MARK);
    if (!their_mark)
        return HT_OUTPUT_FOREIGN;
    const char *their_origin = origin_above(theirs, their_mark), *origin = origin_above(ours, mark);
    if (!their_origin)
        return HT_OUTPUT_OF_UNKNOWN_INPUT;
    if (!ht_origin_is_same(their_origin, origin))
        return HT_OUTPUT_OF_OTHER_INPUT;
    return ht_origin_is_unchanged(their_origin, origin) && g_str_equal(their_mark, mark)
               ? HT_OUTPUT_CURRENT
               : HT_OUTPUT_STALE;
}

ht_standing ht_fingerprint_check(const char *output, const char *provenance)
{
    if (access(output, F_OK) != 0)
        return HT_OUTPUT_ABSENT;
    bool whole = false;
    g_autofree char *theirs = ht_path_is_table(output) ? ht_table_file_stamp(output, &whole)
                                                       : ht_formats_provenance(output, &whole);
    ht_standing standing = compare(theirs, provenance);
    return standing == HT_OUTPUT_CURRENT && !(whole && ht_unflushed_secure(output))
               ? HT_OUTPUT_STALE
               : standing;
}

ht_maker ht_fingerprint_maker(const char *path, const char *origin, bool *is_of_origin)
{
    bool whole = false;
    g_autofree char *text = ht_path_is_url(path) ? NULL : ht_formats_provenance(path, &whole);
    const char *mark = text ? g_strrstr(text, MARK) : NULL;
    const char *theirs = mark ? origin_above(text, mark) : NULL;
    if (origin)
        *is_of_origin = theirs && ht_origin_is_same(theirs, origin);
    if (!text)
        return HT_MADE_ELSEWHERE;
    return strstr(text, JOIN_MARK) ? HT_MADE_BY_JOIN : HT_MADE_BY_HALOTILE;
}
