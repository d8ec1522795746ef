/* The digest covers parsed values, not the pipeline's text, so a new comment or another spelling of
 * a number makes no output stale. A file counts by its name, size and time, and a plugin by its
 * bytes. */
#include "batch/fingerprint.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "batch/origin.h"
#include "formats/formats.h"
#include "io/unflushed.h"
#include "pipeline/file_keys.h"

/* The stored pipeline ends with these two lines. The first release wrote only the second. */
#define ORIGIN_MARK "\n; input "
#define MARK "\n; fingerprint "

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
    return sum;
}

char *ht_fingerprint_provenance(const GChecksum *begun, const ht_recipe *recipe, const char *input)
{
    g_autoptr(GChecksum) sum = g_checksum_copy(begun);
    g_autoptr(GPtrArray) paths = ht_recipe_reads(recipe, input, false);
    for (guint i = 0; i < paths->len; i++) {
        /* The folder is left out, since a tree may be moved or mounted elsewhere on another
         * machine. */
        g_autofree char *name = g_path_get_basename(paths->pdata[i]);
        ht_digest_text(sum, name);
        struct stat status;
        if (stat(paths->pdata[i], &status) == 0)
            HT_DIGEST(sum, (double)status.st_size, (double)status.st_mtim.tv_sec,
                      (double)status.st_mtim.tv_nsec);
    }
    g_autofree char *origin = ht_origin_of(input);
    return g_strconcat(recipe->text, ORIGIN_MARK, origin, MARK, g_checksum_get_string(sum), "\n",
                       NULL);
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
    g_autofree char *theirs = ht_formats_provenance(output, &whole);
    ht_standing standing = compare(theirs, provenance);
    return standing == HT_OUTPUT_CURRENT && !(whole && ht_unflushed_secure(output))
               ? HT_OUTPUT_STALE
               : standing;
}
