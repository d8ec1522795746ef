/* Minima or, if GREATEST, maxima over windows. */

#if GREATEST
#define BEST(a, b) greater(a, b)
#else
#define BEST(a, b) lesser(a, b)
#endif
#define EACH(k, from, to) _Pragma("unroll") for (int k = (from); k < (to); k++)
#define SIDE (2 * RADIUS + 1)
#define ACROSS (BLOCK_X / LANES)

/* Van Herk's method: calls EMIT(k, v) with the best of UNIT(k) to UNIT(k + length - 1), for each k
 * below `count`. That is the end of one stretch of `length` units, and the start of the next. */
#define SLIDE(count, length, UNIT, EMIT)                                                           \
    EACH(stretch, 0, ((count) + (length)-1) / (length))                                            \
    {                                                                                              \
        const int start = stretch * (length);                                                      \
        real ends[length], next;                                                                   \
        ends[(length)-1] = UNIT(start + (length)-1);                                               \
        EACH(i, 2, (length) + 1)                                                                   \
        ends[(length)-i] = BEST(UNIT(start + (length)-i), ends[(length)-i + 1]);                   \
        EMIT(start, ends[0]);                                                                      \
        EACH(i, 1, (length) < (count) ? (length) : (count)) if (start + i < (count))               \
        {                                                                                          \
            real unit = UNIT(start + (length) + i - 1);                                            \
            next = i == 1 ? unit : BEST(unit, next);                                               \
            EMIT(start + i, BEST(ends[i], next));                                                  \
        }                                                                                          \
    }

//! [pass down]
#define ROW(k) in(0, (k)-RADIUS)
#define PUT_ROW(k, v) put(0, k, v)
SLIDE(BLOCK_Y, SIDE, ROW, PUT_ROW)

//! [pass across]
/* A window is whole units of LANES samples, which the `real`s of a block share, and a rest. */
#define UNITS (SIDE / LANES)
#define REST (SIDE % LANES)
real units[ACROSS + UNITS], rests[ACROSS + UNITS];
EACH(k, 0, ACROSS + UNITS - (REST == 0))
{
    real best = in(k * LANES - RADIUS, 0);
    EACH(i, 1, REST) best = BEST(best, in(k * LANES - RADIUS + i, 0));
    rests[k] = best;
    if (UNITS && k < ACROSS + UNITS - 1) {
        EACH(i, REST ? REST : 1, LANES) best = BEST(best, in(k * LANES - RADIUS + i, 0));
    }
    units[k] = best;
}
#if UNITS
#define UNIT(k) units[k]
#define PUT_WITH_REST(k, v) put((k)*LANES, 0, REST ? BEST(v, rests[REST ? (k) + UNITS : 0]) : (v))
SLIDE(ACROSS, UNITS, UNIT, PUT_WITH_REST)
#else
EACH(k, 0, ACROSS) put(k *LANES, 0, rests[k]);
#endif

//! [pass taps]
/* `offsets` has x, y and z for each tap. */
#define TAP(i, k)                                                                                  \
    in_any(0, offsets[3 * (i)] + (k)*LANES, offsets[3 * (i) + 1], offsets[3 * (i) + 2], band)
real best[ACROSS];
EACH(k, 0, ACROSS) best[k] = TAP(0, k);
#pragma unroll 2
for (int i = 1; i < TAPS; i++)
    EACH(k, 0, ACROSS) best[k] = BEST(best[k], TAP(i, k));
EACH(k, 0, ACROSS) put(k *LANES, 0, best[k]);

//! [pass either]
return BEST(in(0, 0), in_from(1, 0, 0));

//! [pass finish]
/* Which of two zeros is chosen depends on the place in the block, so the sum drops the sign. */
#if MAY_BE_INVALID
return is_valid(in_from(1, 0, 0)) ? in(0, 0) + splat(0) : INVALID;
#else
return in(0, 0) + splat(0);
#endif
