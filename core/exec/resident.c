/* A resident spill is rows of the image's full width: plane after plane for each band, with each
 * plane padded to whole blocks. One launch moves one band of one time point. */
#include "exec/resident.h"

#include "base/lock.h"
#include "exec/spill.h"

enum { GROUP = 128 };

static const char source[] = {
#include "kernels/core/resident.cl.inc"
};

static bool enqueue_moves(const ht_launching *self, const ht_value *value, const ht_spill *spill,
                          GError **error)
{
    const ht_workspace *workspace = self->workspace;
    const ht_place *place = &self->plan.layout->places[value->node->index];
    const ht_footprint *footprint = &self->plan.footprints[value->node->index];
    const int64_t *at = footprint->made.start, *origin = footprint->held.start,
                  *size = spill->feed->whole.end;
    const int64_t bytes = ht_facts(value->type)->bytes, bands = size[HT_BAND];
    const int64_t rows = ht_round_up(size[HT_Y], spill->feed->blocking.height);
    g_autofree char *name = g_strdup_printf("move_%d", (int)bytes);
    ht_program *program = ht_device_program(workspace->device, source, error);
    ht_kernel *kernel = program ? ht_queue_kernel(workspace->queue, program, name, error) : NULL;
    for (int64_t layer = 0; kernel && layer < ht_extent(&footprint->made, HT_T) * bands; layer++) {
        int64_t t = at[HT_T] + layer / bands, band = layer % bands;
        int64_t own_row = (t - origin[HT_T]) * place->frame_rows +
                          ((at[HT_Z] - origin[HT_Z]) * bands + band) * place->rows + at[HT_Y] -
                          origin[HT_Y];
        const int32_t numbers[] = {
            value->delivered,
            (int32_t)ht_extent(&footprint->made, HT_X),
            (int32_t)(place->offset / bytes + own_row * place->pitch + at[HT_X] - origin[HT_X]),
            (int32_t)place->pitch,
            (int32_t)(bands * place->rows),
            (int32_t)at[HT_X],
            (int32_t)(((t * size[HT_Z] + at[HT_Z]) * bands + band) * rows + at[HT_Y]),
            (int32_t)size[HT_X],
            (int32_t)(bands * rows)};
        const int group = MIN(GROUP, ht_kernel_max_group(kernel));
        const ht_launch launch = {
            kernel,
            "resident",
            numbers,
            G_N_ELEMENTS(numbers),
            (ht_memory *[]){workspace->arena, spill->buffer},
            2,
            {group, ht_extent(&footprint->made, HT_Y), ht_extent(&footprint->made, HT_Z)},
            {group, 1}};
        if (!ht_queue_launch(workspace->queue, &launch, error))
            return false;
    }
    return kernel != NULL;
}

bool ht_resident_move(const ht_launching *launching, const ht_value *value, GError **error)
{
    ht_queue *queue = launching->workspace->queue;
    ht_spill *spill = g_hash_table_lookup(launching->spills,
                                          value->delivered ? launching->result : value->node->feed);
    if (!value->delivered)
        return enqueue_moves(launching, value, spill, error);
    /* A copy of a leaf still has its nodata value, which only the general variant meets. */
    if (value->node->image.may_be_invalid || launching->is_general)
        spill->may_be_invalid = true;
    if (!ht_queue_finish(queue, error))
        return false;
    HT_HOLD(&spill->lock);
    return enqueue_moves(launching, value, spill, error) && ht_queue_finish(queue, error);
}
