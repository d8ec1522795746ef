/* A hash table remembers where each two neighbouring samples last stood. */
#include "codec/pairs.h"

#include <string.h>

#include "codec/loops.h"

enum { SAMPLE_BYTES = 2, WINDOW_SAMPLES = 32768 / SAMPLE_BYTES };
/* One pair in this many is followed, up to so many bytes past its end. */
enum { FOLLOW_EVERY = 61, MOST_FOLLOWED = 32 };
/* The search is given up early if the first pairs have long matches. */
enum { FIRST_PAIRS = 4096 };

static inline uint32_t pair_at(const uint8_t *data, int64_t sample)
{
    return load(data + sample * SAMPLE_BYTES, 0, HT_PAIR_BYTES);
}

static inline uint32_t hash(uint32_t pair)
{
    return pair * 0x9e3779b1U >> (32 - HT_PAIR_HASH_BITS);
}

/* Whether the matches of the first `count` pairs go on for more than a byte on average. */
static bool has_long_matches(const ht_pairs *pairs, const uint8_t *data, int64_t count)
{
    int64_t balance = 0;
    for (int64_t i = 0; i + MOST_FOLLOWED / HT_PAIR_BYTES < count; i += FOLLOW_EVERY) {
        const uint8_t *next = data + (i + 1) * HT_PAIR_BYTES;
        const int distance = pairs->distances[i];
        for (int k = 0; distance && k < MOST_FOLLOWED && next[k] == next[k - distance]; k++)
            balance++;
        balance--;
    }
    return balance > 0;
}

static void search(ht_pairs *pairs, const uint8_t *data, int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++) {
        const int64_t sample = 2 * i;
        const uint32_t pair = pair_at(data, sample);
        pairs->latest[hash(pair_at(data, sample - 1))] = (uint16_t)(sample - 1);
        /* An entry from beyond the window leads to some sample within it, which is compared too. */
        const uint32_t back = (sample - pairs->latest[hash(pair)]) & (WINDOW_SAMPLES - 1);
        pairs->latest[hash(pair)] = (uint16_t)sample;
        pairs->distances[i] = back * SAMPLE_BYTES * (pair_at(data, sample - back) == pair);
    }
}

bool ht_pairs_find(ht_pairs *pairs, ht_bytes block)
{
    const int64_t count = block.count / HT_PAIR_BYTES;
    if (count < FIRST_PAIRS || count > HT_MOST_PAIRS)
        return false;
    memset(pairs->latest, 0, sizeof pairs->latest);
    pairs->distances[0] = 0;
    search(pairs, block.data, 1, FIRST_PAIRS);
    if (has_long_matches(pairs, block.data, FIRST_PAIRS))
        return false;
    search(pairs, block.data, FIRST_PAIRS, count);
    return !has_long_matches(pairs, block.data, count);
}
