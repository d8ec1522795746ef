/* D8 flow directions. This file settles what the heights near a cell decide, and flats.c the rest.
 */
#include <math.h>
#include <string.h>

#include "flats.h"

enum { BLOCK_SIDE = 1024, BYTES_PER_PIXEL = 20 };
/* The pixels whose slopes are found at once. */
enum { RUN = 32 };
/* Keeps a row of pixels on the pole from having no width. */
#define LEAST_SHRINKAGE 1e-9

/* Compilers do not vectorise a choice between doubles by themselves, since it might trap. */
typedef double two_doubles __attribute__((vector_size(16)));
typedef int64_t two_integers __attribute__((vector_size(16)));

static two_integers choose(two_integers mask, two_integers chosen, two_integers otherwise)
{
    return otherwise ^ (mask & (chosen ^ otherwise));
}

typedef struct terrain {
    ht_compass compass;
    double ground[6];
    double unit_radians; /* 0 unless the grid is of longitude and latitude */
} terrain;

/* The distances from a pixel to its neighbours, all in one unit. */
static void measure(const terrain *self, int64_t x, int64_t y, double lengths[HT_DIRECTIONS])
{
    const double *g = self->ground;
    double northing = g[3] + ((double)x + 0.5) * g[4] + ((double)y + 0.5) * g[5];
    double shrinkage = fmax(fabs(cos(northing * self->unit_radians)), LEAST_SHRINKAGE);
    for (int k = 0; k < HT_DIRECTIONS; k++) {
        int across = self->compass.x[k], down = self->compass.y[k];
        lengths[k] = hypot((across * g[1] + down * g[2]) * shrinkage, across * g[4] + down * g[5]);
    }
}

/* The steepest way down from each of RUN pixels, or HT_FLAT if there is none. Slopes are quotients
 * and not products, so that drops of 3 over 30 m and 5 over 50 m are an exact tie. */
static void find_steepest(const double *heights, const int64_t offsets[HT_DIRECTIONS],
                          const double lengths[HT_DIRECTIONS], uint8_t states[RUN])
{
    for (int i = 0; i < RUN; i += 2) {
        two_doubles centre, neighbour, steepest = {0, 0};
        two_integers best = {HT_FLAT, HT_FLAT};
        memcpy(&centre, heights + i, sizeof centre);
#pragma GCC unroll 8
        for (int k = 0; k < HT_DIRECTIONS; k++) {
            memcpy(&neighbour, heights + i + offsets[k], sizeof neighbour);
            two_doubles slope = (centre - neighbour) / lengths[k];
            two_integers steeper = slope > steepest;
            steepest = (two_doubles)choose(steeper, (two_integers)slope, (two_integers)steepest);
            best = choose(steeper, (two_integers){k, k}, best);
        }
        states[i] = (uint8_t)best[0];
        states[i + 1] = (uint8_t)best[1];
    }
}

/* The state of a cell that has no lower neighbour. */
static uint8_t find_edge(const double *height, const int64_t offsets[HT_DIRECTIONS])
{
    if (isnan(*height))
        return HT_NO_HEIGHT;
    for (int k = 0; k < HT_DIRECTIONS; k++)
        if (isnan(height[offsets[k]]))
            return (uint8_t)k;
    return HT_FLAT;
}

static uint8_t find_way_out(const double *height, const uint8_t *state,
                            const int64_t offsets[HT_DIRECTIONS])
{
    unsigned ways = 0;
#pragma GCC unroll 8
    for (int k = 0; k < HT_DIRECTIONS; k++)
        ways |= ((state[offsets[k]] < HT_DIRECTIONS) & (height[offsets[k]] == *height)) << k;
    return ways ? HT_BESIDE_WAY_OUT + __builtin_ctz(ways) : HT_FLAT;
}

/* Fills in a row of `states`, which lie like the heights, with one pixel beyond each end. */
static void descend_row(const ht_block *block, const int64_t offsets[HT_DIRECTIONS], int64_t y,
                        uint8_t *states)
{
    const terrain *self = block->user;
    const double *heights = (const double *)block->in[0] + y * block->row;
    const bool latitude_varies = self->unit_radians != 0 && self->ground[4] != 0;
    const int64_t end = block->width + 1, pace = latitude_varies ? 1 : RUN;
    double lengths[HT_DIRECTIONS];
    states += y * block->row;
    for (int64_t x = -1; x < end; x += pace) {
        uint8_t run[RUN];
        if (x < 0 || latitude_varies)
            measure(self, block->x + x, block->y + y, lengths);
        find_steepest(heights + x, offsets, lengths, run);
        memcpy(states + x, run, end - x < pace ? end - x : pace);
    }
    for (int64_t x = -1; x < end; x++)
        if (states[x] == HT_FLAT)
            states[x] = find_edge(heights + x, offsets);
}

static bool paint_states(ht_block *block)
{
    const terrain *self = block->user;
    const double *heights = block->in[0];
    uint8_t *states = (uint8_t *)block->scratch + block->row + 1;
    int64_t offsets[HT_DIRECTIONS];
    for (int k = 0; k < HT_DIRECTIONS; k++)
        offsets[k] = self->compass.y[k] * block->row + self->compass.x[k];
    descend_row(block, offsets, -1, states);
    descend_row(block, offsets, 0, states);
    for (int64_t y = 0, width = block->width; y < block->height; y++) {
        descend_row(block, offsets, y + 1, states);
        uint8_t *out = (uint8_t *)block->out + y * block->out_row;
        for (int64_t x = 0, at = y * block->row; x < width; x++, at++)
            out[x] = states[at] == HT_FLAT ? find_way_out(heights + at, states + at, offsets)
                                           : states[at];
    }
    return true;
}

static const ht_image *build(ht_step *step)
{
    const ht_image *input = step->inputs[0];
    terrain *self = step->keep(step, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (terrain){.compass = ht_compass_of(input), .ground = {0, 1, 0, 0, 0, -1}};
    if (input->georeferenced) {
        memcpy(self->ground, input->ground, sizeof self->ground);
        self->unit_radians = input->unit_degrees * (M_PI / 180);
    }
    if (!isnormal(self->ground[1] * self->ground[5] - self->ground[2] * self->ground[4]))
        return step->refuse(step, NULL,
                            "the georeferencing of %s gives its pixels no area; correct it",
                            step->input_names[0]);
    const ht_grid *grid = ht_flow_grid(step, BLOCK_SIDE, BYTES_PER_PIXEL);
    if (!grid)
        return NULL;
    const ht_image *states = ht_flow_paint(step, (ht_host_pass){.name = "descent",
                                                                .grid = grid,
                                                                .inputs = {{input, HT_AS_DOUBLE}},
                                                                .halo = {2, 2},
                                                                .scratch = 1,
                                                                .run = paint_states,
                                                                .user = self,
                                                                .stores = HT_UINT8});
    ht_image *result = states ? ht_drain_flats(step, grid, states) : NULL;
    if (result)
        result->categorical = result->classes = true;
    return result;
}

const ht_filter ht_flowdir_filter = {
    .name = "flowdir",
    .summary = "The neighbour to which water flows from each cell (D8)",
    .help = "The result is uint8, in ESRI's codes: 1 east, 2 south-east, 4 south, 8 south-west, 16 "
            "west, 32 north-west, 64 north and 128 north-east, with 255 for nodata. Each plane and "
            "band is taken alone."
            "\n\nWater takes the steepest way down. A cell with no lower neighbour drains over the "
            "image's edge or into nodata if it lies beside them, even on a grid that goes round "
            "the globe. Otherwise it drains across its flat, by the fewest steps to an equally "
            "high cell that has a way down or out. Ties go east, south, west, north, south-east, "
            "south-west, north-west, north-east, in that order. A pit or flat with no way out is "
            "0, and `fillsinks` before this step leaves none."
            "\n\nDistances and north come from the georeferencing, so pixels need not be square, "
            "and a grid in degrees narrows towards the poles. A projected grid is taken as it is, "
            "which is true to the ground if the projection keeps angles, as UTM and Mercator do. "
            "On a turned grid, east is along the nearest axis. Without georeferencing, pixels are "
            "square and north is up.",
    .build = build,
};
