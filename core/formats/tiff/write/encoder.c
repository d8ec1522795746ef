/* A block is gathered into dense rows, padded, packed or predicted, and compressed. Each step is
 * skipped if it would change nothing, so a dense, plain block is never copied. */
#include "formats/tiff/write/encoder.h"

#include <string.h>

#include "base/type.h"
#include "codec/compress.h"
#include "codec/packing.h"
#include "codec/predictor.h"
#include "codec/samples.h"

struct ht_tiff_encoder {
    ht_scratch gathered; /* samples that were scattered, or short of a block */
    ht_scratch rows;     /* the block before compression, and a spare row */
    ht_compressor *compressor;
};

ht_tiff_encoder *ht_tiff_encoder_new(void)
{
    ht_tiff_encoder *encoder = g_new0(ht_tiff_encoder, 1);
    encoder->compressor = ht_compressor_new();
    return encoder;
}

void ht_tiff_encoder_free(ht_tiff_encoder *encoder)
{
    g_free(encoder->gathered.data);
    g_free(encoder->rows.data);
    ht_compressor_free(encoder->compressor);
    g_free(encoder);
}

int64_t ht_tiff_encoder_bytes(const ht_tiff_storage *storage)
{
    int64_t samples = storage->block_width * storage->block_height * ht_tiff_block_bands(storage);
    ht_block_form form = ht_tiff_block_form(storage);
    return samples * ht_facts(storage->type)->bytes + ht_tiff_block_bytes(storage) +
           ht_tiff_row_bytes(storage) + ht_compressor_bytes(&form);
}

/* ---- Samples that TIFF stores with some bits inverted ---- */

/* Returns the bits in which a pixel's `sample` differs between memory and the file. The file may
 * have 0 as white, or unsigned Lab's a and b in two's complement. */
static uint64_t flipped_bits(const ht_tiff_storage *storage, int64_t sample)
{
    if (ht_tiff_is_inverted(storage) && sample == 0)
        return UINT64_MAX >> (64 - storage->bits);
    bool chroma = storage->photometric == PHOTOMETRIC_CIELAB && (sample == 1 || sample == 2);
    return chroma && ht_type_is_unsigned(storage->type) ? UINT64_C(1) << (storage->bits - 1) : 0;
}

static bool flips_bits(const ht_tiff_storage *storage)
{
    return flipped_bits(storage, 0) || flipped_bits(storage, 1);
}

/* `block` is dense. */
static void flip_block(const ht_tiff_storage *storage, const ht_view *block)
{
    int bytes = ht_facts(storage->type)->bytes, step = ht_tiff_block_bands(storage);
    int64_t pixels = ht_region_samples(&block->region) / step;
    for (int64_t i = 0; i < step; i++) {
        uint64_t ones =
            flipped_bits(storage, (block->region.start[HT_BAND] + i) % storage->samples);
        if (ones)
            ht_flip_samples((uint8_t *)block->data + i * bytes, step, pixels, bytes, ones);
    }
}

/* ---- From a view to a block's rows ---- */

/* A lossy codec would ring at a step down to zero, so it gets the edge repeated. */
static void pad(const ht_tiff_storage *storage, const ht_view *whole, const ht_region *filled)
{
    int64_t pixel = whole->stride[HT_X], row_bytes = whole->stride[HT_Y];
    int64_t used = ht_extent(filled, HT_X) * pixel;
    bool repeat = ht_tiff_is_lossy(storage);
    uint8_t *row = whole->data;
    for (int64_t y = 0; y < ht_extent(filled, HT_Y); y++, row += row_bytes) {
        memset(row + used, 0, row_bytes - used);
        for (int64_t i = used; repeat && i < row_bytes; i++)
            row[i] = row[i - pixel];
    }
    for (int64_t y = ht_extent(filled, HT_Y); y < ht_extent(&whole->region, HT_Y); y++) {
        if (repeat)
            memcpy(row, row - row_bytes, row_bytes);
        else
            memset(row, 0, row_bytes);
        row += row_bytes;
    }
}

static bool has_dense_rows(const ht_view *view)
{
    int64_t bytes = ht_facts(view->type)->bytes, bands = ht_extent(&view->region, HT_BAND);
    return view->stride[HT_X] == bands * bytes && (bands == 1 || view->stride[HT_BAND] == bytes);
}

/* Makes *view cover `wanted` with dense rows of the file's samples, by a copy only if it must. */
static bool gather(ht_tiff_encoder *encoder, const ht_tiff_storage *storage, ht_view *view,
                   const ht_region *wanted, GError **error)
{
    int64_t samples = ht_region_samples(wanted);
    bool short_of_it = ht_region_samples(&view->region) < samples;
    bool flips = flips_bits(storage);
    if (!short_of_it && !flips && has_dense_rows(view))
        return true;
    if (!ht_scratch_reserve(&encoder->gathered, samples * ht_facts(storage->type)->bytes, error))
        return false;
    ht_view dense = ht_view_dense(encoder->gathered.data, storage->type, wanted, false);
    ht_view_copy(&dense, view);
    if (short_of_it)
        pad(storage, &dense, &view->region);
    if (flips)
        flip_block(storage, &dense);
    *view = dense;
    return true;
}

/* Packs, predicts or copies one row. Returns false if a sample does not fit the stored depth. */
static bool convert_row(const ht_tiff_storage *storage, uint8_t *to, const uint8_t *from,
                        uint8_t *spare)
{
    int bytes = ht_facts(storage->type)->bytes, bands = ht_tiff_block_bands(storage);
    int64_t count = storage->block_width * bands;
    /* A mask is 0 or 255, of which one bit keeps all the meaning. */
    if (ht_tiff_is_packed(storage))
        return ht_pack_bits(to, from, count, bytes, storage->bits) ||
               storage->photometric == PHOTOMETRIC_MASK;
    if (storage->predictor == PREDICTOR_HORIZONTAL)
        ht_predict_horizontal(to, from, count, bytes, bands);
    else if (storage->predictor == PREDICTOR_FLOATINGPOINT)
        ht_predict_float(to, from, count, bytes, bands, spare);
    else
        memcpy(to, from, count * bytes);
    return true;
}

/* The result has no gaps between its rows. */
static bool convert_rows(ht_tiff_encoder *encoder, const ht_tiff_storage *storage, ht_view *view,
                         int64_t row_bytes, GError **error)
{
    int64_t rows = ht_extent(&view->region, HT_Y);
    bool is_plain = storage->predictor == PREDICTOR_NONE && !ht_tiff_is_packed(storage);
    if (is_plain && view->stride[HT_Y] == row_bytes)
        return true;
    if (!ht_scratch_reserve(&encoder->rows, (rows + 1) * row_bytes, error))
        return false;
    uint8_t *to = encoder->rows.data, *spare = to + rows * row_bytes;
    for (int64_t y = 0; y < rows; y++)
        if (!convert_row(storage, to + y * row_bytes,
                         (const uint8_t *)view->data + y * view->stride[HT_Y], spare))
            return ht_fail_as_too_wide(error, storage->bits);
    view->data = to;
    return true;
}

bool ht_tiff_encode(ht_tiff_encoder *encoder, const ht_tiff_storage *storage, const ht_view *block,
                    ht_bytes *encoded, GError **error)
{
    ht_view view = *block;
    ht_region whole = view.region;
    whole.end[HT_X] = whole.start[HT_X] + storage->block_width;
    if (storage->tiled)
        whole.end[HT_Y] = whole.start[HT_Y] + storage->block_height;
    int64_t row_bytes = ht_tiff_row_bytes(storage);
    if (!gather(encoder, storage, &view, &whole, error) ||
        !convert_rows(encoder, storage, &view, row_bytes, error))
        return false;
    *encoded = (ht_bytes){view.data, ht_extent(&whole, HT_Y) * row_bytes};
    ht_block_form form = ht_tiff_block_form(storage);
    return ht_compress(encoder->compressor, &form, encoded, error);
}

bool ht_tiff_arrange(ht_tiff_encoder *encoder, const ht_tiff_storage *storage, ht_view *part,
                     GError **error)
{
    ht_region region = part->region;
    if (!gather(encoder, storage, part, &region, error))
        return false;
    if (ht_extent(&region, HT_X) < storage->block_width)
        return true;
    /* Whole rows are worth a copy that lets them go in one write. */
    if (!convert_rows(encoder, storage, part, ht_tiff_row_bytes(storage), error))
        return false;
    part->stride[HT_Y] = ht_tiff_row_bytes(storage);
    return true;
}
