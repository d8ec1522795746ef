/* Turns the heights of a block into 32-bit keys, so that one engine serves all types. A float's key
 * comes from its bits. A double's key is its rank among the heights of the block. */
#include <math.h>

#include "basins.h"

enum { INFINITE_BITS = 0x7f800000 };

static void fill(int32_t *keys, int64_t count, int32_t key)
{
    for (int64_t i = 0; i < count; i++)
        keys[i] = key;
}

static int32_t invalid_key(const ht_flood *flood)
{
    return flood->outlets == HT_AT_EDGES ? HT_DRAIN_KEY : HT_WALL_KEY;
}

/* It may write up to a vector past the row's end. */
static void convert_floats(const ht_flood *flood, const float *in, int32_t *keys, int32_t count)
{
    const ht_keys zero = {0}, invalid = zero + invalid_key(flood);
    const int32_t turn = flood->upside_down ? -1 : 0;
    const int32_t least = flood->outlets == HT_AT_PEAKS; /* the background is no part of it */
    for (int32_t x = 0; x < count; x += HT_LANES_OF_KEYS) {
        const ht_keys bits = *(const ht_keys *)(in + x);
        const ht_keys size = bits & INT32_MAX, negative = (bits >> 31) ^ turn;
        *(ht_keys *)(keys + x) = ht_choose((size > INFINITE_BITS) | (size < least), invalid,
                                           (size ^ negative) - negative);
    }
}

/* Adds a record for each valid sample of a row, with the place of its key among `basins->keys`. */
static ht_record *list_doubles(const ht_basins *basins, const double *in, int32_t *keys,
                               ht_record *next)
{
    for (int32_t x = 0; x < basins->side[0]; x++) {
        keys[x] = invalid_key(basins->flood);
        if (isnan(in[x]))
            continue;
        int64_t bits;
        memcpy(&bits, &in[x], sizeof bits);
        bits = (bits < 0) != basins->flood->upside_down ? -(bits & INT64_MAX) : bits & INT64_MAX;
        *next++ = (ht_record){{[HT_PLACE] = (int32_t)(keys + x - basins->keys),
                               [HT_LOW] = (int32_t)(uint32_t)bits ^ INT32_MIN,
                               [HT_HIGH] = (int32_t)(bits >> 32)}};
    }
    return next;
}

static void rank_doubles(const ht_basins *basins, int64_t count)
{
    ht_sort_records(basins->records, basins->spare, count, HT_LOW, HT_HIGH);
    int32_t rank = -1;
    for (int64_t i = 0; i < count; i++) {
        const int32_t *words = basins->records[i].words;
        int64_t bits = words[HT_HIGH] * ((int64_t)1 << 32) + (uint32_t)(words[HT_LOW] ^ INT32_MIN);
        bits = bits < 0 ? -bits | INT64_MIN : bits;
        double height;
        memcpy(&height, &bits, sizeof height);
        if (rank < 0 || height != basins->heights[rank])
            basins->heights[++rank] = height;
        basins->keys[words[HT_PLACE]] = rank;
    }
}

static void convert_inputs(const ht_basins *basins)
{
    const ht_block *block = basins->block;
    ht_record *next = basins->records;
    for (int input = 0; input <= (basins->flood->outlets == HT_AT_MARKER); input++)
        for (int64_t z = 0; z < basins->side[2]; z++)
            for (int64_t y = 0; y < basins->side[1]; y++) {
                const int64_t start = z * block->plane + y * block->row;
                int32_t *keys = (input ? basins->marker_keys : basins->keys) + basins->first +
                                z * basins->plane + y * basins->row;
                if (basins->flood->wide)
                    next = list_doubles(basins, (double *)block->in[input] + start, keys, next);
                else
                    convert_floats(basins->flood, (float *)block->in[input] + start, keys,
                                   basins->side[0]);
            }
    if (basins->flood->wide)
        rank_doubles(basins, next - basins->records);
}

/* Walls off the pixels that the mask or an invalid marker leaves out. */
static void exclude(const ht_basins *basins, int64_t y, int64_t z)
{
    const ht_block *block = basins->block;
    const int64_t start = basins->first + z * basins->plane + y * basins->row;
    int32_t *keys = basins->keys + start;
    if (basins->flood->has_mask) {
        const uint8_t *mask = (const uint8_t *)block->in[2] + z * block->plane + y * block->row;
        for (int32_t x = 0; x < basins->side[0]; x++)
            keys[x] = mask[x] == 1 ? keys[x] : HT_WALL_KEY;
    }
    if (basins->flood->outlets == HT_AT_MARKER)
        for (int32_t x = 0; x < basins->side[0]; x++)
            keys[x] = basins->marker_keys[start + x] == HT_WALL_KEY ? HT_WALL_KEY : keys[x];
}

/* The frame is a wall towards another block, and invalid beyond the image. */
static int32_t frame_key(const ht_basins *basins, bool has_block)
{
    return has_block ? HT_WALL_KEY : invalid_key(basins->flood);
}

void ht_make_keys(const ht_basins *basins)
{
    convert_inputs(basins);
    const int64_t row = basins->row, plane = basins->plane;
    const bool deep = basins->first > plane;
    for (int64_t z = 0; z < basins->side[2]; z++) {
        int32_t *keys = basins->keys + (z + deep) * plane;
        for (int64_t y = 0; y < basins->side[1]; y++) {
            exclude(basins, y, z);
            keys[(y + 1) * row] = frame_key(basins, basins->before[0]);
            keys[(y + 2) * row - 1] = frame_key(basins, basins->after[0]);
        }
        fill(keys, row, frame_key(basins, basins->before[1]));
        fill(keys + plane - row, row, frame_key(basins, basins->after[1]));
    }
    if (deep) {
        fill(basins->keys, plane, HT_WALL_KEY);
        fill(basins->keys + basins->cells - plane, plane, HT_WALL_KEY);
    }
    fill(basins->keys + basins->cells, HT_SLACK, HT_WALL_KEY);
}
