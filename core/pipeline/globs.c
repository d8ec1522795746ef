/* Results are kept in a hash table, by step and by the path that the step's pattern gives. A joined
 * image stays open after its last job, until other images of the same step push it out. So a batch
 * over many plates keeps few files open. */
#include "pipeline/globs.h"

#include <string.h>

#include "base/lock.h"
#include "formats/formats.h"
#include "pipeline/input_name.h"
#include "pipeline/pattern.h"
#include "pipeline/wildcard.h"

/* Where one plate ends and the next begins, jobs that run side by side take turns with two images.
 */
enum { MOST_IDLE_IMAGES = 2 };

typedef struct entry {
    ht_step_files files;
    int holders;  /* guarded by the lock of the ht_globs */
    GMutex lock;  /* guards the rest, for those who hold the entry */
    char *digest; /* NULL until it is asked for */
    ht_reader *reader;
    GError *failure; /* why the image does not open, which no later job need find out again */
} entry;

struct ht_globs {
    const ht_recipe *recipe;
    bool (*skips)(void *user, const char *path);
    void *user;

    GMutex lock; /* guards the rest */
    GHashTable *by_key;
    GPtrArray *entries;
    ht_listings *listings;
    GQueue *idle; /* by step: the entries that are open and have no holder, the oldest first */
};

static void free_entry(void *data)
{
    entry *self = data;
    g_clear_pointer(&self->reader, ht_reader_close);
    g_ptr_array_unref(self->files.paths);
    g_ptr_array_unref(self->files.companions);
    g_clear_error(&self->files.problem);
    g_clear_error(&self->failure);
    g_mutex_clear(&self->lock);
    g_free(self->digest);
    g_free(self);
}

ht_globs *ht_globs_new(const ht_recipe *recipe)
{
    ht_globs *globs = g_new(ht_globs, 1);
    *globs = (ht_globs){.recipe = recipe,
                        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .entries = g_ptr_array_new_with_free_func(free_entry),
                        .listings = ht_listings_new(),
                        .idle = g_new0(GQueue, recipe->step_count)};
    g_mutex_init(&globs->lock);
    return globs;
}

void ht_globs_free(ht_globs *globs)
{
    for (int step = 0; step < globs->recipe->step_count; step++)
        g_queue_clear(&globs->idle[step]);
    g_free(globs->idle);
    g_hash_table_unref(globs->by_key);
    g_ptr_array_unref(globs->entries);
    ht_listings_free(globs->listings);
    g_mutex_clear(&globs->lock);
    g_free(globs);
}

void ht_globs_set_filter(ht_globs *globs, bool (*skips)(void *user, const char *path), void *user)
{
    globs->skips = skips;
    globs->user = user;
}

/* ---- Finding the files ---- */

/* A glob that leaves the ending open would also catch side files and notes, so it takes only what a
 * search of the folder would. */
static GPtrArray *match_images(ht_globs *self, const char *glob, GError **error)
{
    g_autoptr(GPtrArray) matches = ht_wildcard_expand(self->listings, glob, error);
    if (!matches)
        return NULL;
    GPtrArray *images = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < matches->len; i++) {
        const char *path = matches->pdata[i];
        if ((!g_str_has_suffix(glob, "*") || ht_formats_is_input_name(path)) &&
            !ht_input_is_plain_folder(path) && !(self->skips && self->skips(self->user, path)))
            g_ptr_array_add(images, g_strdup(path));
    }
    return images;
}

static void add_paths(ht_step_files *files, const char *const *paths, guint count, bool apart)
{
    g_autoptr(GPtrArray) each = ht_input_companions(paths, count);
    for (guint i = 0; i < count; i++) {
        if (apart ? count == 1 || !ht_input_is_metadata(paths[i]) : each->pdata[i] != NULL)
            g_ptr_array_add(files->paths, g_strdup(paths[i]));
        if (each->pdata[i])
            g_ptr_array_extend_and_steal(files->companions, g_steal_pointer(&each->pdata[i]));
    }
}

/* `glob` is NULL if `path` has no wildcards. */
static void fill(ht_globs *self, ht_step_files *files, const char *path, const char *glob)
{
    const ht_source_options *options = &self->recipe->steps[files->step].source;
    bool apart = options->axes == HT_PAGES_APART;
    g_autoptr(GString) wanted = g_string_new(glob);
    if (options->join && ht_input_is_plain_folder(path)) {
        ht_wildcard_add_text(g_string_truncate(wanted, 0), path);
        g_string_append(wanted, "/*");
    } else if (!glob || g_file_test(path, G_FILE_TEST_EXISTS)) {
        add_paths(files, &path, 1, apart);
        return;
    }
    g_autoptr(GPtrArray) images = match_images(self, wanted->str, &files->problem);
    if (!images)
        return;
    add_paths(files, (const char *const *)images->pdata, images->len, apart);
    if (!files->paths->len)
        ht_fail(&files->problem, HT_FAILED, "no image matches %s", path);
    else if (files->paths->len > 1 && !options->join)
        ht_fail(&files->problem, HT_REFUSED,
                "%s matches %u files, such as %s and %s; add `join` to make one image of them",
                path, files->paths->len, (char *)files->paths->pdata[0],
                (char *)files->paths->pdata[1]);
    if (files->problem)
        g_ptr_array_set_size(files->paths, 0);
}

static const ht_step_files *find(ht_globs *self, int step, const char *path, const char *glob)
{
    g_autofree char *key = g_strdup_printf("%d %s", step, glob ? glob : path);
    HT_HOLD(&self->lock);
    entry *found = g_hash_table_lookup(self->by_key, key);
    if (found)
        return &found->files;
    found = g_new(entry, 1);
    *found = (entry){.files = {.step = step,
                               .paths = g_ptr_array_new_with_free_func(g_free),
                               .companions = g_ptr_array_new_with_free_func(g_free)}};
    g_mutex_init(&found->lock);
    fill(self, &found->files, path, glob);
    g_ptr_array_add(self->entries, found);
    g_hash_table_insert(self->by_key, g_steal_pointer(&key), found);
    return &found->files;
}

const ht_step_files *ht_globs_find(ht_globs *globs, int step, const char *main_input)
{
    const ht_recipe *recipe = globs->recipe;
    g_autofree char *path = ht_recipe_input_path(recipe, step, main_input);
    g_autofree char *glob = ht_pattern_glob(recipe->steps[step].file, recipe->folder, main_input);
    return find(globs, step, path, glob);
}

const ht_step_files *ht_globs_find_path(ht_globs *globs, int step, const char *path)
{
    return find(globs, step, path, NULL);
}

const GPtrArray *ht_globs_all(const ht_globs *globs)
{
    return globs->entries;
}

const char *ht_globs_digest(const ht_step_files *files)
{
    entry *self = (entry *)files;
    HT_HOLD(&self->lock);
    if (self->digest)
        return self->digest;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (guint i = 0; i < files->paths->len; i++)
        ht_input_digest(sum, files->paths->pdata[i]);
    for (guint i = 0; i < files->companions->len; i++)
        ht_input_digest(sum, files->companions->pdata[i]);
    return self->digest = g_strdup(g_checksum_get_string(sum));
}

/* ---- Joined images ---- */

static void add_holder(ht_globs *globs, entry *self)
{
    HT_HOLD(&globs->lock);
    if (self->holders++ == 0)
        g_queue_remove(&globs->idle[self->files.step], self);
}

static ht_reader *open_once(const ht_globs *globs, entry *self, GError **error)
{
    HT_HOLD(&self->lock);
    const GPtrArray *paths = self->files.paths;
    const ht_file_set set = {(const char *const *)paths->pdata, paths->len};
    const ht_location location = ht_join_location(&set);
    if (!self->reader && !self->failure)
        self->reader = ht_formats_open(&location, &globs->recipe->steps[self->files.step].source,
                                       NULL, &self->failure);
    if (self->failure)
        g_propagate_error(error, g_error_copy(self->failure));
    return self->reader;
}

ht_reader *ht_globs_hold(ht_globs *globs, const ht_step_files *files, GError **error)
{
    add_holder(globs, (entry *)files);
    ht_reader *reader = open_once(globs, (entry *)files, error);
    if (!reader)
        ht_globs_release(globs, files);
    return reader;
}

void ht_globs_release(ht_globs *globs, const ht_step_files *files)
{
    entry *self = (entry *)files;
    GQueue *idle = &globs->idle[files->step];
    HT_HOLD(&globs->lock);
    if (--self->holders == 0 && self->reader)
        g_queue_push_tail(idle, self);
    if (idle->length > MOST_IDLE_IMAGES) {
        entry *oldest = g_queue_pop_head(idle);
        g_clear_pointer(&oldest->reader, ht_reader_close);
    }
}
