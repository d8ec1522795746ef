/* Each band of each time point is gathered into padded planes, transformed, multiplied, transformed
 * back and copied out. The planes are as large as the tile with its halo, so nothing wraps round
 * into a result. The kernels are in kernels/core/fourier.cl. */
#include "exec/fourier.h"

#include "io/installed.h"
#include "modules/pocketfft/table.h"
#include "plan/halo.h"

enum { GROUP = 128 };

static const char kernels[] = {
#include "kernels/core/fourier.cl.inc"
};

ht_fourier *ht_fourier_on_host(GError **error)
{
    static _Atomic(ht_fourier *) loaded;
    ht_fourier *known = loaded;
    if (known)
        return known;
    const char *name = "pocketfft";
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        name = "pocketfft_avx2";
#endif
    const ht_pocketfft_table *table = ht_module_table_of(name, error);
    known = table ? table->transform : NULL;
    loaded = known;
    return known;
}

typedef struct correlation {
    const ht_launching *launching;
    const ht_task *task;
    const ht_pass *pass;
    const ht_value *input, *result;
    const ht_fourier_place *shape;
    int32_t pitch, step; /* of the padded planes, in samples */
    ht_program *program;
    ht_fourier *on_host;
    ht_transform *on_device;
} correlation;

static ht_program *find_program(const correlation *self, GError **error)
{
    const ht_style *style = &self->launching->plan.schedule->style;
    const ht_type_facts *work = ht_facts(self->result->work);
    int lanes =
        style->serial ? CLAMP(style->vector_bytes / work->bytes, 1, HT_ALIGNMENT / work->bytes) : 1;
    g_autoptr(GString) source = g_string_new(NULL);
    ht_code_write_lanes(source, style);
    g_string_append_printf(source,
                           "#define sample %s\n#define scalar %s\n#define LANES %d\n"
                           "#define HT_SEVERAL %d\n#define HT_SUFFIX %.0d\n%s",
                           ht_facts(self->input->type)->cl_name, work->cl_name, lanes, lanes > 1,
                           lanes > 1 ? lanes : 0, kernels);
    ht_device *device = self->launching->workspace->device;
    static const char *const names[] = {"gather", "gather_weights", "multiply", "scatter", NULL};
    return style->serial ? ht_device_serial_program(device, source->str, names, error)
                         : ht_device_program(device, source->str, error);
}

/* `items` are those of a GPU, where a first of 0 stands for one work-group. */
static bool launch(const correlation *self, const char *name, const int32_t *numbers, int count,
                   const int64_t items[3], GError **error)
{
    const ht_workspace *workspace = self->launching->workspace;
    ht_kernel *kernel = ht_queue_kernel(workspace->queue, self->program, name, error);
    if (!kernel)
        return false;
    ht_launch launch = {kernel,
                        name,
                        numbers,
                        count,
                        (ht_memory *[]){workspace->arena, self->launching->build->constants},
                        2,
                        {1, 1, items[2]},
                        {1, 1}};
    if (self->on_device) {
        launch.group.x = MIN(GROUP, ht_kernel_max_group(kernel));
        launch.items[0] = MAX(items[0], 1);
        launch.items[1] = items[1];
    }
    return ht_queue_launch(workspace->queue, &launch, error);
}

static bool transform(const correlation *self, int64_t at, int64_t planes, bool inverse,
                      GError **error)
{
    const ht_workspace *workspace = self->launching->workspace;
    const ht_fourier_place *shape = self->shape;
    if (self->on_host && !(ht_queue_reclaim(workspace->queue, workspace->arena, error) &&
                           ht_queue_finish(workspace->queue, error)))
        return false;
    for (int64_t plane = 0; plane < planes; plane += shape->batch) {
        int64_t offset = at + plane * shape->plane_bytes;
        if (self->on_device && !ht_queue_transform(workspace->queue, self->on_device,
                                                   workspace->arena, offset, inverse, error))
            return false;
        if (self->on_host && !self->on_host((char *)workspace->host + offset, self->result->work,
                                            shape->width, shape->height, inverse))
            return ht_fail(error, HT_NO_MEMORY, "out of memory for a Fourier transform");
    }
    return self->on_device || ht_queue_lend(workspace->queue, workspace->arena, error);
}

/* A box of samples in the arena or among the tables. */
typedef struct box {
    int64_t at, pitch, step;
    int64_t size[3];
} box;

static bool take_in(const correlation *self, const char *kernel, box from, int64_t divisor,
                    int64_t to, GError **error)
{
    const ht_fourier_place *shape = self->shape;
    const int32_t numbers[] = {(int32_t)from.at,
                               (int32_t)from.pitch,
                               (int32_t)from.step,
                               (int32_t)from.size[HT_X],
                               (int32_t)from.size[HT_Y],
                               (int32_t)from.size[HT_Z],
                               (int32_t)divisor,
                               (int32_t)to,
                               self->pitch,
                               (int32_t)shape->height,
                               self->step};
    const int64_t items[] = {0, shape->height, ht_round_up(from.size[HT_Z], shape->batch)};
    return launch(self, kernel, numbers, G_N_ELEMENTS(numbers), items, error) &&
           transform(self, to, from.size[HT_Z], false, error);
}

/* The weights also undo the gain of going there and back. */
static bool make_spectra(const correlation *self, GError **error)
{
    const ht_fourier_place *shape = self->shape;
    const int32_t *records = self->launching->workspace->host;
    box from = {.at = records[self->task->end - 2]}; /* the offset of the stage's last table */
    for (int axis = HT_X; axis <= HT_Z; axis++)
        from.size[axis] = 2 * ht_pass_halo(self->pass, axis) + 1;
    from.pitch = from.size[HT_X];
    from.step = from.pitch * from.size[HT_Y];
    for (int64_t set = 0; set < self->pass->weight_sets; set++) {
        if (!take_in(self, "gather_weights", from, shape->width * shape->height,
                     shape->spectra + set * shape->set_bytes, error))
            return false;
        from.at += from.step * from.size[HT_Z] * ht_facts(self->result->work)->bytes;
    }
    return true;
}

/* One band of one time point of `region`, where the value holds it. */
static box box_of(const correlation *self, const ht_value *value, const ht_region *region,
                  int64_t t, int64_t band)
{
    const ht_tile_plan *plan = &self->launching->plan;
    const ht_place *place = &plan->layout->places[value->node->index];
    const int64_t *origin = plan->footprints[value->node->index].held.start, *at = region->start;
    const int64_t bands = value->node->image.bands;
    int64_t row = (t - origin[HT_T]) * place->frame_rows +
                  ((at[HT_Z] - origin[HT_Z]) * bands + band) * place->rows + at[HT_Y] -
                  origin[HT_Y];
    return (box){place->offset +
                     (row * place->pitch + at[HT_X] - origin[HT_X]) * ht_facts(value->type)->bytes,
                 place->pitch,
                 bands * place->rows * place->pitch,
                 {ht_extent(region, HT_X), ht_extent(region, HT_Y), ht_extent(region, HT_Z)}};
}

static bool correlate_band(const correlation *self, const ht_region *made, int64_t t, int64_t band,
                           GError **error)
{
    const ht_fourier_place *shape = self->shape;
    const ht_region read = ht_halo_read(self->result->node, self->input->node, *made);
    const box to = box_of(self, self->result, made, t, band);
    const int32_t products[] = {
        (int32_t)shape->work,
        (int32_t)(shape->spectra + band % self->pass->weight_sets * shape->set_bytes), self->step,
        2 * self->pass->halo.z + 1, (int32_t)to.size[HT_Z]};
    const int32_t results[] = {(int32_t)shape->work,
                               self->pitch,
                               self->step,
                               (int32_t)to.size[HT_X],
                               (int32_t)to.size[HT_Y],
                               (int32_t)to.at,
                               (int32_t)to.pitch,
                               (int32_t)to.step,
                               self->task->at + HT_RECORD_COLUMNS,
                               (int32_t)self->task->items[0]};
    return take_in(self, "gather", box_of(self, self->input, &read, t, band), 1, shape->work,
                   error) &&
           launch(self, "multiply", products, G_N_ELEMENTS(products),
                  (int64_t[]){self->step / 2, 1, 1}, error) &&
           transform(self, shape->work, to.size[HT_Z], true, error) &&
           launch(self, "scatter", results, G_N_ELEMENTS(results),
                  (int64_t[]){0, to.size[HT_Y], to.size[HT_Z]}, error);
}

static bool find_library(correlation *self, GError **error)
{
    const ht_launching *launching = self->launching;
    const ht_fourier_place *shape = self->shape;
    if (launching->plan.schedule->style.serial)
        return (self->on_host = ht_fourier_on_host(error)) != NULL;
    self->on_device = ht_transform_take(
        launching->workspace->queue,
        &(ht_transform_shape){self->result->work, shape->width, shape->height, shape->batch},
        error);
    if (self->on_device)
        g_ptr_array_add(launching->transforms, self->on_device);
    return self->on_device != NULL;
}

bool ht_fourier_correlate(const ht_launching *launching, const ht_task *task, GError **error)
{
    const ht_value *result = task->stage->result;
    const ht_fourier_place *shape = &launching->plan.layout->places[result->node->index].fourier;
    correlation self = {launching,
                        task,
                        &result->node->pass,
                        ht_stage_operand(task->stage, 0)->value,
                        result,
                        shape,
                        .pitch = (int32_t)shape->width + 2,
                        .step = (int32_t)(shape->plane_bytes / ht_facts(result->work)->bytes)};
    if (!find_library(&self, error) || !(self.program = find_program(&self, error)) ||
        (!launching->has_spectra && !make_spectra(&self, error)))
        return false;
    const ht_region *made = &launching->plan.footprints[result->node->index].made;
    for (int64_t t = made->start[HT_T]; t < made->end[HT_T]; t++)
        for (int band = 0; band < result->node->image.bands; band++)
            if (!correlate_band(&self, made, t, band, error))
                return false;
    ((ht_build *)launching->build)->fourier = self.program;
    return true;
}
