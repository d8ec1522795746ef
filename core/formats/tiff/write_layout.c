#include "formats/tiff/write_layout.h"

#include <string.h>

#include "base/type.h"

enum { MAX_PAGES = 1 << 20, MAX_PAGE_BLOCKS = 1 << 26, COG_BLOCK_FRAME = 8 };

/* Far past any disk, and low enough that no sum or bound overflows. */
static const double max_file_bytes = 0x1p56;

ht_region ht_write_layer_region(const ht_write_layer *layer)
{
    ht_region region = ht_region_of(&layer->image->target->image);
    region.end[HT_X] = layer->width;
    region.end[HT_Y] = layer->height;
    if (layer->is_mask)
        region.end[HT_BAND] = 1;
    return region;
}

int ht_write_layer_channels(const ht_write_layer *layer)
{
    const ht_write_format *format = layer->format;
    return layer->is_mask || format->alpha_as_mask
               ? 1
               : layer->image->target->image.bands / format->samples;
}

int64_t ht_write_layer_pages(const ht_write_layer *layer)
{
    const ht_image *image = &layer->image->target->image;
    return ht_write_layer_channels(layer) * image->depth * image->frames;
}

static int separate_samples(const ht_write_format *format)
{
    return format->planar ? format->samples : 1;
}

int64_t ht_write_page_blocks(const ht_write_layer *layer)
{
    return separate_samples(layer->format) * layer->rows * layer->columns;
}

int64_t ht_write_page_at(const ht_write_layer *layer, const int64_t *position)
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
                page * ht_write_layer_channels(layer) + position[HT_BAND] / layer->format->samples;
    }
    return page;
}

int64_t ht_write_block_at(const ht_write_layer *layer, const int64_t *position)
{
    const ht_write_format *format = layer->format;
    int64_t samples = separate_samples(format);
    int64_t grid = ht_write_page_at(layer, position) * samples + position[HT_BAND] % samples;
    int64_t row = grid * layer->rows + position[HT_Y] / format->block_height;
    return row * layer->columns + position[HT_X] / format->block_width;
}

int64_t ht_write_plain_offset(const ht_write_layer *layer, int64_t block)
{
    const ht_write_format *format = layer->format;
    if (format->tiled)
        return block * ht_write_block_bytes(format);
    int64_t row = block / layer->rows * layer->height + block % layer->rows * format->block_height;
    return row * ht_write_row_bytes(format);
}

int64_t ht_write_plain_bytes(const ht_write_layer *layer, int64_t block)
{
    return ht_write_plain_offset(layer, block + 1) - ht_write_plain_offset(layer, block);
}

bool ht_write_allows_masks(const ht_write_layout *layout)
{
    return !layout->first_stack || layout->page_count == 1;
}

bool ht_write_has_mask(const ht_write_layout *layout, const ht_write_image *image)
{
    const ht_input *origin = image->target->origin;
    if (!image->masks || !ht_write_allows_masks(layout))
        return false;
    return !layout->swept || image->has_invalid || (origin && origin->mask);
}

static bool check_limits(const ht_write_layout *layout, const ht_write_layer *layer, GError **error)
{
    const ht_image *image = &layer->image->target->image;
    double planes = (double)image->depth * (double)image->frames;
    if (planes * ht_write_layer_channels(layer) > MAX_PAGES || layout->image_count > MAX_PAGES)
        return ht_fail(error, HT_REFUSED,
                       "the output is past the limit of 1,048,576 pages; write it in parts");
    if ((double)layer->rows * (double)layer->columns * separate_samples(layer->format) >
        MAX_PAGE_BLOCKS)
        return ht_fail(error, HT_REFUSED,
                       "a page of the output is past the limit of 2^26 blocks; use a larger tile");
    double blocks = (double)(ht_write_layer_pages(layer) * ht_write_page_blocks(layer));
    if ((double)layout->most_bytes + blocks * (double)ht_write_block_bound(layer->format) >
        max_file_bytes)
        return ht_fail(error, HT_REFUSED, "the output is larger than any disk; crop it");
    return true;
}

static bool add_layer(ht_write_layout *layout, ht_write_image *image, int level, bool is_mask,
                      GError **error)
{
    ht_write_layer *layer = is_mask ? &image->masks[level] : &image->pixels[level];
    const ht_write_format *format = is_mask ? &image->mask_format : &image->format;
    *layer = (ht_write_layer){.image = image,
                              .format = format,
                              .level = level,
                              .is_mask = is_mask,
                              .width = ht_ceil_div(image->target->image.width, 1LL << level),
                              .height = ht_ceil_div(image->target->image.height, 1LL << level),
                              .first_block = layout->block_count,
                              .start = -1};
    layer->columns = ht_ceil_div(layer->width, format->block_width);
    layer->rows = ht_ceil_div(layer->height, format->block_height);
    if (!check_limits(layout, layer, error))
        return false;

    bool cog = layout->request->options->pyramid == HT_PYRAMID_COG;
    bool plain = format->compression == COMPRESSION_NONE;
    int64_t blocks = ht_write_layer_pages(layer) * ht_write_page_blocks(layer);
    int64_t bytes =
        plain ? ht_write_plain_offset(layer, blocks) : blocks * ht_write_block_bound(format);
    if (plain && !cog) {
        layer->start = layout->fixed_bytes;
        layout->fixed_bytes += bytes;
    }
    layout->block_count += blocks;
    layout->least_bytes += plain ? bytes : 0;
    layout->most_bytes += bytes + (cog ? blocks * COG_BLOCK_FRAME : 0);
    ht_region region = ht_write_layer_region(layer);
    if (level == 0 && (!is_mask || image->target->masked))
        layout->sample_count += ht_region_samples(&region);
    return true;
}

/* Each level halves the one before, down to one tile. */
static int count_levels(const ht_write_format *format, const ht_image *image)
{
    int levels = 1;
    while (format->block_width << (levels - 1) < image->width ||
           format->block_height << (levels - 1) < image->height)
        levels++;
    return levels;
}

static bool add_image(ht_write_layout *layout, ht_write_image *image, GError **error)
{
    const ht_target *target = image->target;
    if (!ht_write_format_choose(&image->format, layout->request, target, error))
        return false;
    image->mask_format = ht_write_format_of_mask(&image->format);
    const char *order = ht_write_metadata_of(target)->order;
    image->order = image->format.kind != HT_TIFF_IMAGEJ && strlen(order) == 3 ? order : "CZT";
    image->levels =
        layout->request->options->pyramid ? count_levels(&image->format, &target->image) : 1;
    image->pixels = g_new0(ht_write_layer, image->levels);
    image->derives_mask = image->format.alpha_as_mask ||
                          (target->image.has_nodata && ht_write_is_lossy(&image->format));
    image->has_invalid = image->format.alpha_as_mask;
    image->masks =
        target->masked || image->derives_mask ? g_new0(ht_write_layer, image->levels) : NULL;
    for (int level = 0; level < image->levels; level++)
        if (!add_layer(layout, image, level, false, error) ||
            (image->masks && !add_layer(layout, image, level, true, error)))
            return false;
    layout->page_count += ht_write_layer_pages(image->pixels);
    if (!layout->first_stack && ht_write_is_stack(&image->format))
        layout->first_stack = image;
    return true;
}

bool ht_write_layout_init(ht_write_layout *layout, const ht_write_request *request, GError **error)
{
    *layout = (ht_write_layout){.request = request,
                                .images = g_new0(ht_write_image, request->target_count),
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

void ht_write_layout_clear(ht_write_layout *layout)
{
    for (int64_t i = 0; i < layout->image_count; i++) {
        g_free(layout->images[i].pixels);
        g_free(layout->images[i].masks);
    }
    g_free(layout->images);
}
