/* Fiji's File > Open tries ImageJ's own reader first. That declines tiles, and Bio-Formats then
 * takes over. But ImageJ accepts strips of nearly any kind, and shows wrong values for many. So
 * strips are the default only where ImageJ is known to read them well, and tiles everywhere else.
 *
 * The rules were found with ImageJ 1.53t and Bio-Formats 6.7. ImageJ reads only classic TIFF, and
 * of odd depths only uncompressed 1 and 12 bits. Bio-Formats reads any layout, any samples but
 * 64-bit integers, and lzw, deflate, packbits and jpeg. */
#include "formats/tiff/write/blocks.h"

#include "base/image.h"
#include "base/type.h"

enum {
    DEFAULT_TILE = 256,
    TILE_STEP = 16,            /* TIFF's rule for a tile's sides, and JPEG's for a strip's height */
    STRIP_BYTES = 256 << 10,   /* enough for a codec, and still in cache */
    SMALL_TILE_STEP = 32,      /* libtiff's RGBA reader needs raw tiles of whole kibibytes */
    MANY_BANDS_BYTES = 64,     /* a larger pixel is stored band by band */
    ALL_BANDS_BYTES = 8 << 20, /* the default tile shrinks until all its bands fit this */
    MAX_BLOCK_BYTES = 1 << 30,
    SMALL_PIXELS = 1 << 24,
    HUGE_PIXELS = 1 << 26,
    WIDE_ROW_BYTES = 64 << 10 /* a sweep holds some hundred rows of strips, but only a few tiles */
};

bool ht_tiff_is_small(const ht_image *image)
{
    return ht_product(image->width, image->height) <= SMALL_PIXELS;
}

/* ---- Strips or tiles ---- */

bool ht_tiff_imagej_misreads_compressed(const ht_tiff_storage *storage)
{
    return storage->samples == 1 && (storage->bits == 1 || storage->bits == 12);
}

/* Bio-Formats reads odd depths in tiles only if the image's rows end on a byte. Otherwise it skips
 * their padding inside each tile too. */
static bool bio_formats_misreads_tiles(const ht_tiff_storage *storage, const ht_image *image)
{
    return image->width * storage->samples * storage->bits % 8 != 0;
}

/* ImageJ declines strips of all odd depths but two, and so leaves them to Bio-Formats. */
static bool odd_depth_needs_strips(const ht_tiff_storage *storage, const ht_image *image)
{
    return storage->compression == COMPRESSION_NONE ||
           !ht_tiff_imagej_misreads_compressed(storage) ||
           bio_formats_misreads_tiles(storage, image);
}

/* ImageJ takes int8 and 16-bit colours for unsigned, and loses a fourth sample. */
static bool imagej_reads_samples(const ht_tiff_storage *storage)
{
    int compression = storage->compression;
    if (compression != COMPRESSION_NONE && compression != COMPRESSION_LZW &&
        compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_PACKBITS)
        return false;
    bool plain = storage->type == HT_UINT8 || storage->type == HT_UINT16;
    if (storage->samples == 1)
        return plain || storage->type == HT_INT16 || storage->type == HT_INT32 ||
               storage->type == HT_FLOAT32;
    return plain && storage->samples == 3 && storage->photometric <= PHOTOMETRIC_RGB;
}

static bool imagej_undoes_predictor(const ht_tiff_storage *storage)
{
    return storage->predictor == PREDICTOR_NONE ||
           (storage->compression == COMPRESSION_LZW && storage->predictor == PREDICTOR_HORIZONTAL &&
            (storage->bits == 8 || (storage->bits == 16 && storage->samples == 1)));
}

/* ImageJ knows nothing of OME's axes or of slides. It drops all pages but the first if they differ,
 * or have masks between them, unless it meets one that is tiled. */
static bool is_for_imagej(const ht_tiff_storage *storage, const ht_write_request *request,
                          const ht_target *target)
{
    const ht_image *image = &target->image;
    const ht_image *first = &request->targets->image;
    if (image->width != first->width || image->height != first->height ||
        image->bands != first->bands || image->type != first->type)
        return false;
    bool has_pages = request->target_count > 1 || image->depth * image->frames > 1;
    return !ht_image_is_placed(image) && storage->kind != HT_TIFF_OME &&
           !ht_tiff_is_slide(target) && !(target->masked && has_pages) &&
           (ht_tiff_is_packed(storage) ? odd_depth_needs_strips(storage, image)
                                       : imagej_reads_samples(storage));
}

/* A large image that came in tiles goes on in tiles, and does not give up its predictor. A huge one
 * takes tiles in any case, since strips cost it time and memory, above all when it is turned. */
static bool can_afford_strips(const ht_tiff_storage *storage, const ht_output_options *options,
                              const ht_target *target, int64_t row_bytes)
{
    if (row_bytes > WIDE_ROW_BYTES ||
        ht_product(target->image.width, target->image.height) > HUGE_PIXELS)
        return false;
    if (ht_tiff_is_small(&target->image))
        return !options->predictor || imagej_undoes_predictor(storage);
    return !ht_tiff_origin_metadata(target)->tiled && imagej_undoes_predictor(storage);
}

/* The tiles of a thin image would be mostly padding. But a long strip must wait in memory until it
 * is whole, unless it is uncompressed. */
static bool is_thin(const ht_tiff_storage *storage, const ht_image *image, int64_t row_bytes)
{
    if (image->width < SMALL_TILE_STEP)
        return image->height > DEFAULT_TILE;
    return image->height < SMALL_TILE_STEP && image->width > DEFAULT_TILE &&
           storage->compression == COMPRESSION_NONE &&
           row_bytes <= (ht_tiff_is_packed(storage) ? ALL_BANDS_BYTES : MAX_BLOCK_BYTES);
}

static bool takes_strips(const ht_tiff_storage *storage, const ht_write_request *request,
                         const ht_target *target, int64_t row_bytes)
{
    const ht_output_options *options = request->options;
    if (options->strips || options->tile_width || options->pyramid)
        return options->strips;
    if (storage->kind == HT_TIFF_IMAGEJ)
        return storage->type != HT_INT8 && storage->type != HT_UINT32 &&
               imagej_undoes_predictor(storage);
    if (storage->kind == HT_TIFF_OME && row_bytes <= WIDE_ROW_BYTES &&
        bio_formats_misreads_tiles(storage, &target->image))
        return true;
    return storage->compression == COMPRESSION_CCITTFAX4 ||
           is_thin(storage, &target->image, row_bytes) ||
           (is_for_imagej(storage, request, target) &&
            can_afford_strips(storage, options, target, row_bytes));
}

/* ---- Their size ---- */

static void size_strips(ht_tiff_storage *storage, const ht_image *image, int64_t row_bytes)
{
    int64_t rows = MAX(STRIP_BYTES / row_bytes, 1);
    if (storage->bits == 1)
        rows *= 8;
    if (storage->compression == COMPRESSION_JPEG || storage->compression == COMPRESSION_WEBP)
        rows = ht_round_up(MIN(rows, 4096), TILE_STEP);
    storage->block_width = image->width;
    storage->block_height = MIN(rows, image->height);
}

static bool size_tiles(ht_tiff_storage *storage, const ht_output_options *options,
                       const ht_image *image, int64_t pixel_bytes, GError **error)
{
    if (options->tile_width) {
        storage->block_width = options->tile_width;
        storage->block_height = options->tile_height ? options->tile_height : options->tile_width;
        if (storage->block_width % TILE_STEP || storage->block_height % TILE_STEP)
            return ht_fail(error, HT_REFUSED,
                           "a TIFF's tile sides are multiples of 16; try tile = %" PRId64,
                           ht_round_up(storage->block_width, TILE_STEP));
        return true;
    }
    int64_t side = DEFAULT_TILE;
    while (side > TILE_STEP && side * side * pixel_bytes > ALL_BANDS_BYTES)
        side /= 2;
    /* Thousands of small pages would otherwise be mostly padding, and so would a narrow image. */
    side = MIN(side, ht_round_up(MAX(image->width, image->height), SMALL_TILE_STEP));
    int64_t step = side % (2L * SMALL_TILE_STEP) ? SMALL_TILE_STEP : TILE_STEP;
    storage->block_width = 2 * image->width < side ? ht_round_up(image->width, step) : side;
    storage->block_height = 2 * image->height < side ? ht_round_up(image->height, step) : side;
    return true;
}

bool ht_tiff_choose_blocks(ht_tiff_storage *storage, const ht_write_request *request,
                           const ht_target *target, GError **error)
{
    const ht_output_options *options = request->options;
    const ht_image *image = &target->image;
    const ht_type_facts *facts = ht_facts(storage->type);
    if (options->strips && options->pyramid)
        return ht_fail(error, HT_REFUSED, "a pyramid needs tiles; remove tile = strips");
    /* More programs read interleaved samples. libtiff's LERC takes NaN only a band at a time. */
    bool many =
        storage->samples * facts->bytes > MANY_BANDS_BYTES && options->pyramid != HT_PYRAMID_COG;
    storage->planar = storage->samples > 1 &&
                      (many || (storage->compression == COMPRESSION_LERC && facts->is_float));

    int64_t pixel_bytes = (int64_t)image->bands * facts->bytes;
    int64_t row_bytes = ht_product(image->width, pixel_bytes);
    storage->tiled = !takes_strips(storage, request, target, row_bytes);
    if (!storage->tiled)
        size_strips(storage, image, row_bytes);
    else if (!size_tiles(storage, options, image, pixel_bytes, error))
        return false;
    if (!storage->tiled && !options->predictor && is_for_imagej(storage, request, target) &&
        !imagej_undoes_predictor(storage))
        storage->predictor = PREDICTOR_NONE;

    double pixels = (double)storage->block_width * (double)storage->block_height;
    return pixels * ht_tiff_block_bands(storage) * facts->bytes <= MAX_BLOCK_BYTES ||
           ht_fail(error, HT_REFUSED,
                   "a block of %" PRId64 " x %" PRId64
                   " is past the limit of 1 GiB; use a smaller tile",
                   storage->block_width, storage->block_height);
}
