#include "formats/tiff/write_lerc.h"

#include <stdbool.h>
#include <string.h>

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

/* After each band's least and greatest sample, one byte says "raw" and the next names the coding.
 */
static bool is_huffman(const uint8_t *block, int64_t bytes)
{
    if (bytes < AT_RANGES || word_at(block + AT_VERSION) != 4 ||
        word_at(block + AT_MASK_BYTES) != 0)
        return false;
    int64_t raw = AT_RANGES + 2 * (int64_t)word_at(block + AT_BANDS);
    return raw + 2 + 4 < bytes && block[raw] == 0 && (block[raw + 1] == 1 || block[raw + 1] == 2);
}

/* Fletcher's, of big-endian pairs, with each sum from 1 to 65535. */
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

void ht_write_lerc_scrub(uint8_t *block, int64_t bytes)
{
    if (!is_huffman(block, bytes))
        return;
    memset(block + bytes - 4, 0, 4);
    uint32_t sum = checksum(block + AT_CHECKED, bytes - AT_CHECKED);
    memcpy(block + AT_CHECKSUM, &sum, sizeof sum);
}
