#include "formats/tiff/stream.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <tiffio.h>
#include <zlib.h>
#include <zstd.h>

#include "formats/tiff/codec.h"
#include "formats/tiff/lzw.h"

enum { INPUT_BYTES = 64 << 10 };

struct ht_tiff_stream {
    const ht_tiff_file *file;
    const ht_tiff_page *page;
    ht_tiff_extent unread;
    uint8_t *input;
    int64_t capacity;
    ht_tiff_flow flow;
    bool fresh; /* the codec has yet to be reset for this chunk */
    bool ended;

    /* Each is made when first needed. */
    ht_tiff_lzw *lzw;
    struct libdeflate_decompressor *libdeflate;
    ZSTD_DCtx *zstd;
    z_stream zlib;
    lzma_stream lzma;

    /* PackBits: what is left of a run. */
    int literals, repeats;
    int repeated; /* the byte, or -1 if it is still to be read */
};

ht_tiff_stream *ht_tiff_stream_new(const ht_tiff_file *file)
{
    ht_tiff_stream *stream = g_new0(ht_tiff_stream, 1);
    stream->file = file;
    return stream;
}

void ht_tiff_stream_free(ht_tiff_stream *stream)
{
    g_clear_pointer(&stream->lzw, ht_tiff_lzw_free);
    libdeflate_free_decompressor(stream->libdeflate);
    ZSTD_freeDCtx(stream->zstd);
    inflateEnd(&stream->zlib);
    lzma_end(&stream->lzma);
    g_free(stream->input);
    g_free(stream);
}

static bool is_deflate(const ht_tiff_stream *stream)
{
    return stream->page->compression == COMPRESSION_ADOBE_DEFLATE ||
           stream->page->compression == COMPRESSION_DEFLATE;
}

static bool fail(const ht_tiff_stream *stream, const char *how, GError **error)
{
    return ht_fail(error, HT_FAILED, "the %s data is %s",
                   ht_tiff_codec_of(stream->page->compression)->name, how);
}

bool ht_tiff_stream_start(ht_tiff_stream *stream, const ht_tiff_page *page, ht_tiff_extent extent,
                          GError **error)
{
    stream->page = page;
    stream->unread = extent;
    stream->flow = (ht_tiff_flow){0};
    stream->fresh = true;
    stream->ended = false;
    if (page->compression == COMPRESSION_LZW && !stream->lzw)
        stream->lzw = ht_tiff_lzw_new();
    if (page->compression == COMPRESSION_ZSTD && !stream->zstd)
        stream->zstd = ZSTD_createDCtx();
    if (is_deflate(stream) && !stream->libdeflate)
        stream->libdeflate = libdeflate_alloc_decompressor();
    if ((page->compression == COMPRESSION_ZSTD && !stream->zstd) ||
        (is_deflate(stream) && !stream->libdeflate))
        return ht_fail(error, HT_FAILED, "there is no memory for a decoder");
    return true;
}

static bool reset_codec(ht_tiff_stream *stream)
{
    stream->fresh = false;
    switch (stream->page->compression) {
    case COMPRESSION_LZW: ht_tiff_lzw_reset(stream->lzw); return true;
    case COMPRESSION_PACKBITS: stream->literals = stream->repeats = 0; return true;
    case COMPRESSION_ZSTD:
        return !ZSTD_isError(ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only));
    case COMPRESSION_LZMA:
        return lzma_stream_decoder(&stream->lzma, HT_TIFF_MAX_WHOLE_BYTES, 0) == LZMA_OK;
    default:
        return (stream->zlib.state ? inflateReset(&stream->zlib) : inflateInit(&stream->zlib)) ==
               Z_OK;
    }
}

static bool fetch(ht_tiff_stream *stream, int64_t bytes, GError **error)
{
    if (bytes > stream->capacity) {
        g_free(stream->input);
        stream->capacity = ht_round_up(bytes, INPUT_BYTES);
        stream->input = g_malloc(stream->capacity);
    }
    if (!ht_tiff_file_read(stream->file, stream->unread.offset, bytes, stream->input, error))
        return false;
    if (stream->page->reversed_bits)
        TIFFReverseBits(stream->input, bytes);
    stream->unread.offset += bytes;
    stream->unread.bytes -= bytes;
    stream->flow.in = stream->input;
    stream->flow.in_end = stream->input + bytes;
    return true;
}

static void step_packbits(ht_tiff_stream *stream, ht_tiff_flow *flow)
{
    while (flow->out < flow->out_end) {
        int64_t room = flow->out_end - flow->out, available = flow->in_end - flow->in;
        if (stream->repeats > 0 && stream->repeated >= 0) {
            int bytes = (int)MIN(room, stream->repeats);
            memset(flow->out, stream->repeated, bytes);
            flow->out += bytes;
            stream->repeats -= bytes;
        } else if (available == 0) {
            return;
        } else if (stream->repeats > 0) {
            stream->repeated = *flow->in++;
        } else if (stream->literals > 0) {
            int bytes = (int)MIN(MIN(room, available), stream->literals);
            memcpy(flow->out, flow->in, bytes);
            flow->in += bytes;
            flow->out += bytes;
            stream->literals -= bytes;
        } else {
            int header = *flow->in++;
            stream->literals = header < 128 ? header + 1 : 0;
            stream->repeats = header > 128 ? 257 - header : 0;
            stream->repeated = -1;
        }
    }
}

static bool step_zlib(ht_tiff_stream *stream, ht_tiff_flow *flow)
{
    z_stream *zlib = &stream->zlib;
    zlib->next_in = flow->in;
    zlib->avail_in = flow->in_end - flow->in;
    zlib->next_out = flow->out;
    zlib->avail_out = MIN(flow->out_end - flow->out, INT_MAX);
    int status = inflate(zlib, Z_NO_FLUSH);
    flow->in = zlib->next_in;
    flow->out = zlib->next_out;
    stream->ended = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
}

static bool step_lzma(ht_tiff_stream *stream, ht_tiff_flow *flow)
{
    lzma_stream *lzma = &stream->lzma;
    lzma->next_in = flow->in;
    lzma->avail_in = flow->in_end - flow->in;
    lzma->next_out = flow->out;
    lzma->avail_out = flow->out_end - flow->out;
    lzma_ret status = lzma_code(lzma, LZMA_RUN);
    flow->in = lzma->next_in;
    flow->out = lzma->next_out;
    stream->ended = status == LZMA_STREAM_END;
    return status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
}

static bool step_zstd(ht_tiff_stream *stream, ht_tiff_flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_end - flow->in, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_end - flow->out, 0};
    size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    flow->in += in.pos;
    flow->out += out.pos;
    stream->ended = status == 0;
    return !ZSTD_isError(status);
}

static bool step(ht_tiff_stream *stream)
{
    switch (stream->page->compression) {
    case COMPRESSION_LZW: return ht_tiff_lzw_step(stream->lzw, &stream->flow);
    case COMPRESSION_PACKBITS: step_packbits(stream, &stream->flow); return true;
    case COMPRESSION_ZSTD: return step_zstd(stream, &stream->flow);
    case COMPRESSION_LZMA: return step_lzma(stream, &stream->flow);
    default: return step_zlib(stream, &stream->flow);
    }
}

/* Decodes until `to` is full or the data ends. */
static bool pump(ht_tiff_stream *stream, uint8_t *to, int64_t bytes, GError **error)
{
    ht_tiff_flow *flow = &stream->flow;
    if (stream->fresh && !reset_codec(stream))
        return ht_fail(error, HT_FAILED, "there is no memory for a decoder");
    flow->out = to;
    flow->out_end = to + bytes;
    while (flow->out < flow->out_end && !stream->ended) {
        if (flow->in == flow->in_end && stream->unread.bytes > 0 &&
            !fetch(stream, (int64_t)MIN(stream->unread.bytes, INPUT_BYTES), error))
            return false;
        ht_tiff_flow before = *flow;
        if (!step(stream))
            return fail(stream, "damaged", error);
        stream->ended |= flow->in == before.in && flow->out == before.out;
    }
    return true;
}

bool ht_tiff_stream_read(ht_tiff_stream *stream, void *to, int64_t bytes, GError **error)
{
    return pump(stream, to, bytes, error) && (stream->flow.out == stream->flow.out_end ||
                                              fail(stream, "truncated or damaged", error));
}

bool ht_tiff_stream_finish(ht_tiff_stream *stream, GError **error)
{
    int compression = stream->page->compression;
    uint8_t spare;
    bool checked = compression != COMPRESSION_LZW && compression != COMPRESSION_PACKBITS;
    bool sound = !checked || pump(stream, &spare, 1, error);
    stream->flow.out = stream->flow.out_end = NULL;
    return sound;
}

/* The number of bytes decoded in one call, or 0 if that failed. */
static size_t decode_at_once(ht_tiff_stream *stream, void *to, size_t room)
{
    size_t stored = stream->flow.in_end - stream->flow.in, decoded = 0;
    if (is_deflate(stream)) {
        enum libdeflate_result result = libdeflate_zlib_decompress(
            stream->libdeflate, stream->flow.in, stored, to, room, &decoded);
        return result == LIBDEFLATE_SUCCESS ? decoded : 0;
    }
    decoded = ZSTD_decompressDCtx(stream->zstd, to, room, stream->flow.in, stored);
    return ZSTD_isError(decoded) ? 0 : decoded;
}

bool ht_tiff_stream_read_whole(ht_tiff_stream *stream, void *to, int64_t bytes, int64_t room,
                               GError **error)
{
    if ((is_deflate(stream) || stream->page->compression == COMPRESSION_ZSTD) &&
        stream->unread.bytes <= (uint64_t)(2 * room + INPUT_BYTES)) {
        if (!fetch(stream, (int64_t)stream->unread.bytes, error))
            return false;
        if (decode_at_once(stream, to, room) >= (size_t)bytes)
            return true;
    }
    /* This also tells a chunk that is damaged from one that only holds more than is needed. */
    return pump(stream, to, room, error) &&
           (stream->flow.out - (uint8_t *)to >= bytes ||
            fail(stream, "truncated or damaged", error)) &&
           ht_tiff_stream_finish(stream, error);
}
