/* The end of a graph: the passes that turn a step's result into the samples of an output. */
#ifndef HT_GRAPH_OUTPUT_H
#define HT_GRAPH_OUTPUT_H

#include "base/dataset.h"
#include "graph/graph.h"

/* The nodes that sweeps must deliver for one output. */
typedef struct ht_output {
    ht_image image;        /* as the file will describe it */
    const ht_node *result; /* the image before it is encoded */
    const ht_node *pixels;
    ht_type type;             /* in which to deliver `pixels` */
    const ht_node *mask;      /* NULL, or 0 for each invalid pixel */
    const ht_node *saturated; /* NULL, or 1 for each sample that the chosen type clips */
} ht_output;

bool ht_graph_add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                         const ht_demand *demand, ht_output *output, GError **error);

#endif
