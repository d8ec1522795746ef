/* Chooses the type in which each value is computed and stored, and then fuses point passes into
 * their neighbours, so that a chain of them reads and writes memory only once. */
#include "plan/stages/schedule.h"

#include "base/type.h"
#include "plan/stages/fourier.h"
#include "plan/stages/lower.h"
#include "plan/tiles/reach.h"

/* Keeps a stage's kernel small, and its operands within every device's limit on images. */
#define MAX_FUSED_READS 96
/* A value that would not fit an image even for this tile stays in the arena. */
#define LEAST_IMAGE_TILE 64

/* What is known of the passes that would be fused to compute a value. */
typedef struct tree {
    int readers;
    bool wanted_as_floats, wanted_as_is;
    bool has_head, head_has_lanes, scalar, any_band;
    int reads;
} tree;

bool ht_pass_is_mended(const ht_node *node)
{
    return node->pass.policy == HT_CENTRE && ht_node_reads_invalid(node);
}

const ht_pass *ht_stage_pass(const ht_stage *stage)
{
    static const ht_pass none;
    return stage->head ? &stage->head->node->pass : &none;
}

static bool is_point(const ht_node *node)
{
    return node->pass.kind == HT_WINDOW && !ht_node_has_halo(node) && node->body.returns &&
           !node->pass.scratch &&
           !(node->pass.flags & (HT_ALL_BANDS | HT_ALIGNED | HT_RUNS_Z | HT_RUNS_T)) &&
           !ht_node_is_table(ht_node_input(node, node->input_count - 1));
}

static ht_type float_type(const ht_schedule *self, const ht_node *node)
{
    return node->wide && self->style.profile->has_double ? HT_FLOAT64 : HT_FLOAT32;
}

static void note_reads(ht_schedule *self, tree *trees, const ht_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const ht_node *input = ht_node_input(node, i);
        tree *read = &trees[input->index];
        read->readers++;
        read->wanted_as_floats |= ht_pass_wants_floats(node, &self->style);
        read->wanted_as_is |= node->pass.flags & HT_SELECTS && ht_node_has_halo(node);
        if (ht_node_reads_beyond(node) && !ht_node_goes_beyond(input))
            self->values[input->index].border = node->pass.border;
    }
}

static void spread_wraps(ht_schedule *self)
{
    for (int index = self->value_count - 1; index >= 0; index--) {
        const ht_value *value = &self->values[index];
        for (int i = 0; i < value->node->input_count; i++)
            self->values[ht_node_input(value->node, i)->index].wraps |=
                value->wraps | value->node->wraps;
    }
}

static void find_crossings(ht_schedule *self)
{
    for (const ht_value *value = self->values; value < self->values + self->value_count; value++) {
        const ht_pass *pass = &value->node->pass;
        for (int axis = HT_Z; axis <= HT_T; axis++)
            if (ht_pass_halo(pass, axis) || value->node->maps >> axis & 1 ||
                ht_pass_run_axis(pass) == axis)
                self->crosses |= 1U << axis;
    }
}

static void describe_value(ht_schedule *self, ht_value *value, const tree *own)
{
    const ht_node *node = value->node;
    if (node->feed) {
        value->stored = true;
        value->type = node->feed->type;
        value->interleaved = ht_leaf_is_interleaved(node);
        value->resident = node->feed->resident && !value->wraps && !self->style.serial;
        g_ptr_array_add(self->leaves, value);
        return;
    }
    bool selects = node->pass.flags & HT_SELECTS && ht_node_holds_integers(node) &&
                   !ht_node_reads_invalid(node);
    value->work = selects ? node->image.holds : float_type(self, node);
    bool needs_floats =
        value->border == HT_BORDER_EXTRAPOLATE || value->border == HT_BORDER_INVALID;
    bool wants_floats = own->wanted_as_floats && !own->wanted_as_is &&
                        ht_type_contains(float_type(self, node), node->image.holds);
    value->type = ht_node_holds_integers(node) && !needs_floats && !wants_floats
                      ? node->image.holds
                      : float_type(self, node);
    value->stored = own->readers != 1 || value->border;
}

static void prepare_fourier(ht_schedule *self, ht_value *value)
{
    ht_pass *pass = &((ht_node *)value->node)->pass; /* The schedule has its own graph. */
    ht_table *table = pass->tables;
    while (table->name)
        table++;
    *table = (ht_table){"ht_weights", HT_FLOAT64, (int64_t)ht_pass_taps(pass) * pass->weight_sets,
                        pass->weights};
    value->type = value->work;
    value->stored = value->in_arena = self->has_fourier = true;
    self->values[ht_node_input(value->node, 0)->index].in_arena = true;
}

/* ---- Fusion ---- */

static bool same_shape(const ht_image *a, const ht_image *b)
{
    return a->bands == b->bands && a->depth == b->depth && a->frames == b->frames;
}

static bool can_fuse(const ht_value *input, const tree *from, const ht_value *reader,
                     const tree *into)
{
    const ht_node *node = reader->node;
    if (input->stored || !is_point(node) || into->reads + from->reads > MAX_FUSED_READS ||
        (node->body.any_band && from->any_band))
        return false;
    if (!from->has_head)
        return !(from->scalar && into->head_has_lanes);
    return !into->has_head && !node->body.any_band && !reader->interleaved &&
           same_shape(&input->node->image, &node->image) && !(from->head_has_lanes && into->scalar);
}

static void fuse_inputs(ht_schedule *self, tree *trees, const ht_value *value)
{
    const ht_node *node = value->node;
    tree *into = &trees[node->index];
    into->has_head = !is_point(node);
    into->scalar = !(node->pass.flags & HT_LANES);
    into->head_has_lanes = into->has_head && !into->scalar;
    into->any_band = node->body.any_band && !into->has_head;
    into->reads = node->input_count;
    for (int i = 0; i < node->input_count; i++) {
        int index = ht_node_input(node, i)->index;
        const tree *from = &trees[index];
        if (!can_fuse(&self->values[index], from, value, into)) {
            self->values[index].stored = true;
            continue;
        }
        into->has_head |= from->has_head;
        into->head_has_lanes |= from->head_has_lanes;
        into->scalar |= from->scalar;
        into->any_band |= from->any_band;
        into->reads += from->reads;
    }
}

static void add_operand(ht_stage *stage, const ht_value *value, bool by_head)
{
    for (guint i = 0; i < stage->operands->len; i++) {
        ht_operand *known = &g_array_index(stage->operands, ht_operand, i);
        if (known->value == value) {
            known->by_head |= by_head;
            return;
        }
    }
    ht_operand operand = {value, by_head};
    g_array_insert_val(stage->operands, by_head ? 0 : stage->operands->len, operand);
}

static void collect(const ht_schedule *self, ht_stage *stage, const ht_value *value)
{
    bool head = !is_point(value->node);
    for (int i = 0; i < value->node->input_count; i++) {
        const ht_value *input = ht_value_input(self, value, i);
        if (input->stored)
            add_operand(stage, input, head && (i == 0 || value->node->pass.kind != HT_RESAMPLE));
        else
            collect(self, stage, input);
    }
    if (head)
        stage->head = value;
    else
        g_ptr_array_add(stage->passes, (void *)value);
}

static int choose_lanes(const ht_schedule *self, const ht_stage *stage)
{
    int bytes = 1;
    for (guint i = 0; i < stage->passes->len; i++) {
        const ht_value *pass = stage->passes->pdata[i];
        if (!(pass->node->pass.flags & HT_LANES) || pass->node->pass.kind == HT_RAW)
            return 1;
        bytes = MAX(bytes, ht_facts(pass->work)->bytes);
    }
    if (stage->head)
        bytes = ht_facts(stage->head->work)->bytes;
    /* Lanes decide where an aligned pass's sums restart, which tuning must not change. */
    bool aligned = ht_stage_pass(stage)->flags & HT_ALIGNED && !self->style.images;
    int vector_bytes =
        aligned ? self->style.profile->untuned_vector_bytes : self->style.vector_bytes;
    return CLAMP(vector_bytes / bytes, 1, HT_MAX_LANES);
}

static ht_size choose_block(const ht_schedule *self, const ht_stage *stage)
{
    const ht_pass *pass = ht_stage_pass(stage);
    ht_size block = self->style.serial ? pass->cpu_block : pass->gpu_block;
    if (pass->kind == HT_RAW && !block.x && !block.y)
        block = pass->group;
    if (ht_stage_is_fold(stage) || (stage->head && ht_pass_is_mended(stage->head->node)))
        block = (ht_size){1, 1};
    return (ht_size){MAX(block.x, 1) * stage->lanes, MAX(block.y, 1)};
}

static void add_stage(ht_schedule *self, const ht_value *result)
{
    ht_stage *stage = &self->stages[self->stage_count++];
    *stage = (ht_stage){.result = result,
                        .passes = g_ptr_array_new(),
                        .operands = g_array_new(FALSE, FALSE, sizeof(ht_operand))};
    collect(self, stage, result);
    if (stage->head)
        g_ptr_array_add(stage->passes, (void *)stage->head);
    stage->by_fourier = ht_takes_fourier(result->node, &self->style);
    stage->lanes = choose_lanes(self, stage);
    stage->block = choose_block(self, stage);
}

static void place_on_images(ht_schedule *self)
{
    const ht_profile *profile = self->style.profile;
    const int64_t tile[HT_GRID_AXES] = {LEAST_IMAGE_TILE, LEAST_IMAGE_TILE, 1, 1};
    g_autofree ht_reach *reaches = ht_reaches_new(self, tile);
    for (int i = 0; i < self->value_count; i++) {
        ht_value *value = &self->values[i];
        int64_t size[2];
        /* PoCL offers images of float16, and reads nonsense from them. */
        if (!value->stored || value->delivered || value->in_arena || value->resident ||
            value->type == HT_FLOAT16 || !(profile->image_types >> value->type & 1))
            continue;
        ht_image_extent(value, &reaches[i], size);
        value->on_image =
            size[0] <= profile->max_image_width && size[1] <= profile->max_image_height;
    }
}

static void mark_deliveries(ht_schedule *self, const ht_sweep *sweep, const ht_node **nodes)
{
    for (int i = 0; i < sweep->delivery_count; i++) {
        ht_value *value = &self->values[nodes[i]->index];
        value->stored = value->delivered = true;
        value->type = sweep->deliveries[i].type;
        value->resident = sweep->deliveries[i].resident && !self->style.serial;
        if (!nodes[i]->feed)
            value->interleaved = nodes[i]->image.bands > 1 && !ht_node_is_fold(nodes[i]) &&
                                 !sweep->deliveries[i].blocking.planar;
        g_ptr_array_add(self->deliveries, value);
    }
}

ht_schedule *ht_schedule_new(const ht_sweep *sweep, const ht_style *style, bool clean)
{
    g_autofree const ht_node **delivered = g_new(const ht_node *, sweep->delivery_count);
    ht_graph *graph = ht_lower(sweep, style, clean, delivered);
    int count = (int)graph->nodes->len;
    ht_schedule *self = g_new(ht_schedule, 1);
    *self = (ht_schedule){.style = *style,
                          .graph = graph,
                          .values = g_new0(ht_value, count),
                          .value_count = count,
                          .stages = g_new(ht_stage, count),
                          .leaves = g_ptr_array_new(),
                          .deliveries = g_ptr_array_new()};
    g_autofree tree *trees = g_new0(tree, count);
    for (int i = 0; i < count; i++) {
        self->values[i].node = graph->nodes->pdata[i];
        note_reads(self, trees, self->values[i].node);
    }
    spread_wraps(self);
    find_crossings(self);
    for (int i = 0; i < count; i++)
        describe_value(self, &self->values[i], &trees[i]);
    mark_deliveries(self, sweep, delivered);
    for (int i = 0; i < count; i++)
        if (ht_takes_fourier(self->values[i].node, style))
            prepare_fourier(self, &self->values[i]);
    for (int i = 0; i < count; i++)
        fuse_inputs(self, trees, &self->values[i]);
    for (int i = 0; i < count; i++)
        if (self->values[i].stored && !self->values[i].node->feed)
            add_stage(self, &self->values[i]);
    if (style->images)
        place_on_images(self);
    return self;
}

void ht_schedule_free(ht_schedule *schedule)
{
    if (!schedule)
        return;
    for (int i = 0; i < schedule->stage_count; i++) {
        g_ptr_array_unref(schedule->stages[i].passes);
        g_array_unref(schedule->stages[i].operands);
    }
    g_ptr_array_unref(schedule->leaves);
    g_ptr_array_unref(schedule->deliveries);
    g_free(schedule->stages);
    g_free(schedule->values);
    ht_graph_free(schedule->graph);
    g_free(schedule);
}
