/* A sweep is one trip over an image, tile by tile: it reads stored images, runs passes on them, and
 * delivers the results. This describes what a sweep does; plan.h adds how. */
#ifndef HT_PLAN_SWEEP_H
#define HT_PLAN_SWEEP_H

#include "base/profile.h"
#include "graph/graph.h"

/* A node that a sweep hands to a sink, with what planning needs to know of that sink. */
typedef struct ht_delivery {
    const ht_node *node;
    ht_type type;  /* it must hold the node's samples */
    bool resident; /* as in ht_feed; only for a spill */
    ht_blocking blocking;
    int64_t column_bytes; /* as in ht_sink */
} ht_delivery;

static inline ht_delivery ht_delivery_to(const ht_sink *sink, const ht_node *node, ht_type type)
{
    return (ht_delivery){node, type, false, sink->blocking, sink->column_bytes};
}

typedef struct ht_sweep {
    const ht_graph *graph;
    GHashTable *stored;      /* from each node that an earlier sweep has spilled to its ht_feed */
    ht_delivery *deliveries; /* they are all of one size */
    int delivery_count;
    /* NULL, or the fold that it computes. That is then its only delivery. */
    const ht_node *fold;
    ht_region region; /* what its tiles cover: a part of the deliveries, or of a fold's input */
} ht_sweep;

/* How passes run on one device. */
typedef struct ht_style {
    const ht_profile *profile;
    bool images;      /* values live in OpenCL images where they can, and not in a buffer */
    bool serial;      /* one work-item runs a whole tile, pass after pass */
    int vector_bytes; /* that a work-item computes at once; 0 means one sample */
} ht_style;

/* Where the sweep reads the node from, or NULL if it computes it. */
static inline const ht_feed *ht_sweep_feed(const ht_sweep *sweep, const ht_node *node)
{
    const ht_feed *feed = g_hash_table_lookup(sweep->stored, node);
    return feed ? feed : node->feed;
}

/* Whether it needs a device. If not, it only copies samples as they are. */
static inline bool ht_sweep_computes(const ht_sweep *sweep)
{
    for (int i = 0; i < sweep->delivery_count; i++) {
        const ht_feed *feed = ht_sweep_feed(sweep, sweep->deliveries[i].node);
        if (!feed || feed->type != sweep->deliveries[i].type || sweep->deliveries[i].resident)
            return true;
    }
    return false;
}

/* Its region, moved to start at 0 along each axis. */
static inline ht_region ht_sweep_size(const ht_sweep *sweep)
{
    ht_region size = {0};
    for (int axis = 0; axis < HT_AXES; axis++)
        size.end[axis] = ht_extent(&sweep->region, axis);
    return size;
}

#endif
