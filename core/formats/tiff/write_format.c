#include "formats/tiff/write_format.h"

#include "base/image.h"
#include "base/type.h"
#include "codec/compress.h"
#include "formats/tiff/write_blocks.h"
#include "io/path.h"

typedef struct codec {
    int tag;
    int default_level, max_level, default_quality; /* 0: it has none */
    bool predicts, not_in_fiji;
    int64_t max_side;
    const char *needs; /* NULL: it stores anything */
} codec;

static const codec codecs[] = {
    [HT_COMPRESSION_NONE] = {COMPRESSION_NONE},
    [HT_COMPRESSION_LZW] = {COMPRESSION_LZW, .predicts = true},
    [HT_COMPRESSION_DEFLATE] = {COMPRESSION_ADOBE_DEFLATE, 6, 12, .predicts = true},
    [HT_COMPRESSION_ZSTD] = {COMPRESSION_ZSTD, 3, 22, .predicts = true, .not_in_fiji = true},
    [HT_COMPRESSION_PACKBITS] = {COMPRESSION_PACKBITS},
    [HT_COMPRESSION_JPEG] = {COMPRESSION_JPEG, .default_quality = 90, .max_side = 65500,
                             .needs = "type = uint8, at most 4 bands and no palette"},
    [HT_COMPRESSION_WEBP] = {COMPRESSION_WEBP, .default_quality = 90, .max_side = 16383,
                             .needs = "type = uint8 and 3 bands, or 3 and alpha"},
    [HT_COMPRESSION_LZMA] = {COMPRESSION_LZMA, 6, 9, .predicts = true, .not_in_fiji = true},
    [HT_COMPRESSION_LERC] = {COMPRESSION_LERC, .not_in_fiji = true,
                             .needs = "integers of 8, 16 or 32 bits, float32 or float64"},
    [HT_COMPRESSION_G4] = {COMPRESSION_CCITTFAX4, .not_in_fiji = true,
                           .needs = "type = bit and one band"},
};

static ht_compression scheme_of(const codec *codec)
{
    return (ht_compression)(codec - codecs);
}

static const char *name_of(const codec *codec)
{
    return ht_compression_name(scheme_of(codec));
}

/* NULL for one that is only read. */
static const codec *codec_of(int tag)
{
    if (tag == COMPRESSION_DEFLATE)
        tag = COMPRESSION_ADOBE_DEFLATE;
    if (tag == COMPRESSION_CCITTFAX3 || tag == COMPRESSION_CCITTRLE)
        tag = COMPRESSION_CCITTFAX4;
    for (size_t i = HT_COMPRESSION_NONE; i < G_N_ELEMENTS(codecs); i++)
        if (codecs[i].tag == tag)
            return &codecs[i];
    return NULL;
}

const ht_tiff_metadata *ht_write_metadata_of(const ht_target *target)
{
    static const ht_tiff_metadata none = {.compression = COMPRESSION_NONE, .samples = 1};
    return target->origin && target->origin->metadata ? target->origin->metadata : &none;
}

bool ht_write_is_slide(const ht_target *target)
{
    const ht_tiff_metadata *source = ht_write_metadata_of(target);
    return source->kind == HT_TIFF_APERIO ||
           (source->kind == HT_TIFF_PLAIN && source->samples == 3 && source->spacing[0] > 0);
}

const char *ht_write_compression_name(const ht_write_format *format)
{
    return name_of(codec_of(format->compression));
}

bool ht_write_is_stack(const ht_write_format *format)
{
    return format->kind == HT_TIFF_IMAGEJ || format->kind == HT_TIFF_OME ||
           format->kind == HT_TIFF_SHAPED;
}

bool ht_write_is_lossy(const ht_write_format *format)
{
    return format->compression == COMPRESSION_JPEG ||
           (format->compression == COMPRESSION_WEBP && format->quality < 100);
}

static int type_bits(ht_type type)
{
    return 8 * ht_facts(type)->bytes;
}

bool ht_write_is_packed(const ht_write_format *format)
{
    return format->bits < type_bits(format->type);
}

bool ht_write_is_inverted(const ht_write_format *format)
{
    return format->photometric == PHOTOMETRIC_MINISWHITE && ht_type_is_unsigned(format->type) &&
           format->kind != HT_TIFF_IMAGEJ;
}

int ht_write_colour_samples(const ht_write_format *format)
{
    switch (format->photometric) {
    case PHOTOMETRIC_SEPARATED: return 4;
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR:
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB: return 3;
    default: return 1;
    }
}

int ht_write_block_bands(const ht_write_format *format)
{
    return format->planar ? 1 : format->samples;
}

int64_t ht_write_row_bytes(const ht_write_format *format)
{
    return ht_ceil_div(format->block_width * ht_write_block_bands(format) * format->bits, 8);
}

int64_t ht_write_block_bytes(const ht_write_format *format)
{
    return ht_write_row_bytes(format) * format->block_height;
}

ht_block_form ht_write_block_form(const ht_write_format *format)
{
    return (ht_block_form){.compression = scheme_of(codec_of(format->compression)),
                           .level = format->level,
                           .quality = format->quality,
                           .ycbcr = format->photometric == PHOTOMETRIC_YCBCR,
                           .width = format->block_width,
                           .height = format->block_height,
                           .bands = ht_write_block_bands(format),
                           .type = format->type,
                           .bits = format->bits};
}

int64_t ht_write_block_bound(const ht_write_format *format)
{
    ht_block_form form = ht_write_block_form(format);
    return ht_block_bound(&form);
}

static bool promises_ome(const ht_write_request *request)
{
    return request->path && ht_path_is_ome(request->path);
}

static bool ome_has_type(ht_type type)
{
    return type != HT_FLOAT16 && type != HT_UINT64 && type != HT_INT64;
}

/* Whoever reads "Aperio" expects tiles of 8-bit RGB, and takes the second directory for a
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

static ht_tiff_kind choose_kind(const ht_write_request *request, const ht_target *target)
{
    ht_tiff_kind kind = ht_write_metadata_of(target)->kind;
    bool cog = request->options->pyramid == HT_PYRAMID_COG;
    if (promises_ome(request))
        return HT_TIFF_OME;
    if (kind == HT_TIFF_APERIO || (request->options->pyramid && ht_write_is_slide(target)))
        return choose_slide_kind(request->options, &target->image);
    if (kind == HT_TIFF_IMAGEJ && (cog || request->target_count > 1))
        return HT_TIFF_PLAIN;
    return kind;
}

static bool check_kind(const ht_write_format *format, const ht_image *image, GError **error)
{
    if (format->kind == HT_TIFF_OME && !ome_has_type(format->type))
        return ht_fail(error, HT_REFUSED, "OME-TIFF has no %s; use type = %s",
                       ht_facts(format->type)->name,
                       format->type == HT_FLOAT16 ? "float32" : "float64");
    for (int band = 0; image->scaled && !image->stays_packed && band < image->bands; band++)
        if ((image->units[band].curve_count && format->kind != HT_TIFF_IMAGEJ) ||
            (image->units[band].integers_only && format->kind == HT_TIFF_OME))
            return ht_fail(error, HT_REFUSED,
                           "only an ImageJ file can state the source's calibration or sign; set "
                           "unscale = yes in [source] to apply it");
    return true;
}

/* A stack's channels are pages, unless they are the samples of a colour. */
static int choose_samples(const ht_write_format *format, const ht_write_request *request,
                          const ht_target *target)
{
    const ht_image *image = &target->image;
    if (!ht_write_is_stack(format) || request->options->pyramid == HT_PYRAMID_COG)
        return image->bands;
    const ht_tiff_metadata *source = ht_write_metadata_of(target);
    int samples = source->samples;
    /* OpenSlide reads only the first page. Other bands become channels, which have names. */
    if (ht_write_is_slide(target) && !promises_ome(request))
        return image->bands;
    if (source->kind == HT_TIFF_PLAIN || source->kind == HT_TIFF_APERIO)
        return image->colour == HT_GRAY ? 1 : image->bands;
    /* ImageJ's RGB is of bytes. A source that had another kind shows that its readers take it. */
    if (format->kind == HT_TIFF_IMAGEJ && (format->type != HT_UINT8 || format->bits != 8) &&
        (samples == 1 || format->type != target->origin->image.type || request->options->bit))
        return 1;
    if (samples > 1 && image->bands == target->origin->image.bands && image->bands % samples == 0 &&
        image->colour == target->origin->image.colour)
        return samples;
    return image->colour == HT_GRAY || image->colour == HT_PALETTE ? 1 : image->bands;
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

static bool keeps_palette(const ht_write_format *format, const ht_target *target)
{
    return target->image.colour == HT_PALETTE && ht_write_metadata_of(target)->colour_map &&
           format->type == target->origin->image.type && format->bits >= target->origin->bits;
}

static bool codec_fits(const codec *codec, const ht_write_format *format, const ht_target *target)
{
    bool bytes = format->type == HT_UINT8 && format->bits == 8;
    switch (codec->tag) {
    case COMPRESSION_CCITTFAX4: return format->bits == 1 && format->samples == 1;
    case COMPRESSION_JPEG: return bytes && format->samples <= 4 && !keeps_palette(format, target);
    case COMPRESSION_WEBP:
        return bytes &&
               (format->samples == 3 || (format->samples == 4 && target->image.alpha == 3));
    case COMPRESSION_LERC:
        return !ht_write_is_packed(format) && format->type != HT_FLOAT16 &&
               format->type != HT_UINT64 && format->type != HT_INT64;
    default: return true;
    }
}

/* The source's, if it is lossless and the output's readers have it. A large image keeps zstd for
 * its speed, and a fax stays a fax unless it is to be OME. */
static const codec *default_codec(const ht_write_format *format, const ht_target *target)
{
    if (format->kind == HT_TIFF_IMAGEJ)
        return &codecs[HT_COMPRESSION_NONE];
    const codec *deflate = &codecs[HT_COMPRESSION_DEFLATE];
    const codec *chosen = codec_of(ht_write_metadata_of(target)->compression);
    if (!chosen || chosen->default_quality || !codec_fits(chosen, format, target))
        chosen = deflate;
    if (format->kind != HT_TIFF_OME &&
        (ht_image_is_placed(&target->image) || chosen->tag == COMPRESSION_CCITTFAX4))
        return chosen;
    bool small = ht_write_is_small(&target->image);
    if (small && !ht_write_is_stack(format) && ht_write_imagej_misreads_compressed(format))
        return &codecs[HT_COMPRESSION_NONE];
    return chosen->not_in_fiji && (small || chosen->tag != COMPRESSION_ZSTD) ? deflate : chosen;
}

static bool choose_compression(ht_write_format *format, const ht_output_options *options,
                               const ht_target *target, GError **error)
{
    const codec *codec =
        options->compression ? &codecs[options->compression] : default_codec(format, target);
    if (!codec_fits(codec, format, target))
        return ht_fail(error, HT_REFUSED,
                       "compression = %s needs %s, but this image has %d band%s of %s; change the "
                       "image or use compression = deflate",
                       name_of(codec), codec->needs, format->samples,
                       format->samples > 1 ? "s" : "",
                       format->bits == 1 ? "bit" : ht_facts(format->type)->name);
    if (!ht_can_compress(scheme_of(codec)))
        return ht_fail(error, HT_REFUSED, "this libtiff has no %s; use compression = deflate",
                       name_of(codec));
    if (options->level && !codec->max_level)
        return ht_fail(error, HT_REFUSED,
                       "level does not go with compression = %s; set compression to deflate, zstd "
                       "or lzma, or remove level",
                       name_of(codec));
    if (options->level < 0 || options->level > codec->max_level)
        return ht_fail(error, HT_REFUSED, "level = %d is out of range for %s; use 1 to %d",
                       options->level, name_of(codec), codec->max_level);
    if (options->quality && !codec->default_quality)
        return ht_fail(error, HT_REFUSED,
                       "quality does not go with compression = %s; set compression to jpeg or "
                       "webp, or remove quality",
                       name_of(codec));
    format->compression = codec->tag;
    format->level = options->level ? options->level : codec->default_level;
    format->quality = options->quality ? options->quality : codec->default_quality;
    return true;
}

/* JPEG would blur alpha, so it becomes a mask of 8 bits. WebP keeps alpha exact by itself. */
static bool spare_alpha(ht_write_format *format, const ht_image *image, GError **error)
{
    if (format->compression != COMPRESSION_JPEG || image->alpha < 0 || format->samples == 1)
        return true;
    if (ht_write_is_stack(format) || image->premultiplied || image->alpha != image->bands - 1)
        return ht_fail(error, HT_REFUSED,
                       "compression = jpeg cannot keep %s exact; use webp or deflate",
                       ht_write_is_stack(format) ? "alpha in an ImageJ or OME file"
                       : image->premultiplied    ? "premultiplied alpha"
                                                 : "alpha that is not the last band");
    format->alpha_as_mask = true;
    format->samples--;
    return true;
}

static int default_predictor(const ht_write_format *format, const ht_output_options *options,
                             const ht_target *target)
{
    const ht_tiff_metadata *source = ht_write_metadata_of(target);
    const codec *codec = codec_of(format->compression);
    /* Whatever reads the source then reads the output. */
    bool source_has_none = !options->compression && codec_of(source->compression) == codec &&
                           source->predictor <= PREDICTOR_NONE;
    if (!codec->predicts || source_has_none || ht_write_is_packed(format) ||
        format->kind == HT_TIFF_IMAGEJ || target->image.colour == HT_PALETTE)
        return PREDICTOR_NONE;
    if (ht_facts(format->type)->is_float) /* Bio-Formats does not know this predictor */
        return format->kind != HT_TIFF_OME && ht_image_is_placed(&target->image)
                   ? PREDICTOR_FLOATINGPOINT
                   : PREDICTOR_NONE;
    return format->bits == 64 ? PREDICTOR_NONE : PREDICTOR_HORIZONTAL;
}

static bool choose_predictor(ht_write_format *format, const ht_output_options *options,
                             const ht_target *target, GError **error)
{
    if (options->predictor <= HT_PREDICTOR_NONE) {
        format->predictor =
            options->predictor ? PREDICTOR_NONE : default_predictor(format, options, target);
        return true;
    }
    bool for_floats = options->predictor == HT_PREDICTOR_FLOAT;
    format->predictor = for_floats ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
    if (!codec_of(format->compression)->predicts)
        return ht_fail(error, HT_REFUSED,
                       "predictor = %d does not go with compression = %s; set compression to "
                       "deflate, zstd, lzw or lzma, or remove predictor",
                       format->predictor, ht_write_compression_name(format));
    if (options->bit)
        return ht_fail(error, HT_REFUSED, "predictor = %d does not go with type = bit; remove it",
                       format->predictor);
    if (for_floats && !ht_facts(format->type)->is_float)
        return ht_fail(error, HT_REFUSED,
                       "predictor = 3 is for floats, and this image is %s; use predictor = 2",
                       ht_facts(format->type)->name);
    return true;
}

static bool white_is_zero(const ht_write_format *format, const ht_output_options *options,
                          const ht_target *target)
{
    const ht_tiff_metadata *source = ht_write_metadata_of(target);
    /* Many viewers ignore the tag of a fax, and show 0 as white. */
    if (format->compression == COMPRESSION_CCITTFAX4 && (options->compression || options->bit))
        return true;
    if (source->photometric != PHOTOMETRIC_MINISWHITE || !target->lineage.same_meaning ||
        format->samples != source->samples || source->samples - source->extra_sample_count != 1)
        return false;
    /* Signed samples and floats went through the filters as stored, and so did all of ImageJ's. */
    if (!source->min_is_white)
        return format->kind == HT_TIFF_IMAGEJ || !ht_type_is_unsigned(format->type);
    return options->nodata_choice != HT_NODATA_VALUE &&
           format->type == target->origin->image.type && format->bits == target->origin->bits;
}

/* A stack of several channels is gray to filters, though each of its pages may be in colour. */
static ht_colour page_colour(const ht_write_format *format, const ht_target *target)
{
    const ht_tiff_metadata *source = ht_write_metadata_of(target);
    if (format->samples == target->image.bands || format->samples != source->samples)
        return target->image.colour;
    switch (source->photometric) {
    case PHOTOMETRIC_RGB:
    case PHOTOMETRIC_YCBCR: return HT_RGB;
    case PHOTOMETRIC_SEPARATED: return HT_CMYK;
    default: return HT_GRAY;
    }
}

static int choose_photometric(const ht_write_format *format, const ht_output_options *options,
                              const ht_target *target)
{
    ht_colour colour = page_colour(format, target);
    if (keeps_palette(format, target))
        return PHOTOMETRIC_PALETTE;
    if (colour == HT_RGB && format->samples == 3 && format->compression == COMPRESSION_JPEG)
        return PHOTOMETRIC_YCBCR;
    if (colour == HT_RGB && format->samples >= 3)
        return PHOTOMETRIC_RGB;
    if (colour == HT_CMYK && format->samples >= 4)
        return PHOTOMETRIC_SEPARATED;
    int source = ht_write_metadata_of(target)->photometric;
    if (colour == HT_LAB && format->samples >= 3 && !ht_write_is_packed(format))
        return source == PHOTOMETRIC_ICCLAB && format->type == target->origin->image.type
                   ? source
                   : PHOTOMETRIC_CIELAB;
    return white_is_zero(format, options, target) ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
}

static bool check_block_size(const ht_write_format *format, GError **error)
{
    const codec *codec = codec_of(format->compression);
    return !codec->max_side || MAX(format->block_width, format->block_height) <= codec->max_side ||
           ht_fail(error, HT_REFUSED,
                   "%s stores at most %" PRId64 " pixels a side in one block; use tile = 256",
                   name_of(codec), codec->max_side);
}

static bool choose_shrinking(ht_write_format *format, const ht_output_options *options,
                             const ht_image *image, GError **error)
{
    if (options->pyramid && options->pyramid_kernel == HT_SHRINK_AREA &&
        format->photometric == PHOTOMETRIC_PALETTE)
        return ht_fail(error, HT_REFUSED,
                       "pyramid_kernel = area would average a palette's indices; use nearest, or "
                       "palette = rgb in [source]");
    bool labels =
        image->categorical || image->classes || image->colour == HT_PALETTE || format->bits == 1;
    format->nearest =
        options->pyramid_kernel ? options->pyramid_kernel == HT_SHRINK_NEAREST : labels;
    return true;
}

bool ht_write_format_choose(ht_write_format *format, const ht_write_request *request,
                            const ht_target *target, GError **error)
{
    const ht_output_options *options = request->options;
    *format = (ht_write_format){.kind = choose_kind(request, target),
                                .type = target->image.type,
                                .bits = choose_bits(options, target),
                                .essential = options->metadata == HT_METADATA_ESSENTIAL};
    format->samples = choose_samples(format, request, target);
    if (!check_kind(format, &target->image, error) ||
        !choose_compression(format, options, target, error) ||
        !spare_alpha(format, &target->image, error) ||
        !choose_predictor(format, options, target, error))
        return false;
    format->photometric = choose_photometric(format, options, target);
    return ht_write_choose_blocks(format, request, target, error) &&
           check_block_size(format, error) &&
           choose_shrinking(format, options, &target->image, error);
}

ht_write_format ht_write_format_of_mask(const ht_write_format *format)
{
    return (ht_write_format){.type = HT_UINT8,
                             .bits = format->alpha_as_mask ? 8 : 1,
                             .samples = 1,
                             .tiled = format->tiled,
                             .photometric = PHOTOMETRIC_MASK,
                             .compression = COMPRESSION_ADOBE_DEFLATE,
                             .predictor = PREDICTOR_NONE,
                             .level = codecs[HT_COMPRESSION_DEFLATE].default_level,
                             .block_width = format->block_width,
                             .block_height = format->block_height};
}
