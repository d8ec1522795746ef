/* Copies the nodes that a sweep needs, from its deliveries back to what is stored. On the way it
 * adds the passes of each policy, and a copy wherever two readers need an image extended by
 * different border rules. */
#include "plan/stages/lower.h"

#include "base/type.h"
#include "plan/stages/fourier.h"
#include "plan/stages/periodic.h"
#include "plan/stages/policy.h"

#define READS_WORTH_CONVERTING 6

typedef struct lowering {
    const ht_sweep *sweep;
    const ht_style *style;
    bool clean;
    ht_graph *graph;
    ht_policies *policies;
    GHashTable *borders; /* the rule that extends a node */
    GHashTable *copies;  /* the next copy of a node, for readers that cannot use the node itself */
    const unsigned *needs; /* as ht_periodic_needs gives them */
} lowering;

bool ht_leaf_is_interleaved(const ht_node *leaf)
{
    return leaf->image.bands > 1 && !leaf->feed->blocking.planar;
}

bool ht_pass_wants_floats(const ht_node *node, const ht_style *style)
{
    const ht_pass *pass = &node->pass;
    if (!style->vector_bytes || pass->flags & HT_SELECTS || pass->kind == HT_RESAMPLE ||
        ht_takes_fourier(node, style))
        return false;
    double rows = MAX(pass->cpu_block.y, 1);
    return (2.0 * pass->halo.x + 1) * (2.0 * pass->halo.y + rows) / rows > READS_WORTH_CONVERTING;
}

static ht_node *add_copy(lowering *self, const ht_node *of, const ht_node *beside, ht_type holds)
{
    return ht_graph_add_core(self->graph, of->step,
                             (ht_pass){.name = "copy",
                                       .policy = HT_OWN,
                                       .flags = HT_SELECTS,
                                       .inputs = {&of->image, beside ? &beside->image : NULL},
                                       .holds = holds});
}

static bool serves_as_is(const lowering *self, const ht_node *leaf, const ht_node *reader)
{
    ht_type type = leaf->feed->type;
    if (ht_leaf_is_interleaved(leaf) || type == HT_FLOAT16)
        return false;
    if (type == HT_FLOAT64)
        return self->style->profile->has_double;
    return type == HT_FLOAT32 ||
           (reader->pass.border != HT_BORDER_EXTRAPOLATE &&
            reader->pass.border != HT_BORDER_INVALID && !ht_pass_wants_floats(reader, self->style));
}

static const ht_node *extended(lowering *self, const ht_node *input, const ht_node *reader)
{
    const ht_node *node = input;
    for (;;) {
        ht_border border = GPOINTER_TO_INT(g_hash_table_lookup(self->borders, node));
        if ((!border || border == reader->pass.border) &&
            (!node->feed || serves_as_is(self, node, reader)))
            break;
        if (!g_hash_table_contains(self->copies, node))
            g_hash_table_insert(self->copies, (void *)node,
                                add_copy(self, input, NULL, input->image.holds));
        node = g_hash_table_lookup(self->copies, node);
    }
    g_hash_table_insert(self->borders, (void *)node, GINT_TO_POINTER(reader->pass.border));
    return node;
}

static void prepare_inputs(void *user, ht_node *node)
{
    for (int i = 0; i < node->input_count && ht_node_reads_beyond(node); i++)
        if (!ht_node_goes_beyond(ht_node_input(node, i)))
            node->pass.inputs[i] = &extended(user, ht_node_input(node, i), node)->image;
}

static ht_node *add_leaf(lowering *self, const ht_node *node, const ht_feed *feed)
{
    ht_node *leaf = ht_graph_add(self->graph, &(ht_node){.image = node->image,
                                                         .step = node->step,
                                                         .precise = node->precise,
                                                         .feed = feed});
    leaf->image.may_be_invalid &= !self->clean;
    return leaf;
}

static const ht_node *add_stored(lowering *self, const ht_node *node, const ht_feed *feed)
{
    ht_node *leaf = add_leaf(self, node, feed);
    if (!(node->pass.flags & HT_PARTIAL))
        return leaf;
    const ht_node *origin = ht_partial_origin(node);
    return ht_policies_resume(self->policies, node, leaf,
                              origin ? add_leaf(self, origin, ht_sweep_feed(self->sweep, origin))
                                     : NULL);
}

/* Not inlined, to keep its large copy of a node off the stack of lower_frame's recursion. */
G_GNUC_NO_INLINE
static const ht_node *add_pass(lowering *self, const ht_node *node, const ht_node *const *lowered,
                               const ht_node *resampled)
{
    ht_node pending = *node;
    pending.wraps = ht_periodic_inputs(node, self->needs);
    for (int i = 0; i < node->input_count; i++) {
        const ht_node *original = ht_node_input(node, i);
        const ht_node *input = resampled ? resampled : lowered[original->index];
        /* An image that repeats for another reader has no room for this one's border. */
        if (ht_node_reads_beyond(node) && !ht_node_goes_beyond(original) &&
            self->needs[original->index] != pending.wraps)
            input = add_copy(self, input, NULL, input->image.holds);
        pending.pass.inputs[i] = &input->image;
    }
    /* No scan finds the NaN that later passes make of its infinities, so both variants expect it.
     */
    if (node->pass.flags & HT_MAKES_INFINITE && node->image.may_be_invalid)
        pending.pass.flags |= HT_MAKES_INVALID;
    if (!node->marks || !self->clean)
        return ht_policies_add(self->policies, &pending);
    /* A mask is still read, since that is how a tile is found to be clean. */
    const ht_node *input = ht_node_input(&pending, 0);
    return node->input_count > 1
               ? add_copy(self, input, ht_node_input(&pending, 1), input->image.holds)
               : input;
}

/* A frame is the nodes that `ends` need on their own grid. Replaces each end by its result. */
static void lower_frame(lowering *self, const ht_node **ends, int end_count)
{
    int count = 0;
    for (int i = 0; i < end_count; i++)
        count = MAX(count, ends[i]->index + 1);
    g_autofree const ht_node **nodes = g_new0(const ht_node *, count);
    for (int i = 0; i < end_count; i++)
        nodes[ends[i]->index] = ends[i];
    for (int index = count - 1; index >= 0; index--) {
        const ht_node *node = nodes[index];
        if (!node || ht_sweep_feed(self->sweep, node) || node->pass.kind == HT_RESAMPLE)
            continue;
        for (int i = 0; i < node->input_count; i++)
            nodes[ht_node_input(node, i)->index] = ht_node_input(node, i);
    }

    for (int index = 0; index < count; index++) {
        const ht_node *node = nodes[index], *resampled = NULL;
        if (!node)
            continue;
        const ht_feed *feed = ht_sweep_feed(self->sweep, node);
        if (!feed && node->pass.kind == HT_RESAMPLE) {
            resampled = ht_node_input(node, 0);
            lower_frame(self, &resampled, 1);
        }
        nodes[index] = feed ? add_stored(self, node, feed) : add_pass(self, node, nodes, resampled);
    }
    for (int i = 0; i < end_count; i++)
        ends[i] = nodes[ends[i]->index];
}

ht_graph *ht_lower(const ht_sweep *sweep, const ht_style *style, bool clean,
                   const ht_node **delivered)
{
    g_autoptr(GHashTable) borders = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autofree unsigned *needs = ht_periodic_needs(sweep);
    lowering self = {sweep, style,   clean,  ht_graph_new(sweep->graph->precision),
                     NULL,  borders, copies, needs};
    self.policies = ht_policies_new(self.graph, prepare_inputs, &self);

    for (int i = 0; i < sweep->delivery_count; i++)
        delivered[i] = sweep->deliveries[i].node;
    lower_frame(&self, delivered, sweep->delivery_count);
    bool copies_out = ht_sweep_computes(sweep) && !sweep->fold;
    for (int i = 0; i < sweep->delivery_count && copies_out; i++) {
        ht_type type = sweep->deliveries[i].type;
        ht_node *copy = add_copy(&self, delivered[i], NULL, type);
        copy->wide |= delivered[i]->wide || delivered[i]->image.holds == HT_FLOAT64;
        delivered[i] = copy;
    }
    ht_policies_free(self.policies);
    return self.graph;
}
