/* The shape that pixels have on the ground, where a projection distorts it. */
#ifndef HT_PLUGINS_MESH_H
#define HT_PLUGINS_MESH_H

#include "projection.h"

/* A pixel in a level frame whose u axis runs along its row, and whose v axis is a quarter turn
 * anticlockwise from that. Unlike east and north, that frame does not spin round a pole, so these
 * numbers can be interpolated. Lengths are in the grid's unit. */
typedef struct ht_mesh_node {
    double column_u;         /* how far one column leads */
    double row_u, row_v;     /* how far one row leads */
    double north_u, north_v; /* points north, and shrinks to nothing at a pole */
} ht_mesh_node;

/* Evenly spaced nodes, row after row, from the centre of the first pixel to that of the last. */
typedef struct ht_mesh {
    int cells[2];        /* along x and y; there is one node more each way */
    double per_pixel[2]; /* cells */
    ht_mesh_node *nodes;
} ht_mesh;

static inline int ht_mesh_nodes(const ht_mesh *mesh)
{
    return (mesh->cells[0] + 1) * (mesh->cells[1] + 1);
}

/* Lays a few cells over the step's input, whose projection must be known. False after a refusal. */
bool ht_mesh_survey(ht_step *step, ht_locate_function *locate, ht_mesh *mesh);

/* The greatest fraction by which a length on the ground differs from that on the grid. */
double ht_mesh_distortion(const ht_mesh *mesh, const ht_image *image);

/* Makes a surveyed mesh fine enough to interpolate. False after a refusal. */
bool ht_mesh_refine(ht_step *step, ht_locate_function *locate, ht_mesh *mesh);

#endif
