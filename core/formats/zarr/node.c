/* Zarr 3 has one file, zarr.json, with the attributes inside it, and NGFF 0.5 puts its keys under
 * the attribute "ome". Zarr 2 has .zarray or .zgroup, and the attributes in .zattrs, where NGFF's
 * keys lie at the top. */
#include "formats/zarr/node.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "formats/zarr/store.h"
#include "io/bytes.h"
#include "io/url.h"

enum { MOST_METADATA_BYTES = 16 << 20 };

/* Integers are read as reals, since Jansson would refuse the largest uint64 as a fill value. */
static json_t *parse(ht_bytes text, GError **error)
{
    json_error_t fault;
    const char *start = text.count ? (const char *)text.data : "";
    json_t *value = json_loadb(start, text.count, JSON_DECODE_INT_AS_REAL, &fault);
    if (value)
        return value;
    /* Python writes NaN and Infinity without quotes. This quotes those that are in no string. */
    g_autoptr(GRegex) bare = g_regex_new("\"(?:[^\"\\\\]++|\\\\.)*+\"(*SKIP)(*FAIL)|NaN|-?Infinity",
                                         G_REGEX_RAW, 0, NULL);
    g_autofree char *quoted = g_regex_replace(bare, start, text.count, 0, "\"\\0\"", 0, NULL);
    value = quoted ? json_loads(quoted, JSON_DECODE_INT_AS_REAL, &fault) : NULL;
    if (!value)
        ht_fail(error, HT_FAILED, "it is not valid JSON, or is cut off, at line %d", fault.line);
    return value;
}

/* Sets *value to NULL if there is no such file. */
static bool load(const char *folder, const char *name, json_t **value, GError **error)
{
    g_autofree char *path = ht_path_join(folder, name);
    g_auto(ht_zarr_range) range = {0};
    ht_bytes text;
    *value = NULL;
    if (!ht_zarr_range_open(&range, path, 0, MOST_METADATA_BYTES + 1, error))
        return ht_fail_within(error, "%s", name);
    if (range.bytes > MOST_METADATA_BYTES)
        return ht_fail(error, HT_FAILED, "%s is over the limit of 16 MiB", name);
    return range.absent ||
           (ht_zarr_range_load(&range, &text, error) && (*value = parse(text, error))) ||
           ht_fail_within(error, "%s", name);
}

static bool load_version_2(ht_zarr_node *node, GError **error)
{
    /* A server that hides its listing refuses a file that it lacks, so either name may fail. */
    g_autoptr(GError) cause = NULL;
    load(node->path, ".zarray", &node->header, &cause);
    node->is_array = node->header != NULL;
    if (!node->header && !load(node->path, ".zgroup", &node->header, cause ? NULL : error) &&
        !cause)
        return false;
    if (!node->header && cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!node->header)
        return true;
    node->version = 2;
    /* Few arrays have attributes, and only a plain array's names of axes are read from them. */
    bool is_optional = node->is_array && ht_path_is_url(node->path);
    return load(node->path, ".zattrs", &node->attributes, is_optional ? NULL : error) ||
           is_optional;
}

bool ht_zarr_node_probe(ht_zarr_node *node, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    node->path = ht_zarr_trim(path);
    if (!load(node->path, "zarr.json", &node->header, &cause) &&
        !(ht_path_is_url(path) && load_version_2(node, NULL) && node->version)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!node->header && !load_version_2(node, error))
        return false;
    if (node->header && !node->version) {
        node->version = 3;
        node->is_array = ht_zarr_says(node->header, "node_type", "array");
        node->attributes = json_incref(json_object_get(node->header, "attributes"));
    }
    json_t *ome = json_object_get(node->attributes, "ome");
    node->ome = json_is_object(ome) ? ome : node->attributes;
    return !node->header ||
           json_number_value(json_object_get(node->header, "zarr_format")) == node->version ||
           ht_fail(error, HT_FAILED, "its metadata is not that of Zarr 2 or 3");
}

bool ht_zarr_node_open(ht_zarr_node *node, const char *path, GError **error)
{
    struct stat status = {.st_mode = S_IFDIR};
    if (!ht_path_is_url(path) && stat(path, &status) != 0)
        return ht_fail_with_errno(error);
    if (!S_ISDIR(status.st_mode))
        return ht_fail(
            error, HT_FAILED,
            "it is a file, and a Zarr store is a folder; if it is an archive, unpack it");
    return ht_zarr_node_probe(node, path, error) &&
           (node->version ||
            ht_fail(error, HT_FAILED,
                    "it has no zarr.json, .zgroup or .zarray, so it is not Zarr, or was copied "
                    "without its hidden files"));
}

char *ht_zarr_child_path(const char *parent, const char *name, GError **error)
{
    g_autofree char *between = g_strconcat("/", name, "/", NULL);
    if (name && *name && *name != '/' && !strstr(between, "/../"))
        return ht_path_join(parent, name);
    ht_fail(error, HT_FAILED, "its metadata has a path that is missing or leads out of the store");
    return NULL;
}

bool ht_zarr_node_open_child(ht_zarr_node *node, const ht_zarr_node *parent, const char *name,
                             GError **error)
{
    g_autofree char *path = ht_zarr_child_path(parent->path, name, error);
    return path && (ht_zarr_node_open(node, path, error) || ht_fail_within(error, "%s", name));
}

void ht_zarr_node_clear(ht_zarr_node *node)
{
    json_decref(node->header);
    json_decref(node->attributes);
    g_free(node->path);
    *node = (ht_zarr_node){0};
}

/* ---- JSON ---- */

bool ht_zarr_number_from(const json_t *value, double *number)
{
    const char *text = json_string_value(value);
    if (json_is_number(value))
        *number = json_number_value(value);
    else if (g_strcmp0(text, "NaN") == 0)
        *number = NAN;
    else if (text && g_str_equal(text + (*text == '-'), "Infinity"))
        *number = *text == '-' ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

json_t *ht_zarr_number(double number)
{
    if (!isfinite(number))
        return json_string(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    return number == rint(number) && fabs(number) < 0x1p63 ? json_integer((json_int_t)number)
                                                           : json_real(number);
}
