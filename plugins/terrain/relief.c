/* Measures of how uneven a 3 x 3 window is. */
#include "terrain.h"

static const char source[] = {
#include "kernels/terrain/surface.cl.inc"
};

ht_pass ht_surface_pass(const char *name)
{
    return (ht_pass){.name = name,
                     .source = source,
                     .flags = HT_LANES | HT_NEW_MEANING,
                     .halo = {1, 1},
                     .border = HT_BORDER_EXTRAPOLATE,
                     .cpu_block = {1, 2},
                     .gpu_block = {1, 2},
                     .type = HT_FLOAT32};
}

static const ht_image *measure(ht_step *step, const char *name)
{
    step->declare(step, HT_ANY_ORIENTATION);
    ht_pass pass = ht_surface_pass(name);
    return ht_check_heights(step) ? step->pass(step, &pass) : NULL;
}

static const ht_image *build_tpi(ht_step *step)
{
    return measure(step, "tpi");
}

static const ht_image *build_tri(ht_step *step)
{
    return measure(step, "tri");
}

static const ht_image *build_roughness(ht_step *step)
{
    return measure(step, "roughness");
}

const ht_filter ht_tpi_filter = {
    .name = "tpi",
    .summary = "Topographic position index",
    .help = "The result is a height less the mean of its eight neighbours, as in `gdaldem "
            "TPI`." HT_EDGE_HELP,
    .build = build_tpi,
};

const ht_filter ht_tri_filter = {
    .name = "tri",
    .summary = "Terrain ruggedness index",
    .help = "Riley's index is the root of the summed squared differences between a height and its "
            "eight neighbours, as in `gdaldem TRI`." HT_EDGE_HELP,
    .build = build_tri,
};

const ht_filter ht_roughness_filter = {
    .name = "roughness",
    .summary = "The range of heights around each pixel",
    .help = "The result is the highest less the lowest of a 3 x 3 window, as in `gdaldem "
            "roughness`." HT_EDGE_HELP,
    .build = build_roughness,
};
