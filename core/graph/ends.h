/* The passes between a file's samples and a pipeline's, at either end of a graph. */
#ifndef HT_GRAPH_ENDS_H
#define HT_GRAPH_ENDS_H

#include "base/options.h"
#include "graph/graph.h"

/* An image in a file. */
typedef struct ht_input {
    const ht_image *image;
    const ht_source *pixels, *mask;
    const double *scales, *offsets;
    int orientation;
} ht_input;

/* What a sweep must deliver for one output. */
typedef struct ht_output {
    ht_image image; /* as the file will have it */
    const ht_node *result;
    const ht_node *pixels;    /* it holds `image.type` */
    const ht_node *mask;      /* or NULL */
    const ht_node *saturated; /* 1 for each sample that the chosen type clips, or NULL */
} ht_output;

const ht_node *ht_graph_add_input(ht_graph *graph, const char *step, int origin,
                                  const ht_input *input, const ht_source_options *options);

bool ht_graph_add_output(ht_graph *graph, const ht_node *result, const ht_output_options *options,
                         ht_output *output, GError **error);

#endif
