/* Minima or, if GREATEST, maxima over windows. */

#if GREATEST
#define BEST(a, b) greater(a, b)
#else
#define BEST(a, b) lesser(a, b)
#endif
/* A short window has its radius built in. Longer ones share a program, in which that is 0. */
#if SHORT_RADIUS
#define RADIUS SHORT_RADIUS
#else
#define RADIUS ((int)radius)
#endif
#define SIDE (2 * RADIUS + 1)
#define ACROSS (BLOCK_X / LANES)

/* Van Herk's method: calls EMIT(k, v) with the best of UNIT(k) to UNIT(k + length - 1), for each k
 * below `count`. That is the end of one stretch of `length` units, and the start of the next. */
#define SLIDE(count, length, UNIT, EMIT)                                                           \
    HT_EACH(stretch, ((count) + (length)-1) / (length)) {                                          \
        const int start = stretch * (length);                                                      \
        real ends[length], next;                                                                   \
        ends[(length)-1] = UNIT(start + (length)-1);                                               \
        HT_EACH(i, (length)-1)                                                                     \
            ends[(length)-2 - i] = BEST(UNIT(start + (length)-2 - i), ends[(length)-1 - i]);       \
        EMIT(start, ends[0]);                                                                      \
        HT_EACH(i, (length) < (count) ? (length) : (count))                                        \
            if (i > 0 && start + i < (count)) {                                                    \
                real unit = UNIT(start + (length) + i - 1);                                        \
                next = i == 1 ? unit : BEST(unit, next);                                           \
                EMIT(start + i, BEST(ends[i], next));                                              \
            }                                                                                      \
    }

/* The same for a length that is not known here, and is no less than `count`. All the windows then
 * share the units in the middle. */
#define SLIDE_LONG(count, length, UNIT, EMIT)                                                      \
    {                                                                                              \
        real ends[count], next;                                                                    \
        ends[(count)-1] = UNIT((count)-1);                                                         \
        _Pragma("unroll 2") for (int i = (count); i < (length); i++) ends[(count)-1] =             \
            BEST(UNIT(i), ends[(count)-1]);                                                        \
        HT_EACH(i, (count)-1)                                                                      \
            ends[(count)-2 - i] = BEST(UNIT((count)-2 - i), ends[(count)-1 - i]);                  \
        EMIT(0, ends[0]);                                                                          \
        HT_EACH(i, (count)-1) {                                                                    \
            const real unit = UNIT((length) + i);                                                  \
            next = i == 0 ? unit : BEST(unit, next);                                               \
            EMIT(i + 1, BEST(ends[i + 1], next));                                                  \
        }                                                                                          \
    }

/* The lanes of `a` and then `b`, from the given one on. */
static inline real shifted(real a, real b, int from)
{
    union {
        real all;
        scalar lane[LANES];
    } head = {a}, tail = {b}, result;
    HT_EACH(i, LANES)
        result.lane[i] =
            i + from < LANES ? head.lane[(i + from) % LANES] : tail.lane[(i + from) % LANES];
    return result.all;
}

//! [pass down]
#define ROW(k) in(0, (k)-RADIUS)
#define PUT_ROW(k, v) put(0, k, v)
#if SHORT_RADIUS
SLIDE(BLOCK_Y, SIDE, ROW, PUT_ROW)
#else
SLIDE_LONG(BLOCK_Y, SIDE, ROW, PUT_ROW)
#endif

//! [pass across]
real best[ACROSS + 1];
#if SHORT_RADIUS && 2 * SHORT_RADIUS + 1 < LANES
HT_EACH(k, ACROSS) {
    best[k] = in(k * LANES - RADIUS, 0);
    HT_EACH(i, SIDE - 1)
        best[k] = BEST(best[k], in(k * LANES - RADIUS + i + 1, 0));
}
#else
/* A window is runs of LANES samples, end to end but for the last. First comes the best of their
 * starts, and then each lane takes in those after it: shuffles are quicker than unaligned reads. */
#define RUN(k) in((k)*LANES - RADIUS, 0)
#define LAST_RUN(k) in((k)*LANES + RADIUS + 1 - LANES, 0)
#define KEEP(k, v) best[k] = LANES > 1 ? BEST(v, LAST_RUN(k)) : (v)
#if SHORT_RADIUS
SLIDE(ACROSS, SIDE / LANES, RUN, KEEP)
#elif LANES == 1
SLIDE_LONG(ACROSS, SIDE, RUN, KEEP)
#else
HT_EACH(k, ACROSS)
    best[k] = LAST_RUN(k);
_Pragma("nounroll") for (int i = 0; i < SIDE / LANES; i++)
    HT_EACH(k, ACROSS) best[k] = BEST(best[k], RUN(k + i));
#endif
#if LANES > 1
/* The `real` past the block is read a sample early, since its last lane lies outside the halo. */
real past = in(BLOCK_X + RADIUS - LANES, 0);
for (int k = 0; k < SIDE / LANES; k++)
    past = BEST(past, in(BLOCK_X + k * LANES - RADIUS - 1, 0));
best[ACROSS] = shifted(past, past, 1);
HT_EACH(bit, 4)
    if (1 << bit < LANES)
        HT_EACH(k, ACROSS + 1)
            best[k] = BEST(best[k], shifted(best[k], best[k < ACROSS ? k + 1 : k], 1 << bit));
#endif
#endif
HT_EACH(k, ACROSS)
    put(k *LANES, 0, best[k]);

//! [pass taps]
/* `offsets` has x, y, z and t for each tap. */
#define TAP(i, k)                                                                                  \
    ht_in(0, offsets[4 * (i)] + (k)*LANES, offsets[4 * (i) + 1], offsets[4 * (i) + 2],             \
          offsets[4 * (i) + 3], band)
real best[ACROSS];
HT_EACH(k, ACROSS)
    best[k] = TAP(0, k);
#pragma unroll 2
for (int i = 1; i < TAPS; i++)
    HT_EACH(k, ACROSS)
        best[k] = BEST(best[k], TAP(i, k));
HT_EACH(k, ACROSS)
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
