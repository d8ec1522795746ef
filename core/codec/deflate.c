/* A level is libdeflate's. With no level, each block gets the encoder that suits it:
 *
 *   8-bit samples in which matches gain nothing    Huffman codes alone
 *   16-bit samples with no long matches            the search of pairs.h
 *   most other samples                             ISA-L
 *   smooth ones, which ISA-L leaves a third larger libdeflate at level 1
 *   masks, labels, and rows that repeat            libdeflate at level 6, which is fast on those
 *
 * Tiny blocks get level 6 too, since the bytes that ISA-L makes of them vary with its own address.
 * The choice depends on the block alone. docs/performance.md has the measurements. */
#include "codec/deflate.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <string.h>

#include "codec/huffman.h"

enum { HIGHEST_LEVEL = 12, FAST_LEVEL = 1, THOROUGH_LEVEL = 6, ISAL_LEVEL = 2 };
/* How many times smaller a fast encoder makes a block. */
enum { SMOOTH_RATIO = 4, FLAT_RATIO = 16 };
/* The sample is this many pieces, spread evenly. Each is long enough to hold a row of a tile. */
enum { PIECES = 4, PIECE_BYTES = 2048, SAMPLE_BYTES = PIECES * PIECE_BYTES };

struct ht_deflater {
    struct libdeflate_compressor *levels[HIGHEST_LEVEL + 1]; /* each is made when first needed */
    struct isal_zstream stream;
    uint8_t sample[SAMPLE_BYTES];
    uint8_t isal_state[ISAL_DEF_LVL2_DEFAULT];
    ht_pairs pairs;
};

ht_deflater *ht_deflater_new(void)
{
    return g_new0(ht_deflater, 1);
}

void ht_deflater_free(ht_deflater *deflater)
{
    for (int level = 0; level <= HIGHEST_LEVEL; level++)
        libdeflate_free_compressor(deflater->levels[level]);
    g_free(deflater);
}

int64_t ht_deflater_bytes(int level)
{
    return (level == 0 ? 4 : level < 10 ? 2 : 18) << 19;
}

static int64_t by_libdeflate(ht_deflater *self, int level, bool gzip, ht_bytes block,
                             const ht_scratch *output)
{
    if (!self->levels[level] && !(self->levels[level] = libdeflate_alloc_compressor(level)))
        return 0;
    return (int64_t)(gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
        self->levels[level], block.data, block.count, output->data, output->room);
}

static int64_t by_isal(ht_deflater *self, bool gzip, ht_bytes block, const ht_scratch *output)
{
    struct isal_zstream *stream = &self->stream;
    isal_deflate_stateless_init(stream);
    stream->level = ISAL_LEVEL;
    stream->level_buf = self->isal_state;
    stream->level_buf_size = sizeof self->isal_state;
    stream->gzip_flag = gzip ? IGZIP_GZIP : IGZIP_ZLIB;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)block.data;
    stream->avail_in = block.count;
    stream->next_out = output->data;
    stream->avail_out = MIN(output->room, UINT32_MAX);
    return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

/* With `counts` it writes literals alone, and without them the pairs that have been found. The
 * wrappers are those of RFC 1950 and RFC 1952. */
static int64_t by_huffman(const ht_deflater *self, const ht_byte_counts *counts, bool gzip,
                          ht_bytes block, const ht_scratch *output)
{
    static const uint8_t zlib_head[] = {0x78, 0x01}, gzip_head[] = {0x1f, 0x8b, 8, [9] = 0xff};
    const int64_t head = gzip ? sizeof gzip_head : sizeof zlib_head, tail = gzip ? 8 : 4;
    const int64_t room = output->room - head - tail;
    const int64_t body =
        counts ? ht_huffman_encode(counts, block, output->data + head, room)
               : ht_huffman_encode_pairs(&self->pairs, block, output->data + head, room);
    if (!body)
        return 0;
    const uint32_t checks[] = {gzip ? GUINT32_TO_LE(libdeflate_crc32(0, block.data, block.count))
                                    : GUINT32_TO_BE(libdeflate_adler32(1, block.data, block.count)),
                               GUINT32_TO_LE((uint32_t)block.count)};
    memcpy(output->data, gzip ? gzip_head : zlib_head, head);
    memcpy(output->data + head + body, checks, tail);
    return head + body + tail;
}

/* Tries both ways on a sample of the block. Returns 0 if matches gain anything there, or if the
 * block then turns out an eighth larger than its sample promised. */
static int64_t try_huffman(ht_deflater *self, bool gzip, ht_bytes block, const ht_scratch *output)
{
    for (int64_t i = 0; i < PIECES; i++) {
        const int64_t start = (block.count - PIECE_BYTES) * (2 * i + 1) / (2L * PIECES);
        memcpy(self->sample + i * PIECE_BYTES, block.data + start, PIECE_BYTES);
    }
    const ht_bytes sample = {self->sample, SAMPLE_BYTES};
    ht_byte_counts counts;
    const int64_t estimate = ht_huffman_estimate(&counts, sample);
    if (by_isal(self, false, sample, output) < estimate)
        return 0;
    const int64_t most = estimate * block.count / SAMPLE_BYTES * 9 / 8;
    return by_huffman(self, &counts, gzip, block,
                      &(ht_scratch){output->data, MIN(most, output->room)});
}

/* Rows repeat after an enlargement. The fast searches miss that, and leave up to four times the
 * bytes. Rows that end flat, as in an empty margin, do not count. */
static bool repeats_rows(const ht_block_form *form, ht_bytes block)
{
    const int64_t bytes = ht_block_row_bytes(form), rows = block.count / bytes;
    int64_t repeats = 0;
    for (const uint8_t *row = block.data + bytes; row < block.data + rows * bytes; row += bytes)
        repeats += memcmp(row, row - bytes, bytes) == 0 &&
                   memcmp(row + bytes / 2, row + bytes / 2 + 1, (bytes - 1) / 2) != 0;
    return 4 * repeats >= rows;
}

int64_t ht_deflate(ht_deflater *deflater, const ht_block_form *form, ht_bytes block,
                   const ht_scratch *output)
{
    if (form->level)
        return by_libdeflate(deflater, form->level, form->gzip, block, output);
    if (block.count < SAMPLE_BYTES || repeats_rows(form, block))
        return by_libdeflate(deflater, THOROUGH_LEVEL, form->gzip, block, output);
    const bool is_worth_a_sample = form->bits == 8 && block.count >= 4L * SAMPLE_BYTES;
    int64_t count = is_worth_a_sample ? try_huffman(deflater, form->gzip, block, output) : 0;
    if (count)
        return count;
    if (form->bits == 16 && ht_pairs_find(&deflater->pairs, block))
        count = by_huffman(deflater, NULL, form->gzip, block, output);
    if (!count)
        count = by_isal(deflater, form->gzip, block, output);
    if (count && count * SMOOTH_RATIO > block.count)
        return count;
    const int level = count * FLAT_RATIO < block.count ? THOROUGH_LEVEL : FAST_LEVEL;
    return by_libdeflate(deflater, level, form->gzip, block, output);
}
