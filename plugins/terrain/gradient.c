/* Filters of the ground's gradient, by Horn's method. */
#include "terrain.h"

/* The weights of Horn's differences add up to this many pixels. */
#define HORN_SPAN 8
/* Constants from this one on are free for each filter's use. */
#define OWN 5

/* Gives the pass what turns differences along columns and rows into rises to the east and north. */
static ht_image *add_gradient_pass(ht_step *step, const ht_ground *by, double z, ht_pass *pass)
{
    double gain = z / HORN_SPAN / ht_pixel_area(by);
    pass->defines[0] = (ht_named){"TURNED", by->east[1] != 0 || by->north[0] != 0};
    pass->constants[0] = (ht_named){"east_by_x", gain * by->north[1]};
    pass->constants[1] = (ht_named){"east_by_y", -gain * by->north[0]};
    pass->constants[2] = (ht_named){"north_by_x", -gain * by->east[1]};
    pass->constants[3] = (ht_named){"north_by_y", gain * by->east[0]};
    pass->constants[4] = (ht_named){"radian", 1 / HT_DEGREE};
    return ht_ground_pass(step, by, z / HORN_SPAN, pass);
}

static const ht_image *build_hillshade(ht_step *step)
{
    bool multi = step->arg(step, "multi")->number != 0;
    if (multi && step->arg(step, "azimuth")->given)
        return step->refuse(step, "azimuth", "multi has lights of its own; leave azimuth out");
    ht_ground ground;
    if (!ht_find_ground(step, true, &ground))
        return NULL;
    double azimuth = step->arg(step, "azimuth")->number * HT_DEGREE;
    double altitude = step->arg(step, "altitude")->number * HT_DEGREE;
    ht_pass pass = ht_surface_pass(multi ? "multishade" : "hillshade");
    pass.type = HT_UINT8;
    pass.constants[OWN] = (ht_named){"light_up", sin(altitude)};
    pass.constants[OWN + 1] = (ht_named){"light_level", cos(altitude)};
    pass.constants[OWN + 2] = (ht_named){"light_east", cos(altitude) * sin(azimuth)};
    pass.constants[OWN + 3] = (ht_named){"light_north", cos(altitude) * cos(azimuth)};
    pass.constants[OWN + 4] = (ht_named){"diagonal", M_SQRT1_2};
    ht_image *result = add_gradient_pass(step, &ground, ht_height_factor(step, &ground), &pass);
    if (result) {
        result->has_nodata = true;
        result->nodata = 0;
    }
    return result;
}

static const ht_param hillshade_params[] = {
    {.name = "azimuth",
     .preset = "315",
     .min = -360,
     .max = 360,
     .help = "where the light comes from, in degrees clockwise from north"},
    {.name = "altitude",
     .preset = "45",
     .max = 90,
     .help = "the light's height above the horizon, in degrees"},
    HT_HEIGHT_PARAMS,
    {.name = "multi",
     .kind = HT_FLAG,
     .preset = "no",
     .help = "blend lights from 225, 270, 315 and 360 degrees, as gdaldem -multidirectional"},
    HT_GROUND_PARAMS,
    {0},
};

const ht_filter ht_hillshade_filter = {
    .name = "hillshade",
    .summary = "Shaded relief of an elevation model",
    .help = "The result runs from 1 to 255, with 0 for nodata, as in `gdaldem hillshade "
            "-compute_edges`." HT_GROUND_HELP HT_EDGE_HELP,
    .params = hillshade_params,
    .build = build_hillshade,
};

static const ht_image *build_slope(ht_step *step)
{
    /* A second size goes with the rows of the upright image. */
    step->declare(step, step->arg(step, "pixel_size_y")->given ? 0 : HT_ANY_ORIENTATION);
    ht_ground ground;
    if (!ht_find_ground(step, false, &ground))
        return NULL;
    ht_pass pass = ht_surface_pass(step->arg(step, "unit")->number ? "percent" : "slope");
    return add_gradient_pass(step, &ground, ht_height_factor(step, &ground), &pass);
}

static const ht_param slope_params[] = {
    HT_HEIGHT_PARAMS,
    {.name = "unit",
     .kind = HT_CHOICE,
     .preset = "degrees",
     .choices = "degrees, percent",
     .help = "the result's unit; 45 degrees is 100 percent"},
    HT_GROUND_PARAMS,
    {0},
};

const ht_filter ht_slope_filter = {
    .name = "slope",
    .summary = "Steepness of an elevation model",
    .help = "It matches `gdaldem slope -compute_edges`." HT_GROUND_HELP HT_EDGE_HELP,
    .params = slope_params,
    .build = build_slope,
};

static const ht_image *build_aspect(ht_step *step)
{
    ht_ground ground;
    if (!ht_find_ground(step, true, &ground))
        return NULL;
    ht_pass pass = ht_surface_pass("aspect");
    pass.flags |= HT_MAKES_INVALID;
    ht_image *result = add_gradient_pass(step, &ground, 1, &pass);
    if (result)
        result->categorical = result->angles = true;
    return result;
}

static const ht_param aspect_params[] = {HT_GROUND_PARAMS, {0}};

const ht_filter ht_aspect_filter = {
    .name = "aspect",
    .summary = "The direction in which the ground falls",
    .help =
        "The result is in degrees clockwise from north, and invalid where the ground is flat. It "
        "matches `gdaldem aspect -compute_edges`, but is also right for pixels that are not "
        "square. Overviews and resizing take the nearest direction." HT_GROUND_HELP HT_EDGE_HELP,
    .params = aspect_params,
    .build = build_aspect,
};
