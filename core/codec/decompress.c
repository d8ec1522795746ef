/* Each codec has a step function that consumes some input and makes some output, and one loop feeds
 * them all. A whole block of deflate or zstd first tries the faster call that needs all its
 * input. */
#include "codec/decompress.h"

#define ZLIB_CONST
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/region.h"
#include "codec/lzw.h"

enum { INPUT_BYTES = 64 << 10, MOST_LZMA_BYTES = 1 << 30 };

struct ht_decompressor {
    ht_stored_block unread; /* the part of the block that has not been fetched */
    uint8_t *input;
    int64_t capacity;
    ht_flow flow;
    bool fresh; /* the codec has yet to be reset for this block */
    bool ended;
    bool ran_dry; /* it ended for want of input, and not at the codec's own mark */

    /* Each is made when first needed. */
    ht_lzw *lzw;
    struct libdeflate_decompressor *libdeflate;
    struct inflate_state *isal;
    ZSTD_DCtx *zstd;
    z_stream zlib;
    lzma_stream lzma;

    /* PackBits: what is left of a run. */
    int literals, repeats;
    int repeated; /* the byte, or -1 if it is still to be read */
};

ht_decompressor *ht_decompressor_new(void)
{
    return g_new0(ht_decompressor, 1);
}

void ht_decompressor_free(ht_decompressor *self)
{
    g_clear_pointer(&self->lzw, ht_lzw_free);
    libdeflate_free_decompressor(self->libdeflate);
    g_free(self->isal);
    ZSTD_freeDCtx(self->zstd);
    inflateEnd(&self->zlib);
    lzma_end(&self->lzma);
    g_free(self->input);
    g_free(self);
}

static bool fail(const ht_decompressor *self, const char *how, GError **error)
{
    return ht_fail(error, HT_FAILED, "the %s data is %s",
                   ht_compression_name(self->unread.compression), how);
}

bool ht_decompress_start(ht_decompressor *self, const ht_stored_block *block, GError **error)
{
    self->unread = *block;
    self->flow = (ht_flow){0};
    self->fresh = true;
    self->ended = self->ran_dry = false;
    if (self->unread.compression == HT_COMPRESSION_LZW && !self->lzw)
        self->lzw = ht_lzw_new();
    if (self->unread.compression == HT_COMPRESSION_ZSTD && !self->zstd)
        self->zstd = ZSTD_createDCtx();
    if (self->unread.compression == HT_COMPRESSION_DEFLATE && !self->libdeflate)
        self->libdeflate = libdeflate_alloc_decompressor();
    if ((self->unread.compression == HT_COMPRESSION_ZSTD && !self->zstd) ||
        (self->unread.compression == HT_COMPRESSION_DEFLATE && !self->libdeflate))
        return ht_fail(error, HT_FAILED, "there is no memory for a decoder");
    return true;
}

static bool reset_codec(ht_decompressor *self)
{
    const int window = MAX_WBITS + (self->unread.gzip ? 16 : 0); /* zlib's way to ask for gzip */
    self->fresh = false;
    switch (self->unread.compression) {
    case HT_COMPRESSION_LZW: ht_lzw_reset(self->lzw); return true;
    case HT_COMPRESSION_PACKBITS: self->literals = self->repeats = 0; return true;
    case HT_COMPRESSION_ZSTD:
        return !ZSTD_isError(ZSTD_DCtx_reset(self->zstd, ZSTD_reset_session_only));
    case HT_COMPRESSION_LZMA:
        return lzma_stream_decoder(&self->lzma, MOST_LZMA_BYTES, 0) == LZMA_OK;
    default:
        return (self->zlib.state ? inflateReset2(&self->zlib, window)
                                 : inflateInit2(&self->zlib, window)) == Z_OK;
    }
}

static bool fetch(ht_decompressor *self, int64_t bytes, GError **error)
{
    if (bytes > self->capacity) {
        g_free(self->input);
        self->capacity = ht_round_up(bytes, INPUT_BYTES);
        self->input = g_malloc(self->capacity);
    }
    if (!self->unread.read(self->unread.user, self->unread.offset, bytes, self->input, error))
        return false;
    self->unread.offset += bytes;
    self->unread.bytes -= bytes;
    self->flow.in = self->input;
    self->flow.in_end = self->input + bytes;
    return true;
}

static void step_packbits(ht_decompressor *self, ht_flow *flow)
{
    while (flow->out < flow->out_end) {
        int64_t room = flow->out_end - flow->out, available = flow->in_end - flow->in;
        if (self->repeats > 0 && self->repeated >= 0) {
            int bytes = (int)MIN(room, self->repeats);
            memset(flow->out, self->repeated, bytes);
            flow->out += bytes;
            self->repeats -= bytes;
        } else if (available == 0) {
            return;
        } else if (self->repeats > 0) {
            self->repeated = *flow->in++;
        } else if (self->literals > 0) {
            int bytes = (int)MIN(MIN(room, available), self->literals);
            memcpy(flow->out, flow->in, bytes);
            flow->in += bytes;
            flow->out += bytes;
            self->literals -= bytes;
        } else {
            int header = *flow->in++;
            self->literals = header < 128 ? header + 1 : 0;
            self->repeats = header > 128 ? 257 - header : 0;
            self->repeated = -1;
        }
    }
}

static bool step_zlib(ht_decompressor *self, ht_flow *flow)
{
    z_stream *zlib = &self->zlib;
    zlib->next_in = flow->in;
    zlib->avail_in = flow->in_end - flow->in;
    zlib->next_out = flow->out;
    zlib->avail_out = MIN(flow->out_end - flow->out, INT_MAX);
    int status = inflate(zlib, Z_NO_FLUSH);
    flow->in = zlib->next_in;
    flow->out = zlib->next_out;
    self->ended = status == Z_STREAM_END;
    return status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR;
}

static bool step_lzma(ht_decompressor *self, ht_flow *flow)
{
    lzma_stream *lzma = &self->lzma;
    lzma->next_in = flow->in;
    lzma->avail_in = flow->in_end - flow->in;
    lzma->next_out = flow->out;
    lzma->avail_out = flow->out_end - flow->out;
    lzma_ret status = lzma_code(lzma, LZMA_RUN);
    flow->in = lzma->next_in;
    flow->out = lzma->next_out;
    self->ended = status == LZMA_STREAM_END;
    return status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR;
}

static bool step_zstd(ht_decompressor *self, ht_flow *flow)
{
    ZSTD_inBuffer in = {flow->in, flow->in_end - flow->in, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_end - flow->out, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &out, &in);
    flow->in += in.pos;
    flow->out += out.pos;
    self->ended = status == 0;
    return !ZSTD_isError(status);
}

static bool step(ht_decompressor *self)
{
    switch (self->unread.compression) {
    case HT_COMPRESSION_LZW: return ht_lzw_step(self->lzw, &self->flow);
    case HT_COMPRESSION_PACKBITS: step_packbits(self, &self->flow); return true;
    case HT_COMPRESSION_ZSTD: return step_zstd(self, &self->flow);
    case HT_COMPRESSION_LZMA: return step_lzma(self, &self->flow);
    default: return step_zlib(self, &self->flow);
    }
}

/* Decodes until `to` is full or the data ends. */
static bool pump(ht_decompressor *self, uint8_t *to, int64_t bytes, GError **error)
{
    ht_flow *flow = &self->flow;
    if (self->fresh && !reset_codec(self))
        return ht_fail(error, HT_FAILED, "there is no memory for a decoder");
    flow->out = to;
    flow->out_end = to + bytes;
    while (flow->out < flow->out_end && !self->ended) {
        if (flow->in == flow->in_end && self->unread.bytes > 0 &&
            !fetch(self, (int64_t)MIN(self->unread.bytes, INPUT_BYTES), error))
            return false;
        ht_flow before = *flow;
        if (!step(self))
            return fail(self, "damaged", error);
        self->ran_dry = !self->ended && flow->in == before.in && flow->out == before.out;
        self->ended |= self->ran_dry;
    }
    return true;
}

bool ht_decompress_part(ht_decompressor *self, void *to, int64_t bytes, GError **error)
{
    return pump(self, to, bytes, error) &&
           (self->flow.out == self->flow.out_end || fail(self, "truncated or damaged", error));
}

bool ht_decompress_finish(ht_decompressor *self, GError **error)
{
    ht_compression compression = self->unread.compression;
    uint8_t spare;
    bool checked = compression != HT_COMPRESSION_LZW && compression != HT_COMPRESSION_PACKBITS;
    bool sound = !checked || pump(self, &spare, 1, error);
    self->flow.out = self->flow.out_end = NULL;
    return sound;
}

/* ISA-L takes several short literals in one step, which makes it up to half as fast again on
 * photographs. libdeflate is faster where the codes are long, or where there are many matches. */
static bool has_short_literals(size_t stored, size_t room)
{
    return 3 * stored > room && 3 * stored < 2 * room && room <= UINT32_MAX;
}

static size_t inflate_with_isal(ht_decompressor *self, void *to, size_t room)
{
    struct inflate_state *state = self->isal = self->isal ? self->isal : g_malloc(sizeof *state);
    isal_inflate_init(state);
    state->crc_flag = self->unread.gzip ? ISAL_GZIP : ISAL_ZLIB;
    state->next_in = (uint8_t *)self->flow.in;
    state->avail_in = self->flow.in_end - self->flow.in;
    state->next_out = to;
    state->avail_out = room;
    return isal_inflate_stateless(state) == ISAL_DECOMP_OK ? state->total_out : 0;
}

/* Returns how many bytes it decoded, or 0 if it failed. */
static size_t decode_at_once(ht_decompressor *self, void *to, size_t room)
{
    size_t stored = self->flow.in_end - self->flow.in, decoded = 0;
    if (self->unread.compression == HT_COMPRESSION_DEFLATE && has_short_literals(stored, room))
        return inflate_with_isal(self, to, room);
    if (self->unread.compression == HT_COMPRESSION_DEFLATE) {
        enum libdeflate_result result =
            (self->unread.gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                self->libdeflate, self->flow.in, stored, to, room, &decoded);
        return result == LIBDEFLATE_SUCCESS ? decoded : 0;
    }
    decoded = ZSTD_decompressDCtx(self->zstd, to, room, self->flow.in, stored);
    return ZSTD_isError(decoded) ? 0 : decoded;
}

/* Whether the codec has a call that is faster, but needs all its input. */
static bool can_decode_at_once(const ht_decompressor *self, int64_t most_input)
{
    return (self->unread.compression == HT_COMPRESSION_DEFLATE ||
            self->unread.compression == HT_COMPRESSION_ZSTD) &&
           self->unread.bytes <= (uint64_t)most_input;
}

bool ht_decompress_whole(ht_decompressor *self, void *to, int64_t bytes, int64_t room,
                         GError **error)
{
    if (can_decode_at_once(self, 2 * room + INPUT_BYTES)) {
        if (!fetch(self, (int64_t)self->unread.bytes, error))
            return false;
        if (decode_at_once(self, to, room) >= (size_t)bytes)
            return true;
    }
    /* This also tells a block that is damaged from one that only holds more than is needed. */
    return pump(self, to, room, error) &&
           (self->flow.out - (uint8_t *)to >= bytes || fail(self, "truncated or damaged", error)) &&
           ht_decompress_finish(self, error);
}

bool ht_decompress_exactly(ht_decompressor *self, void *to, int64_t bytes, GError **error)
{
    if (can_decode_at_once(self, HT_EXACT_INPUT_BYTES)) {
        if (!fetch(self, (int64_t)self->unread.bytes, error))
            return false;
        if (decode_at_once(self, to, bytes) == (size_t)bytes)
            return true;
    }
    uint8_t spare;
    if (!ht_decompress_part(self, to, bytes, error))
        return false;
    bool pumped = pump(self, &spare, 1, error), has_more = self->flow.out != &spare;
    self->flow.out = self->flow.out_end = NULL;
    if (pumped && (has_more || self->ran_dry))
        return fail(self, has_more ? "longer than it should be" : "truncated", error);
    return pumped;
}
