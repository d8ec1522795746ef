/* The physical size of an image's pixels, and the conversion of a step's lengths to pixels. */
#ifndef HT_GRAPH_SPACING_H
#define HT_GRAPH_SPACING_H

#include "graph/graph.h"

/* The step along an axis, in metres or seconds. If it is unknown, this returns 0 with an error that
 * names the key which supplies it. `name` is the image's. `typed_unit` is as ht_arg.unit, and
 * decides whether a printing resolution may serve. */
double ht_spacing(const ht_node *node, const char *name, ht_axis axis, double typed_unit,
                  GError **error);

/* Converts an argument that has a unit to the node's pixels, and checks the result's range. */
bool ht_spacing_convert(const ht_node *node, const char *name, const ht_param *param, ht_arg *arg,
                        GError **error);

#endif
