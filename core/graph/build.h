/* From a recipe and the descriptions of its files to a graph. */
#ifndef HT_GRAPH_BUILD_H
#define HT_GRAPH_BUILD_H

#include "graph/input.h"
#include "graph/output.h"
#include "pipeline/recipe.h"

/* What building needs from outside. */
typedef struct ht_builder ht_builder;
struct ht_builder {
    const ht_recipe *recipe;
    const ht_graph_input *inputs; /* by step; set for those that read a file */
    int64_t memory;               /* the most that a filter may ask for */
    const ht_log *log;

    /* The result lasts until the graph is built. */
    const ht_statistics *(*gather)(const ht_builder *builder, const ht_graph *graph,
                                   const ht_reduce *reduce, GError **error);
    /* Fills in the numbers of an HT_FILE argument, for the caller to free. */
    bool (*load)(ht_arg *arg, GError **error);
    void *user;
    /* NULL, or by step and all NULL: it gets each step's result as soon as that is built. */
    const ht_node **results;
};

/* `outputs` gets one entry for each of the recipe's. */
ht_graph *ht_graph_build(const ht_builder *builder, ht_output *outputs, GError **error);

#endif
