/* ISA-L makes the code and its header. No library has a fast loop for literals alone, so that is
 * here. Deflate packs codes from the lowest bit of each byte up (RFC 1951). */
#include "codec/huffman.h"

#include <isa-l/igzip_lib.h>
#include <math.h>
#include <string.h>

enum { END_OF_BLOCK = 256, LONGEST_CODE = 15, WORD_BITS = 64, STRETCH = 240 };
enum { USUAL_HEADER_BYTES = 48 };

int64_t ht_huffman_estimate(ht_byte_counts *counts, ht_bytes sample)
{
    /* With one table, each count of a common byte would wait for the one before. */
    uint32_t parts[4][256] = {0};
    for (int64_t i = 0; i < sample.count; i++)
        parts[i & 3][sample.data[i]]++;
    int commonest = 0;
    for (int byte = 0; byte < 256; byte++) {
        counts->of[byte] = parts[0][byte] + parts[1][byte] + parts[2][byte] + parts[3][byte];
        commonest = counts->of[byte] > counts->of[commonest] ? byte : commonest;
    }
    /* No code is shorter than a bit. So if one byte is most of the sample, every code spends its
     * first bit on telling that byte from the rest. */
    const bool prevails = 2L * counts->of[commonest] > sample.count;
    const float rest = (float)(sample.count - (prevails ? counts->of[commonest] : 0));
    float bits = prevails ? (float)sample.count : 0;
    for (int byte = 0; byte < 256; byte++)
        if (counts->of[byte] && !(prevails && byte == commonest))
            bits += (float)counts->of[byte] * log2f(rest / (float)counts->of[byte]);
    return (int64_t)bits / 8 + USUAL_HEADER_BYTES;
}

typedef struct bits {
    uint64_t value;
    unsigned count;
} bits;

static inline bits code_of(const struct isal_hufftables *code, int symbol)
{
    return (bits){code->lit_table[symbol], code->lit_table_sizes[symbol]};
}

static inline bits join(bits first, bits second)
{
    return (bits){first.value | second.value << first.count, first.count + second.count};
}

/* Stores a whole word, and goes on from its last byte that is not full. */
static inline bits append(uint8_t **to, bits waiting, bits more)
{
    const bits all = join(waiting, more);
    const uint64_t word = GUINT64_TO_LE(all.value);
    memcpy(*to, &word, sizeof word);
    *to += all.count / 8;
    return (bits){all.value >> (all.count & ~7U), all.count % 8};
}

static int64_t pack(const struct isal_hufftables *code, ht_bytes block, uint8_t *to, int64_t room)
{
    const int64_t margin = STRETCH * LONGEST_CODE / 8 + 2 * WORD_BITS / 8;
    const uint8_t *from = block.data, *end = from + block.count;
    if (room < code->deflate_hdr_count + margin)
        return 0;
    memcpy(to, code->deflate_hdr, code->deflate_hdr_count);
    uint8_t *at = to + code->deflate_hdr_count;
    bits waiting = {code->deflate_hdr[code->deflate_hdr_count], code->deflate_hdr_extra_bits};
    waiting.value &= (1U << waiting.count) - 1;
    while (from < end) {
        if (at - to > room - margin)
            return 0;
        const uint8_t *stop = from + MIN(STRETCH, end - from);
        for (; stop - from >= 6; from += 6) {
            const bits first =
                join(join(code_of(code, from[0]), code_of(code, from[1])), code_of(code, from[2]));
            const bits second =
                join(join(code_of(code, from[3]), code_of(code, from[4])), code_of(code, from[5]));
            if (G_LIKELY(first.count + second.count <= WORD_BITS - 8))
                waiting = append(&at, waiting, join(first, second));
            else
                waiting = append(&at, append(&at, waiting, first), second);
        }
        for (; from < stop; from++)
            waiting = append(&at, waiting, code_of(code, *from));
    }
    waiting = append(&at, waiting, code_of(code, END_OF_BLOCK));
    return at - to + (waiting.count > 0);
}

int64_t ht_huffman_encode(const ht_byte_counts *counts, ht_bytes block, uint8_t *to, int64_t room)
{
    /* A byte that the sample missed may still be in the block, and a match never is. */
    struct isal_huff_histogram histogram = {0};
    for (int byte = 0; byte < 256; byte++)
        histogram.lit_len_histogram[byte] = 4ULL * counts->of[byte] + 1;
    struct isal_hufftables code;
    return isal_create_hufftables(&code, &histogram) == 0 ? pack(&code, block, to, room) : 0;
}
