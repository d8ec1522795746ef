/* The start of a graph: a file's samples as stored, with the invalid ones marked. */
#ifndef HT_GRAPH_INPUT_H
#define HT_GRAPH_INPUT_H

#include "base/dataset.h"
#include "base/options.h"
#include "graph/graph.h"

typedef struct ht_graph_input {
    const ht_image *image;
    const ht_source *pixels, *mask;
    const double *nodata_pixel;
    int orientation;
} ht_graph_input;

/* Whether float32 could merge the physical values of neighbouring samples, as with an offset of
 * 1,000 and a scale of 0.0001. */
bool ht_input_is_finely_packed(const ht_graph_input *input, const ht_source_options *options);

/* `origin` is the index of the step. NULL if the keys do not fit the image. */
const ht_node *ht_graph_add_input(ht_graph *graph, const char *step, int origin,
                                  const ht_graph_input *input, const ht_source_options *options,
                                  GError **error);

#endif
