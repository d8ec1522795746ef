/* The unit of work is a cell: one square of a layer's grid of blocks, in one plane, with all its
 * bands. A cell that comes whole is encoded straight from the caller's view. One that comes in
 * parts waits in a table, and whoever brings its last sample encodes it. The lock guards that table
 * and the idle encoders; no copying, encoding or writing happens under it.
 *
 * Where ranks share a file, the cells that still wait at the end go up the comm's tree, until one
 * rank has all of a cell. What a rank lacks of it is zero, so parts are joined by OR. */
#include "formats/tiff/write_sink.h"

#include <string.h>

#include "base/type.h"
#include "formats/tiff/write_mask.h"

/* A longer row of an uncompressed strip is written in pieces, so that no buffer holds all of it. */
enum { ROW_PIECE_BYTES = 1 << 20 };

typedef struct layer_sink {
    ht_sink sink;
    ht_write_sinks *owner;
    const ht_write_layer *layer;
} layer_sink;

struct ht_write_sinks {
    const ht_write_layout *layout;
    ht_write_store *store;
    layer_sink *pixels, *masks; /* by image */
    _Atomic int64_t missing;    /* samples */
    GMutex lock;
    GHashTable *waiting; /* of waiting_cell, by key */
    GPtrArray *idle;     /* encoders; the last to come back is the likeliest to be in cache */
};

typedef struct waiting_cell {
    int64_t key; /* its first block among the file's */
    _Atomic int64_t missing;
    const ht_write_layer *layer;
    int64_t total, bytes; /* of the samples */
    ht_write_patch patch;
    double samples[];
} waiting_cell;

/* What one call of `put` works with. */
typedef struct worker {
    ht_write_sinks *sinks;
    ht_write_encoder *encoder;
    GError **error;
} worker;

/* A pyramid weighs pixels by their mask, and a derived mask builds on it: a cell waits for both. */
static bool joins_mask(const ht_write_image *image)
{
    return image->target->masked && (image->levels > 1 || image->derives_mask);
}

static bool fail_for_memory(GError **error)
{
    return ht_fail(error, HT_FAILED, "out of memory; try a smaller tile in [output]");
}

static bool is_direct(const ht_write_layer *layer)
{
    return layer->start >= 0 && !layer->format->tiled && !ht_write_is_packed(layer->format);
}

static ht_region cell_at(const ht_write_layer *layer, const int64_t *position)
{
    ht_region cell = ht_write_layer_region(layer);
    const int64_t sizes[] = {layer->format->block_width, layer->format->block_height, 1, 1};
    for (int axis = HT_X; axis <= HT_T; axis++) {
        cell.start[axis] = position[axis] / sizes[axis] * sizes[axis];
        cell.end[axis] = MIN(cell.end[axis], cell.start[axis] + sizes[axis]);
    }
    return cell;
}

/* The bands of `view` that share a block with `band`, which is the first of them. */
static ht_view block_part(const ht_write_layer *layer, const ht_view *view, int64_t band)
{
    ht_region region = view->region;
    region.start[HT_BAND] = band;
    region.end[HT_BAND] = band + ht_write_block_bands(layer->format);
    return ht_view_part(view, &region);
}

static bool store_cell(worker *worker, const ht_write_layer *layer, const ht_view *cell)
{
    for (int64_t band = 0; band < cell->region.end[HT_BAND] - layer->format->alpha_as_mask;
         band += ht_write_block_bands(layer->format)) {
        ht_view block = block_part(layer, cell, band);
        ht_bytes bytes;
        if (!ht_write_encode(worker->encoder, layer->format, &block, &bytes, worker->error)) {
            if (worker->error && (*worker->error)->code == HT_TOO_WIDE)
                (*worker->error)->code += worker->sinks->layout->request->number;
            return false;
        }
        if (!ht_write_store_put(worker->sinks->store, layer,
                                ht_write_block_at(layer, block.region.start), bytes, worker->error))
            return false;
    }
    return true;
}

/* Writes any part of one uncompressed strip to where it belongs. */
static bool store_rows(worker *worker, const ht_write_layer *layer, ht_view part)
{
    const ht_write_format *format = layer->format;
    const ht_write_store *store = worker->sinks->store;
    if (!ht_write_arrange(worker->encoder, format, &part, worker->error))
        return false;
    const int64_t *start = part.region.start;
    int64_t row_bytes = ht_write_row_bytes(format), rows = ht_extent(&part.region, HT_Y);
    int64_t bytes = ht_extent(&part.region, HT_X) * part.stride[HT_X];
    int64_t offset = ht_write_store_find(store, layer, ht_write_block_at(layer, start)).offset +
                     start[HT_Y] % format->block_height * row_bytes +
                     start[HT_X] * part.stride[HT_X];
    if (bytes == row_bytes)
        return ht_write_space_put(store->space, part.data, rows * bytes, offset, worker->error);
    for (int64_t y = 0; y < rows; y++)
        if (!ht_write_space_put(store->space, (const char *)part.data + y * part.stride[HT_Y],
                                bytes, offset + y * row_bytes, worker->error))
            return false;
    return true;
}

static bool store_directly(worker *worker, const ht_write_layer *layer, const ht_view *part)
{
    const ht_write_format *format = layer->format;
    int64_t most = ROW_PIECE_BYTES / (ht_write_row_bytes(format) / format->block_width);
    ht_region span = part->region;
    for (; span.start[HT_X] < part->region.end[HT_X]; span.start[HT_X] += most) {
        span.end[HT_X] = span.start[HT_X] + most;
        ht_view piece = ht_view_part(part, &span);
        for (int64_t band = 0; band < span.end[HT_BAND]; band += ht_write_block_bands(format))
            if (!store_rows(worker, layer, block_part(layer, &piece, band)))
                return false;
    }
    return true;
}

static waiting_cell *new_cell(const ht_write_layer *layer, const ht_region *region, int64_t key,
                              bool zeroed)
{
    ht_region flat = *region;
    flat.end[HT_BAND] = 1;
    ht_type type = layer->format->type;
    int64_t samples = ht_region_samples(region), bytes = samples * ht_facts(type)->bytes;
    int64_t mask_samples = joins_mask(layer->image) ? ht_region_samples(&flat) : 0;
    size_t size = sizeof(waiting_cell) + bytes + mask_samples;
    waiting_cell *cell = zeroed ? g_try_malloc0(size) : g_try_malloc(size);
    if (!cell)
        return NULL;
    cell->key = key;
    cell->layer = layer;
    cell->total = samples + mask_samples;
    cell->bytes = bytes + mask_samples;
    atomic_init(&cell->missing, cell->total);
    bool planar = ht_write_block_bands(layer->format) == 1;
    cell->patch = (ht_write_patch){.pixels = ht_view_dense(cell->samples, type, region, planar)};
    if (mask_samples)
        cell->patch.mask = ht_view_dense((char *)cell->samples + bytes, HT_UINT8, &flat, true);
    return cell;
}

/* The cell stays until this thread's share of it has been counted by `count_in`. */
static waiting_cell *find_cell(worker *worker, const ht_write_layer *layer, const int64_t *position)
{
    ht_write_sinks *sinks = worker->sinks;
    ht_region region = cell_at(layer, position);
    int64_t key = layer->first_block + ht_write_block_at(layer, region.start);
    g_mutex_lock(&sinks->lock);
    waiting_cell *cell = g_hash_table_lookup(sinks->waiting, &key);
    if (!cell) {
        cell = new_cell(layer, &region, key, sinks->layout->request->comm != NULL);
        if (cell)
            g_hash_table_insert(sinks->waiting, &cell->key, cell);
    }
    g_mutex_unlock(&sinks->lock);
    if (!cell)
        fail_for_memory(worker->error);
    return cell;
}

/* Returns the cell, now the caller's, if these were its last samples. */
static waiting_cell *count_in(ht_write_sinks *sinks, waiting_cell *cell, int64_t samples)
{
    if (atomic_fetch_sub(&cell->missing, samples) != samples)
        return NULL;
    g_mutex_lock(&sinks->lock);
    g_hash_table_steal(sinks->waiting, &cell->key);
    g_mutex_unlock(&sinks->lock);
    return cell;
}

/* Shrinks a whole cell into a quarter of one of `coarser`. Sets *completed if that was the last. */
static bool pass_down(worker *worker, const ht_write_layer *coarser, const ht_write_patch *patch,
                      waiting_cell **completed)
{
    ht_region half = patch->pixels.region;
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        half.start[axis] /= 2;
        half.end[axis] = ht_ceil_div(half.end[axis], 2);
    }
    waiting_cell *cell = find_cell(worker, coarser, half.start);
    if (!cell)
        return false;
    ht_write_patch quarter = {.pixels = ht_view_part(&cell->patch.pixels, &half)};
    int64_t samples = ht_region_samples(&half);
    if (patch->mask.data) {
        quarter.mask = ht_view_part(&cell->patch.mask, &half);
        samples += ht_region_samples(&quarter.mask.region);
    }
    ht_write_shrink(&coarser->image->target->image, coarser->format->nearest, &quarter, patch);
    *completed = count_in(worker->sinks, cell, samples);
    return true;
}

/* Fails if the mask hides a pixel and the file cannot hold it. */
static bool note_invalid(worker *worker, ht_write_image *image, const ht_view *mask)
{
    if (!image->has_invalid && ht_write_mask_hides(mask))
        image->has_invalid = true;
    if (!image->has_invalid || ht_write_allows_masks(worker->sinks->layout))
        return true;
    return ht_fail(worker->error, HT_REFUSED,
                   "the result has invalid samples, and a stack of this kind has no mask to mark "
                   "them; %s",
                   ht_write_is_lossy(&image->format)
                       ? "use compression = deflate, with a value for nodata in [output]"
                       : "give nodata in [output] a value, or `none` to store them as 0");
}

static bool store_mask(worker *worker, const ht_write_layer *layer, const ht_write_patch *patch)
{
    ht_write_image *image = layer->image;
    if (!image->derives_mask)
        return !patch->mask.data || store_cell(worker, &image->masks[layer->level], &patch->mask);
    ht_region flat = patch->pixels.region;
    flat.end[HT_BAND] = 1;
    g_autofree uint8_t *samples = g_try_malloc(ht_region_samples(&flat));
    if (!samples)
        return fail_for_memory(worker->error);
    ht_view mask = ht_view_dense(samples, HT_UINT8, &flat, true);
    ht_write_mask_derive(&mask, patch, &image->target->image, image->format.alpha_as_mask);
    return note_invalid(worker, image, &mask) &&
           store_cell(worker, &image->masks[layer->level], &mask);
}

/* Stores a whole cell, and those of the coarser levels that it completes. */
static bool finish_cell(worker *worker, const ht_write_layer *layer, const ht_write_patch *patch)
{
    const ht_write_image *image = layer->image;
    g_autofree waiting_cell *held = NULL;
    for (;; layer++) {
        if (!store_cell(worker, layer, &patch->pixels) || !store_mask(worker, layer, patch))
            return false;
        waiting_cell *completed = NULL;
        if (layer->level + 1 < image->levels && !pass_down(worker, layer + 1, patch, &completed))
            return false;
        if (!completed)
            return true;
        g_free(held);
        held = completed;
        patch = &held->patch;
    }
}

/* `part` lies in one cell, and may be all of it. */
static bool put_part(worker *worker, const ht_write_layer *layer, const ht_view *part, bool whole)
{
    if (is_direct(layer))
        return store_directly(worker, layer, part);
    bool joined = joins_mask(layer->image);
    if (whole && !joined)
        return finish_cell(worker, layer, &(ht_write_patch){.pixels = *part});

    const ht_write_layer *owner = joined ? layer->image->pixels : layer;
    waiting_cell *cell = find_cell(worker, owner, part->region.start);
    if (!cell)
        return false;
    ht_view_copy(owner == layer ? &cell->patch.pixels : &cell->patch.mask, part);
    g_autofree waiting_cell *completed =
        count_in(worker->sinks, cell, ht_region_samples(&part->region));
    return !completed || finish_cell(worker, owner, &completed->patch);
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

static bool put_cells(worker *worker, const ht_write_layer *layer, const ht_view *view)
{
    ht_region whole = ht_write_layer_region(layer), cell;
    ht_region region = ht_region_intersect(&view->region, &whole);
    if (ht_region_is_empty(&region))
        return true;
    int64_t position[HT_AXES];
    memcpy(position, region.start, sizeof position);
    do {
        cell = cell_at(layer, position);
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
    ht_write_sinks *sinks = self->owner;
    worker worker = {.sinks = sinks, .error = error};
    g_mutex_lock(&sinks->lock);
    worker.encoder = sinks->idle->len ? g_ptr_array_steal_index(sinks->idle, sinks->idle->len - 1)
                                      : ht_write_encoder_new();
    g_mutex_unlock(&sinks->lock);

    bool done = put_cells(&worker, self->layer, view);

    g_mutex_lock(&sinks->lock);
    g_ptr_array_add(sinks->idle, worker.encoder);
    g_mutex_unlock(&sinks->lock);
    return done || ht_fail_within(error, "cannot write %s", sinks->layout->request->path);
}

static void init_sink(layer_sink *self, ht_write_sinks *owner, const ht_write_layer *layer)
{
    const ht_write_format *format = layer->format;
    int64_t bands = ht_write_layer_region(layer).end[HT_BAND];
    int64_t cell_column = format->block_height * bands * ht_facts(format->type)->bytes;
    int coarser = layer->image->levels - 1;
    /* A row of cells waits at each coarser level: half the width, a quarter, and so on. A thread
     * also holds the cell that it is encoding and the one that this completes. */
    int64_t held_cells = (coarser ? 2 : 0) + layer->image->derives_mask;
    int64_t encoder_bytes = ht_write_encoder_bytes(format);
    if (is_direct(layer))
        encoder_bytes = MIN(encoder_bytes, 3L * ROW_PIECE_BYTES);
    *self = (layer_sink){
        .sink = {.blocking = {.width = format->block_width,
                              .height = format->block_height,
                              .planar = bands > 1 && ht_write_block_bands(format) == 1,
                              .access = is_direct(layer) ? HT_ACCESS_DIRECT : HT_ACCESS_DECODED,
                              .thread_bytes =
                                  encoder_bytes + held_cells * cell_column * format->block_width},
                 .column_bytes = coarser ? cell_column : 0,
                 .put = put,
                 .state = self},
        .owner = owner,
        .layer = layer};
}

ht_write_sinks *ht_write_sinks_new(const ht_write_layout *layout, ht_write_store *store)
{
    ht_write_sinks *sinks = g_new0(ht_write_sinks, 1);
    sinks->layout = layout;
    sinks->store = store;
    sinks->missing = layout->sample_count;
    g_mutex_init(&sinks->lock);
    sinks->waiting = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    sinks->idle = g_ptr_array_new_with_free_func((GDestroyNotify)ht_write_encoder_free);
    sinks->pixels = g_new0(layer_sink, layout->image_count);
    sinks->masks = g_new0(layer_sink, layout->image_count);
    for (int64_t i = 0; i < layout->image_count; i++) {
        init_sink(&sinks->pixels[i], sinks, layout->images[i].pixels);
        if (layout->images[i].target->masked)
            init_sink(&sinks->masks[i], sinks, layout->images[i].masks);
    }
    return sinks;
}

void ht_write_sinks_free(ht_write_sinks *sinks)
{
    if (!sinks)
        return;
    g_hash_table_unref(sinks->waiting);
    g_ptr_array_unref(sinks->idle);
    g_mutex_clear(&sinks->lock);
    g_free(sinks->pixels);
    g_free(sinks->masks);
    g_free(sinks);
}

const ht_sink *ht_write_sinks_get(const ht_write_sinks *sinks, int64_t image, bool mask)
{
    const layer_sink *self = mask ? &sinks->masks[image] : &sinks->pixels[image];
    return self->layer ? &self->sink : NULL;
}

/* ---- Cells that ranks share ---- */

/* The state behind an ht_fragment_store. */
typedef struct joiner {
    worker worker;
    waiting_cell *found; /* the cell that a fragment is being merged into */
    bool taking;         /* `cursor` is at the cell that was last given up */
    GHashTableIter cursor;
} joiner;

static void *find_fragment(void *user, const ht_fragment *fragment)
{
    joiner *self = user;
    const ht_write_image *image = &self->worker.sinks->layout->images[fragment->image];
    const ht_write_layer *layers = fragment->is_mask ? image->masks : image->pixels;
    self->found = find_cell(&self->worker, layers + fragment->level, fragment->position);
    return self->found ? self->found->samples : NULL;
}

static void count_fragment(void *user, const ht_fragment *fragment)
{
    joiner *self = user;
    g_autofree waiting_cell *whole = count_in(self->worker.sinks, self->found, fragment->samples);
    if (whole)
        finish_cell(&self->worker, whole->layer, &whole->patch);
}

static const void *take_fragment(void *user, ht_fragment *fragment)
{
    joiner *self = user;
    ht_write_sinks *sinks = self->worker.sinks;
    void *next = NULL;
    if (self->taking)
        g_hash_table_iter_remove(&self->cursor);
    else
        g_hash_table_iter_init(&self->cursor, sinks->waiting);
    self->taking = true;
    if (!g_hash_table_iter_next(&self->cursor, NULL, &next))
        return NULL;
    const waiting_cell *cell = next;
    *fragment = (ht_fragment){.image = cell->layer->image - sinks->layout->images,
                              .level = cell->layer->level,
                              .is_mask = cell->layer->is_mask,
                              .samples = cell->total - cell->missing,
                              .bytes = cell->bytes};
    memcpy(fragment->position, cell->patch.pixels.region.start, sizeof fragment->position);
    return cell->samples;
}

static bool join_cells(ht_write_sinks *sinks, ht_comm *comm, GError **error)
{
    joiner joiner = {.worker = {sinks, ht_write_encoder_new(), error}};
    ht_fragment_store store = {find_fragment, count_fragment, take_fragment, &joiner};
    bool joined = ht_shared_join_fragments(comm, &store, error);
    ht_write_encoder_free(joiner.worker.encoder);
    return joined;
}

bool ht_write_sinks_finish(ht_write_sinks *sinks, GError **error)
{
    ht_comm *comm = sinks->layout->request->comm;
    if (comm && !join_cells(sinks, comm, error))
        return false;
    int64_t counts[] = {sinks->layout->sample_count - sinks->missing,
                        g_hash_table_size(sinks->waiting)};
    return ht_shared_sum(comm, counts, G_N_ELEMENTS(counts), error) &&
           ((counts[0] == sinks->layout->sample_count && counts[1] == 0) ||
            ht_fail(error, HT_FAILED, "some of its samples were never computed"));
}
