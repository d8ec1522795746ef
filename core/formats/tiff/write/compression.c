/* By default an output keeps the compression of its source, unless that is lossy or the programs
 * that are likely to open the output cannot read it. Neither ImageJ nor Bio-Formats reads g4, zstd,
 * lzma or lerc, and Bio-Formats knows only predictor 2. */
#include "formats/tiff/write/compression.h"

#include "base/image.h"
#include "base/type.h"
#include "codec/compress.h"
#include "formats/tiff/write/blocks.h"
#include "formats/tiff/write/convention.h"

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
    [HT_COMPRESSION_DEFLATE] = {COMPRESSION_ADOBE_DEFLATE, .max_level = 12, .predicts = true},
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

/* Returns NULL for a compression that is only read. */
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

static bool codec_fits(const codec *codec, const ht_tiff_storage *storage, const ht_target *target)
{
    bool bytes = storage->type == HT_UINT8 && storage->bits == 8;
    switch (codec->tag) {
    case COMPRESSION_CCITTFAX4: return storage->bits == 1 && storage->samples == 1;
    case COMPRESSION_JPEG:
        return bytes && storage->samples <= 4 && !ht_tiff_keeps_palette(storage, target);
    case COMPRESSION_WEBP:
        return bytes &&
               (storage->samples == 3 || (storage->samples == 4 && target->image.alpha == 3));
    case COMPRESSION_LERC:
        return !ht_tiff_is_packed(storage) && storage->type != HT_FLOAT16 &&
               storage->type != HT_UINT64 && storage->type != HT_INT64;
    default: return true;
    }
}

/* Returns the source's codec, if that is lossless and the output's readers have it. A large image
 * keeps zstd for its speed, and a fax stays a fax unless it is to be OME. */
static const codec *default_codec(const ht_tiff_storage *storage, const ht_target *target)
{
    if (storage->kind == HT_TIFF_IMAGEJ)
        return &codecs[HT_COMPRESSION_NONE];
    const codec *deflate = &codecs[HT_COMPRESSION_DEFLATE];
    const codec *chosen = codec_of(ht_tiff_origin_metadata(target)->compression);
    if (!chosen || chosen->default_quality || !codec_fits(chosen, storage, target))
        chosen = deflate;
    if (storage->kind != HT_TIFF_OME &&
        (ht_image_is_placed(&target->image) || chosen->tag == COMPRESSION_CCITTFAX4))
        return chosen;
    bool small = ht_tiff_is_small(&target->image);
    if (small && !ht_tiff_is_stack(storage) && ht_tiff_imagej_misreads_compressed(storage))
        return &codecs[HT_COMPRESSION_NONE];
    return chosen->not_in_fiji && (small || chosen->tag != COMPRESSION_ZSTD) ? deflate : chosen;
}

bool ht_tiff_choose_compression(ht_tiff_storage *storage, const ht_output_options *options,
                                const ht_target *target, GError **error)
{
    const codec *codec =
        options->compression ? &codecs[options->compression] : default_codec(storage, target);
    if (!codec_fits(codec, storage, target))
        return ht_fail(error, HT_REFUSED,
                       "compression = %s needs %s, but this image has %d band%s of %s; change the "
                       "image or use compression = deflate",
                       name_of(codec), codec->needs, storage->samples,
                       storage->samples > 1 ? "s" : "",
                       storage->bits == 1 ? "bit" : ht_facts(storage->type)->name);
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
    storage->compression = codec->tag;
    storage->scheme = scheme_of(codec);
    storage->level = options->level ? options->level : codec->default_level;
    storage->quality = options->quality ? options->quality : codec->default_quality;
    return true;
}

static int default_predictor(const ht_tiff_storage *storage, const ht_output_options *options,
                             const ht_target *target)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(target);
    const codec *codec = codec_of(storage->compression);
    /* If the source has no predictor, the output has none, so that whatever reads one reads the
     * other. */
    bool source_has_none = !options->compression && codec_of(source->compression) == codec &&
                           source->predictor <= PREDICTOR_NONE;
    if (!codec->predicts || source_has_none || ht_tiff_is_packed(storage) ||
        storage->kind == HT_TIFF_IMAGEJ || target->image.colour == HT_PALETTE)
        return PREDICTOR_NONE;
    if (ht_facts(storage->type)->is_float) /* Bio-Formats does not know this predictor */
        return storage->kind != HT_TIFF_OME && ht_image_is_placed(&target->image)
                   ? PREDICTOR_FLOATINGPOINT
                   : PREDICTOR_NONE;
    return storage->bits == 64 ? PREDICTOR_NONE : PREDICTOR_HORIZONTAL;
}

bool ht_tiff_choose_predictor(ht_tiff_storage *storage, const ht_output_options *options,
                              const ht_target *target, GError **error)
{
    if (options->predictor <= HT_PREDICTOR_NONE) {
        storage->predictor =
            options->predictor ? PREDICTOR_NONE : default_predictor(storage, options, target);
        return true;
    }
    bool for_floats = options->predictor == HT_PREDICTOR_FLOAT;
    storage->predictor = for_floats ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
    if (!codec_of(storage->compression)->predicts)
        return ht_fail(error, HT_REFUSED,
                       "predictor = %d does not go with compression = %s; set compression to "
                       "deflate, zstd, lzw or lzma, or remove predictor",
                       storage->predictor, ht_compression_name(storage->scheme));
    if (options->bit)
        return ht_fail(error, HT_REFUSED, "predictor = %d does not go with type = bit; remove it",
                       storage->predictor);
    if (for_floats && !ht_facts(storage->type)->is_float)
        return ht_fail(error, HT_REFUSED,
                       "predictor = 3 is for floats, and this image is %s; use predictor = 2",
                       ht_facts(storage->type)->name);
    return true;
}

bool ht_tiff_check_block_size(const ht_tiff_storage *storage, GError **error)
{
    const codec *codec = codec_of(storage->compression);
    return !codec->max_side ||
           MAX(storage->block_width, storage->block_height) <= codec->max_side ||
           ht_fail(error, HT_REFUSED,
                   "%s stores at most %" PRId64 " pixels a side in one block; use tile = 256",
                   name_of(codec), codec->max_side);
}
