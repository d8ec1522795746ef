/* A PNG is one stream from the top row down, but a sweep brings tiles in any order. So the tiles go
 * to a temporary file of raw rows, called the spool, and are turned upright on the way. At the end,
 * one thread encodes the PNG from the spool. Memory holds a few rows, whatever the height. */
#include "formats/png/table.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/mask.h"
#include "formats/png/form.h"
#include "formats/png/provenance.h"
#include "io/atomic_file.h"
#include "io/bytes.h"
#include "io/temp_file.h"

#define SPOOL "its raw rows, which the `tmp_dir` option can move"

enum {
    ROWS_IN_MEMORY = 8, /* ours and libpng's, which tries each of its filters on a row */
    OTHER_BYTES = 2048  /* the most that the signature, a palette and the small chunks take */
};

typedef struct ht_png_writer ht_png_writer;

/* The pixels or the mask, as upright rows in the spool. */
typedef struct layer {
    ht_sink sink;
    ht_png_writer *writer;
    int64_t start, pixel_bytes;
    void *row; /* while the file is encoded */
} layer;

struct ht_png_writer {
    ht_writer base;
    ht_write_request request;
    ht_png_form form;
    layer pixels, mask;
    atomic_bool hides; /* the mask has had a zero */
    ht_atomic_file *file;
    int spool;
    void *converted; /* a row, while the file is encoded */
};

/* ---- Into the spool ---- */

static void mirror(ht_view *view, ht_axis axis, int64_t size)
{
    int64_t start = view->region.start[axis];
    view->data = (char *)view->data + (ht_extent(&view->region, axis) - 1) * view->stride[axis];
    view->stride[axis] = -view->stride[axis];
    view->region.start[axis] = size - view->region.end[axis];
    view->region.end[axis] = size - start;
}

/* Returns a view of the same samples, at the places where a viewer shows them. */
static ht_view turn_upright(ht_view view, const ht_target *target)
{
    int orientation = target->orientation;
    if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8)
        mirror(&view, HT_X, target->image.width);
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7)
        mirror(&view, HT_Y, target->image.height);
    ht_view turned = view;
    for (int axis = HT_X; axis <= HT_Y && orientation >= 5; axis++) {
        turned.region.start[axis] = view.region.start[!axis];
        turned.region.end[axis] = view.region.end[!axis];
        turned.stride[axis] = view.stride[!axis];
    }
    return turned;
}

static int64_t offset_of(const layer *self, int64_t x, int64_t y)
{
    return self->start + (y * self->writer->form.header.width + x) * self->pixel_bytes;
}

/* Only a depth under 8 bits needs this: any other is stored in the whole of its type. */
static bool check_depth(const ht_png_writer *writer, const uint8_t *samples, int64_t count,
                        GError **error)
{
    int bits = writer->request.targets->bits;
    unsigned seen = 0;
    for (int64_t i = 0; bits < 8 && i < count; i++)
        seen |= samples[i];
    return bits >= 8 || seen >> bits == 0 || ht_fail_as_too_wide(error, bits);
}

static bool put(const ht_sink *sink, const ht_view *view, GError **error)
{
    const layer *self = sink->state;
    ht_png_writer *writer = self->writer;
    ht_region whole = ht_region_of(&writer->request.targets->image);
    ht_view part = ht_view_part(view, &whole);
    if (self == &writer->mask && !writer->hides && ht_mask_hides(&part))
        writer->hides = true;
    part = turn_upright(part, writer->request.targets);
    ht_region line = part.region;
    int64_t bytes = ht_extent(&line, HT_X) * self->pixel_bytes;
    g_autofree uint8_t *row = g_malloc(bytes);
    for (; line.start[HT_Y] < part.region.end[HT_Y]; line.start[HT_Y]++) {
        line.end[HT_Y] = line.start[HT_Y] + 1;
        ht_view dense = ht_view_dense(row, part.type, &line, false);
        ht_view_copy(&dense, &part);
        if (self == &writer->pixels && !check_depth(writer, row, bytes, error))
            return ht_fail_within(error, "cannot write %s", writer->request.path);
        if (!ht_write_at(writer->spool, row, bytes,
                         offset_of(self, line.start[HT_X], line.start[HT_Y]), error))
            return ht_fail_within(error, "cannot write %s: " SPOOL, writer->request.path);
    }
    return true;
}

static void init_layer(layer *self, ht_png_writer *writer, int64_t start, int64_t pixel_bytes)
{
    const ht_image *image = &writer->request.targets->image;
    int64_t width = writer->form.header.width;
    /* A block is what becomes one row, so that the planner favours tiles that take few writes. */
    *self = (layer){.sink = {.blocking = {.width = width == image->width ? width : 1,
                                          .height = 1,
                                          .access = HT_ACCESS_DIRECT,
                                          .thread_bytes = ROWS_IN_MEMORY * width * pixel_bytes},
                             .put = put,
                             .state = self},
                    .writer = writer,
                    .start = start,
                    .pixel_bytes = pixel_bytes};
}

static ht_writer *create(const ht_write_request *request, GError **error)
{
    if (!ht_png_check(request, error))
        return NULL;
    const ht_image *image = &request->targets->image;
    ht_png_writer *writer = g_new0(ht_png_writer, 1);
    writer->base.format = &ht_png_format;
    writer->request = *request;
    writer->spool = -1;
    ht_png_form_choose(&writer->form, request, false);
    init_layer(&writer->pixels, writer, 0, (int64_t)image->bands * ht_facts(image->type)->bytes);
    init_layer(&writer->mask, writer,
               ht_product(image->width * image->height, writer->pixels.pixel_bytes), 1);
    return &writer->base;
}

static void free_writer(ht_writer *base)
{
    ht_png_writer *writer = (ht_png_writer *)base;
    if (writer->spool >= 0)
        close(writer->spool);
    ht_atomic_file_free(writer->file);
    g_free(writer->pixels.row);
    g_free(writer->mask.row);
    g_free(writer->converted);
    g_free(writer);
}

static const ht_sink *sink(const ht_writer *base, int64_t image G_GNUC_UNUSED, bool mask)
{
    const ht_png_writer *writer = (const ht_png_writer *)base;
    return mask ? &writer->mask.sink : &writer->pixels.sink;
}

static int depth(const ht_writer *base, int64_t image G_GNUC_UNUSED)
{
    const ht_target *target = ((const ht_png_writer *)base)->request.targets;
    return target->bits < 8 ? target->bits : 8 * ht_facts(target->image.type)->bytes;
}

/* The size counts both the spool and the PNG, which may lie on one disk. Deflate can make noise a
 * little larger. */
static json_t *explain(const ht_writer *base)
{
    const ht_png_writer *writer = (const ht_png_writer *)base;
    const ht_target *target = writer->request.targets;
    ht_png_form largest;
    ht_png_form_choose(&largest, &writer->request, target->masked);
    const ht_png_header *header = &largest.header;
    double encoded = (header->colours + header->alpha) * header->bits / 8.0;
    double row = (double)header->width *
                 ((double)writer->pixels.pixel_bytes + target->masked + encoded * (1 + 1.0 / 64));
    double bytes = (row + 2) * (double)header->height + (double)header->profile_bytes +
                   (double)strlen(header->texts[0].key ? header->texts[0].text : "") + OTHER_BYTES;
    return json_pack("{ss s[II] sb ss si ss sI}", "layout", "rows", "block",
                     (json_int_t)header->width, (json_int_t)1, "planar", false, "type",
                     ht_facts(target->image.type)->name, "bits", writer->form.header.bits,
                     "compression", "deflate", "bytes", (json_int_t)MIN(bytes, 0x1p62));
}

static bool name_the_file(const ht_png_writer *writer, GError **error)
{
    return ht_fail_within(error, "cannot write %s", writer->request.path);
}

/* Under MPI the spool lies beside the output, since all ranks write to it and `tmp_dir` may be
 * local to one host. */
static bool begin(ht_writer *base, GError **error)
{
    ht_png_writer *writer = (ht_png_writer *)base;
    const ht_write_request *request = &writer->request;
    const ht_image *image = &request->targets->image;
    writer->file = ht_atomic_file_share(request->comm, request->path, request->overwrite, error);
    if (!writer->file)
        return name_the_file(writer, error);
    g_autofree char *beside = g_path_get_dirname(request->path);
    int64_t bytes = ht_product(image->width * image->height,
                               writer->pixels.pixel_bytes + request->targets->masked);
    writer->spool = ht_temp_file_share(
        request->comm, request->tmp_dir && !request->comm ? request->tmp_dir : beside, bytes,
        error);
    return writer->spool >= 0 || ht_fail_within(error, "cannot write %s: " SPOOL, request->path);
}

/* ---- Out of the spool ---- */

static bool load_row(layer *self, int64_t y, GError **error)
{
    int64_t bytes = self->writer->form.header.width * self->pixel_bytes;
    if (!self->row)
        self->row = g_malloc(bytes);
    return ht_read_at(self->writer->spool, self->row, bytes, offset_of(self, 0, y), error);
}

static const void *next_row(void *user, int64_t y, GError **error)
{
    ht_png_writer *writer = user;
    if (!load_row(&writer->pixels, y, error) ||
        (writer->hides && !load_row(&writer->mask, y, error)))
        return NULL;
    if (!writer->form.converts)
        return writer->pixels.row;
    ht_png_form_convert(&writer->form, writer->converted, writer->pixels.row, writer->mask.row);
    return writer->converted;
}

static bool encode(ht_png_writer *writer, GError **error)
{
    const ht_write_request *request = &writer->request;
    const ht_png_header *header = &writer->form.header;
    ht_png_form_choose(&writer->form, request, writer->hides);
    if (writer->form.converts)
        writer->converted = g_malloc_n(header->width, (header->colours + 1) * header->bits / 8);
    if (ht_image_is_placed(&request->targets->image))
        ht_say(request->log, HT_WARNING, "%s: a PNG has no georeferencing; a .tif would keep it",
               request->path);
    return ht_png_encode(header, next_row, writer, ht_atomic_file_fd(writer->file), error);
}

static bool finish(ht_writer *base, GError **error)
{
    ht_png_writer *writer = (ht_png_writer *)base;
    ht_comm *comm = writer->request.comm;
    int64_t hides = writer->hides;
    if (!ht_shared_sum(comm, &hides, 1, error) || !ht_file_exchange(comm, writer->spool, error))
        return name_the_file(writer, error);
    writer->hides = hides > 0;
    return ((!ht_shared_is_root(comm) || encode(writer, error)) &&
            ht_atomic_file_settle(writer->file, writer->request.sync, error)) ||
           name_the_file(writer, error);
}

static bool commit(ht_writer *base, GError **error)
{
    ht_png_writer *writer = (ht_png_writer *)base;
    return ht_atomic_file_publish(writer->file, writer->request.sync, error) ||
           name_the_file(writer, error);
}

static const char *const endings[] = {".png", NULL};

const ht_format ht_png_format = {.name = "PNG",
                                 .endings.usual = endings,
                                 .create = create,
                                 .sink = sink,
                                 .depth = depth,
                                 .explain = explain,
                                 .begin = begin,
                                 .finish = finish,
                                 .commit = commit,
                                 .free = free_writer,
                                 .provenance = ht_png_load_provenance};
