/* One rank of a small window. The host appends a selection network for the rows of a block.
 * `reaches` has the window's reach along each column and then each row, and `ranks` the index for
 * each count of valid samples. */

#define DEEP (2 * RADIUS_Z + 1)
#define AT(dx, dy, plane)                                                                          \
    ht_in(0, dx, dy, (plane) % DEEP - RADIUS_Z, (plane) / DEEP - RADIUS_T, band)
#if HT_GPU && !REAL_IS_INTEGER
#define LOW(a, b) fmin(a, b)
#define HIGH(a, b) fmax(a, b)
#else
#define LOW(a, b) (a < b ? a : b)
#define HIGH(a, b) (a > b ? a : b)
#endif
/* Which of two zeros is chosen depends on the place in the block, so the sum drops the sign. */
#define PUT(row, v) put(0, row, (v) + splat(0))

#define EACH_THROUGH(i, from, to) _Pragma("nounroll") for (int i = (from); i <= (to); i++)
#define EACH_SAMPLE                                                                                \
    EACH_THROUGH(plane, 0, PLANES - 1)                                                             \
        EACH_THROUGH(dy, -RADIUS_Y, RADIUS_Y)                                                      \
            for (int reach = DISK ? reaches[2 * RADIUS_X + 1 + RADIUS_Y + dy] : RADIUS_X,          \
                     dx = -reach;                                                                  \
                 dx <= reach; dx++)

//! [pass network]
#if MAY_BE_INVALID
real flawed = 0;
EACH_THROUGH(plane, 0, PLANES - 1)
    EACH_THROUGH(dy, -RADIUS_Y, RADIUS_Y + BLOCK_Y - 1)
        for (int dx = -RADIUS_X; dx <= RADIUS_X; dx++)
            flawed = is_valid(AT(dx, dy, plane)) ? flawed : splat(1);

/* A network needs a fixed count of samples. Without one, halve the range of values that holds the
 * rank, and move its ends in to samples. Each round drops at least one. */
if (any_lane(flawed != 0)) {
    EACH_THROUGH(row, 0, BLOCK_Y - 1) {
        real low = REAL_HIGHEST, high = REAL_LOWEST, count = 0;
        EACH_SAMPLE
        {
            real sample = AT(dx, row + dy, plane);
            low = sample < low ? sample : low;
            high = sample > high ? sample : high;
            count += is_valid(sample) ? splat(1) : splat(0);
        }
        real rank = lookup(ranks, to_whole(count));
        high = is_valid(in(0, row)) ? high : low;
        while (any_lane(low < high)) {
            real middle = low / 2 + high / 2, below = low, above = high;
            middle = middle > low && middle < high ? middle : low;
            count = 0;
            EACH_SAMPLE
            {
                real sample = AT(dx, row + dy, plane);
                real left = sample <= middle ? sample : low;
                real right = sample > middle ? sample : high;
                count += sample <= middle ? splat(1) : splat(0);
                below = HIGH(left, below);
                above = LOW(right, above);
            }
            high = count > rank ? below : high;
            low = count > rank ? low : above;
        }
        PUT(row, low);
    }
    return;
}
#endif
