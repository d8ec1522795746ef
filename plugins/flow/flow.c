#include "flow.h"

#include <math.h>

enum { MOST_BLOCK_PIXELS = 1 << 30, MOST_HALO = 2 };

const uint8_t ht_direction_codes[HT_DIRECTIONS] = {1, 4, 16, 64, 2, 8, 32, 128};

static int sign(double value)
{
    return value < 0 ? -1 : 1;
}

ht_compass ht_compass_of(const ht_image *image)
{
    static const int east[HT_DIRECTIONS] = {1, 0, -1, 0, 1, -1, -1, 1};
    static const int south[HT_DIRECTIONS] = {0, 1, 0, -1, 1, 1, -1, -1};
    static const double north_up[6] = {0, 1, 0, 0, 0, -1};
    const double *g = image->georeferenced ? image->ground : north_up;
    bool rows_run_east = fabs(g[1] * g[5]) >= fabs(g[2] * g[4]);
    ht_compass compass;
    for (int k = 0; k < HT_DIRECTIONS; k++) {
        compass.x[k] = rows_run_east ? east[k] * sign(g[1]) : -south[k] * sign(g[4]);
        compass.y[k] = rows_run_east ? -south[k] * sign(g[5]) : east[k] * sign(g[2]);
    }
    return compass;
}

const ht_grid *ht_flow_grid(ht_step *step, int64_t side, int64_t bytes_per_pixel)
{
    if (step->inputs[0]->alpha >= 0) {
        step->refuse(step, NULL,
                     "%s has an alpha band; choose the other band first, as with `bands select=1`",
                     step->input_names[0]);
        return NULL;
    }
    const ht_grid *grid = step->grid(step, &(ht_grid_request){.per_plane = true,
                                                              .bytes_per_pixel = bytes_per_pixel,
                                                              .pixels = side * side,
                                                              .width = side});
    const int margin = 2 * MOST_HALO;
    if (grid && (grid->block[0] + margin) * (grid->block[1] + margin) > MOST_BLOCK_PIXELS) {
        step->refuse(step, NULL, "its blocks would be too large; lower the `tile_width` option");
        return NULL;
    }
    return grid;
}

ht_image *ht_flow_paint(ht_step *step, ht_host_pass pass)
{
    pass.type = pass.stores;
    pass.flags = HT_NEW_MEANING;
    ht_image *result = step->paint(step, &pass);
    if (!result)
        return NULL;
    result->colour = HT_GRAY;
    result->has_nodata = pass.has_marker && result->may_be_invalid;
    result->nodata = pass.marker;
    return result;
}

HT_PLUGIN(&ht_flowdir_filter, &ht_flowacc_filter, &ht_basins_filter);
