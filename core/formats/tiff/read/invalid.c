/* Finds how an image marks its invalid pixels: by GDAL's nodata tag, by mask pages, or both. A
 * nodata value is compared with samples as they are served, so in Lab with the offset a and b. */
#include <math.h>
#include <string.h>

#include "formats/tiff/meta/values.h"
#include "formats/tiff/read/builder.h"

/* Sets the image's nodata to a value as stored, and what sparse chunks hold. */
static bool find_nodata(const ht_tiff_builder *builder, GError **error)
{
    ht_image *image = &builder->opened->image.image;
    ht_type type = ht_tiff_page_type(builder->page);
    int bits = builder->page->bits;
    ht_tiff_tag tag;
    if (!ht_tiff_directory_load(builder->file, builder->directory, HT_TAG_GDAL_NODATA, &tag, error))
        return false;
    double value = 0;
    bool known = tag.type == TIFF_ASCII && ht_tiff_parse_nodata(tag.data, &value) &&
                 ht_tiff_fit_nodata(type, bits, &value);
    builder->opened->source.sparse = known ? value : 0;
    if (builder->options->nodata_choice == HT_NODATA_VALUE) {
        value = builder->options->nodata;
        known = ht_tiff_fit_nodata(type, bits, &value);
        if (known)
            builder->opened->source.sparse = value;
    }
    image->has_nodata = known && builder->options->nodata_choice != HT_NODATA_NONE;
    image->nodata = image->has_nodata ? value : 0;
    image->may_be_invalid |= image->has_nodata;
    return true;
}

typedef struct mask {
    ht_source source;
    ht_tiff_source state;
    uint8_t table[];
} mask;

/* Adds a mask that is 0 where the pages' first sample is `invalid`. */
static bool add_mask(const ht_tiff_builder *builder, ht_tiff_page *const *pages,
                     const ht_tiff_page *model, int channels, int invalid, GError **error)
{
    ht_tiff_opened *opened = builder->opened;
    size_t size = model->bits > 8 ? 1 << 16 : 1 << 8;
    mask *made = ht_tiff_file_keep(builder->file, g_malloc(sizeof *made + size));
    memset(made->table, UINT8_MAX, size);
    made->table[invalid] = 0;
    made->state = (ht_tiff_source){.path = opened->source.path,
                                   .file = opened->source.file,
                                   .pool = opened->source.pool,
                                   .name_pages = opened->source.name_pages,
                                   .pages = pages,
                                   .channels = channels,
                                   .table = made->table,
                                   .table_bands = 1,
                                   .sparse = invalid};
    made->state.volume = opened->source.volume;
    made->state.axes = opened->source.axes;
    if (pages == opened->source.pages)
        made->state.plane_bytes = opened->source.plane_bytes;
    ht_region whole = ht_region_of(&opened->image.image);
    whole.end[HT_BAND] = 1;
    opened->image.mask = &made->source;
    opened->image.image.may_be_invalid = true;
    return ht_tiff_source_serve(&made->state, model, &whole, &made->source, error);
}

/* A plane's mask is that of its first channel. */
static bool find_mask(const ht_tiff_builder *builder, GError **error)
{
    const ht_tiff_source *source = &builder->opened->source;
    int64_t planes = source->plane_bytes ? 0 : ht_ceil_div(builder->page_count, source->channels);
    g_autofree ht_tiff_page **masks = g_new(ht_tiff_page *, planes);
    const ht_tiff_page *model = NULL;
    for (int64_t i = 0; i < planes; i++) {
        masks[i] = source->pages[i * source->channels]->mask;
        if (masks[i] && !ht_tiff_builder_check(builder, masks[i], error))
            return false;
        model = model ? model : masks[i];
    }
    return !model || add_mask(builder, ht_tiff_file_keep(builder->file, g_steal_pointer(&masks)),
                              model, 1, 0, error);
}

/* Brings the nodata value from what is stored to what is served. */
static bool convert_nodata(const ht_tiff_builder *builder, GError **error)
{
    ht_tiff_opened *opened = builder->opened;
    ht_image *image = &opened->image.image;
    if (image->has_nodata && opened->metadata.min_is_white)
        image->nodata = ldexp(1, builder->page->bits) - 1 - image->nodata;
    if (!image->has_nodata || !builder->colours)
        return true;
    /* Once indices are colours, no one sample value stands for the nodata index, so it becomes a
     * mask. */
    int index = (int)image->nodata;
    image->has_nodata = false;
    image->nodata = 0;
    return opened->image.mask || opened->source.channels > 1 ||
           add_mask(builder, opened->source.pages, builder->page, 1, index, error);
}

bool ht_tiff_find_invalid(const ht_tiff_builder *builder, GError **error)
{
    return find_nodata(builder, error) && find_mask(builder, error) &&
           convert_nodata(builder, error);
}
