/* A node's rounds are the most Fourier correlations on any way to it from what is stored. */
#include "plan/rounds.h"

#include "plan/spill.h"

/* The input, the estimate, one more image, and the one that is being made. */
enum { SPILLS_AT_ONCE = 4 };
enum { BLOCK_BYTES = 256 << 10 };

typedef struct tally {
    bool used;
    int rounds;
    int late_readers; /* that come after a round */
} tally;

static tally *count_rounds(const ht_sweep *sweep, const ht_style *style)
{
    const GPtrArray *nodes = sweep->graph->nodes;
    tally *tallies = g_new0(tally, nodes->len);
    for (int i = 0; i < sweep->delivery_count; i++)
        tallies[sweep->deliveries[i].node->index].used = true;
    for (int index = (int)nodes->len - 1; index >= 0; index--) {
        const ht_node *node = nodes->pdata[index];
        bool computes = tallies[index].used && !ht_sweep_feed(sweep, node);
        for (int i = 0; computes && i < node->input_count; i++)
            tallies[ht_node_input(node, i)->index].used = true;
    }
    for (guint index = 0; index < nodes->len; index++) {
        const ht_node *node = nodes->pdata[index];
        tally *own = &tallies[index];
        if (!own->used || ht_sweep_feed(sweep, node))
            continue;
        for (int i = 0; i < node->input_count; i++)
            own->rounds = MAX(own->rounds, tallies[ht_node_input(node, i)->index].rounds);
        for (int i = 0; i < node->input_count; i++)
            tallies[ht_node_input(node, i)->index].late_readers += own->rounds > 0;
        own->rounds += ht_takes_fourier(node, style);
    }
    return tallies;
}

static bool may_be_resident(const ht_limits *limits)
{
    return limits->device_count == 1 && !limits->styles->serial && !limits->shares_spills;
}

/* What many rounds read would otherwise be computed or decoded again for each. */
static bool is_worth_storing(const ht_sweep *sweep, const ht_node *node, const ht_limits *limits)
{
    return !g_hash_table_contains(sweep->stored, node) && !(node->pass.flags & HT_PARTIAL) &&
           !ht_node_is_table(node) &&
           (!node->feed || node->feed->blocking.access != HT_ACCESS_DIRECT ||
            may_be_resident(limits));
}

const ht_node *ht_rounds_cut(const ht_sweep *sweep, const ht_limits *limits)
{
    if (!limits->device_count)
        return NULL;
    const GPtrArray *nodes = sweep->graph->nodes;
    g_autofree tally *tallies = count_rounds(sweep, limits->styles);
    const ht_node *first = NULL, *between = NULL, *common = NULL;
    bool reads_resident = false;
    for (guint index = 0; index < nodes->len; index++) {
        const ht_node *node = nodes->pdata[index];
        const tally *own = &tallies[index];
        reads_resident |=
            own->used && ht_sweep_feed(sweep, node) && ht_sweep_feed(sweep, node)->resident;
        if (!first && own->rounds == 1)
            first = node;
        if (!between && own->rounds == 2 && !(ht_node_input(node, 0)->pass.flags & HT_PARTIAL))
            between = ht_node_input(node, 0);
        if (!own->rounds && own->late_readers > 2 && is_worth_storing(sweep, node, limits))
            common = node;
    }
    if (between)
        return common ? common : between;
    /* A file is written by many workers, and each would have to build transforms of its own. */
    bool is_last = first && reads_resident && !sweep->deliveries[0].resident &&
                   first != sweep->deliveries[0].node;
    return is_last ? first : NULL;
}

void ht_rounds_place(ht_feed *spill, const ht_limits *limits, int64_t reserved)
{
    if (!may_be_resident(limits) || (!spill->blocking.planar && spill->whole.end[HT_BAND] > 1))
        return;
    ht_feed resident = *spill;
    ht_blocking *blocking = &resident.blocking;
    resident.resident = blocking->planar = true;
    blocking->width = spill->whole.end[HT_X];
    blocking->height = CLAMP(BLOCK_BYTES / (blocking->width * ht_spill_pixel_bytes(&resident)), 1,
                             spill->whole.end[HT_Y]);
    int64_t bytes = ht_spill_bytes(&resident, &resident.whole);
    bool has_few_rows = bytes / (blocking->width * ht_spill_pixel_bytes(&resident)) <= INT32_MAX;
    if (has_few_rows && bytes <= limits->styles->profile->max_allocation &&
        reserved + SPILLS_AT_ONCE * bytes <= ht_limits_resident_bytes(limits))
        *spill = resident;
}
