/* Sums over long windows, one axis at a time. A window is pieced together from shorter ones: input
 * 1 holds windows of SPAN1 samples and input 2 of SPAN2, if there are that many LEVELS. Nothing is
 * ever subtracted, so a sum depends on no sample outside its window. */

/* The shortest windows have their radius built in. Others share a program, in which that is -1. */
#if SHORT_RADIUS >= 0
#define RADIUS SHORT_RADIUS
#else
#define RADIUS ((int)radius)
#endif
#define SPAN1 ((int)span1)
#define SPAN2 ((int)span2)

#ifdef DISK
#define EACH_PIECE(span) for (; at + (span) <= end; at += (span))
#elif SHORT_RADIUS >= 0 && LEVELS == 1
#define EACH_PIECE(span) _Pragma("unroll") for (; at + (span) <= end; at += (span))
#else
#define EACH_PIECE(span) _Pragma("unroll 4") for (; at + (span) <= end; at += (span))
#endif

#if LEVELS > 2
#define COVER2(TAKE)                                                                               \
    EACH_PIECE(SPAN2)                                                                              \
    TAKE(2, at + SPAN2 / 2)
#else
#define COVER2(TAKE)
#endif
#if LEVELS > 1
#define COVER1(TAKE)                                                                               \
    EACH_PIECE(SPAN1)                                                                              \
    TAKE(1, at + SPAN1 / 2)
#else
#define COVER1(TAKE)
#endif
/* Calls TAKE(level, centre) for pieces that cover the offsets from `first` to `last` once. */
#define COVER(first, last, TAKE)                                                                   \
    {                                                                                              \
        int at = (first), end = (last) + 1;                                                        \
        COVER2(TAKE);                                                                              \
        COVER1(TAKE);                                                                              \
        EACH_PIECE(1)                                                                              \
            TAKE(0, at);                                                                           \
    }

/* Adds to each of `sums`, one for each row of the block, the rows within `reach` of it that not all
 * of them share. The windows must overlap. */
#define ADD_ENDS(reach, ROW)                                                                       \
    {                                                                                              \
        real above = 0, below = 0;                                                                 \
        HT_EACH(k, BLOCK_Y - 1) {                                                                  \
            above += ROW(BLOCK_Y - 2 - k - (reach));                                               \
            below += ROW(k + 1 + (reach));                                                         \
            sums[BLOCK_Y - 2 - k] += above;                                                        \
            sums[k + 1] += below;                                                                  \
        }                                                                                          \
    }

#define ALONG(level, dx, i, b)                                                                     \
    ht_in(level, (dx) + (AXIS == 0 ? (i) : 0), AXIS == 1 ? (i) : 0, AXIS == 2 ? (i) : 0,           \
          AXIS == 3 ? (i) : 0, b)
#define FINISHED(sum) (DIVIDES ? (sum) / divisor : (sum))

//! [pass sum]
#define ADD(level, i)                                                                              \
    HT_EACH(k, BLOCK_X / LANES)                                                                    \
    sums[k] += ALONG(level, k * LANES, i, band)
real sums[BLOCK_X / LANES] = {0};
COVER(-RADIUS, RADIUS, ADD)
HT_EACH(k, BLOCK_X / LANES)
    put(k *LANES, 0, FINISHED(sums[k]));

/* The rows of a block share most of their windows. */
//! [pass sum_down]
#define ADD(level, i) shared += in_from(level, 0, i)
#define ROW(i) in(0, i)
real shared = 0, sums[BLOCK_Y];
COVER(BLOCK_Y - 1 - RADIUS, RADIUS, ADD)
HT_EACH(k, BLOCK_Y)
    sums[k] = shared;
ADD_ENDS(RADIUS, ROW)
HT_EACH(k, BLOCK_Y)
    put(0, k, FINISHED(sums[k]));

/* The same for each pair of a disk's columns, which reach `reaches[dx]` rows up and down. */
//! [pass disk]
#define PAIR(level, i) (in_from(level, -dx, i) + (dx ? in_from(level, dx, i) : splat(0)))
#define ADD(level, i) column += PAIR(level, i)
#define ROW(i) PAIR(0, i)
real shared = 0, sums[BLOCK_Y] = {0};
for (int dx = WIDE; dx >= 0; dx--) {
    int reach = reaches[dx];
    if (2 * reach < BLOCK_Y) {
        for (int i = -reach; i <= reach; i++)
            HT_EACH(k, BLOCK_Y)
                sums[k] += ROW(k + i);
        continue;
    }
    real column = 0;
    COVER(BLOCK_Y - 1 - reach, reach, ADD)
    shared += column;
    ADD_ENDS(reach, ROW)
}
HT_EACH(k, BLOCK_Y)
    put(0, k, (sums[k] + shared) / divisor);

/* Mean and variance. A window is four groups of bands: an origin near its mean, the sums of its
 * samples' distances from that and of their squares, and its weight. Distances are small however
 * large the samples, so nothing cancels. Input 0 is such windows too, or else SAMPLES. The LAST
 * pass makes two groups: the mean and the variance. */
//! [pass moments]
#define GROUP(level, i, group) ALONG(level, 0, i, (group)*SAMPLE_BANDS + b)
#define IS_SAMPLE(level) (SAMPLES && level == 0)
#define WEIGHTED (MAY_BE_INVALID || ALPHA >= 0)
#define OPACITY(i) (ALPHA >= 0 ? greater(ALONG(0, 0, i, ALPHA), splat(0)) : splat(count0))
#define READ(level, i)                                                                             \
    real value = GROUP(level, i, 0);                                                               \
    real weight = !WEIGHTED          ? splat(count##level)                                         \
                  : IS_SAMPLE(level) ? (is_valid(value) ? OPACITY(i) : splat(0))                   \
                                     : GROUP(level, i, 3);                                         \
    if (WEIGHTED && IS_SAMPLE(level))                                                              \
    value = weight > 0 ? value : splat(0)
#define ADD_VALUE(level, i)                                                                        \
    {                                                                                              \
        READ(level, i);                                                                            \
        origin = fma(weight, value, origin);                                                       \
        total += weight;                                                                           \
    }
#define ADD_DISTANCE(level, i)                                                                     \
    {                                                                                              \
        READ(level, i);                                                                            \
        real shift = value - origin, moved = weight * shift;                                       \
        if (IS_SAMPLE(level)) {                                                                    \
            squares = fma(shift, moved, squares);                                                  \
        } else {                                                                                   \
            moved += GROUP(level, i, 1);                                                           \
            squares += fma(shift, moved + GROUP(level, i, 1), GROUP(level, i, 2));                 \
        }                                                                                          \
        distances += moved;                                                                        \
    }
#pragma nounroll
for (int b = 0; b < SAMPLE_BANDS; b++) {
    real origin = 0, total = 0, distances = 0, squares = 0;
    COVER(-RADIUS, RADIUS, ADD_VALUE)
    real share = total > 0 ? 1 / total : splat(0);
    origin *= share;
    COVER(-RADIUS, RADIUS, ADD_DISTANCE)
#if LAST
    real offset = distances * share, variance = fma(-offset, distances, squares) * share;
    put_band(b, origin + offset);
    put_band(SAMPLE_BANDS + b, variance < 0 ? splat(0) : variance);
#else
    put_band(b, origin);
    put_band(SAMPLE_BANDS + b, distances);
    put_band(2 * SAMPLE_BANDS + b, squares);
    if (WEIGHTED)
        put_band(3 * SAMPLE_BANDS + b, total);
#endif
}
