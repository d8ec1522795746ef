/* Files are compared by their inodes, so that links and other spellings of a path count too. The
 * folders above the inputs are looked at only if an input or an output is itself a folder. */
#include "job/overwrite.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/identity.h"
#include "io/replace.h"
#include "io/url.h"
#include "pipeline/input_name.h"

/* The keys of the tables are identities, and their values are paths for a message. */
struct ht_reads {
    GHashTable *files;
    GHashTable *stores;  /* the inputs that are folders, and any store that holds one of those */
    GHashTable *holders; /* NULL until it is needed: each folder above a file, with that file */
};

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

ht_reads *ht_reads_new(void)
{
    ht_reads *reads = g_new(ht_reads, 1);
    *reads = (ht_reads){.files = new_table(), .stores = new_table()};
    return reads;
}

void ht_reads_free(ht_reads *reads)
{
    g_hash_table_unref(reads->files);
    g_hash_table_unref(reads->stores);
    g_clear_pointer(&reads->holders, g_hash_table_unref);
    g_free(reads);
}

/* Replaces *path by its folder. Returns false if it has none, being "/" or ".". */
static bool go_up(char **path)
{
    g_autofree char *below = *path;
    *path = g_path_get_dirname(below);
    return !g_str_equal(*path, below);
}

/* The absolute path, without links, of the nearest thing at or above `path` that exists. */
static char *nearest_real(const char *path)
{
    g_autofree char *place = ht_path_follow(path);
    char *real = realpath(place, NULL);
    while (!real && go_up(&place))
        real = realpath(place, NULL);
    return real ? real : g_steal_pointer(&place);
}

void ht_reads_add(ht_reads *reads, const char *path)
{
    if (!g_hash_table_insert(reads->files, ht_file_identity(path), g_strdup(path)) ||
        !g_file_test(path, G_FILE_TEST_IS_DIR))
        return;
    g_autofree char *place = nearest_real(path);
    do {
        if (ht_input_claimant(place))
            g_hash_table_insert(reads->stores, ht_file_identity(place), g_strdup(place));
    } while (go_up(&place));
}

void ht_reads_add_all(ht_reads *reads, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++)
        ht_reads_add(reads, paths->pdata[i]);
}

void ht_reads_add_globs(ht_reads *reads, const ht_globs *globs)
{
    const GPtrArray *seconds = ht_globs_all(globs);
    for (guint i = 0; i < seconds->len; i++) {
        const ht_step_files *files = seconds->pdata[i];
        ht_reads_add_all(reads, files->paths);
        ht_reads_add_all(reads, files->companions);
    }
}

bool ht_files_refuse_input(const char *path, GError **error)
{
    return ht_fail(error, HT_REFUSED,
                   "%s is an input, and an input is never overwritten; choose another output",
                   path);
}

bool ht_output_check_local(const char *output, GError **error)
{
    return !ht_path_is_url(output) ||
           ht_fail(
               error, HT_REFUSED,
               "%s is a URL, and halotile writes only local files; upload the result afterwards",
               output);
}

static const char *look_up(GHashTable *table, const char *path)
{
    g_autofree char *identity = ht_file_identity(path);
    return g_hash_table_lookup(table, identity);
}

/* A link to a file counts where it lies, as well as where it leads. */
static void add_holders(G_GNUC_UNUSED void *identity, void *path, void *holders)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const char *const starts[] = {path, folder};
    for (size_t i = 0; i < G_N_ELEMENTS(starts) && g_file_test(path, G_FILE_TEST_EXISTS); i++) {
        g_autofree char *place = nearest_real(starts[i]);
        while (g_hash_table_insert(holders, ht_file_identity(place), g_strdup(path)) &&
               go_up(&place))
            continue;
    }
}

static bool check_holds_no_input(ht_reads *self, const char *output, GError **error)
{
    if (!g_file_test(output, G_FILE_TEST_IS_DIR))
        return true;
    if (!self->holders)
        g_hash_table_foreach(self->files, add_holders, self->holders = new_table());
    const char *input = look_up(self->holders, output);
    return !input || ht_fail(error, HT_REFUSED,
                             "%s holds the input %s, and an input is never overwritten; choose "
                             "another output",
                             output, input);
}

static bool check_outside_stores(const ht_reads *self, const char *output, GError **error)
{
    if (!g_hash_table_size(self->stores))
        return true;
    g_autofree char *place = nearest_real(output);
    do {
        const char *store = look_up(self->stores, place);
        if (store)
            return ht_fail(error, HT_REFUSED,
                           "%s lies inside %s, which is read, and an input is never changed; "
                           "choose another output",
                           output, store);
    } while (go_up(&place));
    return true;
}

bool ht_reads_check_spared(ht_reads *reads, const char *output, GError **error)
{
    if (look_up(reads->files, output))
        return ht_files_refuse_input(output, error);
    if (access(output, F_OK) != 0)
        return check_outside_stores(reads, output, error);
    g_autoptr(GPtrArray) sides = ht_side_files(output);
    for (guint i = 0; i < sides->len; i++)
        if (look_up(reads->files, sides->pdata[i]))
            return ht_files_refuse_input(sides->pdata[i], error);
    return check_holds_no_input(reads, output, error) && check_outside_stores(reads, output, error);
}
