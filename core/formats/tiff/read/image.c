/* Picks the pages of the chosen level, loads the metadata of the first page at full resolution, and
 * describes the image from both. colours.c, labels.c and invalid.c do parts of the work. */
#include "formats/tiff/read/image.h"

#include <inttypes.h>
#include <math.h>

#include "base/type.h"
#include "formats/tiff/meta/calibration.h"
#include "formats/tiff/meta/carried.h"
#include "formats/tiff/meta/ground.h"
#include "formats/tiff/meta/profile.h"
#include "formats/tiff/meta/values.h"
#include "formats/tiff/read/builder.h"
#include "formats/tiff/read/layouts.h"
#include "formats/tiff/series/stack_facts.h"

bool ht_tiff_builder_check(const ht_tiff_builder *builder, ht_tiff_page *page, GError **error)
{
    const ht_tiff_file *file = ht_tiff_page_hold(builder->file, page, error);
    if (!file)
        return false;
    bool passed = ht_tiff_page_check(file, page, error);
    ht_tiff_page_release(page);
    if (!passed && builder->opened->source.name_pages)
        ht_fail_within(error, "directory %d", page->number);
    return passed || ht_tiff_page_blame(page, error);
}

static ht_tiff_page *level_of(ht_tiff_page *page, int level, GError **error)
{
    for (int reached = 0; reached < level; reached++, page = page->smaller) {
        if (!page->smaller) {
            ht_fail(error, HT_REFUSED, "there is no pyramid level %d; the last is level %d", level,
                    reached);
            ht_tiff_page_blame(page, error);
            return NULL;
        }
    }
    return page;
}

/* Whether the two are served as the same kind of colour. */
static bool same_colours(const ht_tiff_builder *builder, const ht_tiff_page *a,
                         const ht_tiff_page *b)
{
    if (a->photometric == b->photometric)
        return true;
    if (a->photometric == PHOTOMETRIC_YCBCR || b->photometric == PHOTOMETRIC_YCBCR)
        return a->photometric == PHOTOMETRIC_RGB || b->photometric == PHOTOMETRIC_RGB;
    /* A microscope's pages may each have their own way of being shown. */
    return builder->opened->series->stack != NULL;
}

static bool choose_level(ht_tiff_builder *builder, GError **error)
{
    const ht_tiff_series *series = builder->opened->series;
    int level = builder->options->level;
    ht_tiff_page **pages = series->pages;
    if (level > 0)
        pages = ht_tiff_file_keep(builder->file, g_new(ht_tiff_page *, builder->page_count));
    for (int64_t i = 0; i < builder->page_count; i++) {
        pages[i] = level_of(series->pages[i], level, error);
        if (!pages[i] || !ht_tiff_builder_check(builder, pages[i], error))
            return false;
        if (!ht_tiff_pages_alike(pages[0], pages[i]) ||
            !same_colours(builder, pages[0], pages[i]) || (level > 0 && series->plane_bytes) ||
            pages[i]->depth != series->pages[i]->depth)
            return ht_fail(error, HT_FAILED,
                           "directory %d differs from the rest of its stack in size or colour",
                           pages[i]->number) ||
                   ht_tiff_page_blame(pages[i], error);
    }
    builder->opened->source.pages = pages;
    builder->page = pages[0];
    return true;
}

static bool load_description(const ht_tiff_builder *builder, GError **error)
{
    /* The images of a set have the set's description, of which each member may hold a long copy. */
    if (builder->contents->set)
        return true;
    ht_tiff_tag tag;
    if (!ht_tiff_directory_load(builder->file, builder->directory, TIFFTAG_IMAGEDESCRIPTION, &tag,
                                error))
        return false;
    builder->opened->metadata.description = ht_tiff_type_bytes(tag.type) == 1 ? tag.data : NULL;
    return true;
}

static bool load_metadata(const ht_tiff_builder *builder, GError **error)
{
    const ht_tiff_series *series = builder->opened->series;
    const ht_tiff_page *page = builder->page;
    ht_tiff_metadata *metadata = &builder->opened->metadata;
    *metadata = (ht_tiff_metadata){.base = {&ht_tiff_format},
                                   .big_endian = builder->file->big_endian,
                                   .compression = page->compression,
                                   .predictor = MAX(page->predictor, PREDICTOR_NONE),
                                   .photometric = page->photometric,
                                   .planar = page->planar,
                                   .tiled = page->tiled,
                                   .samples = page->samples};
    if (!ht_tiff_load_carried(builder->file, builder->directory, metadata, error) ||
        !load_description(builder, error) || !ht_tiff_load_colours(builder, error))
        return false;
    ht_tiff_add_stack_facts(builder->contents, series, metadata);
    metadata->min_is_white = page->photometric == PHOTOMETRIC_MINISWHITE &&
                             page->format == SAMPLEFORMAT_UINT && metadata->kind != HT_TIFF_IMAGEJ;
    return true;
}

/* Returns a pixel's height over its width, or 0. A georeferenced image has that in its
 * transform. */
static double find_aspect(const ht_tiff_metadata *metadata, const ht_input *input)
{
    const ht_tiff_tags *tags = &metadata->tags;
    double aspect = metadata->spacing[1] / metadata->spacing[0];
    if (!isnormal(aspect) || g_strcmp0(metadata->spacing_units[0], metadata->spacing_units[1]))
        aspect = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0) /
                 ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, 0);
    if (!(isnormal(aspect) && aspect > 0) || ht_tiff_find(tags, HT_TAG_GEO_KEYS))
        return 0;
    return aspect * ((double)input->full_height / (double)input->image.height) /
           ((double)input->full_width / (double)input->image.width);
}

static bool describe(const ht_tiff_builder *builder, GError **error)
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
                        .white = builder->options->white != 0 ? builder->options->white : white};
    ht_tiff_describe_colours(builder, image);
    result->full_width = series->pages[0]->width;
    result->full_height = series->pages[0]->height;
    ht_tiff_find_ground(&metadata->tags, (double)result->full_width / (double)page->width,
                        (double)result->full_height / (double)page->height, image);
    ht_tiff_find_profile(&metadata->tags, image);
    image->aspect = find_aspect(metadata, result);
    ht_tiff_find_pixel_size(metadata, result);
    double orientation = ht_tiff_number(ht_tiff_find(&metadata->tags, TIFFTAG_ORIENTATION), 0, 1);
    result->orientation = orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
    result->metadata = &metadata->base;
    result->palette = metadata->colour_map;
    return true;
}

/* `file` is that of the image's first page. */
static bool build(ht_tiff_opened *opened, ht_tiff_contents *contents, ht_tiff_file *file,
                  const ht_source_options *options, GError **error)
{
    const ht_tiff_series *series = opened->series;
    g_auto(ht_tiff_directory) directory = {0};
    ht_tiff_builder builder = {.opened = opened,
                               .contents = contents,
                               .file = file,
                               .options = options,
                               .directory = &directory,
                               .page_count = ht_tiff_series_pages(series)};
    if (!choose_level(&builder, error) ||
        !ht_tiff_directory_read(builder.file, series->pages[0]->directory, &directory, error) ||
        !load_metadata(&builder, error))
        return false;
    builder.colours = ht_tiff_wants_colours(&builder);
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
    if (!ht_tiff_prepare_colours(&builder, error) || !ht_tiff_find_invalid(&builder, error) ||
        !ht_tiff_find_calibration(builder.file, &opened->metadata, &opened->image.image, error))
        return false;
    ht_tiff_find_labels(&builder);
    /* What a file says of a palette's indices is not about the colours that they became. */
    if (!builder.colours)
        ht_tiff_find_values(builder.file, options, &opened->image);
    ht_source *pixels = &opened->image.pixels;
    return ht_tiff_source_serve(&opened->source, builder.page, &whole, pixels, error) &&
           (!contents->set ||
            ht_tiff_serve_layouts(&opened->source, builder.page_count, file, pixels, error));
}

bool ht_tiff_image_open(ht_tiff_opened *opened, ht_tiff_contents *contents,
                        const ht_source_options *options, GError **error)
{
    const ht_tiff_page *first = opened->series->pages[0];
    ht_tiff_file *file = ht_tiff_page_hold(&contents->file, first, error);
    if (!file)
        return false;
    bool built = build(opened, contents, file, options, error);
    ht_tiff_page_release_loaded(first, file);
    return built;
}
