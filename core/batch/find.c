/* Walks folders recursively and follows links, but skips the output folder and any link that leads
 * back up. Each output's path mirrors its input's, from the deepest folder that holds all the
 * inputs. */
#include "batch/find.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/formats.h"
#include "io/identity.h"
#include "job/overwrite.h"
#include "registry/places.h"

typedef struct search {
    const char *output;
    const char *const *include;
    const ht_log *log;
    GPtrArray *found;
} search;

/* A folder, linked to those that the search went through to reach it. */
typedef struct trail {
    struct stat status;
    const struct trail *above;
} trail;

ht_found *ht_found_new(const char *input, bool named)
{
    struct stat status;
    ht_found *found = g_new(ht_found, 1);
    *found = (ht_found){.entry = {.input = g_strdup(input),
                                  .bytes = stat(input, &status) == 0 ? status.st_size : 0},
                        .absolute = g_canonicalize_filename(input, NULL),
                        .named = named};
    return found;
}

void ht_found_free(ht_found *found)
{
    g_free(found->entry.input);
    g_free(found->entry.output);
    g_free(found->entry.problem);
    g_free(found->absolute);
    g_free(found);
}

/* `path` starts from the folder that was named. */
static bool is_wanted(const search *self, const char *path, const char *name)
{
    bool is_image = ht_formats_is_input_name(name);
    if (!self->include || !*self->include)
        return is_image;
    /* A glob that leaves the ending open would also catch side files, such as x.tif.aux.xml. */
    for (const char *const *glob = self->include; *glob; glob++)
        if ((is_image || !g_str_has_suffix(*glob, "*")) &&
            fnmatch(*glob, strchr(*glob, '/') ? path : name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* The output folder is looked up each time, since another shard may create it at any moment. */
static bool is_output(const search *self, const struct stat *folder)
{
    struct stat output;
    return self->output && stat(self->output, &output) == 0 && ht_same_file(&output, folder);
}

static bool is_loop(const trail *here)
{
    for (const trail *above = here->above; above; above = above->above)
        if (ht_same_file(&above->status, &here->status))
            return true;
    return false;
}

static void add_problem(search *self, const char *path, const char *cause)
{
    ht_found *found = ht_found_new(path, false);
    found->entry.problem = g_strdup(cause);
    g_ptr_array_add(self->found, found);
}

/* Reports a name that stat fails on. It may be a folder of inputs, such as one on a disk that is
 * not mounted, so it must not be skipped silently. */
static void note_unknown(search *self, const char *path, int number)
{
    if (number != ENOENT && number != ELOOP) {
        g_autofree char *cause = g_strconcat("cannot look at it: ", g_strerror(number), NULL);
        add_problem(self, path, cause);
    } else if (g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
        ht_say(self->log, HT_WARNING, "%s is a link that leads nowhere, and is left out", path);
    }
}

static void search_folder(search *self, const char *folder, const char *within, const trail *here)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) names = ht_folder_names(folder, &cause);
    if (cause)
        add_problem(self, folder, cause->message);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        g_autofree char *relative = g_build_filename(within, names->pdata[i], NULL);
        trail below = {.above = here};
        int failure = stat(path, &below.status) == 0 ? 0 : errno;
        if (!failure && S_ISDIR(below.status.st_mode)) {
            if (!is_loop(&below) && !is_output(self, &below.status))
                search_folder(self, path, relative, &below);
        } else if (is_wanted(self, relative, names->pdata[i])) {
            g_ptr_array_add(self->found, ht_found_new(path, false));
        } else if (failure) {
            note_unknown(self, path, failure);
        }
    }
}

/* Cuts `root`, which ends in a slash, back to a folder that holds `path` too. */
static void widen_root(GString *root, const char *path)
{
    if (!root->len)
        g_string_assign(root, path);
    size_t length = 0;
    for (size_t i = 0; path[i] && path[i] == root->str[i]; i++)
        if (path[i] == '/')
            length = i + 1;
    g_string_truncate(root, length);
}

static char *output_path(const char *folder, const char *relative)
{
    g_autofree char *name = ht_formats_output_name(relative);
    return g_build_filename(folder, name, NULL);
}

static int compare_found(const void *one, const void *other)
{
    const ht_found *a = *(ht_found *const *)one, *b = *(ht_found *const *)other;
    int order = strcmp(a->absolute, b->absolute);
    return order ? order : b->named - a->named;
}

/* Two paths that normalise to one can still be two files, since `link/..` is not the folder that
 * holds the link. */
static bool is_repeat(const ht_found *one, const ht_found *other)
{
    struct stat first, second;
    if (!g_str_equal(one->absolute, other->absolute))
        return false;
    if (stat(one->entry.input, &first) != 0 || stat(other->entry.input, &second) != 0)
        return g_str_equal(one->entry.input, other->entry.input);
    return ht_same_file(&first, &second);
}

static GPtrArray *without_repeats(GPtrArray *all)
{
    g_ptr_array_sort(all, compare_found);
    gsize count = 0;
    g_autofree ht_found **each = (ht_found **)g_ptr_array_steal(all, &count);
    GPtrArray *kept = g_ptr_array_new_with_free_func((GDestroyNotify)ht_found_free);
    for (gsize i = 0; i < count; i++) {
        ht_found *last = kept->len ? kept->pdata[kept->len - 1] : NULL;
        if (last && is_repeat(each[i], last)) {
            last->operand = MAX(last->operand, each[i]->operand);
            ht_found_free(each[i]);
        } else {
            g_ptr_array_add(kept, each[i]);
        }
    }
    return kept;
}

GPtrArray *ht_batch_find(const char *const *inputs, const char *output, const char *const *include,
                         const ht_log *log, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)ht_found_free);
    g_autoptr(GString) root = g_string_new(NULL);
    search self = {output, include, log, all};
    bool has_folder = false;
    for (const char *const *input = inputs; *input; input++) {
        trail top = {0};
        bool is_folder = stat(*input, &top.status) == 0 && S_ISDIR(top.status.st_mode);
        if (is_folder && is_output(&self, &top.status)) {
            ht_files_refuse_input(output, error);
            return NULL;
        }
        guint before = all->len;
        if (is_folder)
            search_folder(&self, *input, "", &top);
        else
            g_ptr_array_add(all, ht_found_new(*input, true));
        for (guint i = before; i < all->len; i++)
            ((ht_found *)all->pdata[i])->operand = (int)(input - inputs);
        g_autofree char *absolute = g_canonicalize_filename(*input, NULL);
        g_autofree char *inside = g_strconcat(absolute, is_folder ? "/" : "", NULL);
        widen_root(root, g_str_equal(absolute, "/") ? absolute : inside);
        has_folder |= is_folder;
    }
    if (include && *include && !has_folder)
        ht_say(log, HT_WARNING,
               "the `include` option chooses among a folder's files, and no input is one");
    GPtrArray *kept = without_repeats(all);
    for (guint i = 0; output && i < kept->len; i++) {
        ht_found *found = kept->pdata[i];
        found->entry.output =
            output_path(output, found->absolute + MIN(root->len, strlen(found->absolute)));
    }
    return kept;
}
