/* ISA-L makes the code and its header. No library has a fast loop for so few kinds of symbol, so
 * that is here. Deflate packs codes from the lowest bit of each byte up (RFC 1951). */
#include "codec/huffman.h"

#include <isa-l/igzip_lib.h>
#include <math.h>
#include <string.h>

enum { END_OF_BLOCK = 256, LONGEST_CODE = 15, WORD_BITS = 64, STRETCH = 384 };
enum { USUAL_HEADER_BYTES = 48 };
enum { SHORTEST_MATCH = 3, PAIR_SYMBOL = END_OF_BLOCK + 1 + HT_PAIR_BYTES - SHORTEST_MATCH };
/* An entry of ISA-L's table of lengths has the size of its code in these low bits. */
enum { SIZE_BITS = 5 };
/* The code is made from one pair in this many. */
enum { COUNT_EVERY = 13 };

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

/* A distance is a symbol that names a range, and then its place in the range. There are two ranges
 * to each power of two, so a float's exponent and next bit number them. This is for even distances,
 * and gives 0 where the symbol is 1. */
static inline unsigned range_of(unsigned distance)
{
    const union {
        float value;
        uint32_t bits;
    } number = {(float)(int)(distance - 1)};
    return (number.bits >> 22) - 2 * 127;
}

static inline unsigned symbol_of(unsigned range)
{
    return MAX(range, 1);
}

/* The whole code of a match in one range is `base` + `unit` times its distance. */
typedef struct match_code {
    uint64_t base, unit;
    unsigned count;
} match_code;

static match_code match_code_of(const struct isal_hufftables *code, unsigned symbol)
{
    const uint32_t length = code->len_table[HT_PAIR_BYTES - SHORTEST_MATCH];
    const bits head = join((bits){length >> SIZE_BITS, length % (1U << SIZE_BITS)},
                           (bits){code->dcodes[symbol], code->dcodes_sizes[symbol]});
    const unsigned extra = symbol < 2 ? 0 : symbol / 2 - 1;
    const uint64_t least = 1 + (symbol < 2 ? symbol : (2 + symbol % 2) << extra);
    return (match_code){head.value - (least << head.count), UINT64_C(1) << head.count,
                        head.count + extra};
}

static inline bits append_two(uint8_t **to, bits waiting, bits first, bits second)
{
    return G_LIKELY(first.count + second.count <= WORD_BITS - 8)
               ? append(to, waiting, join(first, second))
               : append(to, append(to, waiting, first), second);
}

static inline bits append_long(uint8_t **to, bits waiting, bits more)
{
    enum { HALF = WORD_BITS / 2 };
    if (G_LIKELY(more.count <= WORD_BITS - 8))
        return append(to, waiting, more);
    return append(to, append(to, waiting, (bits){(uint32_t)more.value, HALF}),
                  (bits){more.value >> HALF, more.count - HALF});
}

static inline bits append_six(uint8_t **to, bits waiting, const struct isal_hufftables *code,
                              const uint8_t *from)
{
    return append_two(
        to, waiting,
        join(join(code_of(code, from[0]), code_of(code, from[1])), code_of(code, from[2])),
        join(join(code_of(code, from[3]), code_of(code, from[4])), code_of(code, from[5])));
}

/* Writes a whole stretch. Whether a pair is a match is too hard to guess, so each first gets a
 * match's code, and then those that are literals get theirs. */
static inline bits append_pairs(uint8_t **to, bits waiting, const struct isal_hufftables *code,
                                const match_code *matches, const uint8_t *from,
                                const uint16_t *distances)
{
    enum { PAIRS = STRETCH / HT_PAIR_BYTES };
    unsigned ranges[PAIRS], literals[PAIRS], literal_count = 0;
    bits codes[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        ranges[i] = range_of(distances[i] | 2 * !distances[i]);
    for (int i = 0; i < PAIRS; i++) {
        const match_code *match = &matches[ranges[i]];
        codes[i] = (bits){match->base + match->unit * distances[i], match->count};
        literals[literal_count] = i;
        literal_count += !distances[i];
    }
    for (unsigned k = 0; k < literal_count; k++) {
        const uint8_t *pair = from + (size_t)literals[k] * HT_PAIR_BYTES;
        codes[literals[k]] = join(join(code_of(code, pair[0]), code_of(code, pair[1])),
                                  join(code_of(code, pair[2]), code_of(code, pair[3])));
    }
    for (int i = 0; i < PAIRS; i += 2)
        waiting = G_LIKELY(codes[i].count + codes[i + 1].count <= WORD_BITS - 8)
                      ? append(to, waiting, join(codes[i], codes[i + 1]))
                      : append_long(to, append_long(to, waiting, codes[i]), codes[i + 1]);
    return waiting;
}

/* `distances` is NULL if there are no matches. */
static int64_t pack(struct isal_huff_histogram *histogram, const uint16_t *distances,
                    ht_bytes block, uint8_t *to, int64_t room)
{
    const int64_t margin = STRETCH * LONGEST_CODE / 8 + 2 * WORD_BITS / 8;
    struct isal_hufftables code;
    if (isal_create_hufftables(&code, histogram) != 0 || room < code.deflate_hdr_count + margin)
        return 0;
    match_code matches[ISAL_DEF_DIST_SYMBOLS];
    for (unsigned range = 0; range < ISAL_DEF_DIST_SYMBOLS; range++)
        matches[range] = match_code_of(&code, symbol_of(range));

    memcpy(to, code.deflate_hdr, code.deflate_hdr_count);
    uint8_t *at = to + code.deflate_hdr_count;
    bits waiting = {code.deflate_hdr[code.deflate_hdr_count], code.deflate_hdr_extra_bits};
    waiting.value &= (1U << waiting.count) - 1;
    for (const uint8_t *from = block.data, *end = from + block.count; from < end;) {
        if (at - to > room - margin)
            return 0;
        const uint8_t *stop = from + MIN(STRETCH, end - from);
        if (distances && stop - from == STRETCH) {
            waiting = append_pairs(&at, waiting, &code, matches, from, distances);
            distances += STRETCH / HT_PAIR_BYTES;
            from = stop;
        }
        for (; stop - from >= 6; from += 6)
            waiting = append_six(&at, waiting, &code, from);
        for (; from < stop; from++)
            waiting = append(&at, waiting, code_of(&code, *from));
    }
    waiting = append(&at, waiting, code_of(&code, END_OF_BLOCK));
    return at - to + (waiting.count > 0);
}

int64_t ht_huffman_encode(const ht_byte_counts *counts, ht_bytes block, uint8_t *to, int64_t room)
{
    /* A byte that the sample missed may still be in the block, and a match never is. */
    struct isal_huff_histogram histogram = {0};
    for (int byte = 0; byte < 256; byte++)
        histogram.lit_len_histogram[byte] = 4ULL * counts->of[byte] + 1;
    return pack(&histogram, NULL, block, to, room);
}

int64_t ht_huffman_encode_pairs(const ht_pairs *pairs, ht_bytes block, uint8_t *to, int64_t room)
{
    /* ISA-L gives a code even to a symbol that was not counted. */
    struct isal_huff_histogram histogram = {0};
    for (int64_t i = 0; i < block.count / HT_PAIR_BYTES; i += COUNT_EVERY) {
        const unsigned distance = pairs->distances[i];
        if (distance) {
            histogram.lit_len_histogram[PAIR_SYMBOL]++;
            histogram.dist_histogram[symbol_of(range_of(distance))]++;
        }
        for (int k = 0; !distance && k < HT_PAIR_BYTES; k++)
            histogram.lit_len_histogram[block.data[i * HT_PAIR_BYTES + k]]++;
    }
    return pack(&histogram, pairs->distances, block, to, room);
}
