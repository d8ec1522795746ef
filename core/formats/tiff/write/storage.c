/* Each choice rests on those before it: the convention and the depth, the samples in a page, the
 * compression, the predictor, the photometric, and last the blocks. */
#include "formats/tiff/write/storage.h"

#include "base/type.h"
#include "formats/target.h"
#include "formats/tiff/write/blocks.h"
#include "formats/tiff/write/compression.h"
#include "formats/tiff/write/convention.h"

bool ht_tiff_is_slide(const ht_target *target)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    return source->kind == HT_TIFF_APERIO ||
           (source->kind == HT_TIFF_PLAIN && source->samples == 3 && source->spacing[0] > 0);
}

bool ht_tiff_is_stack(const ht_tiff_storage *storage)
{
    return storage->kind == HT_TIFF_IMAGEJ || storage->kind == HT_TIFF_OME ||
           storage->kind == HT_TIFF_SHAPED;
}

bool ht_tiff_describes_channels(const ht_tiff_storage *storage)
{
    return storage->samples == 1 &&
           (storage->kind == HT_TIFF_IMAGEJ || storage->kind == HT_TIFF_OME);
}

bool ht_tiff_is_lossy(const ht_tiff_storage *storage)
{
    return storage->compression == COMPRESSION_JPEG ||
           (storage->compression == COMPRESSION_WEBP && storage->quality < 100);
}

static int type_bits(ht_type type)
{
    return 8 * ht_facts(type)->bytes;
}

bool ht_tiff_is_packed(const ht_tiff_storage *storage)
{
    return storage->bits < type_bits(storage->type);
}

bool ht_tiff_is_inverted(const ht_tiff_storage *storage)
{
    return storage->photometric == PHOTOMETRIC_MINISWHITE && ht_type_is_unsigned(storage->type) &&
           storage->kind != HT_TIFF_IMAGEJ;
}

int ht_tiff_colour_samples(const ht_tiff_storage *storage)
{
    switch (storage->photometric) {
    case PHOTOMETRIC_SEPARATED: return 4;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB: return 3;
    default: return 1;
    }
}

int ht_tiff_block_bands(const ht_tiff_storage *storage)
{
    return storage->planar ? 1 : storage->samples;
}

int64_t ht_tiff_row_bytes(const ht_tiff_storage *storage)
{
    return ht_ceil_div(storage->block_width * ht_tiff_block_bands(storage) * storage->bits, 8);
}

int64_t ht_tiff_block_bytes(const ht_tiff_storage *storage)
{
    return ht_tiff_row_bytes(storage) * storage->block_height;
}

ht_block_form ht_tiff_block_form(const ht_tiff_storage *storage)
{
    return (ht_block_form){.compression = storage->scheme,
                           .level = storage->level,
                           .quality = storage->quality,
                           .ycbcr = storage->photometric == PHOTOMETRIC_YCBCR,
                           .width = storage->block_width,
                           .height = storage->block_height,
                           .bands = ht_tiff_block_bands(storage),
                           .type = storage->type,
                           .bits = storage->bits};
}

int64_t ht_tiff_block_bound(const ht_tiff_storage *storage)
{
    ht_block_form form = ht_tiff_block_form(storage);
    return ht_block_bound(&form);
}

/* Readers agree on odd depths only for unsigned integers of up to 32 bits, and not on the order of
 * the three bytes of 24. */
static int choose_bits(const ht_output_options *options, const ht_target *target)
{
    const ht_type_facts *facts = ht_facts(target->image.type);
    if (options->bit)
        return 1;
    bool needs_bytes =
        options->predictor > HT_PREDICTOR_NONE || options->compression == HT_COMPRESSION_JPEG ||
        options->compression == HT_COMPRESSION_WEBP || options->compression == HT_COMPRESSION_LERC;
    if (needs_bytes || !ht_type_is_unsigned(target->image.type) || facts->bytes > 4 ||
        target->bits < 1 || target->bits == 24)
        return 8 * facts->bytes;
    return MIN(target->bits, 8 * facts->bytes);
}

/* JPEG would blur alpha, so it becomes a mask of 8 bits. WebP keeps alpha exact by itself. */
static bool spare_alpha(ht_tiff_storage *storage, const ht_image *image, GError **error)
{
    if (storage->compression != COMPRESSION_JPEG || image->alpha < 0 || storage->samples == 1)
        return true;
    if (ht_tiff_is_stack(storage) || image->premultiplied || image->alpha != image->bands - 1)
        return ht_fail(error, HT_REFUSED,
                       "compression = jpeg cannot keep %s exact; use webp or deflate",
                       ht_tiff_is_stack(storage) ? "alpha in an ImageJ or OME file"
                       : image->premultiplied    ? "premultiplied alpha"
                                                 : "alpha that is not the last band");
    storage->alpha_as_mask = true;
    storage->samples--;
    return true;
}

static bool choose_shrinking(ht_tiff_storage *storage, const ht_output_options *options,
                             const ht_image *image, GError **error)
{
    if (options->pyramid_kernel && !options->pyramid)
        return ht_fail(error, HT_REFUSED, "pyramid_kernel needs pyramid = cog or subifd");
    if (options->pyramid_kernel == HT_SHRINK_AREA && storage->photometric == PHOTOMETRIC_PALETTE)
        return ht_fail(error, HT_REFUSED,
                       "pyramid_kernel = area would average a palette's indices; use nearest, or "
                       "palette = rgb in [source]");
    bool labels =
        image->categorical || image->classes || image->colour == HT_PALETTE || storage->bits == 1;
    storage->nearest =
        options->pyramid_kernel ? options->pyramid_kernel == HT_SHRINK_NEAREST : labels;
    return true;
}

bool ht_tiff_storage_choose(ht_tiff_storage *storage, const ht_write_request *request,
                            const ht_target *target, GError **error)
{
    const ht_output_options *options = request->options;
    *storage = (ht_tiff_storage){.kind = ht_tiff_choose_kind(request, target),
                                 .type = target->image.type,
                                 .bits = choose_bits(options, target),
                                 .essential = options->metadata == HT_METADATA_ESSENTIAL};
    storage->samples = ht_tiff_choose_samples(storage, request, target);
    if (!ht_tiff_check_kind(storage, &target->image, error) ||
        !ht_tiff_check_palette(storage, options, &target->image, error) ||
        !ht_tiff_choose_compression(storage, options, target, error) ||
        !spare_alpha(storage, &target->image, error) ||
        !ht_tiff_choose_predictor(storage, options, target, error))
        return false;
    storage->photometric = ht_tiff_choose_photometric(storage, options, target);
    return ht_tiff_choose_blocks(storage, request, target, error) &&
           ht_tiff_check_block_size(storage, error) &&
           choose_shrinking(storage, options, &target->image, error);
}

ht_tiff_storage ht_tiff_storage_of_mask(const ht_tiff_storage *storage)
{
    return (ht_tiff_storage){.type = HT_UINT8,
                             .bits = storage->alpha_as_mask ? 8 : 1,
                             .samples = 1,
                             .tiled = storage->tiled,
                             .photometric = PHOTOMETRIC_MASK,
                             .compression = COMPRESSION_ADOBE_DEFLATE,
                             .predictor = PREDICTOR_NONE,
                             .scheme = HT_COMPRESSION_DEFLATE,
                             .block_width = storage->block_width,
                             .block_height = storage->block_height};
}

int ht_tiff_origin_channel(const ht_target *target, const ht_tiff_storage *storage, int channel)
{
    int band = ht_target_origin_band(target, channel * storage->samples);
    bool alike = storage->samples == ht_tiff_origin_metadata(target)->samples;
    return band >= 0 && alike ? band / storage->samples : -1;
}
