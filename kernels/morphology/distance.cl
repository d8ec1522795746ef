/* The exact Euclidean distance transform: down columns, and then across rows. */

#define ACROSS (BLOCK_X / LANES)

//! [pass seed]
return in(0, 0) == 0 ? splat(0) : splat(INFINITY);

//! [pass down]
/* The input is right for distances below STRIDE. */
real best = in(0, 0);
#pragma unroll
for (int i = STRIDE; i < REACH + STRIDE; i += STRIDE) {
    int offset = i < REACH ? i : REACH;
    best = lesser(best, lesser(in(0, -offset), in(0, offset)) + offset);
}
return best;

//! [pass across]
/* Gives squares. The search ends where no farther column can be nearer. */
real best[ACROSS];
HT_EACH(k, ACROSS)
    best[k] = in(k * LANES, 0) * in(k * LANES, 0);
for (int start = 1; start <= RADIUS; start += 8) {
    /* Past the tile a block may hold NaN, which `greater` need not pass over. */
    real worst = 0;
    HT_EACH(k, ACROSS)
        worst = best[k] > worst ? best[k] : worst;
    if (!any_lane(worst > (scalar)(start * start)))
        break;
    for (int i = start; i < start + 8 && i <= RADIUS; i++)
        HT_EACH(k, ACROSS) {
            real down = lesser(in(k * LANES - i, 0), in(k * LANES + i, 0));
            best[k] = lesser(best[k], down * down + (scalar)(i * i));
        }
}
HT_EACH(k, ACROSS)
    put(k *LANES, 0, best[k]);

//! [pass with_alpha]
return in_from(1, 0, 0);

//! [pass root]
return is_valid(in(0, 0)) ? lesser(sqrt(in_from(1, 0, 0)), splat(limit)) : INVALID;
