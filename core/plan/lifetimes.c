/* Finds the last sweep that reads each spill, and then follows the bytes that are open. */
#include "plan/lifetimes.h"

/* By node index: whether a pass of another step reads it, as one that is added later then may. */
static bool *find_step_results(const ht_graph *graph)
{
    bool *is_result = g_new0(bool, graph->nodes->len);
    for (guint index = 0; index < graph->nodes->len; index++) {
        const ht_node *node = graph->nodes->pdata[index];
        for (int i = 0; i < node->input_count; i++)
            is_result[ht_node_input(node, i)->index] |= ht_node_input(node, i)->step != node->step;
    }
    return is_result;
}

void ht_plan_end_spills(ht_plan *plan, const ht_graph *graph)
{
    g_autoptr(GHashTable) readers = g_hash_table_new(NULL, NULL);
    g_autofree bool *is_result = plan->sweeps->len > 2 ? find_step_results(graph) : NULL;
    for (guint i = 0; is_result && i < plan->sweeps->len; i++) {
        ht_planned_sweep *planned = plan->sweeps->pdata[i];
        const GPtrArray *leaves = planned->schedules[0][HT_GENERAL]->leaves;
        for (guint k = 0; k < leaves->len; k++) {
            const ht_feed *feed = ((const ht_value *)leaves->pdata[k])->node->feed;
            const ht_planned_sweep *known = g_hash_table_lookup(readers, feed);
            if (!known || known->spill)
                g_hash_table_insert(readers, (void *)feed, planned);
        }
    }
    g_autoptr(GHashTable) freed = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* by sweep */
    int64_t open_bytes = 0;
    for (guint i = 0; i < plan->sweeps->len; i++) {
        ht_planned_sweep *planned = plan->sweeps->pdata[i];
        const ht_node *node = planned->sweep.deliveries[0].node;
        const ht_planned_sweep *reader = g_hash_table_lookup(readers, planned->spill);
        open_bytes += planned->spill_bytes;
        plan->spill_bytes = MAX(plan->spill_bytes, open_bytes);
        const int64_t *closed = g_hash_table_lookup(freed, planned);
        open_bytes -= closed ? *closed : 0;
        if (!reader || !reader->spill || is_result[node->index])
            continue;
        planned->last_reader = reader;
        g_hash_table_remove(plan->stored, node);
        if (!g_hash_table_contains(freed, reader))
            g_hash_table_insert(freed, (void *)reader, g_new0(int64_t, 1));
        *(int64_t *)g_hash_table_lookup(freed, reader) += planned->spill_bytes;
    }
}
