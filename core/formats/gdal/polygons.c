/* The features that touch the grid are copied to a temporary file when the input is opened, and
 * only their boxes and values stay in memory. A block is then drawn from those that it touches, in
 * the file's order, on any thread and whatever the format was. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/cache_key.h"
#include "base/type.h"
#include "formats/gdal/internal.h"
#include "io/bytes.h"
#include "io/temp_file.h"

/* Each block that a polygon touches goes through all its vertices once a row, so blocks are wide.
 */
enum { BLOCK_WIDTH = 1024, BLOCK_HEIGHT = 128, BATCH_BYTES = 1 << 20 };

typedef struct feature {
    int32_t box[4]; /* left, top, right and bottom */
    double value;
    int64_t end; /* of its geometry in the file, where that of the next one starts */
} feature;

typedef struct reader {
    ht_reader base;
    char *path;
    const ht_gdal_table *gdal;
    ht_file_versions *versions;
    ht_reader *model;
    ht_input input;
    GArray *features;
    int fd;
    GByteArray *unwritten; /* the geometries after the first `written` bytes */
    int64_t written;
} reader;

static const ht_format polygons_format;

/* ---- Drawing ---- */

/* Features that wait to be drawn together. Each shape owns its geometry. */
typedef struct batch {
    GArray *shapes;
    int64_t bytes;
} batch;

static void clear_shape(void *shape)
{
    g_free((void *)((ht_gdal_shape *)shape)->wkb);
}

static bool add_shape(const reader *self, guint index, batch *waiting, GError **error)
{
    const feature *own = &g_array_index(self->features, feature, index);
    int64_t start = index ? own[-1].end : 0, bytes = own->end - start;
    void *wkb = g_malloc(bytes);
    g_array_append_vals(waiting->shapes, (&(ht_gdal_shape){wkb, bytes, own->value}), 1);
    waiting->bytes += bytes;
    return ht_read_at(self->fd, wkb, bytes, start, error);
}

static bool draw_batch(const reader *self, batch *waiting, const ht_view *canvas, GError **error)
{
    bool drawn =
        waiting->shapes->len == 0 ||
        self->gdal->burn((const ht_gdal_shape *)waiting->shapes->data, (int)waiting->shapes->len,
                         self->input.image.ground, canvas, error);
    g_array_set_size(waiting->shapes, 0);
    waiting->bytes = 0;
    return drawn;
}

static bool draw(const reader *self, const ht_view *canvas, GError **error)
{
    g_autoptr(GArray) shapes = g_array_new(FALSE, FALSE, sizeof(ht_gdal_shape));
    g_array_set_clear_func(shapes, clear_shape);
    batch waiting = {.shapes = shapes};
    const int64_t *start = canvas->region.start, *end = canvas->region.end;
    for (guint i = 0; i < self->features->len; i++) {
        const int32_t *box = g_array_index(self->features, feature, i).box;
        if (box[1] >= end[HT_Y] || box[3] <= start[HT_Y] || box[0] >= end[HT_X] ||
            box[2] <= start[HT_X])
            continue;
        if (!add_shape(self, i, &waiting, error) ||
            (waiting.bytes >= BATCH_BYTES && !draw_batch(self, &waiting, canvas, error)))
            return false;
    }
    return draw_batch(self, &waiting, canvas, error);
}

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    const reader *self = source->state;
    const ht_view inside = ht_view_part(block, &source->whole);
    g_auto(ht_view) canvas = {0};
    if (!ht_view_allocate(&canvas, HT_FLOAT64, &inside.region, error))
        return false;
    ht_view_invalidate(&canvas);
    if (!draw(self, &canvas, error))
        return ht_fail_within(error, "%s", self->path);
    int64_t width = ht_extent(&inside.region, HT_X);
    for (int64_t y = 0; y < ht_extent(&inside.region, HT_Y); y++) {
        double *row = (double *)ht_row_of(&canvas, y, 0);
        for (int64_t x = 0; x < width; x++)
            row[x] = isnan(row[x]) ? self->input.image.nodata : row[x];
        ht_row_store(ht_row_of(&inside, y, 0), inside.type, inside.stride[HT_X], row, width);
    }
    return true;
}

/* ---- Opening ---- */

static bool flush(reader *self, GError **error)
{
    if (!ht_write_at(self->fd, self->unwritten->data, self->unwritten->len, self->written, error))
        return ht_fail_within(error, "cannot write a temporary file in %s", g_get_tmp_dir());
    self->written += self->unwritten->len;
    g_byte_array_set_size(self->unwritten, 0);
    return true;
}

static bool take(void *user, const ht_gdal_shape *shape, const int32_t box[4], GError **error)
{
    reader *self = user;
    g_byte_array_append(self->unwritten, shape->wkb, shape->bytes);
    feature own = {
        {box[0], box[1], box[2], box[3]}, shape->value, self->written + self->unwritten->len};
    g_array_append_val(self->features, own);
    return self->unwritten->len < BATCH_BYTES || flush(self, error);
}

/* Whole numbers get the least type that has a value to spare for nodata: 0 if they are all
 * positive, and otherwise the far end of the type. */
static void choose_type(const ht_gdal_scan *scan, ht_image *image)
{
    static const ht_type types[] = {HT_UINT8, HT_UINT16, HT_INT16, HT_UINT32, HT_INT32, HT_INT64};
    image->type = scan->needs_double ? HT_FLOAT64 : HT_FLOAT32;
    image->nodata = NAN;
    for (size_t i = G_N_ELEMENTS(types); scan->whole_numbers && i-- > 0;) {
        const ht_type_facts *facts = ht_facts(types[i]);
        double spare = !(scan->lowest <= 0) ? 0 : facts->is_signed ? facts->lowest : facts->highest;
        if (scan->lowest < facts->lowest || scan->highest > facts->highest ||
            scan->lowest == spare || scan->highest == spare ||
            (facts->is_signed && !(scan->lowest < 0) && types[i] != HT_INT64))
            continue;
        image->type = types[i];
        image->nodata = spare;
    }
}

static void describe(reader *self, const ht_gdal_scan *scan, const ht_source_options *options)
{
    ht_input *input = &self->input;
    ht_image *image = &input->image;
    *input = *self->model->format->image(self->model, 0);
    image->width = input->full_width = scan->grid.width;
    image->height = input->full_height = scan->grid.height;
    memcpy(image->ground, scan->grid.ground, sizeof image->ground);
    choose_type(scan, image);
    /* With `nodata = none`, what lies outside is a valid 0, as gdal_rasterize leaves it. */
    image->has_nodata = options->nodata_choice != HT_NODATA_NONE;
    image->nodata = image->has_nodata ? image->nodata : 0;
    image->may_be_invalid = image->has_nodata || !scan->whole_numbers;
    image->holds = image->type;
    image->bits = input->bits = 8 * ht_facts(image->type)->bytes;
    image->white = options->white != 0 ? options->white : ht_type_white(image->type);
    image->classes = image->categorical = scan->whole_numbers;
    const ht_blocking blocking = {.width = MIN(BLOCK_WIDTH, image->width),
                                  .height = MIN(BLOCK_HEIGHT, image->height),
                                  .access = HT_ACCESS_DECODED,
                                  .thread_bytes = 4 << 20};
    input->pixels =
        (ht_source){ht_region_of(image), image->type, blocking, read_block, .state = self};
}

static bool check_use(const ht_source_options *options, const ht_image *grid, GError **error)
{
    if (!grid)
        return ht_fail(error, HT_REFUSED,
                       "it holds polygons, which have no grid of their own; read it as a second "
                       "input, with `file` in a step");
    if (!grid->georeferenced)
        return ht_fail(error, HT_REFUSED,
                       "its polygons cannot be drawn on the main input, which has no "
                       "georeferencing%s",
                       grid->control_points ? " but control points; set `crs` in [source]" : "");
    return options->nodata_choice != HT_NODATA_VALUE ||
           ht_fail(error, HT_REFUSED, "polygons take only `nodata = none`, which makes outside 0");
}

ht_reader *ht_polygons_open(const ht_gdal_table *gdal, const char *path,
                            const ht_source_options *options, const ht_reader *main, GError **error)
{
    const ht_image *grid = main ? &main->format->image(main, 0)->image : NULL;
    if (!check_use(options, grid, error) || !grid)
        return NULL;
    reader *self = g_new(reader, 1);
    *self = (reader){{&polygons_format, 1},
                     g_strdup(path),
                     gdal,
                     ht_file_versions_new(path, NULL),
                     .features = g_array_new(FALSE, FALSE, sizeof(feature)),
                     .fd = ht_temp_file_open(g_get_tmp_dir(), error),
                     .unwritten = g_byte_array_new()};
    g_autoptr(ht_reader) made = &self->base;
    g_autofree char *name = ht_gdal_name(path), *system = ht_gdal_system_of_image(gdal, main, grid);
    ht_gdal_scan scan = {name,
                         options,
                         {grid->width, grid->height, system, .ground = grid->ground},
                         take,
                         .user = self};
    if (self->fd < 0 || !gdal->scan(&scan, error) || !flush(self, error) ||
        !(self->model = ht_gdal_open_grid(gdal, &scan.grid, error)))
        return NULL;
    describe(self, &scan, options);
    return g_steal_pointer(&made);
}

/* ---- The table ---- */

static const ht_input *image_at(const ht_reader *base, int64_t index G_GNUC_UNUSED)
{
    return &((const reader *)base)->input;
}

static void identify(const ht_reader *base, GArray *key)
{
    const reader *self = (const reader *)base;
    ht_file_versions_identify(self->versions, key);
    ht_gdal_identify_grid(&self->input.image, key);
}

static bool unchanged(const ht_reader *base, GError **error)
{
    return ht_file_versions_unchanged(((const reader *)base)->versions, error);
}

static void close_reader(ht_reader *base)
{
    reader *self = (reader *)base;
    if (self->fd >= 0)
        close(self->fd);
    g_clear_pointer(&self->model, ht_reader_close);
    ht_file_versions_free(self->versions);
    g_array_unref(self->features);
    g_byte_array_unref(self->unwritten);
    g_free(self->path);
    g_free(self);
}

static const ht_format polygons_format = {
    .image = image_at, .identify = identify, .unchanged = unchanged, .close = close_reader};
