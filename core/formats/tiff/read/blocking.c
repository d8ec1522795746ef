/* A block is one chunk where that is of a handy size. Thin strips are grouped, and large chunks are
 * cut. A compressed chunk of over 8 MiB is cut only if its codec can decode it as a stream. */
#include "formats/tiff/read/blocking.h"

#include "formats/tiff/container/compression.h"
#include "formats/tiff/read/lines.h"
#include "formats/tiff/set/set.h"

enum {
    BLOCK_BYTES = 512 << 10,    /* what thin strips are grouped to, and thick ones cut to */
    DIRECT_BYTES = 1 << 20,     /* the largest uncompressed chunk that is left whole */
    DECODED_BYTES = 8 << 20,    /* the largest compressed one, if its codec can stream */
    WIDE_ROW_BYTES = 128 << 10, /* beyond this, uncompressed rows are cut too */
    CUT_ROW_BYTES = 16 << 10,
    REMOTE_BLOCK_BYTES = 32 << 10,
    STREAMS_BYTES = 16 << 20 /* for the streams of neighbouring planes */
};

/* Returns a height near `rows`. If it can, it divides the chunk's, so that no block spans two
 * chunks. */
static int64_t cut_height(const ht_tiff_page *page, int64_t rows)
{
    int64_t unit = page->subsampling[1];
    rows = ht_round_up(MIN(rows, MIN(page->chunk_height, page->height)), unit);
    for (int64_t tried = rows; ht_tiff_chunks_down(page) > 1 && tried > rows / 2; tried -= unit)
        if (page->chunk_height % tried == 0)
            return tried;
    return rows;
}

static void choose_shape(const ht_tiff_page *page, int64_t pixel_bytes, ht_blocking *blocking)
{
    bool stored = page->compression == COMPRESSION_NONE;
    int64_t row_bytes = page->chunk_width * pixel_bytes;
    blocking->access = stored ? HT_ACCESS_DIRECT : HT_ACCESS_DECODED;
    blocking->width = page->chunk_width;
    blocking->height = page->chunk_height;
    if (stored && row_bytes > WIDE_ROW_BYTES) {
        blocking->width = ht_round_up(MAX(CUT_ROW_BYTES / pixel_bytes, 1), 8);
        blocking->height = CLAMP(BLOCK_BYTES / (blocking->width * pixel_bytes), 1, page->height);
    } else if (page->chunk_height > MAX((stored ? DIRECT_BYTES : DECODED_BYTES) / row_bytes, 1) &&
               ht_tiff_page_streams(page)) {
        blocking->height = cut_height(page, MAX(BLOCK_BYTES / row_bytes, 1));
        blocking->access = stored ? HT_ACCESS_DIRECT : HT_ACCESS_STREAMED;
    } else if (!page->tiled) {
        int64_t strips = MAX(BLOCK_BYTES / row_bytes / page->chunk_height, 1);
        blocking->height = MIN(strips * page->chunk_height, page->height);
    }
}

/* Works out a thread's memory, and lets the pool keep the streams that a sweep goes between. */
static bool budget(const ht_tiff_source *state, const ht_tiff_page *page, ht_source *source,
                   GError **error)
{
    ht_blocking *blocking = &source->blocking;
    ht_tiff_extent first;
    const ht_tiff_file *file = ht_tiff_page_hold(state->file, page, error);
    if (!file)
        return false;
    bool found = ht_tiff_page_extents(file, page, 0, 1, &first, error);
    int64_t stored = found ? (int64_t)MIN(first.bytes, (uint64_t)file->size) : 0;
    ht_tiff_page_release(page);
    if (!found)
        return ht_tiff_page_blame(page, error);
    int64_t codec = ht_tiff_codec_bytes(page, stored);
    int64_t rows = blocking->access == HT_ACCESS_DECODED ? page->chunk_height * page->chunk_depth
                                                         : blocking->height;
    int64_t decoded = ht_tiff_unpacked_bytes(page, blocking->width) * rows;
    bool in_place = !ht_tiff_page_is_packed(page) && page->chunk_depth == 1 && !state->table &&
                    (!blocking->planar || ht_tiff_chunk_samples(page) == 1);
    blocking->thread_bytes =
        codec + ht_tiff_spare_bytes(page, blocking->width) + (in_place ? 0 : decoded);
    if (blocking->access == HT_ACCESS_DECODED)
        blocking->thread_bytes += MIN(decoded, 2 * stored + BLOCK_BYTES);
    if (state->ycbcr)
        blocking->thread_bytes += page->samples * blocking->width * blocking->height;
    if (blocking->access == HT_ACCESS_STREAMED) {
        int64_t bands = blocking->planar ? source->whole.end[HT_BAND]
                        : page->planar   ? page->samples
                                         : 1;
        /* One more than a plane needs, for its mask. */
        int64_t needed = (bands + 1) * ht_tiff_chunks_across(page);
        ht_tiff_pool_allow_streams(state->pool, MAX(needed, STREAMS_BYTES / codec));
    }
    return true;
}

/* A block that two tiles need may be fetched from a server twice. So it is kept thin, which costs
 * no requests since read-ahead joins neighbours, and the planner is told that it is no mere copy.
 */
static void suit_server(const ht_tiff_page *page, int64_t pixel_bytes, ht_blocking *blocking)
{
    int64_t rows = MAX(REMOTE_BLOCK_BYTES / (blocking->width * pixel_bytes), 1);
    if (page->tiled || blocking->access == HT_ACCESS_STREAMED || rows >= blocking->height)
        rows = blocking->height;
    else if (blocking->access == HT_ACCESS_DIRECT && rows < page->chunk_height)
        rows = cut_height(page, rows);
    else
        rows = MAX(rows / page->chunk_height, 1) * page->chunk_height;
    blocking->height = rows;
    blocking->access = MAX(blocking->access, HT_ACCESS_DECODED);
}

bool ht_tiff_choose_blocking(const ht_tiff_source *state, const ht_tiff_page *page,
                             int64_t pixel_bytes, ht_source *source, GError **error)
{
    choose_shape(page, pixel_bytes, &source->blocking);
    if (!budget(state, page, source, error))
        return false;
    if (state->file->remote)
        suit_server(page, pixel_bytes, &source->blocking);
    source->blocking.by_rows = source->blocking.access == HT_ACCESS_DIRECT &&
                               page->subsampling[1] == 1 && !state->ycbcr &&
                               ht_tiff_page_streams(page);
    return true;
}
