/* A hole that was filled with one value would have a sharp rim, which a correlation takes for part
 * of the scene. So holes are bridged by straight lines, and then relaxed towards their neighbours.
 */
#include "holes.h"

#include <math.h>

enum { RELAXATIONS = 16 };

/* A hot pixel lies above its neighbours by this many times their own range. */
#define HOT_HEIGHT 6

/* Whether a sample could be hot, going by two of its neighbours. That rules out most. */
static bool stands_out(const float *at, int64_t step)
{
    return 2 * *at - at[-step] - at[step] > (2 * HOT_HEIGHT + 1) * fabsf(at[-step] - at[step]);
}

/* Hot pixels stay in place while the scene moves. The brightest neighbour does not count, since it
 * may be hot too. A sample among equal neighbours is spared: it is a single photon in the dark. */
static void cool_hot_pixels(float *plane, int64_t width, int64_t height, int64_t row)
{
    const int64_t around[] = {-1, 1, -row, row, -row - 1, -row + 1, row - 1, row + 1};
    for (int64_t y = 1; y < height - 1; y++)
        for (float *at = plane + y * row + 1; at < plane + y * row + width - 1; at++) {
            if (!stands_out(at, 1) && !stands_out(at, row))
                continue;
            float low = INFINITY, high = -INFINITY, highest = -INFINITY;
            for (int k = 0; k < 8; k++) {
                const float other = at[around[k]], second = other < highest ? other : highest;
                low = other < low ? other : low;
                high = second > high ? second : high;
                highest = other > highest ? other : highest;
            }
            if (high > low && *at - high > HOT_HEIGHT * (high - low))
                *at = (low + high) / 2;
        }
}

/* Bridges each run of NaN in a line of samples that lie `step` apart, unless all are NaN. */
static void bridge(float *line, int64_t count, int64_t step)
{
    for (int64_t start = 0, end = 0; start < count; start = end + 1) {
        for (end = start; end < count && isnan(line[end * step]);)
            end++;
        if (end == start || end - start == count)
            continue;
        const float before = line[(start > 0 ? start - 1 : end) * step];
        const float after = end < count ? line[end * step] : before;
        for (int64_t i = start; i < end; i++)
            line[i * step] =
                before + (after - before) * (float)(i - start + 1) / (float)(end - start + 1);
    }
}

static void fill_holes(float *plane, int64_t width, int64_t height, int64_t row, uint8_t *is_hole)
{
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++)
            is_hole[y * width + x] = isnan(plane[y * row + x]);
        bridge(plane + y * row, width, 1);
    }
    for (int64_t x = 0; x < width; x++)
        bridge(plane + x, height, row);
    for (int count = 0; count < RELAXATIONS; count++)
        for (int64_t y = 0; y < height; y++)
            for (int64_t x = 0; x < width; x++) {
                float *at = plane + y * row + x;
                if (is_hole[y * width + x])
                    *at = 0.25F * (at[x > 0 ? -1 : 0] + at[x < width - 1] + at[y > 0 ? -row : 0] +
                                   at[y < height - 1 ? row : 0]);
            }
}

bool ht_level_plane(float *plane, const int64_t size[2], int64_t row, uint8_t *scratch)
{
    float low = INFINITY, high = -INFINITY;
    double sum = 0;
    int64_t count = 0;
    for (int64_t y = 0; y < size[1]; y++)
        for (float *at = plane + y * row; at < plane + y * row + size[0]; at++) {
            if (!isfinite(*at)) {
                *at = NAN;
                continue;
            }
            low = *at < low ? *at : low;
            high = *at > high ? *at : high;
            sum += *at;
            count++;
        }
    if (!(high > low))
        return false;
    const double mean = sum / (double)count, gain = 1 / ((double)high - low);
    for (int64_t y = 0; y < size[1]; y++)
        for (int64_t x = 0; x < size[0]; x++)
            plane[y * row + x] = (float)((plane[y * row + x] - mean) * gain);
    if (count < size[0] * size[1])
        fill_holes(plane, size[0], size[1], row, scratch);
    cool_hot_pixels(plane, size[0], size[1], row);
    return true;
}
