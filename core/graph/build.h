/* Builds the graph of a recipe for one image, from the descriptions of its inputs. */
#ifndef HT_GRAPH_BUILD_H
#define HT_GRAPH_BUILD_H

#include "graph/input.h"
#include "graph/output.h"
#include "pipeline/recipe.h"

/* What whole-image filters need, as ht_step describes it. The passes have been checked. */
typedef struct ht_host_services {
    const ht_grid *(*grid)(void *user, const ht_recipe_step *step, const ht_grid_request *request,
                           GError **error);
    void *(*keep)(void *user, int64_t bytes, GError **error);
    const ht_notes *(*survey)(void *user, ht_graph *graph, const ht_recipe_step *step,
                              const ht_host_pass *pass, GError **error);
    ht_node *(*paint)(void *user, ht_graph *graph, const ht_recipe_step *step,
                      const ht_host_pass *pass, GError **error);
} ht_host_services;

/* What building needs from outside. */
typedef struct ht_builder {
    const ht_recipe *recipe;
    const ht_input *const *inputs; /* by step; NULL for a step that runs a filter */
    const ht_demand *demands;      /* by output */
    int64_t memory;                /* the most that a filter may allocate */
    const ht_log *log;
    json_t *chosen; /* gets the values that steps choose: see chosen.h */

    /* Gives the statistics that a step asks for, which must last until the graph is built. */
    const ht_statistics *(*gather)(void *user, ht_graph *graph, int step, const ht_reduce *reduce,
                                   GError **error);
    /* Fills in the numbers of an HT_FILE argument, for the caller to free. */
    bool (*load)(ht_arg *arg, GError **error);
    ht_fourier *(*fourier)(GError **error);
    /* Takes the rows that a step hands to its tables. The columns have been checked. */
    bool (*rows)(void *user, int step, char *const *columns, const double *values, int64_t count,
                 GError **error);
    const ht_host_services *host;
    void *user;
} ht_builder;

/* Refuses inputs of a step that do not lie on one grid. */
bool ht_graph_check_inputs(const ht_recipe *recipe, const ht_recipe_step *step,
                           const ht_node *const *inputs, GError **error);

/* Fills in `results`, one for each step, and `outputs`, one for each output of the recipe. */
ht_graph *ht_graph_build(const ht_builder *builder, const ht_node **results, ht_output *outputs,
                         GError **error);

#endif
