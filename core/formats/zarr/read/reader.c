/* Opening goes from the path to one array: through a collection that has a single image, then
 * through the image's list of levels. It reads only metadata. describe.c does the rest. */
#include "formats/zarr/read/reader.h"

#include <inttypes.h>

#include "base/cache_key.h"
#include "base/type.h"
#include "formats/zarr/read/collection.h"
#include "formats/zarr/table.h"
#include "io/identity.h"
#include "io/url.h"

enum { MOST_BANDS = 4096 };

static const char *level_name(const json_t *multiscale, size_t level)
{
    return ht_zarr_text(json_array_get(json_object_get(multiscale, "datasets"), level), "path");
}

/* `axes` of several letters needs `channels` or `slices`, so those may state what the array has. */
static bool check_keys(const ht_source_options *options, const ht_region *whole, GError **error)
{
    if ((options->channels && options->channels != whole->end[HT_BAND]) ||
        (options->slices && options->slices != whole->end[HT_Z]))
        return ht_fail(error, HT_REFUSED,
                       "channels and slices in [source] must be the array's own sizes, which are "
                       "%" PRId64 " and %" PRId64,
                       whole->end[HT_BAND], whole->end[HT_Z]);
    const char *key = options->page_range_count ? "pages"
                      : options->layer          ? "layer"
                      : options->attribute      ? "attribute"
                                                : NULL;
    return !key ||
           ht_fail(error, HT_REFUSED,
                   "%s in [source] does not apply to Zarr; choose an image by its path", key);
}

/* Replaces a collection by its image, if it has only one. */
static bool enter_collection(ht_zarr_node *node, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!ht_zarr_find_images(node, paths, error))
        return false;
    const char *first = paths->pdata[0];
    if (paths->len > 1)
        return ht_fail(error, HT_REFUSED,
                       "it holds %u images; name one, such as %s, or run them all into a folder",
                       paths->len, first);
    ht_zarr_node_clear(node);
    if (!ht_zarr_node_open(node, first, error))
        return ht_fail_within(error, "%s", first);
    return node->is_array || ht_zarr_multiscale(node) ||
           ht_fail(error, HT_FAILED, "%s has no \"multiscales\", so it is not an image", first);
}

/* An array that is named by its own path, as in cells.zarr/1, may be a level of an image. It then
 * has that image's axes, voxel sizes and channels. */
static void find_group_above(ht_zarr_reader *self)
{
    g_autofree char *above = ht_path_folder(self->node.path), *name = ht_path_name(self->node.path);
    json_t *multiscale =
        ht_zarr_node_probe(&self->group, above, NULL) ? ht_zarr_multiscale(&self->group) : NULL;
    for (self->level = 0; level_name(multiscale, self->level); self->level++)
        if (g_str_equal(level_name(multiscale, self->level), name)) {
            self->multiscale = multiscale;
            return;
        }
    self->level = 0;
    ht_zarr_node_clear(&self->group);
}

static bool find_array(ht_zarr_reader *self, int level, GError **error)
{
    if (!ht_zarr_node_open(&self->group, self->path, error))
        return false;
    if (!self->group.is_array && !ht_zarr_multiscale(&self->group) &&
        !enter_collection(&self->group, error))
        return false;
    if (self->group.is_array) {
        self->node = self->group;
        self->group = (ht_zarr_node){0};
        find_group_above(self);
        return level == 0 ||
               ht_fail(error, HT_REFUSED, "there is no pyramid level %d, since this is one array",
                       level);
    }
    self->multiscale = ht_zarr_multiscale(&self->group);
    self->level = level;
    size_t count = json_array_size(json_object_get(self->multiscale, "datasets"));
    if (count && self->level >= count)
        return ht_fail(error, HT_REFUSED, "there is no pyramid level %d; the last is level %zu",
                       level, count - 1);
    return ht_zarr_node_open_child(&self->node, &self->group, level_name(self->multiscale, level),
                                   error);
}

static bool open_image(ht_zarr_reader *self, const ht_source_options *options, GError **error)
{
    if (!find_array(self, options->level, error))
        return false;
    if (json_object_get(self->multiscale, "coordinateSystems"))
        return ht_fail(error, HT_FAILED, "its NGFF is newer than 0.5, which halotile reads");
    if (!ht_zarr_array_parse(&self->array, &self->node, error) ||
        !ht_zarr_axes_find(&self->source.axes, &self->array,
                           json_object_get(self->multiscale, "axes"), options, error))
        return false;
    int64_t bands = ht_zarr_size_along(&self->source.axes, self->array.shape, HT_BAND);
    if (bands > MOST_BANDS)
        return ht_fail(error, HT_FAILED, "%" PRId64 " bands are over the limit of 4,096", bands);
    if (!ht_path_is_url(self->node.path))
        (void)stat(self->node.path, &self->folder);
    self->source.array = &self->array;
    self->source.chunks = ht_zarr_chunks_new(&self->array);
    self->input.pixels = ht_zarr_source_serve(&self->source);
    return check_keys(options, &self->input.pixels.whole, error) &&
           ht_zarr_describe(self, options, error);
}

ht_reader *ht_zarr_open(const ht_location *location, const ht_source_options *options,
                        const ht_reader *main G_GNUC_UNUSED, GError **error)
{
    ht_zarr_reader *self = g_new0(ht_zarr_reader, 1);
    self->base = (ht_reader){&ht_zarr_format, 1};
    self->path = g_strdup(location->path);
    if (open_image(self, options ? options : &(ht_source_options){0}, error))
        return &self->base;
    ht_zarr_close(&self->base);
    ht_fail_within(error, "%s", location->path);
    return NULL;
}

void ht_zarr_close(ht_reader *base)
{
    ht_zarr_reader *self = (ht_zarr_reader *)base;
    g_clear_pointer(&self->source.chunks, ht_zarr_chunks_free);
    ht_zarr_node_clear(&self->node);
    ht_zarr_node_clear(&self->group);
    g_free(self->labels);
    g_free(self->units);
    g_free(self->path);
    g_free(self);
}

const ht_input *ht_zarr_image(const ht_reader *base, int64_t index G_GNUC_UNUSED)
{
    return &((const ht_zarr_reader *)base)->input;
}

bool ht_zarr_measure_level(const ht_zarr_reader *reader, size_t level, ht_region *whole,
                           GError **error)
{
    const char *name = level_name(reader->multiscale, level);
    g_auto(ht_zarr_node) node = {0};
    ht_zarr_array array;
    *whole = reader->input.pixels.whole;
    if (level == reader->level)
        return true;
    if (!ht_zarr_node_open_child(&node, &reader->group, name, error))
        return false;
    if (!ht_zarr_array_measure(&array, &node, error))
        return ht_fail_within(error, "%s", name);
    for (int axis = 0; axis < HT_AXES; axis++)
        whole->end[axis] = ht_zarr_size_along(&reader->source.axes, array.shape, axis);
    return array.rank == reader->array.rank ||
           ht_fail(error, HT_FAILED, "its levels differ in their number of dimensions");
}

void ht_zarr_identify(const ht_reader *base, GArray *key)
{
    const ht_zarr_reader *self = (const ht_zarr_reader *)base;
    g_autofree char *stamp = ht_zarr_stamp(self->node.path),
                    *shown = ht_path_public(self->node.path);
    ht_cache_key_add_bytes(key, shown, strlen(shown));
    if (stamp)
        ht_cache_key_add_bytes(key, stamp, strlen(stamp));
}

/* Chunks of a store that has been deleted or moved would seem never to have been written. A change
 * within a folder of chunks is not noticed, since that would take a look at every file. */
bool ht_zarr_unchanged(const ht_reader *base, GError **error)
{
    const ht_zarr_reader *self = (const ht_zarr_reader *)base;
    const struct stat *then = &self->folder;
    struct stat now;
    if (ht_path_is_url(self->node.path) ||
        (stat(self->node.path, &now) == 0 && ht_same_file(&now, then) &&
         now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == then->st_mtim.tv_nsec))
        return true;
    return ht_fail(error, HT_FAILED, "%s: the store changed while it was being read; run again",
                   self->path);
}

double ht_zarr_guess_bytes(const char *path)
{
    g_autoptr(ht_reader) reader =
        ht_path_is_url(path) ? NULL : ht_zarr_open(&(ht_location){.path = path}, NULL, NULL, NULL);
    const ht_source *pixels = reader ? &ht_zarr_image(reader, 0)->pixels : NULL;
    return pixels ? (double)ht_region_samples(&pixels->whole) * ht_facts(pixels->type)->bytes : 0;
}
