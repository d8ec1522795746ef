/* On a CPU the device works in the host's own memory, and one launch runs all of a tile's records.
 * On a GPU the leaves are copied in, each record gets a launch, and the deliveries are copied out.
 * */
#include "exec/launch.h"

#include "base/type.h"
#include "codegen/stage.h"
#include "exec/fourier.h"
#include "exec/resident.h"

#define NARROW_GROUP 4

static const ht_place *place_of(const ht_launching *self, const ht_value *value)
{
    return &self->plan.layout->places[value->node->index];
}

static ht_memory *image_of(const ht_launching *self, const ht_value *value, GError **error)
{
    return ht_workspace_image(self->workspace, self->first_image + place_of(self, value)->image,
                              error);
}

/* The rows of the value's place, counted through its planes, up to the last that the tile uses. */
static int64_t rows_used(const ht_launching *self, const ht_value *value)
{
    const ht_region *held = &self->plan.footprints[value->node->index].held;
    int64_t planes = value->node->pass.kind == HT_FOLD_Z ? 1 : ht_extent(held, HT_Z);
    planes *= value->interleaved ? 1 : value->node->image.bands;
    int64_t frames = value->node->pass.kind == HT_FOLD_T ? 1 : ht_extent(held, HT_T);
    const ht_place *place = place_of(self, value);
    return (frames - 1) * place->frame_rows + (planes - 1) * place->rows + ht_extent(held, HT_Y);
}

static bool transfer(const ht_launching *self, const ht_value *value, GError **error)
{
    const ht_place *place = place_of(self, value);
    const ht_workspace *workspace = self->workspace;
    char *host = (char *)workspace->host + place->host_offset;
    int64_t rows = rows_used(self, value), pitch = place->pitch * ht_facts(value->type)->bytes;
    if (value->delivered)
        return ht_queue_read(workspace->queue, workspace->arena, place->offset, rows * pitch, host,
                             error);
    if (!value->on_image)
        return ht_queue_write(workspace->queue, workspace->arena, place->offset, rows * pitch, host,
                              error);
    const ht_region *held = &self->plan.footprints[value->node->index].held;
    int64_t width = ht_extent(held, HT_X) * (value->interleaved ? value->node->image.bands : 1);
    ht_memory *image = image_of(self, value, error);
    return image && ht_queue_write_image(workspace->queue, image, width, rows, host, pitch, error);
}

static bool transfer_all(const ht_launching *self, const GPtrArray *values, GError **error)
{
    for (guint i = 0; i < values->len; i++)
        if (!(((const ht_value *)values->pdata[i])->resident ? ht_resident_move : transfer)(
                self, values->pdata[i], error))
            return false;
    return true;
}

static bool add_image(const ht_launching *self, const ht_value *value, GPtrArray *memories,
                      GError **error)
{
    if (!value->on_image)
        return true;
    ht_memory *image = image_of(self, value, error);
    g_ptr_array_add(memories, image);
    return image != NULL;
}

static bool list_memories(const ht_launching *self, const ht_task *task, GPtrArray *memories,
                          GError **error)
{
    g_ptr_array_add(memories, self->workspace->arena);
    g_ptr_array_add(memories, self->build->constants);
    if (!add_image(self, task->stage ? task->stage->result : task->value, memories, error))
        return false;
    for (guint i = 0; task->stage && i < task->stage->operands->len; i++)
        if (!add_image(self, ht_stage_operand(task->stage, i)->value, memories, error))
            return false;
    return true;
}

static bool is_raw(const ht_task *task)
{
    return task->stage && ht_stage_pass(task->stage)->kind == HT_RAW;
}

static bool is_fourier(const ht_task *task)
{
    return task->stage && task->stage->by_fourier;
}

static void choose_items(const ht_launching *self, const ht_task *task, ht_launch *launch)
{
    const ht_style *style = &self->plan.schedule->style;
    bool alone = style->serial && !is_raw(task);
    for (int axis = 0; axis < 3; axis++)
        launch->items[axis] = alone ? 1 : task->items[axis];
    launch->group = alone ? (ht_size){1, 1} : style->profile->group;
    if (is_raw(task)) {
        launch->group = ht_raw_group(task->stage, self->build->group_limit);
        launch->items[0] *= launch->group.x;
        launch->items[1] *= launch->group.y;
    }
    ht_size *group = &launch->group;
    if (!task->stage)
        *group = (ht_size){group->x * group->y, 1};
    /* An image is cached in squares, so wide blocks want a narrow group. */
    bool wide = style->images && task->stage && !is_raw(task) && task->stage->block.x > 1;
    for (; wide && group->x > NARROW_GROUP && group->x % 2 == 0; group->x /= 2)
        group->y *= 2;
    while (group->x * group->y > ht_kernel_max_group(launch->kernel))
        *(group->y > 1 ? &group->y : &group->x) /= 2;
}

static const char *label_of(const ht_launching *self, const ht_task *task)
{
    if (self->plan.schedule->style.serial && !is_raw(task))
        return "passes";
    if (!task->stage)
        return "border";
    return (task->stage->head ? task->stage->head : task->stage->result)->node->step;
}

/* `kernel` is NULL after a failure to find it. */
static bool enqueue(const ht_launching *self, ht_kernel *kernel, const ht_task *task,
                    GError **error)
{
    g_autoptr(GPtrArray) memories = g_ptr_array_sized_new(8);
    if (!kernel || !list_memories(self, task, memories, error))
        return false;
    ht_launch launch = {.kernel = kernel,
                        .label = label_of(self, task),
                        .numbers = (const int32_t[]){task->at, task->end},
                        .number_count = 2,
                        .memories = (ht_memory **)memories->pdata,
                        .memory_count = (int)memories->len};
    choose_items(self, task, &launch);
    return ht_queue_launch(self->workspace->queue, &launch, error);
}

static bool enqueue_named(const ht_launching *self, char *name, const ht_task *task, GError **error)
{
    ht_kernel *kernel = ht_queue_kernel(self->workspace->queue, self->build->program, name, error);
    g_free(name);
    return enqueue(self, kernel, task, error);
}

static bool enqueue_task(const ht_launching *self, const ht_task *task, GError **error)
{
    const ht_schedule *schedule = self->plan.schedule;
    if (task->stage)
        return enqueue(
            self,
            ht_compiled_kernel(self->build, schedule, task->stage, self->workspace->queue, error),
            task, error);
    const char *type = ht_facts(task->value->type)->cl_name;
    if (schedule->style.serial)
        return enqueue_named(self, g_strdup(HT_RUN_KERNEL), task, error);
    if (!task->value->on_image)
        return enqueue_named(self, g_strdup_printf(HT_BORDER_KERNEL, type), task, error);
    return enqueue_named(self, g_strdup_printf(HT_TAKE_KERNEL, type), task, error) &&
           enqueue_named(self, g_strdup_printf(HT_GIVE_KERNEL, type), task, error);
}

static int64_t count_items(const ht_task *task)
{
    return task->items[0] * task->items[1] * task->items[2];
}

/* Serial tasks go in one launch, up to a raw one or a transform; otherwise, the sides of a border
 * do. */
static bool enqueue_tasks(const ht_launching *self, GError **error)
{
    const ht_task *next = (const ht_task *)self->tasks->data, *end = next + self->tasks->len;
    while (next < end) {
        ht_task task = *next++;
        if (is_fourier(&task) && !ht_fourier_correlate(self, &task, error))
            return false;
        if (self->plan.schedule->style.serial) {
            for (; next < end && !is_raw(&task) && !is_raw(next) && !is_fourier(next); next++)
                task.end = next->end;
        } else if (task.value) {
            task = (ht_task){task.at, task.end, NULL, task.value, {count_items(&task), 1, 1}};
            for (; next < end && next->value == task.value; next++) {
                task.end = next->end;
                task.items[0] += count_items(next);
            }
        }
        if (!enqueue_task(self, &task, error))
            return false;
    }
    return true;
}

static bool launch_tile(const ht_launching *launching, GError **error)
{
    const ht_schedule *schedule = launching->plan.schedule;
    const ht_workspace *workspace = launching->workspace;
    GArray *tasks = launching->tasks;
    ht_records_write(&launching->plan, workspace->host, tasks);
    if (schedule->style.serial)
        return ht_queue_lend(workspace->queue, workspace->arena, error) &&
               enqueue_tasks(launching, error) &&
               ht_queue_reclaim(workspace->queue, workspace->arena, error) &&
               ht_queue_finish(workspace->queue, error);

    int64_t bytes = g_array_index(tasks, ht_task, tasks->len - 1).end * (int64_t)sizeof(int32_t);
    return ht_queue_write(workspace->queue, workspace->arena, 0, bytes, workspace->host, error) &&
           transfer_all(launching, schedule->leaves, error) && enqueue_tasks(launching, error) &&
           (!launching->collect || transfer_all(launching, schedule->deliveries, error)) &&
           ht_queue_finish(workspace->queue, error);
}

bool ht_launch_tile(const ht_launching *launching, GError **error)
{
    if (!launching->plan.schedule->has_fourier)
        return launch_tile(launching, error);
    ht_launching own = *launching;
    own.transforms = g_ptr_array_new_with_free_func((GDestroyNotify)ht_transform_return);
    bool done = launch_tile(&own, error);
    if (!done)
        ht_queue_finish(own.workspace->queue, NULL);
    g_ptr_array_unref(own.transforms);
    return done;
}
