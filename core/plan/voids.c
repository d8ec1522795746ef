/* Follows a void through the graph, and notes what each pass makes of it. */
#include "plan/voids.h"

/* What a node looks like inside a void: anything, one value, or all invalid. */
typedef enum texture { VARIED, FLAT, VOID } texture;

static texture texture_of(const ht_node *node, const texture *textures)
{
    const ht_pass *pass = &node->pass;
    texture least = VOID, most = VARIED;
    for (int i = 0; i < node->input_count; i++) {
        least = MIN(least, textures[ht_node_input(node, i)->index]);
        most = MAX(most, textures[ht_node_input(node, i)->index]);
    }
    if (node->marks)
        return node->spares ? MIN(least, FLAT) : most;
    bool pads = pass->kind == HT_RESAMPLE && pass->border == HT_BORDER_CONSTANT;
    if (least == VOID && !pads && (pass->policy == HT_AVERAGE || pass->flags & HT_SELECTS))
        return VOID;
    bool alike = pass->kind == HT_WINDOW && !(pass->flags & HT_ALIGNED) &&
                 !ht_body_position_axes(&node->body);
    return alike ? MIN(least, FLAT) : VARIED;
}

bool ht_sweep_flattens_voids(const ht_sweep *sweep)
{
    const GPtrArray *nodes = sweep->graph->nodes;
    g_autofree texture *textures = g_new(texture, nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        const ht_feed *feed = ht_sweep_feed(sweep, nodes->pdata[i]);
        textures[i] = !feed                      ? texture_of(nodes->pdata[i], textures)
                      : ht_feed_is_suspect(feed) ? VOID
                                                 : FLAT;
    }
    for (int i = 0; i < sweep->delivery_count; i++)
        if (textures[sweep->deliveries[i].node->index] == VARIED)
            return false;
    return true;
}
