/* A huge strip can be decoded only from its start. So each decoder remembers where it stopped, and
 * the pool gives a thread the one that stopped nearest above the lines that it wants. */
#include "formats/tiff/read/decoder.h"

#include <inttypes.h>
#include <tiffio.h>

#include "base/type.h"
#include "codec/decompress.h"
#include "codec/jpeg2000.h"
#include "formats/tiff/container/compression.h"
#include "formats/tiff/container/libtiff.h"
#include "formats/tiff/read/lines.h"

typedef struct buffer {
    uint8_t *data;
    int64_t capacity;
} buffer;

/* Where a decoder can go on from. `page` is NULL unless it is in the middle of a chunk. */
typedef struct bookmark {
    const ht_tiff_page *page;
    int64_t chunk, line;
} bookmark;

struct ht_tiff_decoder {
    const ht_tiff_file *file; /* of the latest span */
    ht_decompressor *stream;
    const ht_tiff_page *stream_page;
    ht_tiff_libtiff *libtiff;
    const ht_tiff_page *libtiff_page;
    bool libtiff_by_lines; /* libtiff cannot go from lines to whole chunks and back */
    buffer stored, decoded, spare;
    bookmark at;

    /* Under the pool's lock. */
    bool lent;
    bookmark promised; /* where it is, or will be when it comes back */
    uint64_t last_use;
};

struct ht_tiff_pool {
    GMutex lock;
    GCond returned;
    GPtrArray *decoders;
    GPtrArray *waiting; /* the spans of threads that wait for a decoder */
    int64_t streams;
    uint64_t clock;
};

static uint8_t *reserve(buffer *buffer, int64_t bytes)
{
    if (bytes > buffer->capacity) {
        g_free(buffer->data);
        buffer->capacity = ht_round_up(bytes, 4096);
        buffer->data = g_malloc0(buffer->capacity);
    }
    return buffer->data;
}

static void drop_buffers(ht_tiff_decoder *decoder)
{
    g_free(decoder->stored.data);
    g_free(decoder->decoded.data);
    g_free(decoder->spare.data);
    decoder->stored = decoder->decoded = decoder->spare = (buffer){0};
}

static void free_decoder(void *pointer)
{
    ht_tiff_decoder *decoder = pointer;
    ht_decompressor_free(decoder->stream);
    g_clear_pointer(&decoder->libtiff, ht_tiff_libtiff_free);
    drop_buffers(decoder);
    g_free(decoder);
}

ht_tiff_pool *ht_tiff_pool_new(void)
{
    ht_tiff_pool *pool = g_new0(ht_tiff_pool, 1);
    pool->decoders = g_ptr_array_new_with_free_func(free_decoder);
    pool->waiting = g_ptr_array_new();
    pool->streams = 2;
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->returned);
    return pool;
}

void ht_tiff_pool_free(ht_tiff_pool *pool)
{
    g_ptr_array_unref(pool->decoders);
    g_ptr_array_unref(pool->waiting);
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->returned);
    g_free(pool);
}

void ht_tiff_pool_allow_streams(ht_tiff_pool *pool, int64_t streams)
{
    pool->streams = MAX(pool->streams, streams);
}

static bool leads_to(const bookmark *mark, const ht_tiff_span *span)
{
    return mark->page == span->page && mark->chunk == span->chunk && mark->line <= span->first_line;
}

static bookmark after(const ht_tiff_span *span)
{
    int64_t line = span->first_line + span->lines;
    bool resumes = line <= span->last_line && span->page->compression != COMPRESSION_NONE &&
                   ht_tiff_page_streams(span->page);
    return (bookmark){resumes ? span->page : NULL, span->chunk, line};
}

static ht_tiff_decoder *nearest_above(const ht_tiff_pool *pool, const ht_tiff_span *span)
{
    ht_tiff_decoder *best = NULL;
    for (guint i = 0; span->first_line > 0 && i < pool->decoders->len; i++) {
        ht_tiff_decoder *decoder = pool->decoders->pdata[i];
        if (leads_to(&decoder->promised, span) &&
            (!best || decoder->promised.line > best->promised.line ||
             (decoder->promised.line == best->promised.line && best->lent)))
            best = decoder;
    }
    return best;
}

/* Returns the most recently used decoder that is not a stream. If there is none, it makes a new one
 * or, if there are too many streams, takes the one that has waited longest. */
static ht_tiff_decoder *any_decoder(ht_tiff_pool *pool)
{
    ht_tiff_decoder *idle = NULL, *stalest = NULL;
    int64_t streams = 0;
    for (guint i = 0; i < pool->decoders->len; i++) {
        ht_tiff_decoder *decoder = pool->decoders->pdata[i];
        if (decoder->lent)
            continue;
        if (decoder->promised.page) {
            streams++;
            stalest = stalest && stalest->last_use < decoder->last_use ? stalest : decoder;
        } else if (!idle || decoder->last_use > idle->last_use) {
            idle = decoder;
        }
    }
    if (idle || streams >= pool->streams)
        return idle ? idle : stalest;
    ht_tiff_decoder *decoder = g_new0(ht_tiff_decoder, 1);
    decoder->stream = ht_decompressor_new();
    g_ptr_array_add(pool->decoders, decoder);
    return decoder;
}

/* A stream goes first to the thread that waits for the topmost lines, which would otherwise have to
 * start the chunk again. */
static bool must_wait(const ht_tiff_pool *pool, const ht_tiff_decoder *decoder,
                      const ht_tiff_span *span)
{
    for (guint i = 0; i < pool->waiting->len; i++) {
        const ht_tiff_span *other = pool->waiting->pdata[i];
        if (leads_to(&decoder->promised, other) && other->first_line < span->first_line)
            return true;
    }
    return decoder->lent;
}

ht_tiff_decoder *ht_tiff_pool_take(ht_tiff_pool *pool, const ht_tiff_span *span)
{
    g_mutex_lock(&pool->lock);
    ht_tiff_decoder *decoder;
    while ((decoder = nearest_above(pool, span)) && must_wait(pool, decoder, span)) {
        g_ptr_array_add(pool->waiting, (void *)span);
        g_cond_wait(&pool->returned, &pool->lock);
        g_ptr_array_remove_fast(pool->waiting, (void *)span);
    }
    if (!decoder)
        decoder = any_decoder(pool);
    decoder->lent = true;
    decoder->promised = after(span);
    g_mutex_unlock(&pool->lock);
    return decoder;
}

void ht_tiff_pool_return(ht_tiff_pool *pool, ht_tiff_decoder *decoder)
{
    /* Many streams may wait at once, so they keep no more than they must. */
    if (decoder->at.page)
        drop_buffers(decoder);
    g_mutex_lock(&pool->lock);
    decoder->lent = false;
    decoder->promised = decoder->at;
    decoder->last_use = ++pool->clock;
    g_cond_broadcast(&pool->returned);
    g_mutex_unlock(&pool->lock);
}

void *ht_tiff_decoder_spare(ht_tiff_decoder *decoder, int64_t bytes)
{
    return reserve(&decoder->spare, bytes);
}

static bool read_uncompressed(const ht_tiff_file *file, const ht_tiff_span *span, uint8_t *to,
                              GError **error)
{
    int64_t line_bytes = ht_tiff_line_bytes(span->page);
    if ((uint64_t)(span->first_line + span->lines) > span->extent.bytes / line_bytes)
        return ht_fail(error, HT_FAILED,
                       "the data is truncated or damaged: %" PRIu64 " bytes are too few",
                       span->extent.bytes);
    uint64_t offset = span->extent.offset + span->first_line * line_bytes + span->first_byte;
    int64_t reads = span->bytes == line_bytes ? 1 : span->lines;
    int64_t bytes = span->lines / reads * span->bytes;
    for (int64_t i = 0; i < reads; i++)
        if (!ht_tiff_file_read(file, offset + i * line_bytes, bytes, to + i * bytes, error))
            return false;
    if (span->page->reversed_bits)
        TIFFReverseBits(to, reads * bytes);
    return true;
}

static bool read_stored(const void *user, uint64_t offset, int64_t bytes, void *to, GError **error)
{
    const ht_tiff_decoder *decoder = user;
    if (!ht_tiff_file_read(decoder->file, offset, bytes, to, error))
        return false;
    if (decoder->stream_page->reversed_bits)
        TIFFReverseBits(to, bytes);
    return true;
}

static bool start_stream(ht_tiff_decoder *decoder, const ht_tiff_span *span, GError **error)
{
    decoder->stream_page = span->page;
    ht_stored_block block = {.compression = ht_tiff_codec_of(span->page->compression)->scheme,
                             .offset = span->extent.offset,
                             .bytes = span->extent.bytes,
                             .read = read_stored,
                             .user = decoder};
    return ht_decompress_start(decoder->stream, &block, error);
}

static bool check_stored_size(const ht_tiff_span *span, GError **error)
{
    if (span->extent.bytes <= HT_TIFF_MAX_WHOLE_BYTES ||
        span->page->compression == COMPRESSION_OJPEG)
        return true;
    return ht_fail(error, HT_FAILED,
                   "%" PRIu64 " bytes are over the limit of 1 GiB for what must be loaded whole",
                   span->extent.bytes);
}

static bool open_libtiff(ht_tiff_decoder *decoder, const ht_tiff_span *span, bool by_lines,
                         GError **error)
{
    if (!check_stored_size(span, error))
        return false;
    if (decoder->libtiff_page != span->page || decoder->libtiff_by_lines || by_lines)
        g_clear_pointer(&decoder->libtiff, ht_tiff_libtiff_free);
    if (!decoder->libtiff)
        decoder->libtiff = ht_tiff_libtiff_open(decoder->file, span->page, error);
    decoder->libtiff_page = span->page;
    decoder->libtiff_by_lines = by_lines;
    return decoder->libtiff != NULL;
}

/* Only the part of the chunk that lies in the image is filled. */
static bool decode_jpeg2000(ht_tiff_decoder *decoder, const ht_tiff_span *span, void *to,
                            GError **error)
{
    const ht_tiff_page *page = span->page;
    if (!check_stored_size(span, error))
        return false;
    int64_t bytes = (int64_t)span->extent.bytes;
    int64_t left = span->chunk % ht_tiff_chunks_across(page) * page->chunk_width;
    uint8_t *stored = reserve(&decoder->stored, bytes);
    ht_jpeg2000_block block = {.stored = stored,
                               .stored_bytes = bytes,
                               .width = MIN(page->chunk_width, page->width - left),
                               .height = span->last_line + 1,
                               .full_width = page->chunk_width,
                               .full_height = page->chunk_height * page->chunk_depth,
                               .components = ht_tiff_chunk_samples(page),
                               .bits = page->bits,
                               .ycbcr = page->coded_ycbcr,
                               .to = to,
                               .sample_bytes = ht_facts(ht_tiff_page_type(page))->bytes,
                               .row_bytes = span->bytes};
    return ht_tiff_file_read(decoder->file, span->extent.offset, bytes, stored, error) &&
           ht_jpeg2000_decode(&block, error);
}

static bool decode_whole(ht_tiff_decoder *decoder, const ht_tiff_span *span, uint8_t *to,
                         int64_t room, GError **error)
{
    if (ht_tiff_page_is_jpeg2000(span->page))
        return decode_jpeg2000(decoder, span, to, error);
    if (!ht_tiff_page_needs_libtiff(span->page))
        return start_stream(decoder, span, error) &&
               ht_decompress_whole(decoder->stream, to, span->lines * span->bytes, room, error);
    if (!open_libtiff(decoder, span, false, error))
        return false;
    int64_t bytes = span->page->compression == COMPRESSION_OJPEG ? 0 : (int64_t)span->extent.bytes;
    uint8_t *stored = reserve(&decoder->stored, bytes);
    return ht_tiff_file_read(decoder->file, span->extent.offset, bytes, stored, error) &&
           ht_tiff_libtiff_chunk(decoder->libtiff, span->chunk, stored, bytes, to, error);
}

static bool next_lines(ht_tiff_decoder *decoder, const ht_tiff_span *span, int64_t count,
                       uint8_t *to, GError **error)
{
    int64_t first = decoder->at.line;
    decoder->at.line += count;
    if (!ht_tiff_page_needs_libtiff(span->page))
        return ht_decompress_part(decoder->stream, to, count * span->bytes, error);
    for (int64_t i = 0; i < count; i++)
        if (!ht_tiff_libtiff_line(decoder->libtiff, span->chunk, first + i, to + i * span->bytes,
                                  error))
            return false;
    return true;
}

static bool decode_part(ht_tiff_decoder *decoder, const ht_tiff_span *span, uint8_t *to,
                        GError **error)
{
    bool by_libtiff = ht_tiff_page_needs_libtiff(span->page);
    if (!leads_to(&decoder->at, span)) {
        decoder->at = (bookmark){span->page, span->chunk, 0};
        if (by_libtiff ? !open_libtiff(decoder, span, true, error)
                       : !start_stream(decoder, span, error))
            return false;
    }
    while (decoder->at.line < span->first_line)
        if (!next_lines(decoder, span, MIN(span->lines, span->first_line - decoder->at.line), to,
                        error))
            return false;
    if (!next_lines(decoder, span, span->lines, to, error))
        return false;
    if (decoder->at.line <= span->last_line)
        return true;
    g_clear_pointer(&decoder->libtiff, ht_tiff_libtiff_free);
    return by_libtiff || ht_decompress_finish(decoder->stream, error);
}

/* A tile that is far taller than the image is streamed, even if all its useful lines are wanted. */
static bool is_decoded_whole(const ht_tiff_span *span)
{
    enum { SMALL_BYTES = 8 << 20 };
    if (span->page->compression == COMPRESSION_NONE)
        return false;
    int64_t lines = ht_tiff_chunk_lines(span->page, span->chunk);
    return !ht_tiff_page_streams(span->page) ||
           (span->first_line == 0 && span->lines > span->last_line &&
            (lines == span->lines || lines <= SMALL_BYTES / span->bytes));
}

static bool decode_into(ht_tiff_decoder *decoder, const ht_tiff_span *span, uint8_t *to,
                        int64_t bytes, GError **error)
{
    if (span->extent.offset == 0 && span->page->compression != COMPRESSION_OJPEG)
        return ht_fail(error, HT_FAILED, "the file is damaged: the data has no offset");
    if (span->page->compression == COMPRESSION_NONE)
        return read_uncompressed(decoder->file, span, to, error);
    if (!ht_tiff_file_holds(decoder->file, span->extent.offset, span->extent.bytes, error))
        return false;
    return is_decoded_whole(span) ? decode_whole(decoder, span, to, bytes, error)
                                  : decode_part(decoder, span, to, error);
}

/* A member of a set may have been closed and opened again since its last span. Our own streams go
 * on with the new file, but libtiff's handle points to the old one. */
static void change_file(ht_tiff_decoder *decoder, const ht_tiff_file *file)
{
    if (decoder->libtiff && decoder->file != file) {
        g_clear_pointer(&decoder->libtiff, ht_tiff_libtiff_free);
        decoder->at.page = NULL;
    }
    decoder->file = file;
}

const uint8_t *ht_tiff_decode(ht_tiff_decoder *decoder, const ht_tiff_span *span, uint8_t *place,
                              int64_t room, GError **error)
{
    const ht_tiff_page *page = span->page;
    change_file(decoder, span->file);
    bool whole = is_decoded_whole(span);
    int64_t bytes = (whole ? ht_tiff_chunk_lines(page, span->chunk) : span->lines) * span->bytes;
    int64_t skipped = whole ? span->first_line * span->bytes : 0;
    uint8_t *to = bytes <= room && skipped == 0 ? place : reserve(&decoder->decoded, bytes);
    if (!decode_into(decoder, span, to, bytes, error)) {
        decoder->at.page = NULL;
        g_clear_pointer(&decoder->libtiff, ht_tiff_libtiff_free);
        return NULL;
    }
    decoder->at = after(span);
    if (!ht_tiff_page_needs_libtiff(page)) {
        int64_t spare = page->predictor == PREDICTOR_FLOATINGPOINT ? span->bytes : 0;
        ht_tiff_restore_lines(decoder->file, page, to, span->lines, span->bytes,
                              reserve(&decoder->spare, spare));
    }
    return to + skipped;
}
