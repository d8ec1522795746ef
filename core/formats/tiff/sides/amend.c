/* GDAL's view of a file already merges its tags with its side files, so that view replaces what the
 * tags said. It does so only where GDAL reads the file as halotile does: to GDAL, the channels of a
 * stack are not bands, and CMYK is RGB with alpha. */
#include <math.h>

#include "base/image.h"
#include "formats/tiff/meta/model.h"
#include "formats/tiff/sides/sides.h"

static bool same_nodata(const ht_image *a, const ht_image *b)
{
    return a->has_nodata == b->has_nodata &&
           (a->nodata == b->nodata || (isnan(a->nodata) && isnan(b->nodata)));
}

bool ht_tiff_amend_options(ht_source_options *options, const ht_input *own, const ht_input *seen)
{
    /* With a place, a picture with a palette becomes a map of classes, as a GeoTIFF is. */
    bool wants_indices = options->palette == HT_PALETTE_AUTO && ht_image_is_placed(&seen->image) &&
                         own->palette && own->image.colour == HT_RGB;
    bool wants_nodata = options->nodata_choice == HT_NODATA_AUTO && seen->image.has_nodata &&
                        !same_nodata(&own->image, &seen->image);
    if (wants_indices)
        options->palette = HT_PALETTE_INDEX;
    if (wants_nodata) {
        options->nodata_choice = HT_NODATA_VALUE;
        options->nodata = seen->image.nodata;
    }
    return wants_indices || wants_nodata;
}

/* GDAL makes up a palette for a bilevel image, and for one in which 0 is white. */
static void take_colours(ht_input *own, ht_tiff_metadata *copy, const ht_input *seen)
{
    ht_image *image = &own->image;
    if (copy->photometric != PHOTOMETRIC_MINISBLACK && copy->photometric != PHOTOMETRIC_RGB)
        return;
    if (image->alpha < 0)
        image->alpha = seen->image.alpha;
    if (image->colour == HT_GRAY && seen->image.colour == HT_RGB)
        image->colour = HT_RGB;
    if (!seen->palette || own->bits == 1 || own->bits != seen->bits ||
        ht_tiff_find(&copy->tags, TIFFTAG_COLORMAP))
        return;
    own->palette = copy->colour_map = seen->palette;
    copy->photometric = PHOTOMETRIC_PALETTE;
    image->colour = HT_PALETTE;
}

static void take_values(ht_input *own, ht_tiff_metadata *copy, const ht_input *seen,
                        GPtrArray *memory)
{
    ht_image *image = &own->image;
    const ht_tiff_tags *tags = &ht_tiff_metadata_of(seen)->tags;
    ht_tiff_replace_tag(copy, HT_TAG_GDAL_METADATA, ht_tiff_find(tags, HT_TAG_GDAL_METADATA),
                        memory);
    /* GDAL knows nothing of ImageJ's calibration, or of the channels of a microscope. */
    if (seen->image.scaled || copy->kind != HT_TIFF_IMAGEJ) {
        image->units = seen->image.units;
        image->scaled = seen->image.scaled;
    }
    if (seen->labels && copy->kind == HT_TIFF_PLAIN)
        own->labels = seen->labels;
    if (seen->image.classes && (!seen->palette || image->colour == HT_PALETTE))
        image->classes = image->categorical = true;
    if (!seen->nodata_pixel)
        return;
    own->nodata_pixel = seen->nodata_pixel;
    image->has_nodata = false;
    image->nodata = 0;
    image->may_be_invalid = true;
}

/* Side files describe the first image of a file. A later one of the same size takes their place if
 * it has none of its own. */
void ht_tiff_amend(ht_input *own, const ht_input *seen, GPtrArray *memory)
{
    if (!ht_tiff_metadata_of(own) || own->full_width != seen->image.width ||
        own->full_height != seen->image.height)
        return;
    ht_tiff_metadata *copy = ht_tiff_copy_metadata(own, memory);
    bool is_first = copy->series == 0;
    if (ht_image_is_placed(&seen->image) && (is_first || !ht_image_is_placed(&own->image)))
        ht_tiff_take_place(own, copy, seen, memory);
    if (!is_first || own->image.bands != seen->image.bands || own->image.colour == HT_CMYK ||
        own->image.colour == HT_LAB)
        return;
    take_colours(own, copy, seen);
    take_values(own, copy, seen, memory);
}
