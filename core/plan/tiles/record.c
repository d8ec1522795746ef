/* Turns a tile's footprints and layout into records: one for each stage, and one for each side of a
 * value that lies beyond the image's edge. */
#include "plan/tiles/record.h"

#include <string.h>

#include "base/type.h"

/* A serial stage works down strips of the tile, narrow enough that its window's rows fit in this
 * much of the first-level cache. */
#define WINDOW_BYTES (20 << 10)
#define LEAST_STRIP_BYTES 256

typedef struct writing {
    const ht_tile_plan *plan;
    int32_t *records;
    GArray *tasks;
    int32_t end;
} writing;

static int32_t *add_task(writing *self, ht_task task, int length, const ht_region *region)
{
    task.at = self->end;
    task.end = self->end += length;
    g_array_append_val(self->tasks, task);
    int32_t *record = memset(self->records + task.at, 0, length * sizeof *record);
    record[HT_RECORD_LENGTH] = length;
    const ht_region whole =
        ht_region_of(&(task.stage ? task.stage->result : task.value)->node->image);
    for (int axis = HT_X; axis <= HT_T; axis++) {
        record[HT_RECORD_X + axis] = (int32_t)region->start[axis];
        record[HT_RECORD_WIDTH + axis] = (int32_t)whole.end[axis];
    }
    record[HT_RECORD_START_T] = record[HT_RECORD_T];
    record[HT_RECORD_COLUMNS] = (int32_t)task.items[0];
    record[HT_RECORD_ROWS] = (int32_t)task.items[1];
    record[HT_RECORD_PLANES] = (int32_t)ht_extent(region, HT_Z);
    record[HT_RECORD_FRAMES] = (int32_t)ht_extent(region, HT_T);
    return record;
}

/* `flat` has a bit for z and for t, if every position along it leads to the value's one plane. */
static void write_place(const ht_tile_plan *plan, const ht_value *value, unsigned flat,
                        int32_t *fields)
{
    const ht_place *place = &plan->layout->places[value->node->index];
    const ht_region *held = &plan->footprints[value->node->index].held;
    int64_t plane = place->rows * (value->on_image ? 1 : place->pitch);
    fields[HT_PLACE_BASE] = (int32_t)place->offset;
    for (int axis = HT_X; axis <= HT_T; axis++)
        fields[HT_PLACE_X + axis] = (int32_t)held->start[axis];
    fields[HT_PLACE_PITCH] = (int32_t)place->pitch;
    fields[HT_PLACE_BAND_STEP] = (int32_t)(value->interleaved ? 1 : plane);
    fields[HT_PLACE_Z_STEP] =
        (int32_t)(flat >> HT_Z & 1 ? 0
                                   : plane * (value->interleaved ? 1 : value->node->image.bands));
    fields[HT_PLACE_T_ROWS] = (int32_t)(flat >> HT_T & 1 ? 0 : place->frame_rows);
}

static void add_side(writing *self, const ht_value *value, const ht_region *side, ht_axis axis)
{
    if (ht_region_is_empty(side))
        return;
    const ht_image *image = &value->node->image;
    ht_task task = {.value = value,
                    .items = {ht_extent(side, HT_X), ht_extent(side, HT_Y),
                              ht_extent(side, HT_Z) * ht_extent(side, HT_T) * image->bands}};
    int32_t *record = add_task(self, task, HT_BORDER_RECORD_LENGTH, side);
    record[HT_RECORD_CODE] = -(int32_t)value->type;
    record[HT_RECORD_SCRATCH] = (int32_t)self->plan->layout->border_scratch;
    record[HT_RECORD_AXIS] = axis;
    record[HT_RECORD_BORDER] = value->border;
    record[HT_RECORD_BANDS] = image->bands;
    record[HT_RECORD_WRAPS] = (int32_t)value->wraps;
    write_place(self->plan, value, 0, record + HT_RECORD_PLACES);
}

/* Each axis extends what the ones before it have filled, which takes care of the corners. */
static void add_border(writing *self, const ht_value *value)
{
    const ht_footprint *footprint = &self->plan->footprints[value->node->index];
    ht_region filled = footprint->made;
    for (int axis = HT_X; axis <= HT_T && value->border; axis++) {
        ht_region before = filled, after = filled;
        before.end[axis] = filled.start[axis];
        after.start[axis] = filled.end[axis];
        before.start[axis] = filled.start[axis] = footprint->held.start[axis];
        after.end[axis] = filled.end[axis] = footprint->held.end[axis];
        add_side(self, value, &before, axis);
        add_side(self, value, &after, axis);
    }
}

static void write_input_bounds(const ht_tile_plan *plan, const ht_value *input, int32_t *record)
{
    const ht_region *made = &plan->footprints[input->node->index].made;
    const ht_region whole = ht_region_of(&input->node->image);
    const ht_place *place = &plan->layout->places[input->node->index];
    for (int axis = HT_X; axis <= HT_T; axis++) {
        record[HT_RECORD_IN_WIDTH + axis] = (int32_t)whole.end[axis];
        record[HT_RECORD_IN_LAST_X + axis] = (int32_t)made->end[axis] - 1;
    }
    record[HT_RECORD_IN_Z_ROWS] =
        (int32_t)(place->rows * (input->interleaved ? 1 : whole.end[HT_BAND]));
    record[HT_RECORD_IN_T_ROWS] = (int32_t)place->frame_rows;
}

/* A resample pass that maps t finds its own way through the time points. */
static unsigned flat_axes(const ht_stage *stage, const ht_operand *operand)
{
    bool maps_t = operand->by_head && stage->head->node->maps >> HT_T & 1;
    return (unsigned)ht_stage_repeats(stage, operand->value, HT_Z) << HT_Z |
           (unsigned)(maps_t || ht_stage_repeats(stage, operand->value, HT_T)) << HT_T;
}

/* A block goes through all the planes of a fold, or of a run, by itself. */
static int64_t planes_of_blocks(const ht_stage *stage, const ht_region *made)
{
    int64_t planes = 1;
    for (int axis = HT_Z; axis <= HT_T && !ht_stage_is_fold(stage); axis++)
        planes *= ht_pass_run_axis(ht_stage_pass(stage)) == axis ? 1 : ht_extent(made, axis);
    return planes;
}

static int32_t strip_columns(const ht_stage *stage, int64_t columns)
{
    const ht_pass *pass = ht_stage_pass(stage);
    if (!pass->halo.y || pass->kind != HT_WINDOW)
        return (int32_t)columns;
    int64_t bytes = ht_facts(ht_stage_operand(stage, 0)->value->type)->bytes;
    int64_t row_bytes = WINDOW_BYTES / (2 * (int64_t)pass->halo.y + stage->block.y);
    return (int32_t)MAX(MAX(row_bytes, LEAST_STRIP_BYTES) / (bytes * stage->block.x), 1);
}

static void add_stage(writing *self, int index, const int32_t **table_fields)
{
    const ht_tile_plan *plan = self->plan;
    const ht_stage *stage = &plan->schedule->stages[index];
    const ht_node *node = stage->result->node;
    const ht_region *made = &plan->footprints[node->index].made;
    ht_task task = {.stage = stage,
                    .items = {ht_ceil_div(ht_extent(made, HT_X), stage->block.x),
                              ht_ceil_div(ht_extent(made, HT_Y), stage->block.y),
                              planes_of_blocks(stage, made) * ht_stage_layers(stage)}};
    int length = ht_stage_record_length(stage), tables_at = ht_stage_tables_at(stage);
    int32_t *record = add_task(self, task, length, made), *places = record + HT_RECORD_PLACES;
    record[HT_RECORD_CODE] = plan->stage_codes[index];
    record[HT_RECORD_SCRATCH] = (int32_t)plan->layout->places[node->index].scratch;
    record[HT_RECORD_FIRST] = plan->first;
    if (stage->by_fourier) /* exec/fourier.c puts this back if the kernel is needed. */
        record[HT_RECORD_COLUMNS] = 0;
    record[HT_RECORD_STRIP] = strip_columns(stage, task.items[0]);
    write_place(plan, stage->result, ht_node_is_fold(node) ? 1U << ht_fold_axis(node) : 0, places);
    for (guint i = 0; i < stage->operands->len; i++) {
        const ht_operand *operand = ht_stage_operand(stage, i);
        places += HT_PLACE_LENGTH;
        write_place(plan, operand->value, flat_axes(stage, operand), places);
        if (ht_stage_maps(stage, operand))
            write_input_bounds(plan, operand->value, record);
    }
    for (int field = tables_at; field < length; field++)
        record[field] = *(*table_fields)++;
}

void ht_records_write(const ht_tile_plan *plan, int32_t *records, GArray *tasks)
{
    const ht_schedule *schedule = plan->schedule;
    const int32_t *table_fields = plan->table_fields;
    writing self = {.plan = plan, .tasks = tasks};
    self.records = records;
    g_array_set_size(tasks, 0);
    for (guint i = 0; i < schedule->leaves->len; i++)
        add_border(&self, schedule->leaves->pdata[i]);
    for (int i = 0; i < schedule->stage_count; i++) {
        add_stage(&self, i, &table_fields);
        add_border(&self, schedule->stages[i].result);
    }
}
