/* NGFF's collections name their members, so they can be listed on a server too: a plate has wells,
 * a well has fields, a "labels" group has label images, and a store of bioformats2raw has series.
 * Any other group is searched on disk. */
#include "formats/zarr/read/collection.h"

#include <inttypes.h>
#include <string.h>

#include "formats/zarr/store.h"
#include "io/remote.h"
#include "io/url.h"

enum { MOST_NESTED_GROUPS = 6, MOST_SERIES = 1 << 20 };

/* ---- Members ---- */

/* Each item of `list` is a path, or an object with one. */
static bool add_listed(const ht_zarr_node *group, const json_t *list, GPtrArray *paths,
                       GError **error)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        char *path = ht_zarr_child_path(
            group->path,
            json_is_object(item) ? ht_zarr_text(item, "path") : json_string_value(item), error);
        if (!path)
            return false;
        g_ptr_array_add(paths, path);
    }
    return true;
}

static const json_t *fields_of(const ht_zarr_node *well)
{
    return json_object_get(json_object_get(well->ome, "well"), "images");
}

static bool add_wells(const ht_zarr_node *plate, const json_t *wells, GPtrArray *paths,
                      GError **error)
{
    for (size_t i = 0; i < json_array_size(wells); i++) {
        const char *name = ht_zarr_text(json_array_get(wells, i), "path");
        g_auto(ht_zarr_node) well = {0};
        if (!ht_zarr_node_open_child(&well, plate, name, error))
            return false;
        if (!json_is_array(fields_of(&well)))
            return ht_fail(error, HT_FAILED, "the well %s does not list its images", name);
        if (!add_listed(&well, fields_of(&well), paths, error))
            return false;
    }
    return true;
}

/* Unless the group OME lists the series, they are numbered from 0 without a gap. */
static bool add_series(const ht_zarr_node *root, GPtrArray *paths, GError **error)
{
    g_autofree char *path = ht_path_join(root->path, "OME");
    g_auto(ht_zarr_node) ome = {0};
    if (!ht_zarr_node_probe(&ome, path, error))
        return ht_fail_within(error, "OME");
    if (json_array_size(json_object_get(ome.ome, "series")))
        return add_listed(root, json_object_get(ome.ome, "series"), paths, error);
    for (int number = 0; number < MOST_SERIES; number++) {
        g_autofree char *name = g_strdup_printf("%d", number);
        g_autofree char *next = ht_path_join(root->path, name);
        g_auto(ht_zarr_node) series = {0};
        if (!ht_zarr_node_probe(&series, next, error))
            return ht_fail_within(error, "%s", name);
        if (!series.version)
            break;
        g_ptr_array_add(paths, g_steal_pointer(&next));
    }
    return true;
}

static int compare_texts(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than MOST_NESTED_GROUPS */
static bool add_members(const ht_zarr_node *group, int depth, GPtrArray *paths, GError **error);

static bool search_group(const ht_zarr_node *group, int depth, GPtrArray *paths, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = ht_path_is_url(group->path) ? NULL : g_dir_open(group->path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_texts);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = ht_path_join(group->path, name);
        g_auto(ht_zarr_node) child = {0};
        if (*name == '.' || !ht_zarr_is_store(path))
            continue;
        if (!ht_zarr_node_open_child(&child, group, name, error))
            return false;
        bool is_plain_image = json_array_size(json_object_get(child.header, "shape")) >= 2;
        if (is_plain_image || ht_zarr_multiscale(&child))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (!child.is_array && !add_members(&child, depth + 1, paths, error))
            return ht_fail_within(error, "%s", name);
    }
    return true;
}

static bool add_members(const ht_zarr_node *group, int depth, GPtrArray *paths, GError **error)
{
    const json_t *wells = json_object_get(json_object_get(group->ome, "plate"), "wells");
    const json_t *labels = json_object_get(group->ome, "labels");
    if (wells)
        return add_wells(group, wells, paths, error);
    if (fields_of(group) || json_is_array(labels))
        return add_listed(group, fields_of(group) ? fields_of(group) : labels, paths, error);
    if (json_object_get(group->ome, "bioformats2raw.layout"))
        return add_series(group, paths, error);
    return depth == MOST_NESTED_GROUPS || search_group(group, depth, paths, error);
}
/* NOLINTEND(misc-no-recursion) */

bool ht_zarr_find_images(const ht_zarr_node *group, GPtrArray *paths, GError **error)
{
    guint before = paths->len;
    return add_members(group, 0, paths, error) &&
           (paths->len > before ||
            ht_fail(error, HT_FAILED,
                    "it is a Zarr group in which no image is found; give the path of an image or "
                    "an array inside it"));
}

/* ---- The hooks ---- */

bool ht_zarr_claims(const char *path)
{
    if (ht_path_is_url(path)) {
        g_autofree char *shown = ht_path_public(path), *lower = g_ascii_strdown(shown, -1);
        return g_str_has_suffix(lower, ".zarr") || strstr(lower, ".zarr/");
    }
    g_autofree char *trimmed = ht_zarr_trim(path), *lower = g_ascii_strdown(trimmed, -1);
    return g_str_has_suffix(lower, ".zarr") ||
           (g_file_test(path, G_FILE_TEST_IS_DIR) && ht_zarr_is_store(path));
}

/* A path that does not open is left for the reader to report, so that a batch goes on. So is a
 * store with one series or one array, which opens as that image. */
bool ht_zarr_list(const char *path, GPtrArray *inputs, GError **error)
{
    g_auto(ht_zarr_node) node = {0};
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    if (!ht_zarr_node_open(&node, path, NULL) || node.is_array || ht_zarr_multiscale(&node))
        return true;
    if (!ht_zarr_find_images(&node, found, error))
        return ht_fail_within(error, "%s", path);
    if (found->len > 1 || json_object_get(node.ome, "plate"))
        g_ptr_array_extend_and_steal(inputs, g_steal_pointer(&found));
    return true;
}

typedef struct tally {
    size_t prefix; /* the length of the store's own path */
    GChecksum *sum;
    uint64_t total[2];
} tally;

/* The digests of the files are added up, so the order of a folder's listing does not matter. */
static bool add_file(const char *path, const struct stat *status, void *user)
{
    tally *self = user;
    if (S_ISDIR(status->st_mode))
        return true;
    const int64_t facts[] = {GINT64_TO_LE(status->st_size), GINT64_TO_LE(status->st_mtim.tv_sec),
                             GINT64_TO_LE(status->st_mtim.tv_nsec)};
    uint64_t digest[2];
    gsize bytes = sizeof digest;
    g_checksum_reset(self->sum);
    g_checksum_update(self->sum, (const guchar *)path + self->prefix, -1);
    g_checksum_update(self->sum, (const guchar *)facts, sizeof facts);
    g_checksum_get_digest(self->sum, (guint8 *)digest, &bytes);
    for (int i = 0; i < 2; i++)
        self->total[i] += GUINT64_FROM_LE(digest[i]);
    return true;
}

/* A server cannot be listed, so there the version of the metadata must stand for all. */
static char *stamp_remote(const char *folder)
{
    g_auto(ht_zarr_node) node = {0};
    ht_zarr_node_probe(&node, folder, NULL);
    const char *name = node.version == 3 ? "zarr.json" : node.is_array ? ".zarray" : ".zattrs";
    g_autofree char *file = ht_path_join(folder, name);
    return ht_remote_stamp(file);
}

char *ht_zarr_stamp(const char *path)
{
    g_autofree char *folder = ht_zarr_trim(path);
    if (ht_path_is_url(folder))
        return stamp_remote(folder);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    tally all = {strlen(folder), sum, {0}};
    ht_zarr_walk(folder, true, add_file, &all);
    return g_strdup_printf("%016" PRIx64 "%016" PRIx64, all.total[0], all.total[1]);
}
