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
    EACH(stretch, 0, ((count) + (length)-1) / (length)) {                                          \
        const int start = stretch * (length);                                                      \
        real ends[length], next;                                                                   \
        ends[(length)-1] = UNIT(start + (length)-1);                                               \
        EACH(i, 2, (length) + 1)                                                                   \
            ends[(length)-i] = BEST(UNIT(start + (length)-i), ends[(length)-i + 1]);               \
        EMIT(start, ends[0]);                                                                      \
        EACH(i, 1, (length) < (count) ? (length) : (count))                                        \
            if (start + i < (count)) {                                                             \
                real unit = UNIT(start + (length) + i - 1);                                        \
                next = i == 1 ? unit : BEST(unit, next);                                           \
                EMIT(start + i, BEST(ends[i], next));                                              \
            }                                                                                      \
    }

/* The lanes of `a` and then `b`, from the given one on. */
static inline real shifted(real a, real b, int from)
{
    union {
        real all;
        scalar lane[LANES];
    } head = {a}, tail = {b}, result;
    EACH(i, 0, LANES)
        result.lane[i] =
            i + from < LANES ? head.lane[(i + from) % LANES] : tail.lane[(i + from) % LANES];
    return result.all;
}

//! [pass down]
#define ROW(k) in(0, (k)-RADIUS)
#define PUT_ROW(k, v) put(0, k, v)
SLIDE(BLOCK_Y, SIDE, ROW, PUT_ROW)

//! [pass across]
real best[ACROSS + 1];
#if SIDE < LANES
EACH(k, 0, ACROSS) {
    best[k] = in(k * LANES - RADIUS, 0);
    EACH(i, 1, SIDE)
        best[k] = BEST(best[k], in(k * LANES - RADIUS + i, 0));
}
#else
/* A window is runs of LANES samples, end to end but for the last. First comes the best of their
 * starts, and then each lane takes in those after it: shuffles are quicker than unaligned reads. */
#define RUN(k) in((k)*LANES - RADIUS, 0)
#define LAST_RUN(k) in((k)*LANES + RADIUS + 1 - LANES, 0)
#define KEEP(k, v) best[k] = LANES > 1 ? BEST(v, LAST_RUN(k)) : (v)
SLIDE(ACROSS, SIDE / LANES, RUN, KEEP)
#if LANES > 1
/* The `real` past the block is read a sample early, since its last lane lies outside the halo. */
real past = in(BLOCK_X + RADIUS - LANES, 0);
EACH(k, 0, SIDE / LANES)
    past = BEST(past, in(BLOCK_X + k * LANES - RADIUS - 1, 0));
best[ACROSS] = shifted(past, past, 1);
EACH(bit, 0, 4)
    if (1 << bit < LANES)
        EACH(k, 0, ACROSS + 1)
            best[k] = BEST(best[k], shifted(best[k], best[k < ACROSS ? k + 1 : k], 1 << bit));
#endif
#endif
EACH(k, 0, ACROSS)
    put(k *LANES, 0, best[k]);

//! [pass taps]
/* `offsets` has x, y and z for each tap. */
#define TAP(i, k)                                                                                  \
    in_any(0, offsets[3 * (i)] + (k)*LANES, offsets[3 * (i) + 1], offsets[3 * (i) + 2], band)
real best[ACROSS];
EACH(k, 0, ACROSS)
    best[k] = TAP(0, k);
#pragma unroll 2
for (int i = 1; i < TAPS; i++)
    EACH(k, 0, ACROSS)
        best[k] = BEST(best[k], TAP(i, k));
EACH(k, 0, ACROSS)
    put(k *LANES, 0, best[k]);

//! [pass either]
return BEST(in(0, 0), in_from(1, 0, 0));

//! [pass finish]
/* Which of two zeros is chosen depends on the place in the block, so the sum drops the sign. */
#if MAY_BE_INVALID
return is_valid(in_from(1, 0, 0)) ? in(0, 0) + splat(0) : INVALID;
#else
return in(0, 0) + splat(0);
#endif
