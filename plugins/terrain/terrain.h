/* What the terrain filters share. */
#ifndef HT_PLUGINS_TERRAIN_H
#define HT_PLUGINS_TERRAIN_H

#include <halotile/plugin.h>
#include <math.h>

#include "mesh.h"

#define HT_DEGREE (M_PI / 180)

extern const ht_filter ht_hillshade_filter, ht_slope_filter, ht_aspect_filter, ht_tpi_filter,
    ht_tri_filter, ht_roughness_filter, ht_skyview_filter, ht_fillnodata_filter;

/* Whether the step's input can be heights. It refuses if not. */
bool ht_check_heights(ht_step *step);

/* A pass of kernels/terrain/surface.cl over the 3 x 3 window. */
ht_pass ht_surface_pass(const char *name);

/* The pixels of a step's input, as they lie on the ground. */
typedef struct ht_ground {
    /* How far east and north one column and one row lead: on the equator, for a grid in degrees. */
    double east[2], north[2];
    double unit_metres, height_metres; /* the length of their unit, and of the heights'; or 0 */
    bool in_degrees;
    ht_mesh mesh; /* if it has nodes, it takes the place of `east` and `north` */
} ht_ground;

/* Negative if rows run south while columns run east. */
static inline double ht_pixel_area(const ht_ground *ground)
{
    return ground->east[0] * ground->north[1] - ground->east[1] * ground->north[0];
}

/* Checks the heights, and reads HT_GROUND_PARAMS. False after a refusal. */
bool ht_find_ground(ht_step *step, bool needs_north, ht_ground *ground);

/* What HT_HEIGHT_PARAMS and the file's units make of a height of 1, in the ground's unit. */
double ht_height_factor(ht_step *step, const ht_ground *ground);

/* Adds a pass, after giving it what the kernels need where pixels differ in size: the latitudes of
 * a grid in degrees, or the mesh and the height factor `z`. NULL after a refusal. */
ht_image *ht_ground_pass(ht_step *step, const ht_ground *ground, double z, ht_pass *pass);

/* clang-format off */
#define HT_HEIGHT_PARAMS                                                                           \
    {.name = "z",                                                                                  \
     .preset = "1",                                                                                \
     .help = "the whole factor from heights to the ground's unit; if left out, the units that the "\
             "file states decide"},                                                                \
    {.name = "exaggerate", .preset = "1", .help = "a further factor for heights"}

#define HT_GROUND_PARAMS                                                                           \
    {.name = "measure",                                                                            \
     .kind = HT_CHOICE,                                                                            \
     .preset = "auto",                                                                             \
     .choices = "auto, ground, grid",                                                              \
     .help = "where a projected image's distances and north are taken; grid is as gdaldem"},       \
    {.name = "pixel_size",                                                                         \
     .optional = true,                                                                             \
     .min = 1e-15,                                                                                 \
     .max = 1e15,                                                                                  \
     .quantity = HT_METRES,                                                                        \
     .help = "in the unit of heights; it replaces the georeferencing, and north is up"},           \
    {.name = "pixel_size_y",                                                                       \
     .optional = true,                                                                             \
     .min = 1e-15,                                                                                 \
     .max = 1e15,                                                                                  \
     .quantity = HT_METRES,                                                                        \
     .help = "the same from row to row; default: pixel_size"}
/* clang-format on */

/* Paragraphs for the end of a filter's help. */
#define HT_GROUND_HELP                                                                             \
    "\n\nA pixel's size and north come from the georeferencing; without any, the size is 1 and "   \
    "north is up. An image with only control points or RPCs needs `pixel_size`. Heights are in "   \
    "the unit that the file states, or else in the grid's, which is metres for a grid in degrees." \
    "\n\nUnlike gdaldem, halotile uses each pixel's size on the ground and its true north, "       \
    "unless the grid's scale is within 1% of true all over the image, as in UTM. A polar grid "    \
    "always has true north."

#define HT_EDGE_HELP                                                                               \
    "\n\nHeights are extrapolated at the image's edge, unless it wraps there, and the centre "     \
    "stands in for an invalid neighbour."

#endif
