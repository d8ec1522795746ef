/* A cell that comes whole is encoded straight from the caller's view, and one that comes in parts
 * by the thread that brings its last sample. Each whole cell is also shrunk into the next level, so
 * the pyramid is made in the same sweep as the image. */
#include "formats/zarr/write/sinks.h"

#include <math.h>
#include <string.h>

#include "base/lock.h"
#include "base/type.h"
#include "codec/compress.h"
#include "formats/mask.h"

enum {
    PYRAMID_BYTES = 4 << 20, /* of waiting cells, for each thread */
    SPREAD_POINTS = 32       /* along each side of a cell */
};

/* What one thread encodes with. */
typedef struct encoder {
    ht_compressor *compressor;
    ht_scratch chunk;
} encoder;

static void free_encoder(void *pointer)
{
    encoder *self = pointer;
    ht_compressor_free(self->compressor);
    g_free(self->chunk.data);
    g_free(self);
}

static void note_spread(ht_zarr_sinks *self, const ht_view *plane)
{
    const ht_image *image = &self->layout->target->image;
    int64_t width = ht_extent(&plane->region, HT_X), height = ht_extent(&plane->region, HT_Y);
    ht_zarr_spread own = {INFINITY, -INFINITY};
    for (int64_t y = 0; y < height; y += ht_ceil_div(height, SPREAD_POINTS))
        for (int64_t x = 0; x < width; x += ht_ceil_div(width, SPREAD_POINTS)) {
            double value =
                ht_sample_get(plane->type, (const char *)plane->data + y * plane->stride[HT_Y] +
                                               x * plane->stride[HT_X]);
            if (isfinite(value) && !(image->has_nodata && value == image->nodata))
                own = (ht_zarr_spread){MIN(own.least, value), MAX(own.greatest, value)};
        }
    HT_HOLD(&self->lock);
    ht_zarr_spread *all = &self->spreads[plane->region.start[HT_BAND]];
    *all = (ht_zarr_spread){MIN(all->least, own.least), MAX(all->greatest, own.greatest)};
}

/* `plane` is one band of a whole cell. A chunk at the edge is padded with the fill value. */
static bool store_chunk(ht_zarr_sinks *self, encoder *own, const ht_zarr_level *level,
                        const ht_view *plane, GError **error)
{
    int size = ht_facts(plane->type)->bytes;
    ht_bytes bytes = {own->chunk.data, ht_zarr_chunk_bytes(level)};
    ht_region padded = plane->region;
    for (int axis = HT_X; axis <= HT_Y; axis++)
        padded.end[axis] = padded.start[axis] + level->chunk[axis];
    const ht_view chunk = ht_view_dense(own->chunk.data, plane->type, &padded, true);
    uint8_t fill[sizeof(double)];
    ht_sample_set(plane->type, fill, self->layout->fill);
    if (ht_region_samples(&padded) > ht_region_samples(&plane->region)) {
        ht_view_copy(&chunk, &(ht_view){fill, plane->type, .region = padded});
    }
    ht_view_copy(&chunk, plane);
    /* All samples are the first if the chunk equals itself, moved by one sample. */
    if (memcmp(bytes.data, fill, size) == 0 &&
        memcmp(bytes.data, bytes.data + size, bytes.count - size) == 0)
        bytes.count = 0;
    return (!bytes.count || ht_compress(own->compressor, &level->form, &bytes, error)) &&
           ht_zarr_shards_put(self->shards, level, padded.start, bytes, error);
}

/* Stores a whole cell of level 0, and those of the coarser levels that it completes. */
static bool store_cell(ht_zarr_sinks *self, encoder *own, ht_view cell, GError **error)
{
    const ht_zarr_layout *layout = self->layout;
    g_autofree void *held = NULL;
    for (const ht_zarr_level *level = layout->levels; cell.data; level++) {
        bool is_last = level->number + 1 == layout->level_count;
        ht_region band = cell.region;
        for (; band.start[HT_BAND] < cell.region.end[HT_BAND]; band.start[HT_BAND]++) {
            band.end[HT_BAND] = band.start[HT_BAND] + 1;
            const ht_view plane = ht_view_part(&cell, &band);
            if (is_last)
                note_spread(self, &plane);
            if (!store_chunk(self, own, level, &plane, error))
                return false;
        }
        ht_view coarser = {0};
        if (!is_last && !ht_zarr_cells_shrink(self->cells, level + 1, &cell, &coarser, error))
            return false;
        g_free(held);
        held = coarser.data;
        cell = coarser;
    }
    return true;
}

static bool put_part(ht_zarr_sinks *self, encoder *own, const ht_view *view,
                     const int64_t *position, GError **error)
{
    const ht_region cell = ht_zarr_cell_at(self->layout->levels, position);
    const ht_view part = ht_view_part(view, &cell);
    if (ht_region_samples(&part.region) == ht_region_samples(&cell))
        return store_cell(self, own, part, error);
    ht_view whole;
    if (!ht_zarr_cells_add(self->cells, &part, &whole, error))
        return false;
    g_autofree void *held = whole.data;
    return !held || store_cell(self, own, whole, error);
}

static bool put_cells(ht_zarr_sinks *self, encoder *own, const ht_view *view, GError **error)
{
    const ht_zarr_level *level = self->layout->levels;
    const ht_region region = ht_region_intersect(&view->region, &level->whole);
    const int64_t *start = region.start, *end = region.end;
    int64_t width = level->chunk[HT_X], height = level->chunk[HT_Y];
    if (ht_region_is_empty(&region))
        return true;
    for (int64_t t = start[HT_T]; t < end[HT_T]; t++)
        for (int64_t z = start[HT_Z]; z < end[HT_Z]; z++)
            for (int64_t y = start[HT_Y] - start[HT_Y] % height; y < end[HT_Y]; y += height)
                for (int64_t x = start[HT_X] - start[HT_X] % width; x < end[HT_X]; x += width)
                    if (!put_part(self, own, view, (int64_t[]){x, y, z, t}, error))
                        return false;
    self->missing -= ht_region_samples(&region);
    return true;
}

static encoder *borrow_encoder(ht_zarr_sinks *self)
{
    HT_HOLD(&self->lock);
    if (self->idle->len)
        return g_ptr_array_steal_index(self->idle, self->idle->len - 1);
    encoder *fresh = g_new0(encoder, 1);
    fresh->compressor = ht_compressor_new();
    ht_zarr_cells_allow(self->cells, PYRAMID_BYTES);
    return fresh;
}

static bool put_pixels(const ht_sink *sink, const ht_view *view, GError **error)
{
    ht_zarr_sinks *self = sink->state;
    encoder *own = borrow_encoder(self);
    bool done = ht_scratch_reserve(&own->chunk, ht_zarr_chunk_bytes(self->layout->levels), error) &&
                put_cells(self, own, view, error);
    HT_HOLD(&self->lock);
    g_ptr_array_add(self->idle, own);
    return done || ht_fail_within(error, "cannot write %s", self->layout->request->path);
}

static bool put_mask(const ht_sink *sink, const ht_view *view, GError **error)
{
    const ht_zarr_layout *layout = ((const ht_zarr_sinks *)sink->state)->layout;
    const ht_region region = ht_region_intersect(&view->region, &layout->levels->whole);
    if (ht_region_is_empty(&region))
        return true;
    for (ht_region plane = region; plane.start[HT_T] < region.end[HT_T]; plane.start[HT_T]++)
        for (plane.start[HT_Z] = region.start[HT_Z]; plane.start[HT_Z] < region.end[HT_Z];
             plane.start[HT_Z]++) {
            const ht_view part = ht_view_part(view, &plane);
            if (ht_mask_hides(&part))
                return ht_fail(error, HT_REFUSED,
                               "cannot write %s: the result has invalid samples, and an OME-Zarr "
                               "has no mask to mark them; give nodata in [output] a value, or "
                               "`none` to store them as 0",
                               layout->request->path);
        }
    return true;
}

void ht_zarr_sinks_init(ht_zarr_sinks *sinks, const ht_zarr_layout *layout)
{
    const ht_zarr_level *level = layout->levels;
    int bands = layout->target->image.bands;
    int64_t chunk_bytes = ht_zarr_chunk_bytes(level), cell_bytes = chunk_bytes * bands;
    /* A thread holds the cell that it is encoding, the one that this completes, and a quarter. The
     * coarser levels together are smaller than the image. */
    int64_t image_bytes = ht_product(ht_region_samples(&level->whole), level->form.bits / 8);
    int64_t pyramid_bytes = MIN(PYRAMID_BYTES + 2 * cell_bytes + cell_bytes / 4, image_bytes);
    *sinks = (ht_zarr_sinks){
        .pixels = {.blocking = {.width = level->chunk[HT_X],
                                .height = level->chunk[HT_Y],
                                .planar = true,
                                .access = HT_ACCESS_DECODED,
                                .thread_bytes = chunk_bytes + ht_compressor_bytes(&level->form) +
                                                (layout->level_count > 1 ? pyramid_bytes : 0)},
                   .put = put_pixels,
                   .state = sinks},
        .mask = {.blocking = {.width = 1, .height = 1}, .put = put_mask, .state = sinks},
        .layout = layout,
        .missing = ht_region_samples(&level->whole),
        .idle = g_ptr_array_new_with_free_func(free_encoder),
        .spreads = g_new(ht_zarr_spread, bands)};
    g_mutex_init(&sinks->lock);
    for (int band = 0; band < bands; band++)
        sinks->spreads[band] = (ht_zarr_spread){INFINITY, -INFINITY};
}

void ht_zarr_sinks_start(ht_zarr_sinks *sinks, const ht_zarr_folder *folder)
{
    const char *tmp_dir = sinks->layout->request->tmp_dir;
    sinks->shards = ht_zarr_shards_new(sinks->layout, folder);
    sinks->cells =
        ht_zarr_cells_new(sinks->layout, tmp_dir ? tmp_dir : ht_zarr_folder_path(folder));
}

void ht_zarr_sinks_clear(ht_zarr_sinks *sinks)
{
    g_clear_pointer(&sinks->shards, ht_zarr_shards_free);
    g_clear_pointer(&sinks->cells, ht_zarr_cells_free);
    g_ptr_array_unref(sinks->idle);
    g_mutex_clear(&sinks->lock);
    g_free(sinks->spreads);
}
