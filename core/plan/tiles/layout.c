/* Allocates the arena as a compiler allocates registers: a value takes the lowest free stretch when
 * its stage runs, and gives it back after its last reader. */
#include "plan/tiles/layout.h"

#include "base/type.h"
#include "plan/tiles/record.h"

/* Kernels address the arena with ints. Sizes are capped a little above that, so sums are safe. */
#define MAX_ARENA INT32_MAX
#define TOO_LARGE ((int64_t)1 << 40)

typedef struct stretch {
    int64_t start, end;
    int last_stage;
} stretch;

typedef struct placing {
    const ht_schedule *schedule;
    ht_layout *layout;
    int *last_stages;  /* by node index: the last stage that needs the value */
    GArray *stretches; /* of the arena, in order of address */
    GArray *image_last_stages;
} placing;

static int64_t product(int64_t a, int64_t b)
{
    return MIN(ht_product(a, b), TOO_LARGE);
}

int64_t ht_block_scratch(const ht_stage *stage)
{
    int64_t pixels = (int64_t)stage->block.x * stage->block.y;
    return ht_round_up(product(ht_stage_pass(stage)->scratch, pixels), HT_ALIGNMENT);
}

int ht_stage_layers(const ht_stage *stage)
{
    const ht_pass *pass = ht_stage_pass(stage);
    if (stage->result->interleaved || pass->flags & HT_ALL_BANDS)
        return 1;
    return stage->result->node->image.bands / (ht_stage_is_fold(stage) ? pass->states : 1);
}

/* The lowest free stretch of the arena at `stage`. */
static int64_t take_arena(placing *self, int64_t bytes, int stage, int last_stage)
{
    for (guint i = self->stretches->len; i-- > 0;)
        if (g_array_index(self->stretches, stretch, i).last_stage < stage)
            g_array_remove_index(self->stretches, i);
    stretch taken = {.last_stage = last_stage};
    guint at = 0;
    for (; at < self->stretches->len; at++) {
        const stretch *next = &g_array_index(self->stretches, stretch, at);
        if (taken.start + bytes <= next->start)
            break;
        taken.start = next->end;
    }
    taken.end = ht_round_up(taken.start + bytes, HT_ALIGNMENT);
    g_array_insert_val(self->stretches, at, taken);
    self->layout->arena_bytes = MAX(self->layout->arena_bytes, taken.end);
    return taken.start;
}

static int take_image(placing *self, const ht_value *value, int stage)
{
    GArray *images = self->layout->images;
    guint index = 0;
    while (index < images->len &&
           (g_array_index(images, ht_image_shape, index).type != value->type ||
            g_array_index(self->image_last_stages, int, index) >= stage))
        index++;
    if (index == images->len) {
        g_array_set_size(images, index + 1);
        g_array_set_size(self->image_last_stages, index + 1);
    }
    int64_t size[2];
    ht_image_extent(value, &self->layout->reaches[value->node->index], size);
    ht_image_shape *shape = &g_array_index(images, ht_image_shape, index);
    *shape = (ht_image_shape){value->type, MAX(shape->width, size[0]), MAX(shape->height, size[1])};
    g_array_index(self->image_last_stages, int, index) = self->last_stages[value->node->index];
    return (int)index;
}

static void place_value(placing *self, const ht_value *value, int stage)
{
    ht_layout *layout = self->layout;
    int index = value->node->index;
    ht_place *place = &layout->places[index];
    int64_t size[2], bytes = ht_facts(value->type)->bytes;
    ht_image_extent(value, &layout->reaches[index], size);
    /* With an odd number of cache lines in a row, a column spreads over all the cache's sets. */
    int64_t row_bytes = (ht_ceil_div(product(size[0], bytes), HT_ALIGNMENT) | 1) * HT_ALIGNMENT;
    place->pitch = row_bytes / bytes;
    place->rows = layout->reaches[index].held[HT_Y];
    place->frame_rows = size[1] / layout->reaches[index].held[HT_T];
    /* A vector read of one band of interleaved pixels runs a little past the last. */
    place->bytes = product(row_bytes, size[1]) + HT_ALIGNMENT;
    if (value->on_image)
        place->image = take_image(self, value, stage);
    else
        place->offset = take_arena(self, place->bytes, stage, self->last_stages[index]);
    place->host_offset = place->offset;
    layout->delivered_bytes += value->delivered ? place->bytes : 0;
    if (layout->staging_bytes && !value->resident && (value->node->feed || value->delivered)) {
        place->host_offset = layout->staging_bytes;
        layout->staging_bytes += place->bytes;
    }
}

/* A CPU makes one block after another, so they all use the same scratch memory. */
static void place_scratch(placing *self, const ht_stage *stage, int at)
{
    const ht_pass *pass = ht_stage_pass(stage);
    int index = stage->result->node->index, run = ht_pass_run_axis(pass);
    const int64_t *made = self->layout->reaches[index].made;
    int64_t blocks = product(ht_ceil_div(made[HT_X], stage->block.x),
                             ht_ceil_div(made[HT_Y], stage->block.y) * ht_stage_layers(stage));
    for (int axis = HT_Z; axis <= HT_T; axis++)
        blocks = product(blocks, axis == run ? 1 : made[axis]);
    if (self->schedule->style.serial && pass->kind != HT_RAW)
        blocks = 1;
    if (run >= 0)
        blocks = product(blocks, made[run] + 2 * (int64_t)ht_pass_halo(pass, run));
    if (ht_block_scratch(stage))
        self->layout->places[index].scratch =
            take_arena(self, product(blocks, ht_block_scratch(stage)), at, at);
}

static void place_spectra(placing *self, const ht_stage *stage)
{
    int index = stage->result->node->index;
    const ht_pass *pass = ht_stage_pass(stage);
    ht_fourier_place *place = &self->layout->places[index].fourier;
    *place = ht_fourier_shape(pass, stage->result->work, &self->schedule->style,
                              self->layout->reaches[index].made);
    place->spectra = take_arena(self, product(place->set_bytes, pass->weight_sets), 0, G_MAXINT);
}

static int64_t record_bytes(const ht_schedule *schedule)
{
    int64_t fields = 0;
    for (int i = 0; i < schedule->stage_count; i++)
        fields += ht_stage_record_length(&schedule->stages[i]);
    for (int i = 0; i < schedule->value_count; i++)
        fields += schedule->values[i].border ? 2 * HT_GRID_AXES * HT_BORDER_RECORD_LENGTH : 0;
    return ht_round_up((fields + 1) * (int64_t)sizeof(int32_t), HT_ALIGNMENT);
}

static int64_t border_bytes(const ht_schedule *schedule, const ht_reach *reaches)
{
    int64_t most = 0;
    for (int i = 0; i < schedule->value_count; i++) {
        const ht_value *value = &schedule->values[i];
        const int64_t *held = reaches[i].held;
        int64_t bytes = 0, pixel = (int64_t)value->node->image.bands * ht_facts(value->type)->bytes;
        for (int axis = 0; axis < HT_GRID_AXES && value->border && value->on_image; axis++) {
            int64_t side = 1;
            for (int other = 0; other < HT_GRID_AXES; other++)
                side = product(side, other == axis ? 1 : held[other]);
            bytes += product(side, 2 * reaches[i].outside[axis] * pixel);
        }
        most = MAX(most, bytes);
    }
    return most;
}

static void find_last_stages(placing *self)
{
    const ht_schedule *schedule = self->schedule;
    for (int i = 0; i < schedule->stage_count; i++) {
        const ht_stage *stage = &schedule->stages[i];
        self->last_stages[stage->result->node->index] = i;
        for (guint k = 0; k < stage->operands->len; k++)
            self->last_stages[ht_stage_operand(stage, k)->value->node->index] = i;
    }
    for (int i = 0; i < schedule->value_count; i++)
        if (schedule->values[i].delivered)
            self->last_stages[i] = G_MAXINT;
}

static void add_up(ht_layout *layout, const ht_profile *profile)
{
    int64_t largest = MAX(layout->arena_bytes, layout->staging_bytes);
    layout->fits = largest <= MAX_ARENA;
    for (guint i = 0; i < layout->images->len; i++) {
        const ht_image_shape *shape = &g_array_index(layout->images, ht_image_shape, i);
        int64_t bytes = product(shape->width * ht_facts(shape->type)->bytes, shape->height);
        layout->image_bytes += bytes;
        largest = MAX(largest, bytes);
        layout->fits &=
            shape->width <= profile->max_image_width && shape->height <= profile->max_image_height;
    }
    layout->fits &= largest <= profile->max_allocation;
}

ht_layout *ht_layout_new(const ht_schedule *schedule, const int64_t tile[HT_GRID_AXES])
{
    ht_layout *layout = g_new(ht_layout, 1);
    int64_t records = record_bytes(schedule);
    *layout = (ht_layout){.tile = {tile[0], tile[1], tile[2], tile[3]},
                          .reaches = ht_reaches_new(schedule, tile),
                          .places = g_new0(ht_place, schedule->value_count),
                          .images = g_array_new(FALSE, TRUE, sizeof(ht_image_shape)),
                          .staging_bytes = schedule->style.serial ? 0 : records};
    g_autofree int *last_stages = g_new0(int, schedule->value_count);
    g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(stretch));
    g_autoptr(GArray) image_last_stages = g_array_new(FALSE, TRUE, sizeof(int));
    placing self = {schedule, layout, last_stages, stretches, image_last_stages};
    find_last_stages(&self);

    take_arena(&self, records, 0, G_MAXINT);
    layout->border_scratch =
        take_arena(&self, border_bytes(schedule, layout->reaches), 0, G_MAXINT);
    for (int i = 0; i < schedule->stage_count; i++)
        if (schedule->stages[i].by_fourier)
            place_spectra(&self, &schedule->stages[i]);
    /* A fold's state lasts from one launch to the next, so nothing may share with it. */
    for (int i = 0; i < schedule->value_count; i++)
        if (schedule->values[i].node->feed || ht_node_is_fold(schedule->values[i].node))
            place_value(&self, &schedule->values[i], 0);
    for (int i = 0; i < schedule->stage_count; i++) {
        if (!ht_stage_is_fold(&schedule->stages[i]))
            place_value(&self, schedule->stages[i].result, i);
        place_scratch(&self, &schedule->stages[i], i);
        ht_fourier_place *planes = &layout->places[schedule->stages[i].result->node->index].fourier;
        if (schedule->stages[i].by_fourier)
            planes->work = take_arena(&self, planes->work_bytes, i, i);
    }
    add_up(layout, schedule->style.profile);
    return layout;
}

void ht_layout_free(ht_layout *layout)
{
    if (!layout)
        return;
    g_free(layout->reaches);
    g_free(layout->places);
    g_array_unref(layout->images);
    g_free(layout);
}
