/* One axis of a symmetric or antisymmetric correlation. `weights` runs from the centre outwards. */

#define PAIR(ahead, behind) (ODD ? (ahead) - (behind) : (ahead) + (behind))
#if RADIUS <= 16 || (LANES == 1 && RADIUS <= 40)
#define EACH_TAP _Pragma("unroll") for (int i = 1; i <= RADIUS; i++)
#else
#define EACH_TAP _Pragma("unroll 8") for (int i = 1; i <= RADIUS; i++)
#endif
#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

/* SAMPLE(k, i) is the sample i steps along the axis from output k. */
#define CORRELATE(count, SAMPLE)                                                                   \
    real sums[count];                                                                              \
    EACH(k, count)                                                                                 \
        sums[k] = SAMPLE(k, 0) * weights[0];                                                       \
    EACH_TAP                                                                                       \
    EACH(k, count)                                                                                 \
    sums[k] = fma(PAIR(SAMPLE(k, i), SAMPLE(k, -i)), splat(weights[i]), sums[k])

//! [pass across]
#define ACROSS(k, i) in((k)*LANES + (i), 0)
CORRELATE(BLOCK_X / LANES, ACROSS);
EACH(k, BLOCK_X / LANES)
    put(k *LANES, 0, sums[k]);

//! [pass down]
#define DOWN(k, i) in(0, (k) + (i))
CORRELATE(BLOCK_Y, DOWN);
EACH(k, BLOCK_Y)
    put(0, k, sums[k]);

//! [pass through]
#define THROUGH(k, i) in_any(0, (k)*LANES, 0, i, band)
CORRELATE(BLOCK_X / LANES, THROUGH);
EACH(k, BLOCK_X / LANES)
    put(k *LANES, 0, sums[k]);
