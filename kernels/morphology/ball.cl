/* The rolling ball. The small image has a pixel for each cell of ACROSS x DOWN, and a margin of
 * MARGIN_X and MARGIN_Y. It is infinite where it has no sample, which no ball can touch. `sides`
 * holds the width and height of the image, and then those of the small one without its margin. */

#define IS_FINITE(v) (fabs(v) < INFINITY)
#define RUN (BLOCK_X / LANES)
#define EACH_HEIGHT(action)                                                                        \
    for (int dy = -REACH_Y, i = 0; dy <= REACH_Y; dy++)                                            \
        for (int dx = -REACH_X; dx <= REACH_X; dx++, i++)                                          \
            HT_EACH(k, RUN) {                                                                      \
                const real sample = in(k * LANES + dx, dy);                                        \
                action;                                                                            \
            }

//! [pass smooth]
const real centre = in(0, 0);
real sum = 0;
HT_EACH(k, 9) {
    const real sample = in(k % 3 - 1, k / 3 - 1);
    sum += IS_FINITE(sample) ? sample : centre;
}
return sum * ((scalar)1 / 9);

//! [pass shrink]
const whole left = (xs - MARGIN_X) * ACROSS;
const int top = (y - MARGIN_Y) * DOWN;
real least = INFINITY;
if (!WRAPS_Y && (top < 0 || top >= sides[1]))
    return least;
for (int row = 0; row < DOWN; row++)
    HT_EACH(k, ACROSS) {
        const real sample =
            in_pixel(left + k, WRAPS_Y ? top + row : min(top + row, sides[1] - 1)) * sense;
        least = IS_FINITE(sample) && sample < least ? sample : least;
    }
if (WRAPS_X)
    return least;
/* This has the sign bit of both distances to an edge. */
return to_real(left | (sides[0] - 1 - left)) < 0 ? splat(INFINITY) : least;

/* How high the ball's centre can rise here. */
//! [pass lift]
real centres[RUN];
HT_EACH(k, RUN)
    centres[k] = INFINITY;
EACH_HEIGHT(centres[k] = sample - heights[i] < centres[k] ? sample - heights[i] : centres[k])
HT_EACH(k, RUN)
    put(k *LANES, 0, centres[k]);

/* The highest that any ball reaches here. */
//! [pass trace]
real tops[RUN];
HT_EACH(k, RUN)
    tops[k] = -INFINITY;
EACH_HEIGHT(tops[k] = sample + heights[i] > tops[k] ? sample + heights[i] : tops[k])
HT_EACH(k, RUN)
    put(k *LANES, 0, IS_FINITE(in_from(1, k *LANES, 0)) ? tops[k] : splat(INFINITY));

/* Linear between the centres of cells, and on beyond the outermost ones. A cell that has no sample
 * counts as the pixel's own. */
//! [pass enlarge]
#define CELL(column, row) in_pixel((column) + MARGIN_X, (row) + MARGIN_Y)
#define OR_OWN(value) (IS_FINITE(value) ? value : own)
real own = CELL(xs / ACROSS, y / DOWN);
own = IS_FINITE(own) ? own : splat(0);
#if ACROSS * DOWN == 1
return own;
#else
whole left = (xs + (ACROSS - ACROSS / 2)) / ACROSS - 1;
int top = (y + (DOWN - DOWN / 2)) / DOWN - 1;
if (!WRAPS_X)
    left = max(min(left, (whole)(sides[2] - 2)), (whole)(0));
if (!WRAPS_Y)
    top = max(min(top, sides[3] - 2), 0);
const real right = (to_real(xs - left * ACROSS) + 0.5f) * (1.0f / ACROSS) - 0.5f;
const scalar below = (y - top * DOWN + 0.5f) * (1.0f / DOWN) - 0.5f;
real lines[2];
HT_EACH(k, 2) {
    const real before = CELL(left, top + k), after = CELL(left + 1, top + k);
    lines[k] = OR_OWN(before) * (1 - right) + OR_OWN(after) * right;
}
return lines[0] * (1 - below) + lines[1] * below;
#endif

//! [pass finish]
const real sample = in(0, 0), background = in_from(1, 0, 0) * sense;
const real result = SUBTRACTS ? sample - background + level : background;
if (band == ALPHA)
    return sample;
return !is_valid(sample)  ? sample
       : result < lowest  ? splat(lowest)
       : result > highest ? splat(highest)
                          : result;
