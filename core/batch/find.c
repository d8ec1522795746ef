/* Walks folders recursively and follows links, but skips the output folder and any link that leads
 * back up. A folder that a format claims is an input, and is not searched. Each output's path
 * mirrors its input's, from the deepest folder that holds all the inputs. */
#include "batch/find.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/formats.h"
#include "io/identity.h"
#include "io/path.h"
#include "io/url.h"
#include "job/overwrite.h"
#include "pipeline/input_name.h"
#include "registry/places.h"

typedef struct search {
    ht_search asked;
    GPtrArray *found;
    bool has_folder; /* some input is a folder or a plate */
} search;

/* A folder, linked to those that the search went through to reach it. */
typedef struct trail {
    struct stat status;
    const struct trail *above;
} trail;

/* ---- Entries ---- */

/* The size that weighs the input's progress. It is 0 for a URL, whose server is not asked yet. */
static int64_t size_of(const char *input)
{
    struct stat status;
    if (stat(input, &status) != 0)
        return 0;
    const ht_format *store = S_ISDIR(status.st_mode) ? ht_input_claimant(input) : NULL;
    return store && store->guess_bytes ? (int64_t)fmin(store->guess_bytes(input), 0x1p62)
                                       : status.st_size;
}

ht_found *ht_found_new(const char *input, bool named)
{
    g_autofree char *plain = ht_input_plain_path(input);
    bool is_store =
        g_str_has_suffix(input, "/") && !ht_path_is_url(input) && ht_input_claimant(input);
    ht_found *found = g_new(ht_found, 1);
    *found = (ht_found){.entry = {.input = is_store ? ht_input_trim(input) : g_strdup(input),
                                  .bytes = size_of(input)},
                        .absolute = g_canonicalize_filename(plain, NULL),
                        .named = named};
    return found;
}

void ht_found_free(ht_found *found)
{
    ht_batch_entry_clear(&found->entry);
    g_free(found->absolute);
    g_free(found);
}

void ht_found_drop(GPtrArray *found, bool (*drops)(void *user, const ht_found *one), void *user)
{
    gsize count = 0;
    g_autofree ht_found **each = (ht_found **)g_ptr_array_steal(found, &count);
    for (gsize i = 0; i < count; i++) {
        if (drops(user, each[i]))
            ht_found_free(each[i]);
        else
            g_ptr_array_add(found, each[i]);
    }
}

static bool is_part_of_another(void *log, const ht_found *one)
{
    if (!one->entry.companions)
        ht_say(log, HT_DETAIL, "%s is part of another input, so it is no input itself",
               one->entry.input);
    return !one->entry.companions;
}

static bool is_found_metadata(G_GNUC_UNUSED void *user, const ht_found *one)
{
    return !one->named && ht_input_is_metadata(one->entry.input);
}

bool ht_found_group(GPtrArray *found, const ht_source_options *options, const ht_log *log,
                    GError **error)
{
    guint count = found->len;
    g_autofree const char **names = g_new(const char *, count);
    for (guint i = 0; i < count; i++)
        names[i] = ((ht_found *)found->pdata[i])->entry.input;
    g_autoptr(GPtrArray) each = ht_input_companions(names, count);
    for (guint i = 0; i < count; i++)
        ((ht_found *)found->pdata[i])->entry.companions = g_steal_pointer(&each->pdata[i]);
    /* With `axes = none`, each file of a set is read by itself. */
    if (options->axes == HT_PAGES_APART)
        ht_found_drop(found, is_found_metadata, NULL);
    else
        ht_found_drop(found, is_part_of_another, (void *)log);
    return found->len || ht_fail(error, HT_REFUSED, "the inputs hold only metadata, and no image");
}

/* ---- Searching ---- */

/* `path` starts from the folder that was named. */
static bool is_wanted(const search *self, const char *path, bool is_image)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *const *include = self->asked.include;
    if (!include || !*include)
        return is_image;
    /* A glob that leaves the ending open would also catch side files, such as x.tif.aux.xml. */
    for (const char *const *glob = include; *glob; glob++)
        if ((is_image || !g_str_has_suffix(*glob, "*")) &&
            fnmatch(*glob, strchr(*glob, '/') ? path : name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

/* The output folder is looked up each time, since another shard may create it at any moment. */
static bool is_output(const search *self, const struct stat *folder)
{
    struct stat output;
    return self->asked.output && stat(self->asked.output, &output) == 0 &&
           ht_same_file(&output, folder);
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
        ht_say(self->asked.log, HT_WARNING, "%s is a link that leads nowhere, and is left out",
               path);
    }
}

/* The inputs that a name holds, as a plate holds wells. It is empty for any other name. */
static GPtrArray *list_images(const char *name, GError **error)
{
    const ht_format *format = ht_input_claimant(name);
    GPtrArray *images = g_ptr_array_new_with_free_func(g_free);
    if (format && format->list && !format->list(name, images, error))
        g_ptr_array_set_size(images, 0);
    return images;
}

bool ht_batch_is_several(const char *name)
{
    g_autoptr(GPtrArray) images = list_images(name, NULL);
    return images->len || ht_input_is_plain_folder(name);
}

/* The output of plate.zarr/A/1/0 goes in a plain folder, plate/A/1, and not in another store. */
static void add_wells(search *self, const ht_found *plate, const GPtrArray *wells,
                      const char *within)
{
    size_t length = strlen(plate->absolute);
    int stem = (int)(ht_path_extension(plate->absolute) - plate->absolute);
    bool takes_all = !plate->named && is_wanted(self, within, true);
    for (guint i = 0; i < wells->len; i++) {
        ht_found *well = ht_found_new(wells->pdata[i], false);
        g_autofree char *own = well->absolute;
        const char *rest = own + MIN(length + 1, strlen(own));
        g_autofree char *relative = g_build_filename(within, rest, NULL);
        well->absolute = g_strdup_printf("%.*s/%s", stem, plate->absolute, rest);
        if (takes_all || is_wanted(self, relative, true))
            g_ptr_array_add(self->found, well);
        else
            ht_found_free(well);
    }
    self->has_folder = true;
}

/* Adds a name that is not to be searched. `within` is its path from the folder that was named, and
 * is empty if it was named itself. */
static void add_input(search *self, const char *name, const char *within)
{
    g_autoptr(GError) cause = NULL;
    ht_found *found = ht_found_new(name, !*within);
    g_autoptr(GPtrArray) wells = list_images(found->entry.input, &cause);
    found->entry.problem = cause ? g_strdup(cause->message) : NULL;
    if (wells->len)
        add_wells(self, found, wells, within);
    if (!wells->len && (found->named || is_wanted(self, within, true)))
        g_ptr_array_add(self->found, found);
    else
        ht_found_free(found);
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
            if (ht_input_claimant(path))
                add_input(self, path, relative);
            else if (!is_loop(&below) && !is_output(self, &below.status))
                search_folder(self, path, relative, &below);
        } else if (is_wanted(self, relative, ht_formats_is_input_name(names->pdata[i]))) {
            g_ptr_array_add(self->found, ht_found_new(path, false));
        } else if (failure) {
            note_unknown(self, path, failure);
        }
    }
}

/* ---- The whole list ---- */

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

static char *output_path(const ht_search *asked, const ht_found *found, const GString *root)
{
    const char *relative = found->absolute + MIN(root->len, strlen(found->absolute));
    g_autofree char *name = ht_formats_output_name(relative);
    /* A store stays a store, even if its name has no ending, as that of a well has not. */
    const ht_format *store = ht_input_claimant(found->entry.input);
    bool is_bare = store && store->create && store->list && !ht_formats_is_input_name(relative);
    const char *ending = asked->ending ? asked->ending : is_bare ? store->endings.usual[0] : NULL;
    if (ending)
        name[ht_path_extension(name) - name] = '\0';
    g_autofree char *ended = g_strconcat(name, ending, NULL);
    return g_build_filename(asked->output, ended, NULL);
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

static bool add_operand(search *self, int operand, GString *root, GError **error)
{
    const char *input = self->asked.inputs[operand];
    trail top = {0};
    bool is_folder = ht_input_is_plain_folder(input) && stat(input, &top.status) == 0;
    if (is_folder && is_output(self, &top.status))
        return ht_files_refuse_input(self->asked.output, error);
    guint before = self->found->len;
    if (is_folder)
        search_folder(self, input, "", &top);
    else
        add_input(self, input, "");
    for (guint i = before; i < self->found->len; i++)
        ((ht_found *)self->found->pdata[i])->operand = operand;
    g_autofree char *plain = ht_input_plain_path(input);
    g_autofree char *absolute = g_canonicalize_filename(plain, NULL);
    g_autofree char *inside = g_strconcat(absolute, is_folder ? "/" : "", NULL);
    widen_root(root, g_str_equal(absolute, "/") ? absolute : inside);
    self->has_folder |= is_folder;
    return true;
}

static void refuse_empty(const ht_search *asked, GError **error)
{
    g_autofree char *formats = ht_formats_input_names();
    if (asked->include && *asked->include)
        ht_fail(error, HT_REFUSED, "no file in %s matches the `include` option %s", *asked->inputs,
                *asked->include);
    else
        ht_fail(error, HT_REFUSED,
                "%s holds no %s; the `include` option takes files with other endings",
                *asked->inputs, formats);
}

GPtrArray *ht_batch_find(const ht_search *asked, char **root, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)ht_found_free);
    g_autoptr(GString) top = g_string_new(NULL);
    search self = {*asked, all, false};
    for (int operand = 0; asked->inputs[operand]; operand++)
        if (!add_operand(&self, operand, top, error))
            return NULL;
    if (!all->len) {
        refuse_empty(asked, error);
        return NULL;
    }
    if (asked->include && *asked->include && !self.has_folder)
        ht_say(asked->log, HT_WARNING,
               "the `include` option chooses among a folder's files, and no input is one");
    GPtrArray *kept = without_repeats(all);
    for (guint i = 0; asked->output && i < kept->len; i++) {
        ht_found *found = kept->pdata[i];
        found->entry.output = output_path(asked, found, top);
    }
    *root = g_strdup(top->str);
    return kept;
}
