/* Every string in LZW's table has been output since the table was last cleared. So the table holds
 * places in that history, and a code costs one short copy instead of a walk along a chain. */
#include "codec/lzw.h"

#include <glib.h>
#include <string.h>

enum {
    CLEAR = 256,
    END = 257,
    FIRST_FREE = 258,
    MAX_WIDTH = 12,
    TABLE_SIZE = 4096 + 1024, /* some encoders clear late */
    STRIDE = 16,              /* bytes copied at once */
    MARGIN = TABLE_SIZE + 2 * STRIDE,
    START = 256 + STRIDE /* of the history; before it lies each byte, as its own string */
};

typedef struct string {
    uint32_t at, length;
} string;

typedef enum outcome { PAUSED, CLEARED, ENDED, DAMAGED } outcome;

struct ht_lzw {
    uint8_t *history;
    size_t capacity, produced, delivered;
    uint64_t bits;
    int bit_count, width;
    unsigned next; /* the first code that has no string */
    bool started;
    bool old_style; /* before TIFF 6: low bits first, and codes widen one later */
    outcome last;
    string table[TABLE_SIZE];
};

ht_lzw *ht_lzw_new(void)
{
    ht_lzw *lzw = g_new0(ht_lzw, 1);
    lzw->capacity = 64 << 10;
    lzw->history = g_malloc0(lzw->capacity);
    for (int byte = 0; byte < 256; byte++) {
        lzw->history[byte] = byte;
        lzw->table[byte] = (string){byte, 1};
    }
    return lzw;
}

void ht_lzw_free(ht_lzw *lzw)
{
    g_free(lzw->history);
    g_free(lzw);
}

void ht_lzw_reset(ht_lzw *lzw)
{
    lzw->produced = lzw->delivered = START;
    lzw->bits = 0;
    lzw->bit_count = 0;
    lzw->started = false;
    lzw->last = CLEARED;
}

/* Tops `bits` up with what input there is. New bits go in below the old ones, or in the old style
 * above them. */
static inline void refill(uint64_t *bits, int *count, const uint8_t **in, const uint8_t *end,
                          bool old_style)
{
    if (!old_style && end - *in >= 8) {
        uint64_t word;
        memcpy(&word, *in, 8);
        *bits = *bits << 48 | GUINT64_FROM_BE(word) >> 16;
        *count += 48;
        *in += 6;
        return;
    }
    for (; *count <= 48 && *in < end; *count += 8, ++*in)
        *bits = old_style ? *bits | (uint64_t) * *in << *count : *bits << 8 | **in;
}

static inline void copy_string(uint8_t *to, const uint8_t *from, uint32_t length)
{
    memmove(to, from, STRIDE);
    for (uint32_t done = STRIDE; G_UNLIKELY(done < length); done += STRIDE)
        memmove(to + done, from + done, STRIDE);
}

/* Adds to the history until it reaches `goal`. */
static inline __attribute__((always_inline)) outcome decode(ht_lzw *lzw, ht_flow *flow, size_t goal,
                                                            bool old_style)
{
    uint8_t *history = lzw->history;
    const uint8_t *in = flow->in, *in_end = flow->in_end;
    uint64_t bits = lzw->bits;
    int count = lzw->bit_count, width = lzw->width;
    unsigned next = lzw->next, mask = (1U << width) - 1;
    size_t at = lzw->produced;
    outcome result = PAUSED;
    while (at < goal) {
        if (count < width) {
            refill(&bits, &count, &in, in_end, old_style);
            if (count < width)
                break;
        }
        count -= width;
        unsigned code = (old_style ? bits : bits >> count) & mask;
        bits >>= old_style ? width : 0;
        if (G_UNLIKELY(code - CLEAR < 2 || code >= next || next == TABLE_SIZE)) {
            result = code == CLEAR ? CLEARED : code == END ? ENDED : DAMAGED;
            break;
        }
        string found = lzw->table[code];
        copy_string(history + at, history + found.at, found.length);
        /* The newest string ends with the first byte of this one, which was not yet there. */
        if (G_UNLIKELY(code + 1 == next && code > END))
            history[at + found.length - 1] = history[found.at];
        lzw->table[next++] = (string){at, found.length + 1};
        at += found.length;
        if (G_UNLIKELY(next == mask + 1 + old_style && width < MAX_WIDTH))
            mask = (1U << ++width) - 1;
    }
    flow->in = in;
    lzw->bits = bits;
    lzw->bit_count = count;
    lzw->width = width;
    lzw->next = next;
    lzw->produced = at;
    return result;
}

static void decode_more(ht_lzw *lzw, ht_flow *flow)
{
    if (lzw->last == CLEARED) {
        lzw->produced = lzw->delivered = START;
        lzw->next = FIRST_FREE;
        lzw->width = 9;
    }
    if (lzw->produced + MARGIN >= lzw->capacity) {
        lzw->capacity *= 2;
        lzw->history = g_realloc(lzw->history, lzw->capacity);
    }
    size_t goal = MIN(lzw->produced + (flow->out_end - flow->out), lzw->capacity - MARGIN);
    lzw->last = lzw->old_style ? decode(lzw, flow, goal, true) : decode(lzw, flow, goal, false);
}

bool ht_lzw_step(ht_lzw *lzw, ht_flow *flow)
{
    /* Data starts with a clear code, which tells the two styles apart. */
    if (!lzw->started)
        lzw->old_style = flow->in_end - flow->in >= 2 && flow->in[0] == 0 && (flow->in[1] & 1);
    lzw->started = true;
    for (;;) {
        size_t bytes = MIN(lzw->produced - lzw->delivered, (size_t)(flow->out_end - flow->out));
        memcpy(flow->out, lzw->history + lzw->delivered, bytes);
        flow->out += bytes;
        lzw->delivered += bytes;
        if (flow->out == flow->out_end || lzw->last == ENDED)
            return true;
        if (lzw->last == DAMAGED)
            return false;
        if (lzw->last == PAUSED && flow->in == flow->in_end && lzw->bit_count < lzw->width)
            return true;
        decode_more(lzw, flow);
    }
}
