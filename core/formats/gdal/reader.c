/* A raster's description is that of its model, with the real size, and its blocks come from the
 * module. So nodata, scales, labels and georeferencing follow the very rules that a TIFF's do. */
#include <math.h>
#include <string.h>

#include "base/cache_key.h"
#include "formats/crs.h"
#include "formats/gdal/internal.h"
#include "formats/geotiff.h"
#include "io/sides.h"
#include "io/url.h"

typedef struct reader {
    ht_reader base;
    char *path;
    const ht_gdal_table *gdal;
    ht_gdal_raster *raster;
    const ht_gdal_facts *facts;
    ht_reader *model;
    ht_file_versions *versions;
    GPtrArray *memory; /* blocks that are freed with the rest */
    ht_input input;
    ht_source mask;
} reader;

static const reader *reader_of(const ht_reader *base)
{
    return (const reader *)base;
}

/* ---- Blocks ---- */

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    const reader *self = source->state;
    const ht_view inside = ht_view_part(block, &source->whole);
    return self->gdal->read(self->raster, &inside, error) ||
           ht_gdal_fail_with_servers(self->path, error);
}

static bool read_mask(const ht_source *source, const ht_view *block, GError **error)
{
    const reader *self = source->state;
    const ht_view inside = ht_view_part(block, &source->whole);
    return self->gdal->read_mask(self->raster, &source->whole, &inside, error) ||
           ht_gdal_fail_with_servers(self->path, error);
}

/* A mask usually has the blocks of its image. */
void ht_gdal_shrink_mask(ht_reader *base, int64_t width, int64_t height)
{
    reader *self = (reader *)base;
    const ht_blocking *own = &self->facts->blocking;
    self->mask = (ht_source){{.end = {width, height, 1, 1, 1}},
                             HT_UINT8,
                             {.width = MIN(own->width, width),
                              .height = MIN(own->height, height),
                              .access = HT_ACCESS_DECODED},
                             read_mask,
                             .state = self};
}

/* ---- Opening ---- */

static void describe(reader *self, const ht_source_options *options)
{
    const ht_gdal_facts *facts = self->facts;
    ht_input *input = &self->input;
    ht_image *image = &input->image;
    *input = *self->model->format->image(self->model, 0);
    image->width = input->full_width = facts->width;
    image->height = input->full_height = facts->height;
    /* Samples of 12 or 15 bits are stored in 16, as most programs expect. */
    if (facts->bits && options->white == 0)
        image->white = ldexp(1, facts->bits) - 1;
    ht_geotiff_orient(input, facts->orientation, self->memory);
    input->pixels =
        (ht_source){ht_region_of(image), image->type, facts->blocking, read_block, .state = self};
    ht_gdal_shrink_mask(&self->base, image->width, image->height);
    input->mask = facts->has_mask ? &self->mask : NULL;
    image->may_be_invalid |= facts->has_mask;
}

/* GDAL finds the others in any letter case. */
static char *name_for_gdal(const ht_side *side)
{
    return side->kind <= HT_SIDE_OVERVIEWS ? g_strdup(side->usual_name)
                                           : g_path_get_basename(side->path);
}

/* `sides` may be NULL. The error does not name the file. */
static ht_reader *open_raster(const ht_gdal_table *gdal, const char *path,
                              const ht_source_options *options, const GArray *sides, GError **error)
{
    guint count = sides ? sides->len : 0;
    g_autofree const char **paths = g_new0(const char *, count + 1);
    g_auto(GStrv) names = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++) {
        paths[i] = g_array_index(sides, ht_side, i).path;
        names[i] = name_for_gdal(&g_array_index(sides, ht_side, i));
    }
    g_autofree char *name = ht_gdal_name(path);
    reader *self = g_new(reader, 1);
    *self = (reader){{&ht_gdal_format, 1},
                     g_strdup(path),
                     gdal,
                     .versions = ht_file_versions_new(path, sides),
                     .memory = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(ht_reader) made = &self->base;
    const ht_gdal_request request = {name, options, sides ? paths : NULL,
                                     (const char *const *)names};
    if (!(self->raster = gdal->open(&request, &self->facts, error)) ||
        !(self->model = ht_geotiff_open(self->facts->model, options, error)))
        return NULL;
    describe(self, options);
    return g_steal_pointer(&made);
}

ht_reader *ht_gdal_open_with_sides(const char *path, const ht_source_options *options,
                                   const GArray *sides, GError **error)
{
    g_autofree char *purpose =
        g_strdup_printf("its side file %s needs GDAL", g_array_index(sides, ht_side, 0).path);
    const ht_gdal_table *gdal = ht_gdal_module(purpose, error);
    ht_reader *made = gdal ? open_raster(gdal, path, options, sides, error) : NULL;
    if (!made)
        ht_fail_within(error, "%s", path);
    return made;
}

/* Returns a picture's side files if one is spelt in a way that GDAL would not try, and else NULL.
 * Other formats have further files of their own, which only GDAL knows. */
static GArray *find_oddly_spelt_sides(const char *path)
{
    if (ht_gdal_claims(path) || ht_path_is_url(path) ||
        !g_regex_match_simple("\\.(png|jpe?g|jp2|gif|bmp|webp)$", path,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return NULL;
    g_autoptr(GArray) sides = ht_sides_find(path, false);
    for (guint i = 0; i < sides->len; i++) {
        const ht_side *side = &g_array_index(sides, ht_side, i);
        if (side->kind <= HT_SIDE_WORLD && !g_str_has_suffix(side->path, side->usual_name))
            return g_steal_pointer(&sides);
    }
    return NULL;
}

static bool check_keys(const ht_source_options *options, GError **error)
{
    return options->page_range_count == 0 || options->pages[0].first == 1 ||
           ht_fail(error, HT_REFUSED,
                   "`pages` is for TIFFs; choose a variable with `layer`, or bands with `bands`");
}

static ht_reader *open_either(const char *path, const ht_source_options *options,
                              const ht_reader *main, GError **error)
{
    const ht_gdal_table *gdal = ht_gdal_module("this is not a TIFF file, so it needs GDAL", error);
    if (!gdal || !check_keys(options, error))
        return NULL;
    if (options->attribute || ht_gdal_is_feature_text(path))
        return ht_polygons_open(gdal, path, options, main, error);
    g_autoptr(GArray) sides = find_oddly_spelt_sides(path);
    g_autoptr(GError) cause = NULL;
    ht_reader *made = open_raster(gdal, path, options, sides, &cause);
    if (!made && cause->code == HT_GDAL_IS_VECTOR)
        return ht_polygons_open(gdal, path, options, main, error);
    if (!made)
        g_propagate_error(error, g_steal_pointer(&cause));
    return made;
}

static ht_reader *open_reader(const ht_location *location, const ht_source_options *options,
                              const ht_reader *main, GError **error)
{
    ht_reader *made = open_either(location->path, options, main, error);
    if (!made)
        ht_gdal_fail_with_servers(location->path, error);
    return made;
}

/* ---- For the rest of GDAL's part ---- */

bool ht_gdal_has_several_nodata(const ht_reader *base)
{
    return reader_of(base)->facts->has_several_nodata;
}

char *ht_gdal_system_of_image(const ht_gdal_table *gdal, const ht_reader *base,
                              const ht_image *image)
{
    return base->format == &ht_gdal_format ? g_strdup(reader_of(base)->facts->system)
                                           : ht_crs_wkt(gdal, &image->system);
}

ht_reader *ht_gdal_open_grid(const ht_gdal_table *gdal, const ht_gdal_place *grid, GError **error)
{
    g_autoptr(GBytes) model = gdal->model_of(grid, error);
    return model ? ht_geotiff_open(model, &(ht_source_options){0}, error) : NULL;
}

void ht_gdal_identify_grid(const ht_image *image, GArray *key)
{
    const ht_system *system = &image->system;
    HT_CACHE_KEY_ADD(key, (double)image->width, (double)image->height);
    g_array_append_vals(key, image->ground, G_N_ELEMENTS(image->ground));
    ht_cache_key_add_bytes(key, system->keys, system->key_words * sizeof *system->keys);
    g_array_append_vals(key, system->numbers, system->number_count);
}

/* ---- The table ---- */

static const ht_input *image_at(const ht_reader *base, int64_t index G_GNUC_UNUSED)
{
    return &reader_of(base)->input;
}

static json_t *size_of(int64_t width, int64_t height)
{
    return json_pack("{sIsI}", "width", (json_int_t)width, "height", (json_int_t)height);
}

/* It is the model's report, less what that says of how a TIFF is stored. */
static json_t *report(const ht_reader *base)
{
    static const char *const of_tiff[] = {"photometric", "layout", "block", "planar",
                                          "compression"};
    const reader *self = reader_of(base);
    const ht_gdal_facts *facts = self->facts;
    json_auto_t *of_model = self->model->format->report(self->model);
    json_t *images = json_object_get(of_model, "images"), *image = json_array_get(images, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(of_tiff); i++)
        json_object_del(image, of_tiff[i]);
    json_object_update_new(image, size_of(facts->width, facts->height));
    if (facts->bits)
        json_object_set_new(image, "white", json_integer((json_int_t)self->input.image.white));
    json_object_set_new(image, "mask", json_boolean(facts->has_mask));
    if (facts->orientation > 1)
        json_object_set_new(image, "orientation", json_integer(facts->orientation));
    json_auto_t *levels = json_array();
    for (guint i = 0; i < facts->levels->len; i += 2)
        json_array_append_new(levels, size_of(g_array_index(facts->levels, int64_t, i),
                                              g_array_index(facts->levels, int64_t, i + 1)));
    if (json_array_size(levels))
        json_object_set(image, "levels", levels);
    return json_pack("{sssssO}", "kind", "gdal", "driver", facts->driver, "images", images);
}

static void identify(const ht_reader *base, GArray *key)
{
    ht_file_versions_identify(reader_of(base)->versions, key);
}

static bool unchanged(const ht_reader *base, GError **error)
{
    return ht_file_versions_unchanged(reader_of(base)->versions, error);
}

static void close_reader(ht_reader *base)
{
    reader *self = (reader *)base;
    g_clear_pointer(&self->model, ht_reader_close);
    if (self->raster)
        self->gdal->close(self->raster);
    ht_file_versions_free(self->versions);
    g_ptr_array_unref(self->memory);
    g_free(self->path);
    g_free(self);
}

static const char *const usual_endings[] = {
    ".vrt", ".jp2", ".j2k", ".png",  ".jpg", ".jpeg",  ".webp", ".gif",     ".bmp", ".nc",
    ".asc", ".hgt", ".img", ".bil",  ".bsq", ".bip",   ".gpkg", ".ntf",     ".h5",  ".hdf",
    ".zip", ".gz",  ".shp", ".grb2", ".fgb", ".grib2", ".json", ".geojson", NULL};

const ht_format ht_gdal_format = {.name = "GDAL",
                                  .endings = {usual_endings},
                                  .open = open_reader,
                                  .image = image_at,
                                  .report = report,
                                  .identify = identify,
                                  .unchanged = unchanged,
                                  .close = close_reader,
                                  .claims = ht_gdal_claims,
                                  .companions = ht_gdal_companions,
                                  .stamp = ht_gdal_stamp};
