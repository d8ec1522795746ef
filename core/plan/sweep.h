/* A sweep moves tiles from stored images, through passes, to sinks. */
#ifndef HT_PLAN_SWEEP_H
#define HT_PLAN_SWEEP_H

#include "base/profile.h"
#include "graph/graph.h"

typedef struct ht_delivery {
    const ht_node *node;
    ht_type type; /* it holds the node's samples */
    const ht_sink *sink;
} ht_delivery;

typedef struct ht_sweep {
    const ht_graph *graph;
    GHashTable *stored;            /* from a node that an earlier sweep stored to its ht_feed */
    const ht_delivery *deliveries; /* they are of one size */
    int delivery_count;
    bool stores; /* its one delivery goes to a spill: only such a sweep can compute a fold */
} ht_sweep;

/* How passes run on one device. */
typedef struct ht_style {
    const ht_profile *profile;
    bool images;
    bool serial;      /* one work-item runs a whole tile, pass after pass */
    int vector_bytes; /* 0: one lane */
} ht_style;

/* Where the sweep reads the node from, or NULL if it computes it. */
static inline const ht_feed *ht_sweep_feed(const ht_sweep *sweep, const ht_node *node)
{
    const ht_feed *feed = g_hash_table_lookup(sweep->stored, node);
    return feed ? feed : node->feed;
}

/* Whether it needs a device, rather than copying samples as they are. */
static inline bool ht_sweep_computes(const ht_sweep *sweep)
{
    for (int i = 0; i < sweep->delivery_count; i++) {
        const ht_feed *feed = ht_sweep_feed(sweep, sweep->deliveries[i].node);
        if (!feed || feed->source->type != sweep->deliveries[i].type)
            return true;
    }
    return false;
}

/* The fold that the sweep computes, or NULL. */
static inline const ht_node *ht_sweep_fold(const ht_sweep *sweep)
{
    const ht_node *node = sweep->deliveries[0].node;
    return sweep->stores && ht_node_is_fold(node) && !ht_sweep_feed(sweep, node) ? node : NULL;
}

/* What its tiles cover: the deliveries, or the input of a fold. */
static inline ht_region ht_sweep_domain(const ht_sweep *sweep)
{
    const ht_node *fold = ht_sweep_fold(sweep);
    ht_region domain = ht_region_of(&sweep->deliveries[0].node->image);
    for (int i = 0; fold && i < fold->input_count; i++) {
        ht_region input = ht_region_of(fold->pass.inputs[i]);
        domain = ht_region_hull(&domain, &input);
    }
    return domain;
}

#endif
