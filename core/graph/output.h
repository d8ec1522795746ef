/* The passes that turn a pipeline's result into the samples of a file. */
#ifndef HT_GRAPH_OUTPUT_H
#define HT_GRAPH_OUTPUT_H

#include "base/options.h"
#include "graph/graph.h"

/* What a sweep must deliver for one output. */
typedef struct ht_output {
    ht_image image; /* as the file will have it */
    const ht_node *result;
    const ht_node *pixels;    /* it holds `image.type` */
    const ht_node *mask;      /* or NULL */
    const ht_node *saturated; /* 1 for each sample that the chosen type clips, or NULL */
} ht_output;

bool ht_graph_add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                         ht_output *output, GError **error);

#endif
