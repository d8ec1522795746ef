/* The unit of work is a cell (see cells.h). A cell that comes whole is encoded straight from the
 * caller's view. One that comes in parts waits, and the thread that brings its last sample encodes
 * it. No copying, encoding or writing happens under a lock.
 *
 * Each whole cell is also shrunk into a quarter of a cell of the next level. So a pyramid is made
 * in the same sweep as its image, and all its levels together hold about one row of cells.
 *
 * Under MPI, the cells that still wait at the end are passed on until one rank has all of each. */
#include "formats/tiff/write/sinks.h"

#include <string.h>

#include "base/type.h"
#include "formats/pyramid.h"
#include "formats/tiff/write/cells.h"

/* A longer row of an uncompressed strip is written in parts, so that no buffer holds all of it. */
enum { ROW_PART_BYTES = 1 << 20 };

typedef struct layer_sink {
    ht_sink sink;
    ht_tiff_sinks *owner;
    const ht_tiff_layer *layer;
} layer_sink;

struct ht_tiff_sinks {
    const ht_tiff_layout *layout;
    ht_tiff_store *store;
    layer_sink *pixels, *masks; /* by image */
    _Atomic int64_t missing;    /* samples */
    ht_tiff_cells cells;
    GMutex lock;     /* guards `idle` */
    GPtrArray *idle; /* encoders; the last to come back is the likeliest to be in cache */
};

/* What one call of `put` works with. */
typedef struct worker {
    ht_tiff_sinks *sinks;
    ht_tiff_encoder *encoder;
    GError **error;
} worker;

static bool is_direct(const ht_tiff_layer *layer)
{
    return layer->start >= 0 && !layer->storage->tiled && !ht_tiff_is_packed(layer->storage);
}

/* Returns the bands of `view` that lie in one block with `band`, which is the first of them. */
static ht_view block_part(const ht_tiff_layer *layer, const ht_view *view, int64_t band)
{
    ht_region region = view->region;
    region.start[HT_BAND] = band;
    region.end[HT_BAND] = band + ht_tiff_block_bands(layer->storage);
    return ht_view_part(view, &region);
}

static bool store_cell(worker *worker, const ht_tiff_layer *layer, const ht_view *cell)
{
    for (int64_t band = 0; band < cell->region.end[HT_BAND] - layer->storage->alpha_as_mask;
         band += ht_tiff_block_bands(layer->storage)) {
        ht_view block = block_part(layer, cell, band);
        ht_bytes bytes;
        if (!ht_tiff_encode(worker->encoder, layer->storage, &block, &bytes, worker->error) ||
            !ht_tiff_store_put(worker->sinks->store, layer,
                               ht_tiff_layer_block_at(layer, block.region.start), bytes,
                               worker->error))
            return false;
    }
    return true;
}

/* Writes any part of one uncompressed strip to where it belongs. */
static bool store_rows(worker *worker, const ht_tiff_layer *layer, ht_view part)
{
    const ht_tiff_storage *storage = layer->storage;
    const ht_tiff_store *store = worker->sinks->store;
    if (!ht_tiff_arrange(worker->encoder, storage, &part, worker->error))
        return false;
    const int64_t *start = part.region.start;
    int64_t row_bytes = ht_tiff_row_bytes(storage), rows = ht_extent(&part.region, HT_Y);
    int64_t bytes = ht_extent(&part.region, HT_X) * part.stride[HT_X];
    int64_t offset = ht_tiff_store_find(store, layer, ht_tiff_layer_block_at(layer, start)).offset +
                     start[HT_Y] % storage->block_height * row_bytes +
                     start[HT_X] * part.stride[HT_X];
    if (bytes == row_bytes)
        return ht_preallocation_write(store->preallocation, part.data, rows * bytes, offset,
                                      worker->error);
    for (int64_t y = 0; y < rows; y++)
        if (!ht_preallocation_write(store->preallocation,
                                    (const char *)part.data + y * part.stride[HT_Y], bytes,
                                    offset + y * row_bytes, worker->error))
            return false;
    return true;
}

static bool store_directly(worker *worker, const ht_tiff_layer *layer, const ht_view *part)
{
    const ht_tiff_storage *storage = layer->storage;
    int64_t most = ROW_PART_BYTES / (ht_tiff_row_bytes(storage) / storage->block_width);
    ht_region span = part->region;
    for (; span.start[HT_X] < part->region.end[HT_X]; span.start[HT_X] += most) {
        span.end[HT_X] = span.start[HT_X] + most;
        ht_view cut = ht_view_part(part, &span);
        for (int64_t band = 0; band < span.end[HT_BAND]; band += ht_tiff_block_bands(storage))
            if (!store_rows(worker, layer, block_part(layer, &cut, band)))
                return false;
    }
    return true;
}

/* Shrinks a whole cell into a quarter of one of `coarser`. Sets *completed if that was the last. */
static bool pass_down(worker *worker, const ht_tiff_layer *coarser, const ht_masked_view *views,
                      ht_tiff_cell **completed)
{
    ht_region half = views->pixels.region;
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        half.start[axis] /= 2;
        half.end[axis] = ht_ceil_div(half.end[axis], 2);
    }
    ht_tiff_cell *cell =
        ht_tiff_cells_find(&worker->sinks->cells, coarser, half.start, worker->error);
    if (!cell)
        return false;
    ht_masked_view quarter = {.pixels = ht_view_part(&cell->views.pixels, &half)};
    int64_t samples = ht_region_samples(&half);
    if (views->mask.data) {
        quarter.mask = ht_view_part(&cell->views.mask, &half);
        samples += ht_region_samples(&quarter.mask.region);
    }
    ht_pyramid_shrink(&coarser->image->target->image, coarser->storage->nearest, &quarter, views);
    *completed = ht_tiff_cells_count_in(&worker->sinks->cells, cell, samples);
    return true;
}

/* Fails if the mask hides a pixel and the file cannot hold it. */
static bool note_invalid(worker *worker, ht_tiff_output *image, const ht_view *mask)
{
    if (!image->has_invalid && ht_mask_hides(mask))
        image->has_invalid = true;
    if (!image->has_invalid || ht_tiff_allows_masks(worker->sinks->layout))
        return true;
    return ht_fail(worker->error, HT_REFUSED,
                   "the result has invalid samples, and a stack of this kind has no mask to mark "
                   "them; %s",
                   ht_tiff_is_lossy(&image->storage)
                       ? "use compression = deflate, with a value for nodata in [output]"
                       : "give nodata in [output] a value, or `none` to store them as 0");
}

static bool store_mask(worker *worker, const ht_tiff_layer *layer, const ht_masked_view *views)
{
    ht_tiff_output *image = layer->image;
    if (!image->derives_mask)
        return !views->mask.data || store_cell(worker, &image->masks[layer->level], &views->mask);
    ht_region flat = views->pixels.region;
    flat.end[HT_BAND] = 1;
    g_autofree uint8_t *samples = g_try_malloc(ht_region_samples(&flat));
    if (!samples)
        return ht_codec_fail_for_memory(worker->error);
    ht_view mask = ht_view_dense(samples, HT_UINT8, &flat, true);
    ht_mask_derive(&mask, views, &image->target->image, image->storage.alpha_as_mask);
    return note_invalid(worker, image, &mask) &&
           store_cell(worker, &image->masks[layer->level], &mask);
}

/* Stores a whole cell, and those of the coarser levels that it completes. */
static bool finish_cell(worker *worker, const ht_tiff_layer *layer, const ht_masked_view *views)
{
    const ht_tiff_output *image = layer->image;
    g_autofree ht_tiff_cell *held = NULL;
    for (;; layer++) {
        if (!store_cell(worker, layer, &views->pixels) || !store_mask(worker, layer, views))
            return false;
        ht_tiff_cell *completed = NULL;
        if (layer->level + 1 < image->levels && !pass_down(worker, layer + 1, views, &completed))
            return false;
        if (!completed)
            return true;
        g_free(held);
        held = completed;
        views = &held->views;
    }
}

/* `part` lies in one cell, and may be all of it. */
static bool put_part(worker *worker, const ht_tiff_layer *layer, const ht_view *part, bool whole)
{
    if (is_direct(layer))
        return store_directly(worker, layer, part);
    bool joined = ht_tiff_cell_has_mask(layer->image);
    if (whole && !joined)
        return finish_cell(worker, layer, &(ht_masked_view){.pixels = *part});

    const ht_tiff_layer *owner = joined ? layer->image->pixels : layer;
    ht_tiff_cell *cell =
        ht_tiff_cells_find(&worker->sinks->cells, owner, part->region.start, worker->error);
    if (!cell)
        return false;
    ht_view_copy(owner == layer ? &cell->views.pixels : &cell->views.mask, part);
    g_autofree ht_tiff_cell *completed =
        ht_tiff_cells_count_in(&worker->sinks->cells, cell, ht_region_samples(&part->region));
    return !completed || finish_cell(worker, owner, &completed->views);
}

/* Moves `position` to the next cell that `region` touches. Returns false after the last. */
static bool next_cell(int64_t *position, const ht_region *cell, const ht_region *region)
{
    for (int axis = HT_X; axis <= HT_T; axis++) {
        position[axis] = cell->end[axis];
        if (position[axis] < region->end[axis])
            return true;
        position[axis] = region->start[axis];
    }
    return false;
}

static bool put_cells(worker *worker, const ht_tiff_layer *layer, const ht_view *view)
{
    ht_region whole = ht_tiff_layer_region(layer), cell;
    ht_region region = ht_region_intersect(&view->region, &whole);
    if (ht_region_is_empty(&region))
        return true;
    int64_t position[HT_AXES];
    memcpy(position, region.start, sizeof position);
    do {
        cell = ht_tiff_cell_at(layer, position);
        ht_view part = ht_view_part(view, &cell);
        if (layer->is_mask && !note_invalid(worker, layer->image, &part))
            return false;
        bool is_whole = ht_region_samples(&part.region) == ht_region_samples(&cell);
        if (!put_part(worker, layer, &part, is_whole))
            return false;
    } while (next_cell(position, &cell, &region));
    worker->sinks->missing -= ht_region_samples(&region);
    return true;
}

static bool put(const ht_sink *sink, const ht_view *view, GError **error)
{
    const layer_sink *self = sink->state;
    ht_tiff_sinks *sinks = self->owner;
    worker worker = {.sinks = sinks, .error = error};
    g_mutex_lock(&sinks->lock);
    worker.encoder = sinks->idle->len ? g_ptr_array_steal_index(sinks->idle, sinks->idle->len - 1)
                                      : ht_tiff_encoder_new();
    g_mutex_unlock(&sinks->lock);

    bool done = put_cells(&worker, self->layer, view);

    g_mutex_lock(&sinks->lock);
    g_ptr_array_add(sinks->idle, worker.encoder);
    g_mutex_unlock(&sinks->lock);
    return done || ht_fail_within(error, "cannot write %s", sinks->layout->request->path);
}

static void init_sink(layer_sink *self, ht_tiff_sinks *owner, const ht_tiff_layer *layer)
{
    const ht_tiff_storage *storage = layer->storage;
    int64_t bands = ht_tiff_layer_region(layer).end[HT_BAND];
    int64_t cell_column = storage->block_height * bands * ht_facts(storage->type)->bytes;
    int coarser = layer->image->levels - 1;
    /* A row of cells waits at each coarser level: half the width, a quarter, and so on. A thread
     * also holds the cell that it is encoding and the one that this completes. */
    int64_t held_cells = (coarser ? 2 : 0) + layer->image->derives_mask;
    int64_t encoder_bytes = ht_tiff_encoder_bytes(storage);
    if (is_direct(layer))
        encoder_bytes = MIN(encoder_bytes, 3L * ROW_PART_BYTES);
    *self = (layer_sink){
        .sink = {.blocking = {.width = storage->block_width,
                              .height = storage->block_height,
                              .planar = bands > 1 && ht_tiff_block_bands(storage) == 1,
                              .access = is_direct(layer) ? HT_ACCESS_DIRECT : HT_ACCESS_DECODED,
                              .thread_bytes =
                                  encoder_bytes + held_cells * cell_column * storage->block_width},
                 .column_bytes = coarser ? cell_column : 0,
                 .put = put,
                 .state = self},
        .owner = owner,
        .layer = layer};
}

ht_tiff_sinks *ht_tiff_sinks_new(const ht_tiff_layout *layout, ht_tiff_store *store)
{
    ht_tiff_sinks *sinks = g_new0(ht_tiff_sinks, 1);
    sinks->layout = layout;
    sinks->store = store;
    sinks->missing = layout->sample_count;
    g_mutex_init(&sinks->lock);
    ht_tiff_cells_init(&sinks->cells, layout->request->comm != NULL);
    sinks->idle = g_ptr_array_new_with_free_func((GDestroyNotify)ht_tiff_encoder_free);
    sinks->pixels = g_new0(layer_sink, layout->image_count);
    sinks->masks = g_new0(layer_sink, layout->image_count);
    for (int64_t i = 0; i < layout->image_count; i++) {
        init_sink(&sinks->pixels[i], sinks, layout->images[i].pixels);
        if (layout->images[i].target->masked)
            init_sink(&sinks->masks[i], sinks, layout->images[i].masks);
    }
    return sinks;
}

void ht_tiff_sinks_free(ht_tiff_sinks *sinks)
{
    if (!sinks)
        return;
    ht_tiff_cells_clear(&sinks->cells);
    g_ptr_array_unref(sinks->idle);
    g_mutex_clear(&sinks->lock);
    g_free(sinks->pixels);
    g_free(sinks->masks);
    g_free(sinks);
}

const ht_sink *ht_tiff_sinks_get(const ht_tiff_sinks *sinks, int64_t image, bool mask)
{
    const layer_sink *self = mask ? &sinks->masks[image] : &sinks->pixels[image];
    return self->layer ? &self->sink : NULL;
}

/* ---- Cells of which several ranks have parts ---- */

/* The state behind an ht_fragment_store. */
typedef struct joiner {
    worker worker;
    ht_tiff_cell *found; /* the cell that a fragment is being merged into */
    bool taking;         /* `cursor` is at the cell that was last given up */
    GHashTableIter cursor;
} joiner;

static void *find_fragment(void *user, const ht_fragment *fragment)
{
    joiner *self = user;
    const ht_tiff_output *image = &self->worker.sinks->layout->images[fragment->image];
    const ht_tiff_layer *layers = fragment->is_mask ? image->masks : image->pixels;
    self->found = ht_tiff_cells_find(&self->worker.sinks->cells, layers + fragment->level,
                                     fragment->position, self->worker.error);
    return self->found ? self->found->samples : NULL;
}

static void count_fragment(void *user, const ht_fragment *fragment)
{
    joiner *self = user;
    g_autofree ht_tiff_cell *whole =
        ht_tiff_cells_count_in(&self->worker.sinks->cells, self->found, fragment->samples);
    if (whole)
        finish_cell(&self->worker, whole->layer, &whole->views);
}

static const void *take_fragment(void *user, ht_fragment *fragment)
{
    joiner *self = user;
    ht_tiff_sinks *sinks = self->worker.sinks;
    void *next = NULL;
    if (self->taking)
        g_hash_table_iter_remove(&self->cursor);
    else
        g_hash_table_iter_init(&self->cursor, sinks->cells.waiting);
    self->taking = true;
    if (!g_hash_table_iter_next(&self->cursor, NULL, &next))
        return NULL;
    const ht_tiff_cell *cell = next;
    *fragment = (ht_fragment){.image = cell->layer->image - sinks->layout->images,
                              .level = cell->layer->level,
                              .is_mask = cell->layer->is_mask,
                              .samples = cell->total - cell->missing,
                              .bytes = cell->bytes};
    memcpy(fragment->position, cell->views.pixels.region.start, sizeof fragment->position);
    return cell->samples;
}

static bool join_cells(ht_tiff_sinks *sinks, ht_comm *comm, GError **error)
{
    joiner joiner = {.worker = {sinks, ht_tiff_encoder_new(), error}};
    ht_fragment_store store = {find_fragment, count_fragment, take_fragment, &joiner};
    bool joined = ht_shared_join_fragments(comm, &store, error);
    ht_tiff_encoder_free(joiner.worker.encoder);
    return joined;
}

bool ht_tiff_sinks_finish(ht_tiff_sinks *sinks, GError **error)
{
    ht_comm *comm = sinks->layout->request->comm;
    if (comm && !join_cells(sinks, comm, error))
        return false;
    int64_t counts[] = {sinks->layout->sample_count - sinks->missing,
                        g_hash_table_size(sinks->cells.waiting)};
    return ht_shared_sum(comm, counts, G_N_ELEMENTS(counts), error) &&
           ((counts[0] == sinks->layout->sample_count && counts[1] == 0) ||
            ht_fail(error, HT_FAILED, "some of its samples were never computed"));
}
