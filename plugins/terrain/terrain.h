#ifndef HT_PLUGINS_TERRAIN_H
#define HT_PLUGINS_TERRAIN_H

#include <halotile/plugin.h>
#include <math.h>

#define HT_DEGREE (M_PI / 180)

extern const ht_filter ht_hillshade_filter, ht_slope_filter, ht_aspect_filter, ht_tpi_filter,
    ht_tri_filter, ht_roughness_filter, ht_skyview_filter, ht_fillnodata_filter;

/* Whether the step's input can be heights. It refuses if not. */
bool ht_check_heights(ht_step *step);

/* A pass of kernels/terrain/surface.cl over the 3 x 3 window. */
ht_pass ht_surface_pass(const char *name);

/* How far east and north one column and one row lead: on the equator, for a grid in degrees. */
typedef struct ht_spacing {
    double east[2], north[2];
} ht_spacing;

/* False after a refusal. */
bool ht_find_spacing(ht_step *step, ht_spacing *spacing);

/* Gives a pass its first define, and up to two more tables, for the kernels' SHRINKAGE: how much
 * shorter an eastward step is at a pixel than on the equator. False after a refusal. */
bool ht_add_latitudes(ht_step *step, ht_pass *pass);

#define HT_Z_PARAM                                                                                 \
    {                                                                                              \
        .name = "z", .preset = "1", .help = "the factor from heights to the ground's unit"         \
    }

#define HT_GROUND_HELP                                                                             \
    "A pixel's size and north come from the georeferencing; without any, the size is 1 and north " \
    "is up. Heights are taken to be in the grid's unit. A grid in degrees or grads is converted "  \
    "to metres "                                                                                   \
    "by each pixel's latitude, which gdaldem does not do."

#define HT_EDGE_HELP                                                                               \
    "Heights are extrapolated at the image's edge, whatever `border` says, and the centre stands " \
    "in for an invalid neighbour."

#endif
