/* Wraps a reader of any format, so a TIFF is still decoded by halotile, and the keys that say what
 * its samples mean apply before they are resampled. */
#include <math.h>

#include "base/map.h"
#include "base/type.h"
#include "formats/crs.h"
#include "formats/gdal/warped.h"
#include "formats/geotiff.h"

/* It holds the old blocks that neighbouring new ones have in common. */
enum { CACHE_BYTES = 64 << 20 };

typedef struct reader {
    ht_reader base;
    ht_reader *inner;
    ht_source_options options;
    ht_cache *cache;
    GStringChunk *texts;
    GPtrArray *memory; /* blocks that are freed with the rest */
    ht_warped *images;
} reader;

static const ht_format warp_format;

static const char *keep_text(reader *self, char *text)
{
    g_autofree char *own = text;
    return own ? g_string_chunk_insert_const(self->texts, own) : NULL;
}

/* ---- Patches and systems ---- */

static bool list_patches(reader *self, ht_warped *image, const char *path, GError **error)
{
    const GArray *joined = ht_join_patches(self->inner);
    image->patches = g_new0(ht_warped_patch, joined ? joined->len : 1);
    image->patch_count = joined ? joined->len : 1;
    if (!joined && !ht_patch_of(&image->patches->patch, path, image->old, error))
        return false;
    for (guint i = 0; i < image->patch_count; i++) {
        ht_patch *patch = &image->patches[i].patch;
        if (joined) {
            *patch = g_array_index(joined, ht_patch, i);
            patch->control = patch->control ? g_bytes_ref(patch->control) : NULL;
        }
        char *system = patch->control
                           ? image->gdal->system_of(patch->control)
                           : ht_gdal_system_of_image(image->gdal, self->inner, &patch->image);
        image->patches[i].place =
            (ht_gdal_place){patch->image.width, patch->image.height, keep_text(self, system),
                            patch->control ? NULL : patch->image.ground, patch->control};
    }
    return true;
}

/* Without `crs` or `like`, the new system is the first that a patch states. */
static bool choose_system(reader *self, ht_warped *image, const ht_reader *main, GError **error)
{
    const char *own = NULL, *crs = self->options.crs;
    for (guint i = image->patch_count; i-- > 0;) {
        const ht_warped_patch *patch = &image->patches[i];
        if (crs && !patch->place.system)
            return ht_fail(error, HT_REFUSED,
                           "%s states no coordinate system to reproject from; give it one, as with "
                           "gdal_edit.py -a_srs",
                           patch->patch.path);
        own = patch->place.system ? patch->place.system : own;
    }
    g_autofree char *of_main =
        main ? ht_gdal_system_of_image(image->gdal, main, &main->format->image(main, 0)->image)
             : NULL;
    const char *wanted = crs ? crs : of_main;
    image->grid.system =
        wanted ? keep_text(self, image->gdal->choose_system(wanted, own, crs != NULL, error)) : own;
    if (wanted && !image->grid.system)
        return ht_fail_within(error, "%s", image->patches->patch.path);
    return true;
}

/* A patch that states no system is taken to be in the new one. */
static void find_affine_patches(ht_warped *image)
{
    const char *tried = NULL;
    bool is_same = false;
    for (guint i = 0; i < image->patch_count; i++) {
        ht_warped_patch *patch = &image->patches[i];
        const char *system = patch->place.system;
        const double *ground = patch->place.ground;
        if (ground && system && system != tried) {
            g_autofree char *names = NULL;
            is_same = image->gdal->same_system(system, image->grid.system,
                                               (double[]){ground[0], ground[3]}, &names);
            tried = system;
        }
        patch->is_affine = ground && (!system || is_same);
    }
}

/* ---- The new image ---- */

/* An output takes its metadata from the first part, so each part is said to cover the new grid. */
static void describe_parts(reader *self, ht_warped *image, const ht_input *model)
{
    ht_input *input = &image->input;
    ht_input *first = g_memdup2(input->first, sizeof *first);
    ht_part *parts = g_memdup2(input->parts, input->part_count * sizeof *parts);
    g_ptr_array_add(self->memory, first);
    g_ptr_array_add(self->memory, parts);
    ht_geotiff_relocate(first, model, image->grid.width, image->grid.height, self->memory);
    for (ht_part *part = parts; part < parts + input->part_count; part++) {
        part->region.start[HT_X] = part->region.start[HT_Y] = 0;
        part->region.end[HT_X] = image->grid.width;
        part->region.end[HT_Y] = image->grid.height;
    }
    input->first = first;
    input->parts = parts;
}

/* What is invalid becomes the nodata value, NaN or transparent. Failing those, it takes a mask. */
static void describe(reader *self, ht_warped *image)
{
    const ht_input *model = image->model->format->image(image->model, 0);
    ht_input *input = &image->input;
    *input = *image->old;
    ht_geotiff_relocate(input, model, image->grid.width, image->grid.height, self->memory);
    if (input->parts)
        describe_parts(self, image, model);
    ht_image *own = &input->image;
    /* Joined bands may cover different ground, and alpha speaks only for those of its own patch. */
    bool has_alpha = own->alpha >= 0 && image->patches->patch.region.end[HT_BAND] == own->bands;
    bool is_marked = own->has_nodata || input->nodata_pixel || has_alpha;
    bool needs_mark = !is_marked && (image->has_gaps || image->old->mask);
    bool is_float = ht_facts(own->type)->is_float;
    if (needs_mark && is_float) {
        own->has_nodata = true;
        own->nodata = NAN;
    }
    own->may_be_invalid = is_float || needs_mark || own->has_nodata || input->nodata_pixel;
    ht_warped_serve(image, needs_mark && !is_float);
}

static bool open_image(reader *self, ht_warped *image, const char *path, const ht_reader *main,
                       GError **error)
{
    const ht_image *like = main ? &main->format->image(main, 0)->image : NULL;
    if (!list_patches(self, image, path, error) || !choose_system(self, image, main, error))
        return false;
    find_affine_patches(image);
    if (!ht_warped_choose_grid(image, like, error))
        return false;
    if (!(image->model = ht_gdal_open_grid(image->gdal, &image->grid, error)))
        return ht_fail_within(error, "%s", path);
    describe(self, image);
    g_autofree char *stated = ht_crs_wkt(image->gdal, &image->input.image.system);
    return !self->options.crs || stated ||
           ht_fail(error, HT_REFUSED, "%s: a GeoTIFF cannot state crs = %s; choose another system",
                   path, self->options.crs);
}

/* ---- Opening ---- */

/* Whether all its images are on that grid as they are. If either has no place, size is enough. */
static bool is_on_grid(const ht_reader *inner, const ht_image *grid)
{
    const GArray *patches = ht_join_patches(inner);
    if (patches && (patches->len > 1 || g_array_index(patches, ht_patch, 0).control))
        return false;
    for (int64_t i = 0; i < inner->count; i++) {
        const ht_image *own = &inner->format->image(inner, i)->image;
        if (patches)
            own = &g_array_index(patches, ht_patch, 0).image;
        int64_t offset[2] = {0};
        if (own->width != grid->width || own->height != grid->height || own->control_points ||
            (own->georeferenced && grid->georeferenced &&
             (!ht_grid_offset(grid, own, offset) || offset[HT_X] || offset[HT_Y] ||
              !ht_crs_check_same(grid, own, NULL))))
            return false;
    }
    return true;
}

static bool check_like(const char *path, const ht_image *like, GError **error)
{
    if (!like)
        return ht_fail(error, HT_REFUSED, "%s: like = source is only for a second input", path);
    return like->georeferenced ||
           ht_fail(error, HT_REFUSED,
                   "%s: like = source needs a main input with georeferencing; to match its size "
                   "alone, use a step `resize like=source`",
                   path);
}

ht_reader *ht_warp_open(ht_reader *inner, const char *path, const ht_source_options *options,
                        const ht_reader *main, GError **error)
{
    main = options->like_source ? main : NULL;
    const ht_image *like = main ? &main->format->image(main, 0)->image : NULL;
    if (like && is_on_grid(inner, like))
        return inner;
    reader *self = g_new(reader, 1);
    *self = (reader){{&warp_format, inner->count},
                     inner,
                     *options,
                     ht_cache_new(CACHE_BYTES),
                     g_string_chunk_new(4096),
                     g_ptr_array_new_with_free_func(g_free),
                     g_new0(ht_warped, inner->count)};
    g_autoptr(ht_reader) made = &self->base;
    if (options->like_source && !check_like(path, like, error))
        return NULL;
    const ht_gdal_table *gdal = ht_gdal_module("to put it on another grid needs GDAL", error);
    if (!gdal) {
        ht_fail_within(error, "%s", path);
        return NULL;
    }
    path = keep_text(self, g_strdup(path));
    for (int64_t i = 0; i < inner->count; i++) {
        ht_warped *image = &self->images[i];
        *image =
            (ht_warped){gdal, &self->options, self->cache, .old = inner->format->image(inner, i)};
        g_mutex_init(&image->lock);
        if (!open_image(self, image, path, main, error))
            return NULL;
    }
    return g_steal_pointer(&made);
}

/* ---- The table ---- */

static const ht_input *image_at(const ht_reader *base, int64_t index)
{
    return &((const reader *)base)->images[index].input;
}

static void identify(const ht_reader *base, GArray *key)
{
    const reader *self = (const reader *)base;
    self->inner->format->identify(self->inner, key);
    ht_gdal_identify_grid(&self->images->input.image, key);
}

static bool unchanged(const ht_reader *base, GError **error)
{
    const ht_reader *inner = ((const reader *)base)->inner;
    return !inner->format->unchanged || inner->format->unchanged(inner, error);
}

static void close_image(ht_warped *image)
{
    ht_warped_free_mappings(image);
    for (guint i = 0; i < image->patch_count; i++)
        g_clear_pointer(&image->patches[i].patch.control, g_bytes_unref);
    g_free(image->patches);
    g_clear_pointer(&image->model, ht_reader_close);
    g_mutex_clear(&image->lock);
}

static void close_reader(ht_reader *base)
{
    reader *self = (reader *)base;
    for (int64_t i = 0; i < base->count && self->images[i].gdal; i++)
        close_image(&self->images[i]);
    ht_cache_free(self->cache);
    ht_reader_close(self->inner);
    g_string_chunk_free(self->texts);
    g_ptr_array_unref(self->memory);
    g_free(self->images);
    g_free(self);
}

static const ht_format warp_format = {
    .image = image_at, .identify = identify, .unchanged = unchanged, .close = close_reader};
