/* Adds up the layers one by one, and refuses an output that passes a limit before any product of
 * its sizes can overflow. */
#include "formats/tiff/write/layout.h"

#include <string.h>

#include "base/type.h"

enum { MAX_PAGES = 1 << 20, MAX_PAGE_BLOCKS = 1 << 26, COG_BLOCK_FRAME = 8 };

/* This is far past any disk, and low enough that no sum or bound overflows. */
static const double max_file_bytes = 0x1p56;

ht_region ht_tiff_layer_region(const ht_tiff_layer *layer)
{
    ht_region region = ht_region_of(&layer->image->target->image);
    region.end[HT_X] = layer->width;
    region.end[HT_Y] = layer->height;
    if (layer->is_mask)
        region.end[HT_BAND] = 1;
    return region;
}

int ht_tiff_layer_channels(const ht_tiff_layer *layer)
{
    const ht_tiff_storage *storage = layer->storage;
    return layer->is_mask || storage->alpha_as_mask
               ? 1
               : layer->image->target->image.bands / storage->samples;
}

int64_t ht_tiff_layer_pages(const ht_tiff_layer *layer)
{
    const ht_image *image = &layer->image->target->image;
    return ht_tiff_layer_channels(layer) * image->depth * image->frames;
}

static int separate_samples(const ht_tiff_storage *storage)
{
    return storage->planar ? storage->samples : 1;
}

int64_t ht_tiff_page_blocks(const ht_tiff_layer *layer)
{
    return separate_samples(layer->storage) * layer->rows * layer->columns;
}

static int64_t page_at(const ht_tiff_layer *layer, const int64_t *position)
{
    const ht_image *image = &layer->image->target->image;
    int64_t page = 0;
    for (int i = 2; i >= 0; i--) {
        if (layer->image->order[i] == 'Z')
            page = page * image->depth + position[HT_Z];
        else if (layer->image->order[i] == 'T')
            page = page * image->frames + position[HT_T];
        else
            page =
                page * ht_tiff_layer_channels(layer) + position[HT_BAND] / layer->storage->samples;
    }
    return page;
}

int64_t ht_tiff_layer_block_at(const ht_tiff_layer *layer, const int64_t *position)
{
    const ht_tiff_storage *storage = layer->storage;
    int64_t samples = separate_samples(storage);
    int64_t grid = page_at(layer, position) * samples + position[HT_BAND] % samples;
    int64_t row = grid * layer->rows + position[HT_Y] / storage->block_height;
    return row * layer->columns + position[HT_X] / storage->block_width;
}

int64_t ht_tiff_plain_offset(const ht_tiff_layer *layer, int64_t block)
{
    const ht_tiff_storage *storage = layer->storage;
    if (storage->tiled)
        return block * ht_tiff_block_bytes(storage);
    int64_t row = block / layer->rows * layer->height + block % layer->rows * storage->block_height;
    return row * ht_tiff_row_bytes(storage);
}

int64_t ht_tiff_plain_bytes(const ht_tiff_layer *layer, int64_t block)
{
    return ht_tiff_plain_offset(layer, block + 1) - ht_tiff_plain_offset(layer, block);
}

bool ht_tiff_allows_masks(const ht_tiff_layout *layout)
{
    return !layout->first_stack || layout->page_count == 1;
}

bool ht_tiff_has_mask(const ht_tiff_layout *layout, const ht_tiff_output *image)
{
    const ht_input *origin = image->target->origin;
    if (!image->masks || !ht_tiff_allows_masks(layout))
        return false;
    return !layout->swept || image->has_invalid || origin->mask;
}

static bool check_limits(const ht_tiff_layout *layout, const ht_tiff_layer *layer, GError **error)
{
    const ht_image *image = &layer->image->target->image;
    double planes = (double)image->depth * (double)image->frames;
    if (planes * ht_tiff_layer_channels(layer) > MAX_PAGES || layout->image_count > MAX_PAGES)
        return ht_fail(error, HT_REFUSED,
                       "the output is past the limit of 1,048,576 pages; write it in parts");
    if ((double)layer->rows * (double)layer->columns * separate_samples(layer->storage) >
        MAX_PAGE_BLOCKS)
        return ht_fail(error, HT_REFUSED,
                       "a page of the output is past the limit of 2^26 blocks; use a larger tile");
    double blocks = (double)(ht_tiff_layer_pages(layer) * ht_tiff_page_blocks(layer));
    if ((double)layout->most_bytes + blocks * (double)ht_tiff_block_bound(layer->storage) >
        max_file_bytes)
        return ht_fail(error, HT_REFUSED, "the output is larger than any disk; crop it");
    return true;
}

static bool add_layer(ht_tiff_layout *layout, ht_tiff_output *image, int level, bool is_mask,
                      GError **error)
{
    ht_tiff_layer *layer = is_mask ? &image->masks[level] : &image->pixels[level];
    const ht_tiff_storage *storage = is_mask ? &image->mask_storage : &image->storage;
    *layer = (ht_tiff_layer){.image = image,
                             .storage = storage,
                             .level = level,
                             .is_mask = is_mask,
                             .width = ht_ceil_div(image->target->image.width, 1LL << level),
                             .height = ht_ceil_div(image->target->image.height, 1LL << level),
                             .first_block = layout->block_count,
                             .start = -1};
    layer->columns = ht_ceil_div(layer->width, storage->block_width);
    layer->rows = ht_ceil_div(layer->height, storage->block_height);
    if (!check_limits(layout, layer, error))
        return false;

    bool cog = layout->request->options->pyramid == HT_PYRAMID_COG;
    bool plain = storage->compression == COMPRESSION_NONE;
    int64_t blocks = ht_tiff_layer_pages(layer) * ht_tiff_page_blocks(layer);
    int64_t bytes =
        plain ? ht_tiff_plain_offset(layer, blocks) : blocks * ht_tiff_block_bound(storage);
    if (plain && !cog) {
        layer->start = layout->fixed_bytes;
        layout->fixed_bytes += bytes;
    }
    layout->block_count += blocks;
    layout->least_bytes += plain ? bytes : 0;
    layout->most_bytes += bytes + (cog ? blocks * COG_BLOCK_FRAME : 0);
    ht_region region = ht_tiff_layer_region(layer);
    if (level == 0 && (!is_mask || image->target->masked))
        layout->sample_count += ht_region_samples(&region);
    return true;
}

/* Each level halves the one before, down to one tile. */
static int count_levels(const ht_tiff_storage *storage, const ht_image *image)
{
    int levels = 1;
    while (storage->block_width << (levels - 1) < image->width ||
           storage->block_height << (levels - 1) < image->height)
        levels++;
    return levels;
}

static bool add_image(ht_tiff_layout *layout, ht_tiff_output *image, GError **error)
{
    const ht_target *target = image->target;
    if (!ht_tiff_storage_choose(&image->storage, layout->request, target, error))
        return false;
    image->mask_storage = ht_tiff_storage_of_mask(&image->storage);
    const char *order = ht_tiff_origin_metadata(target)->order;
    image->order = image->storage.kind != HT_TIFF_IMAGEJ && strlen(order) == 3 ? order : "CZT";
    image->levels =
        layout->request->options->pyramid ? count_levels(&image->storage, &target->image) : 1;
    image->pixels = g_new0(ht_tiff_layer, image->levels);
    image->derives_mask = image->storage.alpha_as_mask ||
                          (target->image.has_nodata && ht_tiff_is_lossy(&image->storage));
    image->has_invalid = image->storage.alpha_as_mask;
    image->masks =
        target->masked || image->derives_mask ? g_new0(ht_tiff_layer, image->levels) : NULL;
    for (int level = 0; level < image->levels; level++)
        if (!add_layer(layout, image, level, false, error) ||
            (image->masks && !add_layer(layout, image, level, true, error)))
            return false;
    layout->page_count += ht_tiff_layer_pages(image->pixels);
    if (!layout->first_stack && ht_tiff_is_stack(&image->storage))
        layout->first_stack = image;
    return true;
}

bool ht_tiff_layout_init(ht_tiff_layout *layout, const ht_write_request *request, GError **error)
{
    *layout = (ht_tiff_layout){.request = request,
                               .images = g_new0(ht_tiff_output, request->target_count),
                               .image_count = request->target_count};
    for (int64_t i = 0; i < layout->image_count; i++) {
        layout->images[i].target = &request->targets[i];
        if (!add_image(layout, &layout->images[i], error))
            return false;
    }
    if (request->options->pyramid == HT_PYRAMID_COG && layout->page_count > 1)
        return ht_fail(error, HT_REFUSED,
                       "pyramid = cog holds one page, and this output has %" PRId64
                       "; use pyramid = subifd, or choose a page with pages in [source]",
                       layout->page_count);
    return true;
}

void ht_tiff_layout_clear(ht_tiff_layout *layout)
{
    for (int64_t i = 0; i < layout->image_count; i++) {
        g_free(layout->images[i].pixels);
        g_free(layout->images[i].masks);
    }
    g_free(layout->images);
}
