/* GDAL has names for what lies inside a file, such as a variable or a member of a zip. Guards and
 * caches need the file itself, which is found by trying the parts of such a name on the disk. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cache_key.h"
#include "formats/gdal/internal.h"
#include "io/installed.h"
#include "io/sides.h"
#include "io/url.h"

static void *load(void *failure)
{
    return (void *)ht_module_table_of("gdal", failure);
}

const ht_gdal_table *ht_gdal_module(const char *purpose, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    static GError *failure;
    const ht_gdal_table *table = g_once(&once, load, &failure);
    if (!table)
        ht_fail(error, HT_REFUSED, "%s, but %s", purpose, failure->message);
    return table;
}

/* ---- Which names ---- */

static bool is_file(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Whether the path leads into a zip, as a.zip/b.tif does. */
static bool is_in_zip(const char *path)
{
    const char *ending = strcasestr(path, ".zip/");
    g_autofree char *archive = ending ? g_strndup(path, ending + strlen(".zip") - path) : NULL;
    return archive && (ht_path_is_url(path) || is_file(archive));
}

/* Whether it starts with the name of a driver and a colon, as NETCDF:a.nc:rain does. */
static bool names_a_driver(const char *path)
{
    size_t letters = strspn(path, G_CSET_A_2_Z G_CSET_DIGITS "_");
    return (letters > 2 && path[letters] == ':' && access(path, F_OK) != 0) ||
           g_str_has_prefix(path, "vrt://");
}

/* An ArcInfo grid, whose name has no ending, and a file geodatabase are folders. */
static bool is_folder_dataset(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    bool has_dot = strchr(name, '.') != NULL;
    g_autofree char *inside = g_build_filename(path, has_dot ? "gdb" : "hdr.adf", NULL);
    return (!has_dot || g_str_has_suffix(name, ".gdb")) && is_file(inside);
}

bool ht_gdal_claims(const char *path)
{
    return is_in_zip(path) ||
           (!ht_path_is_url(path) &&
            (g_str_has_prefix(path, "/vsi") || names_a_driver(path) || is_folder_dataset(path)));
}

static bool has_ending(const char *path, const char *const *endings)
{
    g_autofree char *name = ht_path_name(path);
    const char *dot = strrchr(name, '.');
    g_autofree char *ending = g_ascii_strdown(dot ? dot : "", -1);
    return g_strv_contains(endings, ending);
}

bool ht_gdal_is_feature_text(const char *path)
{
    return has_ending(path, (const char *[]){".geojson", ".geojsonl", ".gml", NULL});
}

bool ht_gdal_takes(const char *path)
{
    if (ht_path_is_url(path))
        return has_ending(path, ht_gdal_format.endings.usual);
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    char start[4] = {0};
    bool has_bytes = read(fd, start, sizeof start) > 0;
    close(fd);
    return has_bytes && memcmp(start, "II*\0", 4) != 0 && memcmp(start, "MM\0*", 4) != 0 &&
           memcmp(start, "II+\0", 4) != 0 && memcmp(start, "MM\0+", 4) != 0;
}

char *ht_gdal_name(const char *path)
{
    g_autofree char *name = ht_path_for_gdal(path);
    bool needs_prefix = is_in_zip(path) && !strstr(name, "/vsizip/");
    return g_strconcat(needs_prefix ? "/vsizip/" : "", name, NULL);
}

/* ---- Which files ---- */

/* Returns the file that `path` is, or that it leads into, or NULL. */
static char *climb_to_file(const char *path)
{
    while (g_str_has_prefix(path, "/vsi") && strchr(path + 1, '/') && !ht_path_is_url(path))
        path = strchr(path + 1, '/') + 1;
    g_autofree char *rest = ht_path_is_url(path) ? g_strdup("") : g_strdup(path);
    for (char *slash; *rest && !is_file(rest); *slash = '\0')
        if (!(slash = strrchr(rest, '/')))
            return NULL;
    return *rest ? g_steal_pointer(&rest) : NULL;
}

/* Returns the file on disk that a name of GDAL's stands for, or NULL. */
static char *find_on_disk(const char *name)
{
    char *file = climb_to_file(name);
    g_auto(GStrv) parts = g_strsplit_set(name, strchr(name, '"') ? "\"" : ":?{}", -1);
    for (char **part = parts; !file && *part; part++)
        file = climb_to_file(*part);
    return file;
}

/* GDAL leaves out the parts of a VRT that are missing, which fail when they are read. */
static GPtrArray *list_files(const char *path)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, ht_gdal_name(path));
    const ht_gdal_table *gdal = ht_gdal_module("", NULL);
    if (gdal && !ht_path_is_url(path) && !ht_gdal_is_feature_text(path))
        gdal->list_files(names->pdata[0], names);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *file = find_on_disk(names->pdata[i]);
        if (file && !g_hash_table_contains(seen, file)) {
            g_hash_table_add(seen, file);
            g_ptr_array_add(files, g_steal_pointer(&file));
        }
    }
    return files;
}

void ht_gdal_companions(const char *path, GPtrArray *paths)
{
    g_autoptr(GPtrArray) files = list_files(path);
    for (guint i = 0; i < files->len; i++)
        if (!g_str_equal(files->pdata[i], path))
            g_ptr_array_add(paths, g_strdup(files->pdata[i]));
}

/* ---- Versions ---- */

typedef struct version {
    double device, inode[2], size, seconds, nanoseconds;
} version;

struct ht_file_versions {
    char *name;
    GPtrArray *paths;
    GArray *versions;  /* of each path */
    ht_remote *remote; /* NULL, unless the input itself is on a server */
};

static version version_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return (version){0};
    return (version){(double)status.st_dev,
                     {(uint32_t)status.st_ino, (uint32_t)((uint64_t)status.st_ino >> 32)},
                     (double)status.st_size,
                     (double)status.st_mtim.tv_sec,
                     (double)status.st_mtim.tv_nsec};
}

ht_file_versions *ht_file_versions_new(const char *path, const GArray *others)
{
    ht_file_versions *self = g_new(ht_file_versions, 1);
    *self = (ht_file_versions){
        g_strdup(path), others ? g_ptr_array_new_with_free_func(g_free) : list_files(path),
        g_array_new(FALSE, FALSE, sizeof(version)), ht_gdal_open_remote(path)};
    for (guint i = 0; others && i <= others->len; i++)
        g_ptr_array_add(self->paths,
                        g_strdup(i ? g_array_index(others, ht_side, i - 1).path : path));
    for (guint i = 0; i < self->paths->len; i++) {
        version now = version_of(self->paths->pdata[i]);
        g_array_append_val(self->versions, now);
    }
    return self;
}

void ht_file_versions_free(ht_file_versions *versions)
{
    ht_remote_close(versions->remote);
    g_free(versions->name);
    g_ptr_array_unref(versions->paths);
    g_array_unref(versions->versions);
    g_free(versions);
}

/* The name counts too, since two variables or members lie in one file. */
void ht_file_versions_identify(const ht_file_versions *versions, GArray *key)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(sum, (const guchar *)versions->name, -1);
    g_checksum_update(sum, (const guchar *)versions->versions->data,
                      (gssize)(versions->versions->len * sizeof(version)));
    g_autofree char *identity = versions->remote ? ht_remote_identity(versions->remote) : NULL;
    if (identity)
        g_checksum_update(sum, (const guchar *)identity, -1);
    const char *digest = g_checksum_get_string(sum);
    ht_cache_key_add_bytes(key, digest, strlen(digest));
}

/* Viewers rewrite an .aux.xml at any time, and what it says has been read already. */
bool ht_file_versions_unchanged(const ht_file_versions *versions, GError **error)
{
    for (guint i = 0; i < versions->paths->len; i++) {
        const char *path = versions->paths->pdata[i];
        const version now = version_of(path),
                      *then = &g_array_index(versions->versions, version, i);
        if (!g_str_has_suffix(path, ".aux.xml") &&
            (now.size != then->size || now.seconds != then->seconds ||
             now.nanoseconds != then->nanoseconds))
            return ht_fail(error, HT_FAILED,
                           "%s: the file changed while it was being read; run again", path);
    }
    return !versions->remote || ht_remote_recheck(versions->remote, error) ||
           ht_fail_within(error, "%s", versions->name);
}
