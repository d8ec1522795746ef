#include "formats/tiff/write_codec.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <tiffio.h>
#include <zstd.h>

#include "base/type.h"
#include "formats/tiff/write_lerc.h"
#include "formats/tiff/write_rows.h"

typedef struct buffer {
    uint8_t *data;
    int64_t room;
} buffer;

struct ht_write_encoder {
    buffer gathered; /* samples that were scattered, or short of a block */
    buffer rows;     /* the block before compression, and a spare row */
    buffer output;
    struct libdeflate_compressor *deflate;
    int deflate_level;
    ZSTD_CCtx *zstd;
};

ht_write_encoder *ht_write_encoder_new(void)
{
    return g_new0(ht_write_encoder, 1);
}

void ht_write_encoder_free(ht_write_encoder *encoder)
{
    g_free(encoder->gathered.data);
    g_free(encoder->rows.data);
    g_free(encoder->output.data);
    libdeflate_free_compressor(encoder->deflate);
    ZSTD_freeCCtx(encoder->zstd);
    g_free(encoder);
}

static int64_t codec_state_bytes(const ht_write_format *format)
{
    static const int64_t lzma_mebibytes[] = {3, 9, 17, 32, 48, 94, 94, 186, 370, 674};
    int64_t block = ht_write_block_bytes(format);
    switch (format->compression) {
    case COMPRESSION_ADOBE_DEFLATE: return (format->level < 10 ? 1 : 9) << 20;
    case COMPRESSION_ZSTD: return (1 << 20) + block * (format->level < 10 ? 4 : 24);
    case COMPRESSION_LZMA: return (lzma_mebibytes[format->level] << 20) + block;
    case COMPRESSION_WEBP: return (1 << 20) + block * 16;
    default: return (1 << 18) + block * 3;
    }
}

int64_t ht_write_encoder_bytes(const ht_write_format *format)
{
    int64_t samples = format->block_width * format->block_height * ht_write_block_bands(format);
    int64_t bytes = samples * ht_facts(format->type)->bytes + ht_write_block_bytes(format) +
                    ht_write_row_bytes(format);
    if (format->compression == COMPRESSION_NONE)
        return bytes;
    return bytes + ht_write_block_bound(format) + codec_state_bytes(format);
}

static bool fail_for_memory(GError **error)
{
    return ht_fail(error, HT_FAILED,
                   "out of memory; try a smaller tile, or lower the `threads` option");
}

static bool reserve(buffer *buffer, int64_t bytes, GError **error)
{
    if (bytes <= buffer->room)
        return true;
    uint8_t *larger = g_try_realloc(buffer->data, bytes);
    if (!larger)
        return fail_for_memory(error);
    buffer->data = larger;
    buffer->room = bytes;
    return true;
}

/* ---- libtiff as a codec: it writes an image of one strip to memory ---- */

typedef struct memory_file {
    buffer *contents;
    int64_t position, size;
    char complaint[200];
} memory_file;

static tmsize_t memory_read(thandle_t handle G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                            tmsize_t bytes G_GNUC_UNUSED)
{
    return 0;
}

static tmsize_t memory_write(thandle_t handle, void *data, tmsize_t bytes)
{
    memory_file *file = handle;
    if (!reserve(file->contents, file->position + bytes, NULL))
        return -1;
    memcpy(file->contents->data + file->position, data, bytes);
    file->position += bytes;
    file->size = MAX(file->size, file->position);
    return bytes;
}

static toff_t memory_seek(thandle_t handle, toff_t offset, int whence)
{
    memory_file *file = handle;
    int64_t base = whence == SEEK_END ? file->size : whence == SEEK_CUR ? file->position : 0;
    file->position = base + (int64_t)offset;
    return file->position;
}

static int memory_close(thandle_t handle G_GNUC_UNUSED)
{
    return 0;
}

static toff_t memory_size(thandle_t handle)
{
    return ((memory_file *)handle)->size;
}

G_GNUC_PRINTF(4, 0)
static int note_complaint(TIFF *tiff G_GNUC_UNUSED, void *user, const char *module G_GNUC_UNUSED,
                          const char *format, va_list arguments)
{
    memory_file *file = user;
    g_vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
    return 1;
}

static TIFF *open_in_memory(memory_file *file)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_complaint, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_complaint, file);
    TIFF *tiff = TIFFClientOpenExt("block", "w", file, memory_read, memory_write, memory_seek,
                                   memory_close, memory_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

/* No extra sample is declared: with alpha, LERC would drop the colours under it. */
static void describe_block(TIFF *tiff, const ht_write_format *format, int64_t rows)
{
    const ht_type_facts *facts = ht_facts(format->type);
    bool ycbcr = format->photometric == PHOTOMETRIC_YCBCR;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, (uint32_t)format->block_width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, (uint32_t)rows);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (uint32_t)rows);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, format->bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, ht_write_block_bands(format));
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
                 facts->is_float    ? SAMPLEFORMAT_IEEEFP
                 : facts->is_signed ? SAMPLEFORMAT_INT
                                    : SAMPLEFORMAT_UINT);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, ycbcr ? PHOTOMETRIC_YCBCR : PHOTOMETRIC_MINISBLACK);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, format->compression);
    if (format->compression == COMPRESSION_JPEG) {
        TIFFSetField(tiff, TIFFTAG_JPEGQUALITY, format->quality);
        TIFFSetField(tiff, TIFFTAG_JPEGTABLESMODE, 0); /* each block has its own tables */
        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    } else if (format->compression == COMPRESSION_WEBP) {
        TIFFSetField(tiff, TIFFTAG_WEBP_LEVEL, format->quality);
        TIFFSetField(tiff, TIFFTAG_WEBP_LOSSLESS, !ht_write_is_lossy(format));
    } else if (format->compression == COMPRESSION_LZMA) {
        TIFFSetField(tiff, TIFFTAG_LZMAPRESET, format->level);
    }
}

/* A handle for each block costs microseconds, and no block can depend on the one before. */
static bool compress_with_libtiff(ht_write_encoder *encoder, const ht_write_format *format,
                                  ht_write_bytes *block, GError **error)
{
    memory_file file = {.contents = &encoder->output};
    TIFF *tiff = open_in_memory(&file);
    if (!tiff)
        return fail_for_memory(error);
    describe_block(tiff, format, block->count / ht_write_row_bytes(format));
    int64_t header = file.size;
    bool done = TIFFWriteEncodedStrip(tiff, 0, (void *)block->data, block->count) == block->count;
    TIFFSetMode(tiff, O_RDONLY); /* so that it writes no directory */
    TIFFCleanup(tiff);
    if (!done)
        return ht_fail(error, HT_FAILED, "%s could not compress a block (%s); try deflate",
                       ht_write_compression_name(format), file.complaint);
    if (format->compression == COMPRESSION_LERC && format->bits == 8)
        ht_write_lerc_scrub(encoder->output.data + header, file.size - header);
    *block = (ht_write_bytes){encoder->output.data + header, file.size - header};
    return true;
}

/* ---- The codecs that are called directly, to keep their state from block to block ---- */

static bool compress_with_deflate(ht_write_encoder *encoder, int level, ht_write_bytes *block,
                                  GError **error)
{
    if (!encoder->deflate || encoder->deflate_level != level) {
        libdeflate_free_compressor(encoder->deflate);
        encoder->deflate = libdeflate_alloc_compressor(level);
        encoder->deflate_level = level;
    }
    if (!encoder->deflate)
        return fail_for_memory(error);
    size_t count = libdeflate_zlib_compress(encoder->deflate, block->data, block->count,
                                            encoder->output.data, encoder->output.room);
    *block = (ht_write_bytes){encoder->output.data, (int64_t)count};
    return count > 0 || ht_fail(error, HT_FAILED, "deflate could not compress a block");
}

static bool compress_with_zstd(ht_write_encoder *encoder, int level, ht_write_bytes *block,
                               GError **error)
{
    if (!encoder->zstd)
        encoder->zstd = ZSTD_createCCtx();
    if (!encoder->zstd)
        return fail_for_memory(error);
    size_t count = ZSTD_compressCCtx(encoder->zstd, encoder->output.data, encoder->output.room,
                                     block->data, block->count, level);
    if (ZSTD_isError(count))
        return ht_fail(error, HT_FAILED, "zstd could not compress a block (%s)",
                       ZSTD_getErrorName(count));
    *block = (ht_write_bytes){encoder->output.data, (int64_t)count};
    return true;
}

static bool compress_block(ht_write_encoder *encoder, const ht_write_format *format,
                           ht_write_bytes *block, GError **error)
{
    if (format->compression == COMPRESSION_NONE)
        return true;
    if (!reserve(&encoder->output, ht_write_block_bound(format), error))
        return false;
    if (format->compression == COMPRESSION_ADOBE_DEFLATE)
        return compress_with_deflate(encoder, format->level, block, error);
    if (format->compression == COMPRESSION_ZSTD)
        return compress_with_zstd(encoder, format->level, block, error);
    return compress_with_libtiff(encoder, format, block, error);
}

/* ---- From a view to a block's rows ---- */

/* A lossy codec would ring at a step down to zero, so it gets the edge repeated. */
static void pad(const ht_write_format *format, const ht_view *whole, const ht_region *filled)
{
    int64_t pixel = whole->stride[HT_X], row_bytes = whole->stride[HT_Y];
    int64_t used = ht_extent(filled, HT_X) * pixel;
    bool repeat = ht_write_is_lossy(format);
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
static bool gather(ht_write_encoder *encoder, const ht_write_format *format, ht_view *view,
                   const ht_region *wanted, GError **error)
{
    int64_t samples = ht_region_samples(wanted);
    bool short_of_it = ht_region_samples(&view->region) < samples;
    bool flips = ht_write_flips(format);
    if (!short_of_it && !flips && has_dense_rows(view))
        return true;
    if (!reserve(&encoder->gathered, samples * ht_facts(format->type)->bytes, error))
        return false;
    ht_view dense = ht_view_dense(encoder->gathered.data, format->type, wanted, false);
    ht_view_copy(&dense, view);
    if (short_of_it)
        pad(format, &dense, &view->region);
    if (flips)
        ht_write_flip(format, &dense);
    *view = dense;
    return true;
}

/* The result has no gaps between its rows. */
static bool convert_rows(ht_write_encoder *encoder, const ht_write_format *format, ht_view *view,
                         int64_t row_bytes, GError **error)
{
    int64_t rows = ht_extent(&view->region, HT_Y);
    if (ht_write_row_is_plain(format) && view->stride[HT_Y] == row_bytes)
        return true;
    if (!reserve(&encoder->rows, (rows + 1) * row_bytes, error))
        return false;
    uint8_t *to = encoder->rows.data, *spare = to + rows * row_bytes;
    for (int64_t y = 0; y < rows; y++)
        if (!ht_write_row_convert(format, to + y * row_bytes,
                                  (const uint8_t *)view->data + y * view->stride[HT_Y], spare))
            return ht_fail(error, HT_TOO_WIDE, "a sample does not fit %d bits", format->bits);
    view->data = to;
    return true;
}

bool ht_write_encode(ht_write_encoder *encoder, const ht_write_format *format, const ht_view *block,
                     ht_write_bytes *encoded, GError **error)
{
    ht_view view = *block;
    ht_region whole = view.region;
    whole.end[HT_X] = whole.start[HT_X] + format->block_width;
    if (format->tiled)
        whole.end[HT_Y] = whole.start[HT_Y] + format->block_height;
    int64_t row_bytes = ht_write_row_bytes(format);
    if (!gather(encoder, format, &view, &whole, error) ||
        !convert_rows(encoder, format, &view, row_bytes, error))
        return false;
    *encoded = (ht_write_bytes){view.data, ht_extent(&whole, HT_Y) * row_bytes};
    return compress_block(encoder, format, encoded, error);
}

bool ht_write_arrange(ht_write_encoder *encoder, const ht_write_format *format, ht_view *part,
                      GError **error)
{
    ht_region region = part->region;
    if (!gather(encoder, format, part, &region, error))
        return false;
    if (ht_extent(&region, HT_X) < format->block_width)
        return true;
    /* Whole rows are worth a copy that lets them go in one write. */
    if (!convert_rows(encoder, format, part, ht_write_row_bytes(format), error))
        return false;
    part->stride[HT_Y] = ht_write_row_bytes(format);
    return true;
}
