/* Decoding calls liblerc directly. Scrubbing reads the block's header by hand, since liblerc does
 * not tell which coding it chose, and then mends the block's checksum. */
#include "codec/lerc.h"

#include <Lerc_c_api.h>
#include <math.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#include "base/type.h"
#include "codec/samples.h"

/* ---- Decoding ---- */

enum { LERC_FLOAT = 6, LERC_DOUBLE = 7 };

/* What lerc_getBlobInfo gives, in its order. A pixel's samples are either the `depth` of one band,
 * or one from each band. There is no mask, one for all bands, or one for each. */
enum { FORMAT, TYPE, DEPTH, COLUMNS, ROWS, BANDS, VALID, BYTES, MASKS, FACTS };

/* Returns how many bytes it put at `to`, or 0 if the data is damaged. */
static size_t unwrap(ht_compression wrapping, const void *stored, size_t stored_bytes, void *to,
                     size_t room)
{
    if (wrapping == HT_COMPRESSION_ZSTD) {
        size_t bytes = ZSTD_decompress(to, room, stored, stored_bytes);
        return ZSTD_isError(bytes) ? 0 : bytes;
    }
    uLongf bytes = room;
    return uncompress(to, &bytes, stored, stored_bytes) == Z_OK ? bytes : 0;
}

static bool fits(const unsigned *facts, const ht_block_form *form)
{
    return facts[TYPE] == (form->bits == 32 ? LERC_FLOAT : LERC_DOUBLE) &&
           facts[COLUMNS] == form->width && facts[ROWS] == form->height &&
           MIN(facts[DEPTH], facts[BANDS]) == 1 &&
           MAX(facts[DEPTH], facts[BANDS]) == (unsigned)form->bands &&
           (facts[MASKS] <= 1 || facts[MASKS] == facts[BANDS]);
}

static void fill_masked(const ht_block_form *form, const uint8_t *valid, int64_t masks,
                        int64_t pixels, uint8_t *to)
{
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        for (int64_t band = 0; band < form->bands; band++, to += form->bits / 8)
            if (!valid[(masks > 1 ? band * pixels : 0) + pixel])
                ht_sample_set(form->type, to, NAN);
}

static bool decode_blob(const ht_block_form *form, const uint8_t *blob, size_t blob_bytes,
                        uint8_t *to)
{
    unsigned facts[FACTS] = {0};
    if (lerc_getBlobInfo(blob, blob_bytes, facts, NULL, FACTS, 0) != 0 || !fits(facts, form))
        return false;
    int bytes = form->bits / 8;
    int64_t pixels = form->width * form->height;
    g_autofree uint8_t *valid = g_malloc_n(facts[MASKS], pixels);
    g_autofree uint8_t *bands = facts[BANDS] > 1 ? g_malloc0_n(facts[BANDS], pixels * bytes) : NULL;
    if (lerc_decode(blob, blob_bytes, (int)facts[MASKS], valid, (int)facts[DEPTH],
                    (int)facts[COLUMNS], (int)facts[ROWS], (int)facts[BANDS], facts[TYPE],
                    bands ? bands : to) != 0)
        return false;
    for (int64_t band = 0; bands && band < form->bands; band++)
        ht_copy_samples(to + band * bytes, form->bands, bands + band * pixels * bytes, 1, pixels,
                        bytes);
    if (valid)
        fill_masked(form, valid, facts[MASKS], pixels, to);
    return true;
}

bool ht_lerc_decode(const ht_block_form *form, ht_compression wrapping, ht_bytes stored, void *to,
                    GError **error)
{
    enum { HEADER_BYTES = 256 }; /* of a band, at most */
    g_autofree uint8_t *blob = NULL;
    size_t bytes = stored.count;
    if (wrapping != HT_COMPRESSION_NONE) {
        size_t room =
            ht_block_row_bytes(form) * form->height * 3 / 2 + (size_t)HEADER_BYTES * form->bands;
        blob = g_malloc(room);
        bytes = unwrap(wrapping, stored.data, stored.count, blob, room);
    }
    return (bytes > 0 && decode_blob(form, blob ? blob : stored.data, bytes, to)) ||
           ht_fail(error, HT_FAILED, "the lerc data is truncated or damaged");
}

/* ---- Scrubbing ---- */

/* Where a block of version 4 has its fields. Numbers are in the host's order. */
enum {
    AT_VERSION = 6,
    AT_CHECKSUM = 10,
    AT_CHECKED = 14,
    AT_BANDS = 22,
    AT_MASK_BYTES = 66,
    AT_RANGES = 70
};

static uint32_t word_at(const uint8_t *at)
{
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* After each band's least and greatest sample, one byte says "raw" and the next names the
 * coding. */
static bool is_huffman(const uint8_t *block, int64_t bytes)
{
    if (bytes < AT_RANGES || word_at(block + AT_VERSION) != 4 ||
        word_at(block + AT_MASK_BYTES) != 0)
        return false;
    int64_t raw = AT_RANGES + 2 * (int64_t)word_at(block + AT_BANDS);
    return raw + 2 + 4 < bytes && block[raw] == 0 && (block[raw + 1] == 1 || block[raw + 1] == 2);
}

/* Fletcher's checksum over big-endian pairs of bytes, with each sum from 1 to 65535. */
static uint32_t checksum(const uint8_t *data, int64_t bytes)
{
    uint64_t low = 0, high = 0;
    for (int64_t i = 0; i < bytes; i += 2) {
        low += data[i] << 8 | (i + 1 < bytes ? data[i + 1] : 0);
        high += low;
        if (i % (1 << 16) == 0) {
            low %= UINT16_MAX;
            high %= UINT16_MAX;
        }
    }
    low = (low + UINT16_MAX - 1) % UINT16_MAX + 1;
    high = (high + UINT16_MAX - 1) % UINT16_MAX + 1;
    return (uint32_t)(high << 16 | low);
}

void ht_lerc_scrub(uint8_t *block, int64_t bytes)
{
    if (!is_huffman(block, bytes))
        return;
    memset(block + bytes - 4, 0, 4);
    uint32_t sum = checksum(block + AT_CHECKED, bytes - AT_CHECKED);
    memcpy(block + AT_CHECKSUM, &sum, sizeof sum);
}
