/* The format of an ht_buffer: an image in the caller's memory, with any strides. It has no place
 * for georeferencing or an orientation. Reading and writing are copies between views. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/type.h"
#include "formats/buffer.h"

static const ht_format memory_format;

enum { MOST_BANDS = 4096, BLOCK_WIDTH = 256, BLOCK_HEIGHT = 64, BLOCK_BYTES = 256 << 10 };

/* A buffer that has been checked, with its planes along z and t as its `frames` says. */
typedef struct array {
    ht_view view;
    uintptr_t first, end; /* around all its bytes */
} array;

static bool check_shape(const ht_buffer *buffer, GError **error)
{
    if (buffer->type < HT_UINT8 || buffer->type > HT_FLOAT64)
        return ht_fail(error, HT_REFUSED, "its type, %d, is unknown", (int)buffer->type);
    if (MIN(buffer->width, buffer->height) < 1 || buffer->planes < 0 ||
        MAX(MAX(buffer->width, buffer->height), buffer->planes) > INT32_MAX)
        return ht_fail(error, HT_REFUSED, "its sides must be from 1 to %d", INT32_MAX);
    if (buffer->frames < 0 || MAX(buffer->planes, 1) % MAX(buffer->frames, 1) != 0)
        return ht_fail(error, HT_REFUSED, "its planes must divide evenly into its frames");
    if (buffer->bands < 0 || buffer->bands > MOST_BANDS)
        return ht_fail(error, HT_REFUSED, "its bands must be from 1 to %d", MOST_BANDS);
    if (MAX(buffer->bands, 1) < (buffer->rgb ? 3 : 1) + buffer->alpha)
        return ht_fail(error, HT_REFUSED, "it has too few bands for `rgb` or `alpha`");
    if (buffer->binary && buffer->type != HT_UINT8)
        return ht_fail(error, HT_REFUSED, "it is binary, so its type must be HT_UINT8");
    return true;
}

static bool check_array(const ht_buffer *buffer, array *to, GError **error)
{
    if (!check_shape(buffer, error))
        return false;
    ht_view *view = &to->view;
    const int64_t frames = MAX(buffer->frames, 1), depth = MAX(buffer->planes, 1) / frames;
    *view =
        (ht_view){buffer->data,
                  buffer->type,
                  {.end = {buffer->width, buffer->height, depth, frames, MAX(buffer->bands, 1)}},
                  {buffer->x_stride, buffer->y_stride, buffer->plane_stride, buffer->frame_stride,
                   buffer->band_stride}};

    static const ht_axis order[] = {HT_BAND, HT_X, HT_Y, HT_Z, HT_T};
    int64_t dense = ht_facts(view->type)->bytes;
    to->first = (uintptr_t)buffer->data;
    to->end = to->first + dense;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        int64_t *stride = &view->stride[order[i]], count = view->region.end[order[i]];
        if (!*stride && !buffer->exact_strides)
            *stride = order[i] == HT_T ? view->stride[HT_Z] * depth : dense;
        if (fabs((double)*stride) * (double)count > 0x1p60)
            return ht_fail(error, HT_REFUSED, "it is larger than any memory; check its strides");
        dense = llabs(*stride) * count;
        *(*stride < 0 ? &to->first : &to->end) += (uintptr_t)(*stride * (count - 1));
    }
    if (fabs((double)buffer->page_stride * (double)buffer->pages) > 0x1p60)
        return ht_fail(error, HT_REFUSED, "it is larger than any memory; check its strides");
    *(buffer->page_stride < 0 ? &to->first : &to->end) +=
        (uintptr_t)(buffer->page_stride * (MAX(buffer->pages, 1) - 1));
    return true;
}

static bool is_planar(const ht_view *view)
{
    return view->stride[HT_BAND] != ht_facts(view->type)->bytes;
}

static bool check_mask(const ht_buffer *buffer, array *to, GError **error)
{
    const ht_buffer *mask = buffer->mask;
    if (!mask)
        return true;
    if (!check_array(mask, to, error))
        return ht_fail_within(error, "its mask");
    return (mask->type == HT_UINT8 && mask->width == buffer->width &&
            mask->height == buffer->height && MAX(mask->planes, 1) == MAX(buffer->planes, 1) &&
            MAX(mask->bands, 1) == MAX(buffer->bands, 1)) ||
           ht_fail(error, HT_REFUSED, "its mask must be of HT_UINT8, and of the same size");
}

/* Spreads the view's planes over z and t as the image has them. They can be divided anew only if
 * they are evenly spaced. */
static bool arrange_planes(ht_view *view, const ht_image *image, GError **error)
{
    const int64_t depth = view->region.end[HT_Z], frames = view->region.end[HT_T];
    view->region = ht_region_of(image);
    if (depth == image->depth)
        return true;
    if (depth == 1)
        view->stride[HT_Z] = view->stride[HT_T];
    else if (frames > 1 && view->stride[HT_T] != view->stride[HT_Z] * depth)
        return ht_fail(error, HT_REFUSED,
                       "its planes are unevenly spaced, so they cannot be divided into %" PRId64
                       " time points",
                       image->frames);
    view->stride[HT_T] = view->stride[HT_Z] * image->depth;
    return true;
}

/* A caller's mask is 0 where a sample is valid, and the core's where it is not. Turns one kind into
 * the other in place, with `marked` for the samples that were 0. */
static void invert_mask(const ht_view *mask, uint8_t marked)
{
    const ht_region *region = &mask->region;
    const int64_t width = ht_extent(region, HT_X), *stride = mask->stride;
    for (int64_t t = 0; t < ht_extent(region, HT_T); t++)
        for (int64_t z = 0; z < ht_extent(region, HT_Z); z++)
            for (int64_t y = 0; y < ht_extent(region, HT_Y); y++)
                for (int64_t band = 0; band < ht_extent(region, HT_BAND); band++) {
                    uint8_t *at = (uint8_t *)mask->data + t * stride[HT_T] + z * stride[HT_Z] +
                                  y * stride[HT_Y] + band * stride[HT_BAND];
                    for (int64_t x = 0, step = stride[HT_X]; x < width; x++, at += step)
                        *at = *at ? 0 : marked;
                }
}

/* ---- Reading ---- */

typedef struct memory_reader {
    ht_reader base;
    array samples, flags;
    ht_source mask;
    ht_input input;
} memory_reader;

/* Any region is copied straight from the buffer, since cached blocks would only be a second copy.
 */
static bool read_samples(const ht_source *source, const ht_view *view,
                         const ht_fetcher *parts G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    ht_view_copy(view, source->state);
    return true;
}

static bool read_mask(const ht_source *source, const ht_view *view,
                      const ht_fetcher *parts G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    ht_view_copy(view, source->state);
    invert_mask(view, UINT8_MAX);
    return true;
}

static int64_t depth_of(const ht_buffer *buffer, const ht_source_options *options)
{
    int64_t planes = MAX(buffer->planes, 1);
    if (options->slices)
        return options->slices;
    if (*options->order)
        return strchr(options->order, 'T') ? 1 : planes;
    return planes / MAX(buffer->frames, 1);
}

/* A result's planes are always slice after slice within each frame, so an input's must be too. */
static bool check_axes(const ht_buffer *buffer, const ht_source_options *options, GError **error)
{
    int64_t planes = MAX(buffer->planes, 1), depth = depth_of(buffer, options);
    if (!strstr("TZ", options->order))
        return ht_fail(error, HT_REFUSED, "its axes can be z, t or tz; give channels as its bands");
    if (!*options->order && !options->slices)
        return true;
    if (planes % depth != 0 || (planes != depth && !strchr(options->order, 'T')))
        return ht_fail(error, HT_REFUSED, "%" PRId64 " planes cannot be divided into slices = %d",
                       planes, options->slices);
    return true;
}

static ht_image describe_input(const ht_buffer *buffer, const ht_source_options *options)
{
    bool is_float = ht_facts(buffer->type)->is_float;
    int64_t planes = MAX(buffer->planes, 1), depth = depth_of(buffer, options);
    bool chosen = options->nodata_choice == HT_NODATA_VALUE;
    double nodata = chosen ? options->nodata : buffer->nodata;
    double stored = ht_sample_round(buffer->type, nodata);
    bool has_nodata = (chosen || (buffer->has_nodata && !options->nodata_choice)) &&
                      (is_float || stored == nodata);
    return (ht_image){.width = buffer->width,
                      .height = buffer->height,
                      .depth = depth,
                      .frames = planes / depth,
                      .bands = MAX(buffer->bands, 1),
                      .holds = buffer->type,
                      .may_be_invalid = has_nodata || is_float,
                      .type = buffer->type,
                      .white = options->white   ? options->white
                               : buffer->binary ? 1
                                                : ht_type_white(buffer->type),
                      .categorical = buffer->binary,
                      .bits = buffer->binary,
                      .colour = buffer->rgb ? HT_RGB : HT_GRAY,
                      .alpha = buffer->alpha ? buffer->bands - 1 : -1,
                      .has_nodata = has_nodata,
                      .nodata = stored};
}

/* The result is to read through `view`. */
static ht_source source_of(ht_view *view)
{
    const int64_t *size = view->region.end, bytes = ht_facts(view->type)->bytes;
    ht_blocking blocking = {
        .width = MIN(BLOCK_WIDTH, size[HT_X]), .planar = is_planar(view), .is_array = true};
    int64_t rows = BLOCK_BYTES / (blocking.width * bytes * (blocking.planar ? 1 : size[HT_BAND]));
    blocking.height = CLAMP(rows, 1, MIN(BLOCK_HEIGHT, size[HT_Y]));
    return (ht_source){view->region, view->type, blocking, .state = view, .assemble = read_samples};
}

static bool describe_reader(memory_reader *self, const ht_buffer *buffer,
                            const ht_source_options *options, GError **error)
{
    const ht_image image = describe_input(buffer, options);
    if (!arrange_planes(&self->samples.view, &image, error) ||
        (buffer->mask && !arrange_planes(&self->flags.view, &image, error)))
        return false;
    self->input = (ht_input){.image = image,
                             .bits = 8 * ht_facts(image.type)->bytes,
                             .pixels = source_of(&self->samples.view),
                             .orientation = 1};
    if (buffer->mask) {
        self->mask = source_of(&self->flags.view);
        self->mask.assemble = read_mask;
        self->input.mask = &self->mask;
    }
    return true;
}

static ht_reader *open_reader(const ht_location *location, const ht_source_options *options,
                              const ht_reader *main G_GNUC_UNUSED, GError **error)
{
    const ht_buffer *buffer = location->object;
    g_autofree memory_reader *self = g_new(memory_reader, 1);
    if (!check_array(buffer, &self->samples, error) || !check_mask(buffer, &self->flags, error) ||
        !check_axes(buffer, options, error) || !describe_reader(self, buffer, options, error)) {
        ht_fail_within(error, "the input buffer");
        return NULL;
    }
    self->base = (ht_reader){&memory_format, 1};
    return (ht_reader *)g_steal_pointer(&self);
}

static const ht_input *image_at(const ht_reader *reader, int64_t index G_GNUC_UNUSED)
{
    return &((const memory_reader *)reader)->input;
}

static void close_reader(ht_reader *reader)
{
    g_free(reader);
}

/* ---- Writing ---- */

/* Where one image goes. */
typedef struct page {
    array samples, flags;
    ht_sink sink, mask; /* the second has no `put` unless the buffer has a mask */
} page;

typedef struct memory_writer {
    ht_writer base;
    page pages[];
} memory_writer;

static ht_demand demand(const ht_location *location)
{
    const ht_buffer *buffer = location->object;
    /* A type that is unknown is refused later, with the buffer's other faults. */
    if (!buffer || buffer->type < HT_UINT8 || buffer->type > HT_FLOAT64)
        return (ht_demand){.upright = true};
    return (ht_demand){buffer->type, buffer->has_nodata, buffer->nodata, .upright = true,
                       .mask = buffer->mask != NULL};
}

static bool put_view(const ht_sink *sink, const ht_view *view, GError **error G_GNUC_UNUSED)
{
    ht_view_copy(sink->state, view);
    return true;
}

static bool put_mask(const ht_sink *sink, const ht_view *view, GError **error G_GNUC_UNUSED)
{
    const ht_view part = ht_view_part(sink->state, &view->region);
    ht_view_copy(&part, view);
    invert_mask(&part, 1);
    return true;
}

static bool are_alike(const ht_image *a, const ht_image *b)
{
    const ht_region one = ht_region_of(a), other = ht_region_of(b);
    return a->type == b->type && memcmp(&one, &other, sizeof one) == 0;
}

static bool check_pages(const ht_buffer *buffer, const ht_write_request *request, GError **error)
{
    const int64_t count = request->target_count;
    for (const ht_buffer *each = buffer; each && count > 1;
         each = each == buffer ? each->mask : NULL)
        if (each->pages != count || !each->page_stride)
            return ht_fail(error, HT_REFUSED,
                           "it holds one image, and the input has %" PRId64
                           " pages; choose one with `pages` in [source], or join them with `axes`",
                           count);
    for (const ht_target *target = request->targets; target < request->targets + count; target++)
        if (!are_alike(&target->origin->image, &request->targets->origin->image))
            return ht_fail(error, HT_REFUSED,
                           "the input's pages differ in size or type; choose some that are alike "
                           "with `pages` in [source]");
    return true;
}

static bool check_fit(const array *output, const ht_image *image, GError **error)
{
    const int64_t *size = output->view.region.end, planes = image->depth * image->frames;
    if (size[HT_X] != image->width || size[HT_Y] != image->height ||
        size[HT_Z] * size[HT_T] != planes || size[HT_BAND] != image->bands)
        return ht_fail(error, HT_REFUSED,
                       "it must be %" PRId64 " x %" PRId64 ", with planes = %" PRId64
                       " and bands = %d; ht_plan_buffer and ht_describe fill these in",
                       image->width, image->height, planes, image->bands);
    return true;
}

static ht_sink sink_of(ht_view *view)
{
    return (ht_sink){
        .blocking = {.width = 1, .height = 1, .planar = is_planar(view), .is_array = true},
        .put = put_view,
        .state = view};
}

/* Moves a view of the first page on to the page `index`. */
static bool place(ht_view *view, const ht_buffer *buffer, int64_t index, const ht_image *image,
                  GError **error)
{
    view->data = (char *)view->data + index * buffer->page_stride;
    return arrange_planes(view, image, error);
}

static bool lay_out_page(page *self, const ht_buffer *buffer, int64_t index, const ht_image *image,
                         GError **error)
{
    if (!check_array(buffer, &self->samples, error) || !check_mask(buffer, &self->flags, error) ||
        !check_fit(&self->samples, image, error) ||
        !place(&self->samples.view, buffer, index, image, error) ||
        (buffer->mask && !place(&self->flags.view, buffer->mask, index, image, error)))
        return false;
    self->sink = sink_of(&self->samples.view);
    self->sink.memory = &self->samples.view;
    if (buffer->mask) {
        self->mask = sink_of(&self->flags.view);
        self->mask.put = put_mask;
    }
    return true;
}

static ht_writer *create(const ht_write_request *request, GError **error)
{
    g_autofree memory_writer *self = g_malloc0(sizeof *self + request->target_count * sizeof(page));
    self->base.format = &memory_format;
    bool fits = check_pages(request->object, request, error);
    for (int64_t i = 0; fits && i < request->target_count; i++)
        fits = lay_out_page(&self->pages[i], request->object, i, &request->targets[i].image, error);
    if (!fits)
        ht_fail_within(error, "the output buffer");
    return fits ? (ht_writer *)g_steal_pointer(&self) : NULL;
}

static const ht_sink *sink(const ht_writer *writer, int64_t image, bool mask)
{
    const page *own = &((const memory_writer *)writer)->pages[image];
    return !mask ? &own->sink : own->mask.put ? &own->mask : NULL;
}

static void free_writer(ht_writer *writer)
{
    g_free(writer);
}

static const ht_format memory_format = {.open = open_reader,
                                        .image = image_at,
                                        .close = close_reader,
                                        .demand = demand,
                                        .create = create,
                                        .sink = sink,
                                        .free = free_writer};

/* ---- For callers that hold buffers ---- */

ht_location ht_buffer_location(const ht_buffer *buffer)
{
    return (ht_location){.format = &memory_format, .object = buffer};
}

bool ht_buffer_describe(const ht_image *image, ht_buffer *buffer, GError **error)
{
    *buffer = (ht_buffer){.size = sizeof *buffer,
                          .type = image->type,
                          .width = image->width,
                          .height = image->height,
                          .planes = image->depth * image->frames,
                          .bands = image->bands,
                          .rgb = image->colour == HT_RGB,
                          .alpha = image->alpha == image->bands - 1,
                          .has_nodata = image->has_nodata,
                          .nodata = image->has_nodata ? image->nodata : 0,
                          .frames = image->frames};
    array dense;
    if (!check_array(buffer, &dense, error))
        return ht_fail_within(error, "the result");
    buffer->x_stride = dense.view.stride[HT_X];
    buffer->y_stride = dense.view.stride[HT_Y];
    buffer->plane_stride = dense.view.stride[HT_Z];
    buffer->band_stride = dense.view.stride[HT_BAND];
    return true;
}

bool ht_buffers_overlap(const ht_buffer *a, const ht_buffer *b)
{
    const ht_buffer *const these[] = {a, a->mask}, *const those[] = {b, b->mask};
    array one, other;
    for (int i = 0; i < 2 && these[i]; i++)
        for (int k = 0; k < 2 && those[k]; k++)
            if (check_array(these[i], &one, NULL) && check_array(those[k], &other, NULL) &&
                one.first < other.end && other.first < one.end)
                return true;
    return false;
}
