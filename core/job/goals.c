/* A list is short, so each addition copies its goal's deliveries and purpose. */
#include "job/goals.h"

#include <string.h>

ht_goals ht_goals_new(void)
{
    return (ht_goals){g_array_new(FALSE, FALSE, sizeof(ht_goal)), g_ptr_array_new(),
                      g_ptr_array_new_with_free_func(g_free)};
}

void ht_goals_clear(ht_goals *goals)
{
    g_array_unref(goals->goals);
    g_ptr_array_unref(goals->sinks);
    g_ptr_array_unref(goals->memory);
}

static void *take_over(ht_goals *self, void *block)
{
    g_ptr_array_add(self->memory, block);
    return block;
}

void *ht_goals_keep(ht_goals *goals, const void *data, size_t bytes)
{
    return take_over(goals, g_memdup2(data, bytes));
}

static bool has_room_for(const ht_goal *goal, const ht_node *node, const ht_region *region)
{
    ht_region theirs = ht_region_of(&goal->deliveries[0].node->image);
    ht_region ours = ht_region_of(&node->image);
    for (int axis = HT_X; axis <= HT_T; axis++)
        if (theirs.end[axis] != ours.end[axis] || goal->region.end[axis] != region->end[axis] ||
            goal->region.start[axis] != region->start[axis])
            return false;
    return true;
}

ht_goal *ht_goals_add(ht_goals *goals, const char *purpose, const ht_node *node, ht_type type,
                      const ht_region *region, const ht_sink *sink)
{
    guint index = 0;
    int sinks_before = 0;
    for (; index < goals->goals->len; index++) {
        const ht_goal *known = &g_array_index(goals->goals, ht_goal, index);
        sinks_before += known->delivery_count;
        if (has_room_for(known, node, region))
            break;
    }
    if (index == goals->goals->len)
        g_array_append_val(goals->goals, ((ht_goal){.region = *region, .times = 1}));
    ht_goal *goal = &g_array_index(goals->goals, ht_goal, index);

    ht_delivery *deliveries = take_over(goals, g_new(ht_delivery, goal->delivery_count + 1));
    for (int i = 0; i < goal->delivery_count; i++)
        deliveries[i] = goal->deliveries[i];
    deliveries[goal->delivery_count++] = ht_delivery_to(sink, node, type);
    goal->deliveries = deliveries;
    if (purpose)
        goal->purpose =
            take_over(goals, goal->purpose ? g_strjoin(", ", goal->purpose, purpose, NULL)
                                           : g_strdup(purpose));
    g_ptr_array_insert(goals->sinks, sinks_before, (void *)sink);
    return goal;
}
