/* Works out what an image's bands mean: its colour model, its alpha band and its palette. A
 * picture's palette is served as RGB, while that of a map or a microscope stays as indices. */
#include <math.h>
#include <string.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/tiff/read/builder.h"
#include "formats/tiff/series/stack_facts.h"

static bool load_extra_samples(const ht_tiff_builder *builder, GError **error)
{
    ht_tiff_metadata *metadata = &builder->opened->metadata;
    ht_tiff_tag tag;
    if (!ht_tiff_directory_load(builder->file, builder->directory, TIFFTAG_EXTRASAMPLES, &tag,
                                error))
        return false;
    int count = (int)MIN(tag.count, builder->page->samples - 1);
    if (count == 0)
        return true;
    uint16_t *kinds = ht_tiff_file_keep(builder->file, g_new(uint16_t, count));
    for (int i = 0; i < count; i++) {
        /* Corel Draw writes 999 for alpha. */
        double kind = ht_tiff_number(&tag, i, 0);
        kinds[i] = kind == EXTRASAMPLE_ASSOCALPHA                  ? EXTRASAMPLE_ASSOCALPHA
                   : kind == EXTRASAMPLE_UNASSALPHA || kind == 999 ? EXTRASAMPLE_UNASSALPHA
                                                                   : EXTRASAMPLE_UNSPECIFIED;
    }
    metadata->extra_samples = kinds;
    metadata->extra_sample_count = count;
    return true;
}

/* Leaves *map NULL if the page has no usable palette. */
static bool load_colour_map(ht_tiff_file *file, const ht_tiff_page *page, const uint16_t **map,
                            GError **error)
{
    if (page->photometric != PHOTOMETRIC_PALETTE || page->bits > 16 ||
        page->format != SAMPLEFORMAT_UINT)
        return true;
    ht_tiff_tag tag;
    if (!ht_tiff_page_load(file, page, TIFFTAG_COLORMAP, &tag, error))
        return false;
    int64_t size = INT64_C(1) << page->bits, stored = tag.count / 3;
    if (tag.type != TIFF_SHORT || stored < size)
        return true;
    const uint16_t *values = *map = tag.data;
    unsigned all = 0;
    for (int64_t i = 0; i < tag.count; i++)
        all |= values[i];
    if (all > UINT8_MAX && stored == size)
        return true;
    /* Old writers stored 8 bits a colour, or 256 colours whatever the depth. */
    uint16_t *mended = ht_tiff_file_keep(file, g_new(uint16_t, 3 * size));
    for (int64_t i = 0; i < 3 * size; i++)
        mended[i] = values[i / size * stored + i % size] * (all > UINT8_MAX ? 1 : 257);
    *map = mended;
    return true;
}

bool ht_tiff_load_colours(const ht_tiff_builder *builder, GError **error)
{
    return load_extra_samples(builder, error) &&
           load_colour_map(builder->file, builder->page, &builder->opened->metadata.colour_map,
                           error);
}

bool ht_tiff_wants_colours(const ht_tiff_builder *builder)
{
    const ht_tiff_metadata *metadata = &builder->opened->metadata;
    const ht_tiff_page *page = builder->page;
    /* Extra samples can stand beside the colours only if they are bytes too. */
    if (!metadata->colour_map || (page->samples > 1 && (page->planar || page->bits != 8)))
        return false;
    if (builder->options->palette != HT_PALETTE_AUTO)
        return builder->options->palette == HT_PALETTE_RGB;
    bool geotiff = ht_tiff_find(&metadata->tags, HT_TAG_GEO_KEYS) ||
                   ht_tiff_find(&metadata->tags, HT_TAG_TIEPOINTS) ||
                   ht_tiff_find(&metadata->tags, HT_TAG_TRANSFORMATION);
    return !geotiff && !ht_tiff_shows_intensities(builder->opened->series) &&
           builder->opened->series->channels == 1;
}

static bool make_palette(const ht_tiff_builder *builder, GError **error)
{
    ht_tiff_source *source = &builder->opened->source;
    const uint16_t *map = builder->opened->metadata.colour_map;
    int64_t size = INT64_C(1) << builder->page->bits;
    for (int64_t i = 1; i < builder->page_count; i++) {
        const uint16_t *other = NULL;
        if (!load_colour_map(builder->file, source->pages[i], &other, error))
            return false;
        if (source->pages[i]->planar || (other && memcmp(map, other, 3 * size * sizeof *map) != 0))
            return ht_fail(error, HT_REFUSED,
                           "the stack's pages have different palettes; set `palette = index`");
    }
    /* Bytes were widened by 257 or, by some writers, by 256. */
    unsigned all = 0;
    for (int64_t i = 0; i < 3 * size; i++)
        all |= map[i];
    uint8_t *table = ht_tiff_file_keep(builder->file, g_malloc_n(size, 3));
    for (int64_t i = 0; i < 3 * size; i++)
        table[i % size * 3 + i / size] = map[i] / (all & UINT8_MAX ? 257 : 256);
    source->table = table;
    source->table_bands = 3;
    return true;
}

static bool make_ycbcr(const ht_tiff_builder *builder, GError **error)
{
    enum { TABLES_BYTES = 4 * 256 + 5 * 256 * 4 }; /* that libtiff puts after the struct */
    bool needed = false;
    for (int64_t i = 0; i < builder->page_count; i++)
        needed |= ht_tiff_page_gives_ycbcr(builder->opened->source.pages[i]);
    if (!needed)
        return true;
    float luma[] = {0.299F, 0.587F, 0.114F}, range[] = {0, 255, 128, 255, 128, 255};
    ht_tiff_tag lumas, ranges;
    if (!ht_tiff_directory_load(builder->file, builder->directory, TIFFTAG_YCBCRCOEFFICIENTS,
                                &lumas, error) ||
        !ht_tiff_directory_load(builder->file, builder->directory, TIFFTAG_REFERENCEBLACKWHITE,
                                &ranges, error))
        return false;
    for (int i = 0; i < 6; i++) {
        double weight = ht_tiff_number(&lumas, i / 2, luma[i / 2]);
        double limit = ht_tiff_number(&ranges, i, range[i]);
        if (!(weight > 0 && weight < 1 && fabs(limit) < 1e6))
            return ht_fail(error, HT_FAILED, "the file is damaged: its YCbCr tags make no sense");
        luma[i / 2] = (float)weight;
        range[i] = (float)limit;
    }
    TIFFYCbCrToRGB *tables =
        ht_tiff_file_keep(builder->file, g_malloc(sizeof *tables + sizeof(long) + TABLES_BYTES));
    TIFFYCbCrToRGBInit(tables, luma, range);
    builder->opened->source.ycbcr = tables;
    return true;
}

bool ht_tiff_prepare_colours(const ht_tiff_builder *builder, GError **error)
{
    return (!builder->colours || make_palette(builder, error)) && make_ycbcr(builder, error);
}

static bool is_lab(const ht_tiff_page *page)
{
    return page->samples >= 3 && page->bits == 8 * ht_facts(ht_tiff_page_type(page))->bytes &&
           (page->photometric == PHOTOMETRIC_CIELAB || page->format == SAMPLEFORMAT_UINT);
}

static ht_colour colour_of(const ht_tiff_builder *builder)
{
    const ht_tiff_page *page = builder->page;
    if (builder->opened->series->channels > 1)
        return HT_GRAY;
    if (builder->opened->metadata.colour_map)
        return builder->colours ? HT_RGB : HT_PALETTE;
    switch (page->photometric) {
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_LOGLUV: return page->samples >= 3 ? HT_RGB : HT_GRAY;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB: return is_lab(page) ? HT_LAB : HT_GRAY;
    case PHOTOMETRIC_SEPARATED:
        return page->samples >= 4 &&
                       ht_tiff_directory_integer(builder->file, builder->directory, TIFFTAG_INKSET,
                                                 0, INKSET_CMYK) == INKSET_CMYK
                   ? HT_CMYK
                   : HT_GRAY;
    default: return HT_GRAY;
    }
}

static void find_alpha(const ht_tiff_builder *builder, ht_image *image)
{
    const ht_tiff_metadata *metadata = &builder->opened->metadata;
    int colours = ht_colour_bands(image->colour);
    image->alpha = -1;
    for (int i = 0; builder->opened->series->channels == 1 && i < metadata->extra_sample_count;
         i++) {
        int band = image->bands - metadata->extra_sample_count + i;
        if (metadata->extra_samples[i] != EXTRASAMPLE_UNSPECIFIED && band >= colours) {
            image->alpha = band;
            image->premultiplied = metadata->extra_samples[i] == EXTRASAMPLE_ASSOCALPHA;
            return;
        }
    }
}

void ht_tiff_describe_colours(const ht_tiff_builder *builder, ht_image *image)
{
    image->colour = colour_of(builder);
    image->classes = image->categorical =
        image->colour == HT_PALETTE && !ht_tiff_shows_intensities(builder->opened->series);
    find_alpha(builder, image);
}
