/* One axis of a symmetric or antisymmetric correlation. `weights` runs from the centre outwards.
 * Reads bound it, so the outputs of a block share theirs. */

#define PAIR(ahead, behind) (ODD ? (ahead) - (behind) : (ahead) + (behind))
/* A short window has its radius built in. Longer ones share a program, in which that is 0. */
#if SHORT_RADIUS
#define RADIUS SHORT_RADIUS
#define UNROLL _Pragma("unroll")
#elif LANES == 1
#define RADIUS ((int)radius)
#define UNROLL _Pragma("unroll 16")
#else
#define RADIUS ((int)radius)
#define UNROLL _Pragma("unroll 5")
#endif

/* For outputs one step apart: two windows slide away from them, at one read each for a tap. */
#define SLIDE(count, SAMPLE)                                                                       \
    real sums[count], ahead[count], behind[count];                                                 \
    HT_EACH(k, count) {                                                                            \
        ahead[k] = behind[k] = SAMPLE(k);                                                          \
        sums[k] = ahead[k] * weights[0];                                                           \
    }                                                                                              \
    UNROLL for (int i = 1; i <= RADIUS; i++)                                                       \
    {                                                                                              \
        HT_EACH(k, (count)-1) {                                                                    \
            ahead[k] = ahead[k + 1];                                                               \
            behind[(count)-1 - k] = behind[(count)-2 - k];                                         \
        }                                                                                          \
        ahead[(count)-1] = SAMPLE((count)-1 + i);                                                  \
        behind[0] = SAMPLE(-i);                                                                    \
        HT_EACH(k, count)                                                                          \
            sums[k] = fma(PAIR(ahead[k], behind[k]), splat(weights[i]), sums[k]);                  \
    }

/* For `real`s side by side: SAMPLE(k, i) is the one i steps along the axis from output k. */
#define CORRELATE(count, SAMPLE)                                                                   \
    real sums[count];                                                                              \
    HT_EACH(k, count)                                                                              \
        sums[k] = SAMPLE(k, 0) * weights[0];                                                       \
    UNROLL for (int i = 1; i <= RADIUS; i++) HT_EACH(k, count) sums[k] =                           \
        fma(PAIR(SAMPLE(k, i), SAMPLE(k, -i)), splat(weights[i]), sums[k])

//! [pass across]
#define ACROSS(k, i) in((k)*LANES + (i), 0)
#if LANES == 1
#define COLUMN(i) in(i, 0)
SLIDE(BLOCK_X, COLUMN)
#elif SHORT_RADIUS
/* Taps that lie 8 apart go together, since neighbouring vectors then read the same samples. */
real sums[BLOCK_X / LANES];
HT_EACH(k, BLOCK_X / LANES)
    sums[k] = ACROSS(k, 0) * weights[0];
HT_EACH(rest, 5)
    HT_EACH(k, BLOCK_X / LANES)
        HT_EACH(eights, 5) {
            const int tap = rest + 8 * (eights - 2), i = tap < 0 ? -tap : tap;
            if (i <= RADIUS && (tap > 0 || rest % 4))
                sums[k] = fma(PAIR(ACROSS(k, i), ACROSS(k, -i)), splat(weights[i]), sums[k]);
        }
#else
CORRELATE(BLOCK_X / LANES, ACROSS);
#endif
HT_EACH(k, BLOCK_X / LANES)
    put(k *LANES, 0, sums[k]);

//! [pass down]
#define ROW(i) in(0, i)
SLIDE(BLOCK_Y, ROW)
HT_EACH(k, BLOCK_Y)
    put(0, k, sums[k]);

//! [pass through]
#define THROUGH(k, i) ht_in(0, (k)*LANES, 0, IN_TIME ? 0 : (i), IN_TIME ? (i) : 0, band)
CORRELATE(BLOCK_X / LANES, THROUGH);
HT_EACH(k, BLOCK_X / LANES)
    put(k *LANES, 0, sums[k]);
