#include "formats/tiff/image.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/image.h"
#include "base/type.h"
#include "formats/tiff/calibration.h"
#include "formats/tiff/carried.h"
#include "formats/tiff/ground.h"
#include "formats/tiff/profile.h"
#include "formats/tiff/stack_facts.h"
#include "formats/tiff/values.h"

typedef struct builder {
    ht_tiff_opened *opened;
    ht_tiff_contents *contents;
    ht_tiff_file *file;
    const ht_source_options *options;
    const ht_tiff_directory *directory; /* of the first page at full resolution */
    const ht_tiff_page *page;           /* the first at the chosen level */
    int64_t page_count;
    bool colours; /* a palette is served as RGB */
} builder;

static bool check_page(const builder *builder, ht_tiff_page *page, GError **error)
{
    return ht_tiff_page_check(builder->file, page, error) ||
           (builder->opened->source.name_pages &&
            ht_fail_within(error, "directory %d", page->number));
}

static ht_tiff_page *level_of(ht_tiff_page *page, int level, GError **error)
{
    for (int reached = 0; reached < level; reached++, page = page->smaller) {
        if (!page->smaller) {
            ht_fail(error, HT_REFUSED, "there is no pyramid level %d; the last is level %d", level,
                    reached);
            return NULL;
        }
    }
    return page;
}

/* Whether the two are served as the same kind of colour. */
static bool same_colours(const builder *builder, const ht_tiff_page *a, const ht_tiff_page *b)
{
    if (a->photometric == b->photometric)
        return true;
    if (a->photometric == PHOTOMETRIC_YCBCR || b->photometric == PHOTOMETRIC_YCBCR)
        return a->photometric == PHOTOMETRIC_RGB || b->photometric == PHOTOMETRIC_RGB;
    /* A microscope's pages may each have their own way of being shown. */
    return builder->opened->series->stack != NULL;
}

static bool choose_level(builder *builder, GError **error)
{
    const ht_tiff_series *series = builder->opened->series;
    int level = builder->options->level;
    ht_tiff_page **pages = series->pages;
    if (level > 0)
        pages = ht_tiff_file_keep(builder->file, g_new(ht_tiff_page *, builder->page_count));
    for (int64_t i = 0; i < builder->page_count; i++) {
        pages[i] = level_of(series->pages[i], level, error);
        if (!pages[i] || !check_page(builder, pages[i], error))
            return false;
        if (!ht_tiff_pages_alike(pages[0], pages[i]) ||
            !same_colours(builder, pages[0], pages[i]) || (level > 0 && series->plane_bytes) ||
            pages[i]->depth != series->pages[i]->depth)
            return ht_fail(error, HT_FAILED,
                           "directory %d differs from the rest of its stack in size or colour",
                           pages[i]->number);
    }
    builder->opened->source.pages = pages;
    builder->page = pages[0];
    return true;
}

static bool load_extra_samples(const builder *builder, GError **error)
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
    g_auto(ht_tiff_directory) directory = {0};
    ht_tiff_tag tag;
    if (!ht_tiff_directory_read(file, page->directory, &directory, error) ||
        !ht_tiff_directory_load(file, &directory, TIFFTAG_COLORMAP, &tag, error))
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

static bool load_description(const builder *builder, GError **error)
{
    ht_tiff_tag tag;
    if (!ht_tiff_directory_load(builder->file, builder->directory, TIFFTAG_IMAGEDESCRIPTION, &tag,
                                error))
        return false;
    builder->opened->metadata.description = ht_tiff_type_bytes(tag.type) == 1 ? tag.data : NULL;
    return true;
}

static bool load_metadata(const builder *builder, GError **error)
{
    const ht_tiff_series *series = builder->opened->series;
    const ht_tiff_page *page = builder->page;
    ht_tiff_metadata *metadata = &builder->opened->metadata;
    *metadata = (ht_tiff_metadata){.big_endian = builder->file->big_endian,
                                   .compression = page->compression,
                                   .predictor = MAX(page->predictor, PREDICTOR_NONE),
                                   .photometric = page->photometric,
                                   .planar = page->planar,
                                   .tiled = page->tiled,
                                   .samples = page->samples,
                                   .full_width = series->pages[0]->width,
                                   .full_height = series->pages[0]->height};
    if (!ht_tiff_load_carried(builder->file, builder->directory, metadata, error) ||
        !load_description(builder, error) || !load_extra_samples(builder, error) ||
        !load_colour_map(builder->file, page, &metadata->colour_map, error))
        return false;
    ht_tiff_add_stack_facts(builder->contents, series, metadata);
    metadata->min_is_white = page->photometric == PHOTOMETRIC_MINISWHITE &&
                             page->format == SAMPLEFORMAT_UINT && metadata->kind != HT_TIFF_IMAGEJ;
    return true;
}

static bool wants_colours(const builder *builder)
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

static bool make_palette(const builder *builder, GError **error)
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

static bool make_ycbcr(const builder *builder, GError **error)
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

static bool is_lab(const ht_tiff_page *page)
{
    return page->samples >= 3 && page->bits == 8 * ht_facts(ht_tiff_page_type(page))->bytes &&
           (page->photometric == PHOTOMETRIC_CIELAB || page->format == SAMPLEFORMAT_UINT);
}

static ht_colour colour_of(const builder *builder)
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

static void find_alpha(const builder *builder, ht_image *image)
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

/* A pixel's height over its width. That of a georeferenced image lies in its transform instead. */
static double find_aspect(const ht_tiff_metadata *metadata, const ht_tiff_page *page)
{
    const ht_tiff_tags *tags = &metadata->tags;
    double aspect = metadata->spacing[1] / metadata->spacing[0];
    if (!isnormal(aspect) || g_strcmp0(metadata->spacing_units[0], metadata->spacing_units[1]))
        aspect = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0) /
                 ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, 0);
    if (!(isnormal(aspect) && aspect > 0) || ht_tiff_find(tags, HT_TAG_GEO_KEYS))
        return 0;
    return aspect * ((double)metadata->full_height / (double)page->height) /
           ((double)metadata->full_width / (double)page->width);
}

static bool describe(const builder *builder, GError **error)
{
    const ht_tiff_series *series = builder->opened->series;
    const ht_tiff_metadata *metadata = &builder->opened->metadata;
    const ht_tiff_page *page = builder->page;
    ht_input *result = &builder->opened->image;
    ht_image *image = &result->image;
    int64_t bands = series->channels * (page->samples + (builder->colours ? 2 : 0));
    if (bands > HT_TIFF_MAX_BANDS)
        return ht_fail(error, HT_FAILED, "%" PRId64 " bands are over the limit of 4,096", bands);
    ht_type type = builder->colours ? HT_UINT8 : ht_tiff_page_type(page);
    const ht_type_facts *facts = ht_facts(type);
    result->bits = builder->colours ? 8 : page->bits;
    double white = facts->is_float ? 1 : MAX(ldexp(1, result->bits - facts->is_signed) - 1, 1);
    *image = (ht_image){.width = page->width,
                        .height = page->height,
                        .depth = series->depth,
                        .frames = series->frames,
                        .bands = (int)bands,
                        .holds = type,
                        .type = type,
                        .may_be_invalid = facts->is_float,
                        .bits = result->bits,
                        .loose_page = builder->contents->loose,
                        .white = builder->options->white != 0 ? builder->options->white : white,
                        .colour = colour_of(builder)};
    image->classes = image->categorical =
        image->colour == HT_PALETTE && !ht_tiff_shows_intensities(series);
    find_alpha(builder, image);
    ht_tiff_find_ground(&metadata->tags, (double)metadata->full_width / (double)page->width,
                        (double)metadata->full_height / (double)page->height, image);
    ht_tiff_find_profile(&metadata->tags, image);
    image->aspect = find_aspect(metadata, page);
    ht_tiff_find_voxel(metadata, image);
    double orientation = ht_tiff_number(ht_tiff_find(&metadata->tags, TIFFTAG_ORIENTATION), 0, 1);
    result->orientation = orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
    result->metadata = metadata;
    result->palette = metadata->colour_map;
    return true;
}

/* Sets the image's nodata to a value as stored, and what sparse chunks hold. */
static bool find_nodata(const builder *builder, GError **error)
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

/* A mask that is 0 where the pages' first sample is `invalid`. */
static bool add_mask(const builder *builder, ht_tiff_page *const *pages, const ht_tiff_page *model,
                     int channels, int invalid, GError **error)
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
static bool find_mask(const builder *builder, GError **error)
{
    const ht_tiff_source *source = &builder->opened->source;
    int64_t planes = source->plane_bytes ? 0 : ht_ceil_div(builder->page_count, source->channels);
    g_autofree ht_tiff_page **masks = g_new(ht_tiff_page *, planes);
    const ht_tiff_page *model = NULL;
    for (int64_t i = 0; i < planes; i++) {
        masks[i] = source->pages[i * source->channels]->mask;
        if (masks[i] && !check_page(builder, masks[i], error))
            return false;
        model = model ? model : masks[i];
    }
    return !model || add_mask(builder, ht_tiff_file_keep(builder->file, g_steal_pointer(&masks)),
                              model, 1, 0, error);
}

/* Brings the nodata value from what is stored to what is served. */
static bool convert_nodata(const builder *builder, GError **error)
{
    ht_tiff_opened *opened = builder->opened;
    ht_image *image = &opened->image.image;
    if (image->has_nodata && opened->metadata.min_is_white)
        image->nodata = ldexp(1, builder->page->bits) - 1 - image->nodata;
    if (!image->has_nodata || !builder->colours)
        return true;
    /* No one value stands for an index once it is a colour. */
    int index = (int)image->nodata;
    image->has_nodata = false;
    image->nodata = 0;
    return opened->image.mask || opened->source.channels > 1 ||
           add_mask(builder, opened->source.pages, builder->page, 1, index, error);
}

bool ht_tiff_image_open(ht_tiff_opened *opened, ht_tiff_contents *contents,
                        const ht_source_options *options, GError **error)
{
    const ht_tiff_series *series = opened->series;
    g_auto(ht_tiff_directory) directory = {0};
    builder builder = {.opened = opened,
                       .contents = contents,
                       .file = &contents->file,
                       .options = options,
                       .directory = &directory,
                       .page_count = ht_tiff_series_pages(series)};
    if (!choose_level(&builder, error) ||
        !ht_tiff_directory_read(builder.file, series->pages[0]->directory, &directory, error) ||
        !load_metadata(&builder, error))
        return false;
    builder.colours = wants_colours(&builder);
    if (!describe(&builder, error))
        return false;
    opened->source.channels = (int)series->channels;
    opened->source.plane_bytes = series->plane_bytes;
    opened->source.volume = series->volume;
    opened->source.axes = series->axes;
    opened->source.inverted = opened->metadata.min_is_white;
    opened->source.signed_chroma = opened->image.image.colour == HT_LAB &&
                                   builder.page->photometric == PHOTOMETRIC_CIELAB &&
                                   builder.page->format == SAMPLEFORMAT_UINT;
    ht_region whole = ht_region_of(&opened->image.image);
    if ((builder.colours && !make_palette(&builder, error)) || !make_ycbcr(&builder, error) ||
        !find_nodata(&builder, error) || !find_mask(&builder, error) ||
        !convert_nodata(&builder, error) ||
        !ht_tiff_find_calibration(builder.file, &opened->metadata, &opened->image.image, error))
        return false;
    /* What a file says of a palette's indices is not about the colours that they became. */
    if (!builder.colours)
        ht_tiff_find_values(builder.file, options, &opened->image);
    return ht_tiff_source_serve(&opened->source, builder.page, &whole, &opened->image.pixels,
                                error);
}
