/* An output follows its source wherever it can, so that the programs which opened the source open
 * it too. A name that ends in .ome.tif asks for OME whatever the source was. */
#include "formats/tiff/write/convention.h"

#include "base/type.h"
#include "io/path.h"

static bool promises_ome(const ht_write_request *request)
{
    return request->path && ht_path_is_ome(request->path);
}

static bool ome_has_type(ht_type type)
{
    return type != HT_FLOAT16 && type != HT_UINT64 && type != HT_INT64;
}

/* A program that sees "Aperio" expects tiles of 8-bit RGB, and takes the second directory for a
 * thumbnail. Any other slide becomes OME, which has levels and a pixel size too. */
static ht_tiff_kind choose_slide_kind(const ht_output_options *options, const ht_image *image)
{
    if (image->colour == HT_RGB && image->bands == 3 && image->type == HT_UINT8 && !options->bit &&
        !options->strips && !options->pyramid)
        return HT_TIFF_APERIO;
    return options->pyramid != HT_PYRAMID_COG && ome_has_type(image->type) && image->alpha < 0
               ? HT_TIFF_OME
               : HT_TIFF_PLAIN;
}

ht_tiff_kind ht_tiff_choose_kind(const ht_write_request *request, const ht_target *target)
{
    ht_tiff_kind kind = ht_tiff_origin_metadata(target)->kind;
    bool cog = request->options->pyramid == HT_PYRAMID_COG;
    if (promises_ome(request))
        return HT_TIFF_OME;
    if (kind == HT_TIFF_APERIO || (request->options->pyramid && ht_tiff_is_slide(target)))
        return choose_slide_kind(request->options, &target->image);
    if (kind == HT_TIFF_IMAGEJ && (cog || request->target_count > 1))
        return HT_TIFF_PLAIN;
    return kind;
}

bool ht_tiff_check_kind(const ht_tiff_storage *storage, const ht_image *image, GError **error)
{
    if (storage->kind == HT_TIFF_OME && !ome_has_type(storage->type))
        return ht_fail(error, HT_REFUSED, "OME-TIFF has no %s; use type = %s",
                       ht_facts(storage->type)->name,
                       storage->type == HT_FLOAT16 ? "float32" : "float64");
    for (int band = 0; image->scaled && !image->stays_packed && band < image->bands; band++)
        if ((image->units[band].curve_count && storage->kind != HT_TIFF_IMAGEJ) ||
            (image->units[band].integers_only && storage->kind == HT_TIFF_OME))
            return ht_fail(error, HT_REFUSED,
                           "only an ImageJ file can state the source's calibration or sign; set "
                           "unscale = yes in [source] to apply it");
    return true;
}

bool ht_tiff_check_palette(const ht_tiff_storage *storage, const ht_output_options *options,
                           const ht_image *image, GError **error)
{
    if (ht_output_colours_channels(options, image))
        return ht_tiff_describes_channels(storage) ||
               ht_fail(
                   error, HT_REFUSED,
                   "palette has a colour for each channel, which only an OME or ImageJ file can "
                   "state, and no COG; name the output .ome.tif, or give values, as in 1: red");
    return !options->palette.count || storage->kind != HT_TIFF_IMAGEJ || storage->bits <= 8 ||
           ht_fail(error, HT_REFUSED,
                   "ImageJ shows a palette only on 8 bits; set type = uint8, or name the output "
                   ".ome.tif");
}

/* A stack's channels are pages, unless they are the samples of a colour. */
int ht_tiff_choose_samples(const ht_tiff_storage *storage, const ht_write_request *request,
                           const ht_target *target)
{
    const ht_image *image = &target->image;
    if (!ht_tiff_is_stack(storage) || request->options->pyramid == HT_PYRAMID_COG)
        return image->bands;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    int samples = source->samples;
    /* OpenSlide reads only the first page. Other bands become channels, which have names. */
    if (ht_tiff_is_slide(target) && !promises_ome(request))
        return image->bands;
    if (source->kind == HT_TIFF_PLAIN || source->kind == HT_TIFF_APERIO)
        return image->colour == HT_GRAY ? 1 : image->bands;
    /* ImageJ's RGB is of bytes. A source that had another kind shows that its readers take it. */
    if (storage->kind == HT_TIFF_IMAGEJ && (storage->type != HT_UINT8 || storage->bits != 8) &&
        (samples == 1 || storage->type != target->origin->image.type || request->options->bit))
        return 1;
    if (samples > 1 && image->bands == target->origin->image.bands && image->bands % samples == 0 &&
        image->colour == target->origin->image.colour)
        return samples;
    return image->colour == HT_GRAY || image->colour == HT_PALETTE ? 1 : image->bands;
}

bool ht_tiff_keeps_palette(const ht_tiff_storage *storage, const ht_target *target)
{
    return target->palette && storage->bits >= target->palette_bits;
}

static bool white_is_zero(const ht_tiff_storage *storage, const ht_output_options *options,
                          const ht_target *target)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    /* Many viewers ignore the tag of a fax, and show 0 as white. */
    if (storage->compression == COMPRESSION_CCITTFAX4 && (options->compression || options->bit))
        return true;
    if (source->photometric != PHOTOMETRIC_MINISWHITE || !target->lineage.same_meaning ||
        ht_output_is_packed(options) || storage->samples != source->samples ||
        source->samples - source->extra_sample_count != 1)
        return false;
    /* Signed samples and floats went through the filters as stored, and so did all of ImageJ's. */
    if (!source->min_is_white)
        return storage->kind == HT_TIFF_IMAGEJ || !ht_type_is_unsigned(storage->type);
    return options->nodata_choice != HT_NODATA_VALUE &&
           storage->type == target->origin->image.type && storage->bits == target->origin->bits;
}

/* A stack of several channels is gray to filters, though each of its pages may be in colour. */
static ht_colour page_colour(const ht_tiff_storage *storage, const ht_target *target)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    if (storage->samples == target->image.bands || storage->samples != source->samples)
        return target->image.colour;
    switch (source->photometric) {
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR: return HT_RGB;
    case PHOTOMETRIC_SEPARATED: return HT_CMYK;
    default: return HT_GRAY;
    }
}

int ht_tiff_choose_photometric(const ht_tiff_storage *storage, const ht_output_options *options,
                               const ht_target *target)
{
    ht_colour colour = page_colour(storage, target);
    if (ht_tiff_keeps_palette(storage, target))
        return PHOTOMETRIC_PALETTE;
    if (colour == HT_RGB && storage->samples == 3 && storage->compression == COMPRESSION_JPEG)
        return PHOTOMETRIC_YCBCR;
    if (colour == HT_RGB && storage->samples >= 3)
        return PHOTOMETRIC_RGB;
    if (colour == HT_CMYK && storage->samples >= 4)
        return PHOTOMETRIC_SEPARATED;
    int source = ht_tiff_origin_metadata(target)->photometric;
    if (colour == HT_LAB && storage->samples >= 3 && !ht_tiff_is_packed(storage))
        return source == PHOTOMETRIC_ICCLAB && storage->type == target->origin->image.type
                   ? source
                   : PHOTOMETRIC_CIELAB;
    return white_is_zero(storage, options, target) ? PHOTOMETRIC_MINISWHITE
                                                   : PHOTOMETRIC_MINISBLACK;
}
