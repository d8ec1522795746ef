/* A block is filled chunk by chunk. Where a chunk's lines are already laid out as the block wants
 * them, they are decoded straight into it. Otherwise they are unpacked and copied row by row. */
#include "formats/tiff/read/source.h"

#include <inttypes.h>
#include <string.h>

#include "base/type.h"
#include "codec/samples.h"
#include "formats/tiff/container/compression.h"
#include "formats/tiff/read/blocking.h"
#include "formats/tiff/read/lines.h"
#include "formats/tiff/set/set.h"
#include "io/read_ahead.h"

/* The reading of one page's chunks, or of one sample's in a planar page, into a block. */
typedef struct transfer {
    const ht_tiff_source *state;
    const ht_view *block;
    const ht_tiff_page *page;
    const ht_tiff_file *file; /* the page's */
    uint64_t shift;           /* to add to the page's offsets */
    int64_t z;                /* within a volume's page */
    int sample;               /* the first that the chunks hold */
    int given;                /* bands that a pixel of a chunk turns into */
    int from, count;          /* those of them that are wanted */
    int to;                   /* where they go among the block's bands */
    /* NULL, or an array of ht_byte_range. The transfer then only lists the bytes that it would
     * read, and the block has no samples. */
    GArray *ranges;
} transfer;

/* The part of a chunk that lies in the block, in the chunk's own pixels. */
typedef struct window {
    int64_t x, y, width, height;
    uint8_t *to;
    int64_t room; /* from there to the end of the block */
} window;

static int page_bytes(const ht_tiff_page *page)
{
    return ht_facts(ht_tiff_page_type(page))->bytes;
}

/* Returns how many bands a pixel of `samples` samples turns into. */
static int bands_given(const ht_tiff_source *state, int samples)
{
    return state->table_bands == 0 ? samples : state->table_bands == 1 ? 1 : samples + 2;
}

static void look_up(const transfer *transfer, const uint8_t *samples, int64_t count, uint8_t *to)
{
    const uint8_t *table = transfer->state->table;
    int64_t step = ht_tiff_chunk_samples(transfer->page);
    bool wide = transfer->page->bits > 8;
    for (int64_t i = 0; i < count; i++, to += transfer->given) {
        size_t index = wide ? ((const uint16_t *)samples)[i * step] : samples[i * step];
        if (transfer->given == 1) {
            *to = table[index];
            continue;
        }
        memcpy(to, table + 3 * index, 3);
        for (int extra = 1; extra < step; extra++)
            to[2 + extra] = samples[i * step + extra];
    }
}

/* Stores a row of a chunk's unpacked pixels. `spare` has room for them once looked up. */
static void store_row(const transfer *transfer, const uint8_t *samples, int64_t width, uint8_t *to,
                      uint8_t *spare)
{
    int64_t bytes = ht_facts(transfer->block->type)->bytes;
    int64_t bands = ht_extent(&transfer->block->region, HT_BAND);
    if (transfer->state->table) {
        look_up(transfer, samples, width, spare);
        samples = spare;
    }
    if (transfer->count == transfer->given && transfer->count == bands)
        memcpy(to, samples, width * bands * bytes);
    else
        for (int i = 0; i < transfer->count; i++)
            ht_copy_samples(to + (transfer->to + i) * bytes, bands,
                            samples + (transfer->from + i) * bytes, transfer->given, width,
                            (int)bytes);
}

static void fill_sparse(const transfer *transfer, const window *window)
{
    const ht_tiff_page *page = transfer->page;
    g_autofree uint8_t *row = g_malloc(ht_tiff_spare_bytes(page, window->width));
    uint64_t value;
    ht_sample_set(ht_tiff_page_type(page), &value, transfer->state->sparse);
    ht_copy_samples(row, 1, &value, 0, window->width * ht_tiff_chunk_samples(page),
                    page_bytes(page));
    for (int64_t y = 0; y < window->height; y++)
        store_row(transfer, row, window->width, window->to + y * transfer->block->stride[HT_Y],
                  row + ht_tiff_unpacked_bytes(page, window->width));
}

/* `lines` are the span's, and the window starts `x` pixels into each. */
static void store_lines(const transfer *transfer, const window *window, const ht_tiff_span *span,
                        const uint8_t *lines, int64_t x, uint8_t *spare)
{
    const ht_tiff_page *page = transfer->page;
    bool packed = ht_tiff_page_is_packed(page);
    int rows = page->subsampling[1];
    for (int64_t y = window->y; y < window->y + window->height; y++) {
        const uint8_t *line = lines + (y / rows - window->y / rows) * span->bytes;
        if (packed)
            ht_tiff_unpack(page, line, (int)(y % rows), x, window->width, spare);
        store_row(transfer, packed ? spare : line + ht_tiff_unpacked_bytes(page, x), window->width,
                  window->to + (y - window->y) * transfer->block->stride[HT_Y],
                  spare + ht_tiff_unpacked_bytes(page, window->width));
    }
}

/* Narrows an uncompressed span to the window, and returns the pixel that it then starts at. */
static int64_t narrow(ht_tiff_span *span, const window *window)
{
    const ht_tiff_page *page = span->page;
    if (page->compression != COMPRESSION_NONE || page->subsampling[0] * page->subsampling[1] > 1)
        return 0;
    int64_t pixel_bits = (int64_t)page->bits * ht_tiff_chunk_samples(page);
    int64_t x = window->x - window->x % 8;
    span->first_byte = x * pixel_bits / 8;
    span->bytes = ht_ceil_div((window->x + window->width - x) * pixel_bits, 8);
    return x;
}

static bool read_span(const transfer *transfer, const window *window, ht_tiff_span *span,
                      GError **error)
{
    const ht_tiff_page *page = transfer->page;
    const ht_view *block = transfer->block;
    int64_t x = window->x - narrow(span, window);
    bool as_stored = x == 0 && span->bytes == block->stride[HT_Y] && !transfer->state->table &&
                     transfer->given == ht_extent(&block->region, HT_BAND) &&
                     window->width == ht_extent(&block->region, HT_X) &&
                     !ht_tiff_page_is_packed(page);
    ht_tiff_decoder *decoder = ht_tiff_pool_take(transfer->state->pool, span);
    const uint8_t *lines =
        ht_tiff_decode(decoder, span, window->to, as_stored ? window->room : 0, error);
    if (lines && lines != window->to)
        store_lines(transfer, window, span, lines, x,
                    ht_tiff_decoder_spare(decoder, ht_tiff_spare_bytes(page, window->width)));
    ht_tiff_pool_return(transfer->state->pool, decoder);
    return lines != NULL;
}

/* A part of a compressed chunk is not listed, since only decoding shows which bytes hold it. */
static void list_span(const transfer *transfer, const window *window, ht_tiff_span *span)
{
    const ht_tiff_page *page = span->page;
    ht_byte_range range = {(int64_t)span->extent.offset, (int64_t)span->extent.bytes};
    if (page->compression != COMPRESSION_NONE) {
        bool is_whole = span->first_line == 0 && span->lines > span->last_line;
        if (page->compression != COMPRESSION_OJPEG && (is_whole || !ht_tiff_page_streams(page)))
            g_array_append_val(transfer->ranges, range);
        return;
    }
    int64_t line_bytes = span->bytes;
    narrow(span, window);
    range.offset += span->first_line * line_bytes + span->first_byte;
    int64_t count = span->bytes == line_bytes ? 1 : span->lines;
    range.bytes = span->lines / count * span->bytes;
    for (int64_t i = 0; i < count; i++, range.offset += line_bytes)
        g_array_append_val(transfer->ranges, range);
}

static window window_of(const transfer *transfer, int64_t left, int64_t top, int64_t rows)
{
    const ht_tiff_page *page = transfer->page;
    const ht_view *block = transfer->block;
    const int64_t *start = block->region.start, *end = block->region.end;
    int64_t x = MAX(left, start[HT_X]), y = MAX(top, start[HT_Y]);
    int64_t offset =
        (x - start[HT_X]) * block->stride[HT_X] + (y - start[HT_Y]) * block->stride[HT_Y];
    return (window){.x = x - left,
                    .y = y - top,
                    .width = MIN(left + page->chunk_width, end[HT_X]) - x,
                    .height = MIN(MIN(top + rows, page->height), end[HT_Y]) - y,
                    .to = (uint8_t *)block->data + offset,
                    .room = (end[HT_Y] - start[HT_Y]) * block->stride[HT_Y] - offset};
}

/* Reads a chunk, or `joined` strips as if they were one. */
static bool read_chunk(const transfer *transfer, int64_t chunk, int joined, ht_tiff_extent extent,
                       GError **error)
{
    const ht_tiff_page *page = transfer->page;
    int64_t across = ht_tiff_chunks_across(page), rows = page->subsampling[1];
    int64_t top = chunk / across % ht_tiff_chunks_down(page) * page->chunk_height;
    window window =
        window_of(transfer, chunk % across * page->chunk_width, top, joined * page->chunk_height);
    if (extent.bytes == 0) {
        if (!transfer->ranges)
            fill_sparse(transfer, &window);
        return true;
    }
    int64_t above = transfer->z % page->chunk_depth * page->chunk_height;
    ht_tiff_span span = {.file = transfer->file,
                         .page = page,
                         .chunk = chunk,
                         .extent = {extent.offset + transfer->shift, joined * extent.bytes},
                         .first_line = above + window.y / rows,
                         .lines = ht_ceil_div(window.y + window.height, rows) - window.y / rows,
                         .last_line =
                             above + (MIN(page->chunk_height, page->height - top) - 1) / rows,
                         .bytes = ht_tiff_line_bytes(page)};
    if (transfer->ranges)
        list_span(transfer, &window, &span);
    return transfer->ranges || read_span(transfer, &window, &span, error) ||
           ht_fail_within(error, "%s %" PRId64, page->tiled ? "tile" : "strip", chunk);
}

/* Returns how many of the chunks, at least 1, are whole uncompressed strips that lie end to end. */
static int count_joined(const transfer *transfer, const ht_tiff_extent *extents, int count)
{
    const ht_tiff_page *page = transfer->page;
    if (page->compression != COMPRESSION_NONE || page->tiled || page->subsampling[1] > 1)
        return 1;
    uint64_t bytes = (uint64_t)ht_tiff_line_bytes(page) * page->chunk_height;
    int joined = 0;
    while (joined < count && extents[joined].bytes == bytes &&
           extents[joined].offset == extents[0].offset + joined * bytes &&
           ht_tiff_file_holds(transfer->file, extents[joined].offset, bytes, NULL))
        joined++;
    return MAX(joined, 1);
}

static bool read_chunks(const transfer *transfer, int64_t first, int64_t end, GError **error)
{
    ht_tiff_extent extents[HT_TIFF_EXTENTS];
    for (; first < end; first += HT_TIFF_EXTENTS) {
        int count = (int)MIN(end - first, HT_TIFF_EXTENTS);
        if (!ht_tiff_page_extents(transfer->file, transfer->page, first, count, extents, error))
            return false;
        for (int i = 0, joined; i < count; i += joined) {
            joined = count_joined(transfer, extents + i, count - i);
            if (!read_chunk(transfer, first + i, joined, extents[i], error))
                return false;
        }
    }
    return true;
}

static bool run_transfer(const transfer *transfer, GError **error)
{
    const ht_tiff_page *page = transfer->page;
    const int64_t *start = transfer->block->region.start, *end = transfer->block->region.end;
    int64_t across = ht_tiff_chunks_across(page);
    int64_t slab = transfer->sample * ht_tiff_chunks_deep(page) + transfer->z / page->chunk_depth;
    int64_t base = slab * ht_tiff_chunks_down(page);
    int64_t top = base + start[HT_Y] / page->chunk_height;
    int64_t bottom = base + ht_ceil_div(MIN(end[HT_Y], page->height), page->chunk_height);
    if (across == 1)
        return read_chunks(transfer, top, bottom, error);
    int64_t left = start[HT_X] / page->chunk_width;
    int64_t right = MIN(ht_ceil_div(end[HT_X], page->chunk_width), across);
    for (int64_t row = top; row < bottom; row++)
        if (!read_chunks(transfer, row * across + left, row * across + right, error))
            return false;
    return true;
}

/* Fills the block with the page's bands from `first` on, as stored. */
static bool read_bands(transfer transfer, int first, GError **error)
{
    int count = (int)ht_extent(&transfer.block->region, HT_BAND);
    transfer.given = bands_given(transfer.state, ht_tiff_chunk_samples(transfer.page));
    if (!transfer.page->planar) {
        transfer.from = first;
        transfer.count = count;
        return run_transfer(&transfer, error);
    }
    transfer.count = 1;
    for (transfer.to = 0; transfer.to < count; transfer.to++) {
        transfer.sample = first + transfer.to;
        if (!run_transfer(&transfer, error))
            return false;
    }
    return true;
}

static bool read_ycbcr(transfer transfer, GError **error)
{
    const ht_view *block = transfer.block;
    ht_region pixels = block->region;
    int bands = transfer.page->samples;
    pixels.start[HT_BAND] -= pixels.start[HT_BAND] % bands;
    pixels.end[HT_BAND] = pixels.start[HT_BAND] + bands;
    int64_t samples = ht_region_samples(&pixels);
    g_autofree uint8_t *data = g_malloc0(samples);
    ht_view colours = ht_view_dense(data, HT_UINT8, &pixels, false);
    transfer.block = &colours;
    if (!read_bands(transfer, 0, error))
        return false;
    for (uint8_t *pixel = data; pixel < data + samples; pixel += bands) {
        uint32_t red, green, blue;
        TIFFYCbCrtoRGB((TIFFYCbCrToRGB *)transfer.state->ycbcr, pixel[0], pixel[1], pixel[2], &red,
                       &green, &blue);
        pixel[0] = red;
        pixel[1] = green;
        pixel[2] = blue;
    }
    ht_view_copy(block, &colours);
    return true;
}

static void flip_band(const ht_source *source, const ht_view *block, int64_t band, uint64_t flipped)
{
    ht_region region = source->whole;
    region.start[HT_BAND] = band;
    region.end[HT_BAND] = band + 1;
    ht_view inside = ht_view_part(block, &region);
    int64_t bands = ht_extent(&block->region, HT_BAND), bytes = ht_facts(block->type)->bytes;
    for (int64_t y = 0; y < ht_extent(&inside.region, HT_Y); y++)
        ht_flip_samples((uint8_t *)inside.data + y * inside.stride[HT_Y], bands,
                        ht_extent(&inside.region, HT_X), (int)bytes, flipped);
}

/* Returns the first of the page's bands that the block has. */
static int first_band(const ht_source *source, const ht_view *block)
{
    const ht_tiff_source *state = source->state;
    return (int)(block->region.start[HT_BAND] % (source->whole.end[HT_BAND] / state->channels));
}

/* Its page is NULL for a plane that has no mask. */
static transfer transfer_to(const ht_source *source, const ht_view *block)
{
    const ht_tiff_source *state = source->state;
    const int64_t *start = block->region.start;
    int64_t page_bands = source->whole.end[HT_BAND] / state->channels;
    int64_t plane = start[HT_T] * source->whole.end[HT_Z] + start[HT_Z];
    int64_t channel = start[HT_BAND] / page_bands, within = 0;
    bool one_page = state->plane_bytes || state->volume;
    if (one_page)
        within = ht_tiff_axes_page(state->axes, 0,
                                   plane * ht_tiff_axes_size(state->axes, HT_USE_C) + channel);
    return (transfer){.state = state,
                      .block = block,
                      .file = state->file,
                      .page = state->pages[one_page ? 0 : plane * state->channels + channel],
                      .shift = within * state->plane_bytes,
                      .z = state->volume ? within : 0};
}

static bool read_block(const ht_source *source, const ht_view *block, GError **error)
{
    const ht_tiff_source *state = source->state;
    const int64_t *start = block->region.start;
    transfer transfer = transfer_to(source, block);
    const ht_tiff_page *page = transfer.page;
    int first = first_band(source, block);
    if (!page) {
        memset(block->data, UINT8_MAX, ht_region_samples(&block->region));
        return true;
    }
    if (!(transfer.file = ht_tiff_page_hold(state->file, page, error)))
        return false;
    bool done = state->ycbcr && ht_tiff_page_gives_ycbcr(page) ? read_ycbcr(transfer, error)
                                                               : read_bands(transfer, first, error);
    ht_tiff_page_release(page);
    if (done && state->inverted && first == 0)
        flip_band(source, block, start[HT_BAND], UINT64_MAX >> (64 - page->bits));
    for (int64_t band = MAX(first, 1);
         done && state->signed_chroma && band < MIN(block->region.end[HT_BAND], 3); band++)
        flip_band(source, block, band, UINT64_C(1) << (page->bits - 1));
    if (!done && state->name_pages)
        ht_fail_within(error, "directory %d", page->number);
    return done ||
           ht_fail_within(error, "%s", page->member ? ht_tiff_page_path(page) : state->path);
}

/* Any error is left for the read to find. */
static void expect_blocks(const ht_source *source, const ht_region *region, const ht_fetcher *parts)
{
    uint8_t nothing = 0;
    const ht_view blocks = {&nothing, source->type, .region = *region};
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(ht_byte_range));
    transfer transfer = transfer_to(source, &blocks);
    transfer.ranges = ranges;
    if (!transfer.page || transfer.page->member ||
        !read_bands(transfer, first_band(source, &blocks), NULL))
        return;
    const ht_byte_range *listed = (const ht_byte_range *)ranges->data;
    if (transfer.file->remote)
        ht_remote_expect(transfer.file->remote, listed, (int)ranges->len);
    else
        ht_read_ahead_want(parts->disks, transfer.state->path, listed, (int)ranges->len);
}

bool ht_tiff_source_serve(ht_tiff_source *state, const ht_tiff_page *model, const ht_region *whole,
                          ht_source *source, GError **error)
{
    const ht_tiff_file *file = state->file;
    const int64_t reach =
        file->remote ? HT_REMOTE_REACH : ht_read_ahead_reach(file->descriptor, file->size);
    *source =
        (ht_source){.whole = *whole,
                    .type = state->table ? HT_UINT8 : ht_tiff_page_type(model),
                    .blocking.planar = whole->end[HT_BAND] > 1 &&
                                       (state->channels > 1 || (model->planar && !state->ycbcr)),
                    .read = read_block,
                    .state = state,
                    .expect = reach ? expect_blocks : NULL,
                    .reach = reach};
    int64_t bands = bands_given(state, ht_tiff_chunk_samples(model));
    int64_t pixel_bytes =
        MAX(bands * ht_facts(source->type)->bytes, ht_tiff_unpacked_bytes(model, 1));
    return ht_tiff_choose_blocking(state, model, pixel_bytes, source, error);
}
