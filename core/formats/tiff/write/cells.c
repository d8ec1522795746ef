/* A cell counts down its missing samples atomically, so the thread that brings the last of them
 * knows that it has the cell to itself. */
#include "formats/tiff/write/cells.h"

#include "base/type.h"

void ht_tiff_cells_init(ht_tiff_cells *cells, bool zeroed)
{
    g_mutex_init(&cells->lock);
    cells->waiting = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    cells->zeroed = zeroed;
}

void ht_tiff_cells_clear(ht_tiff_cells *cells)
{
    g_hash_table_unref(cells->waiting);
    g_mutex_clear(&cells->lock);
}

ht_region ht_tiff_cell_at(const ht_tiff_layer *layer, const int64_t *position)
{
    ht_region cell = ht_tiff_layer_region(layer);
    const int64_t sizes[] = {layer->storage->block_width, layer->storage->block_height, 1, 1};
    for (int axis = HT_X; axis <= HT_T; axis++) {
        cell.start[axis] = position[axis] / sizes[axis] * sizes[axis];
        cell.end[axis] = MIN(cell.end[axis], cell.start[axis] + sizes[axis]);
    }
    return cell;
}

bool ht_tiff_cell_has_mask(const ht_tiff_output *image)
{
    return image->target->masked && (image->levels > 1 || image->derives_mask);
}

static ht_tiff_cell *new_cell(const ht_tiff_layer *layer, const ht_region *region, int64_t key,
                              bool zeroed)
{
    ht_region flat = *region;
    flat.end[HT_BAND] = 1;
    ht_type type = layer->storage->type;
    int64_t samples = ht_region_samples(region), bytes = samples * ht_facts(type)->bytes;
    int64_t mask_samples = ht_tiff_cell_has_mask(layer->image) ? ht_region_samples(&flat) : 0;
    size_t size = sizeof(ht_tiff_cell) + bytes + mask_samples;
    ht_tiff_cell *cell = zeroed ? g_try_malloc0(size) : g_try_malloc(size);
    if (!cell)
        return NULL;
    cell->key = key;
    cell->layer = layer;
    cell->total = samples + mask_samples;
    cell->bytes = bytes + mask_samples;
    atomic_init(&cell->missing, cell->total);
    bool planar = ht_tiff_block_bands(layer->storage) == 1;
    cell->views = (ht_masked_view){.pixels = ht_view_dense(cell->samples, type, region, planar)};
    if (mask_samples)
        cell->views.mask = ht_view_dense((char *)cell->samples + bytes, HT_UINT8, &flat, true);
    return cell;
}

ht_tiff_cell *ht_tiff_cells_find(ht_tiff_cells *cells, const ht_tiff_layer *layer,
                                 const int64_t *position, GError **error)
{
    ht_region region = ht_tiff_cell_at(layer, position);
    int64_t key = layer->first_block + ht_tiff_layer_block_at(layer, region.start);
    g_mutex_lock(&cells->lock);
    ht_tiff_cell *cell = g_hash_table_lookup(cells->waiting, &key);
    if (!cell) {
        cell = new_cell(layer, &region, key, cells->zeroed);
        if (cell)
            g_hash_table_insert(cells->waiting, &cell->key, cell);
    }
    g_mutex_unlock(&cells->lock);
    if (!cell)
        ht_codec_fail_for_memory(error);
    return cell;
}

ht_tiff_cell *ht_tiff_cells_count_in(ht_tiff_cells *cells, ht_tiff_cell *cell, int64_t samples)
{
    if (atomic_fetch_sub(&cell->missing, samples) != samples)
        return NULL;
    g_mutex_lock(&cells->lock);
    g_hash_table_steal(cells->waiting, &cell->key);
    g_mutex_unlock(&cells->lock);
    return cell;
}
