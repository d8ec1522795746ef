/* Describes the pass `bound` of kernels/core/passes.cl. */
#include "plan/stages/bound.h"

#include <math.h>
#include <string.h>

#define FRACTION_BITS 30
/* In pixels. A window that only rounding takes into another pixel leaves that out. */
#define SLACK (1.0 / 64)

/* The pass scales z or t and nothing else, so that axis can stand in for y. */
static void take_planes_for_rows(ht_resampling *self, const ht_node *pass)
{
    ht_axis axis = self->rows = pass->maps >> HT_Z & 1 ? HT_Z : HT_T;
    self->map[3] = pass->pass.stack_map[axis][0];
    self->map[5] = pass->pass.stack_map[axis][1 + axis];
    self->halo[HT_Y] = ht_pass_halo(&pass->pass, axis);
}

void ht_resampling_append(ht_resampling *self, const ht_node *pass)
{
    self->border = pass->pass.border;
    self->wraps |= pass->wraps;
    if (pass->maps >> HT_Z) {
        take_planes_for_rows(self, pass);
        return;
    }
    for (size_t axis = 0; axis < 2; axis++)
        self->halo[axis] += (int)ceil(fabs(self->map[3 * axis + 1]) * pass->pass.halo.x +
                                      fabs(self->map[3 * axis + 2]) * pass->pass.halo.y);
    ht_map_compose(self->map, pass->pass.map);
}

/* For each axis, in fixed point: where the window of pixel (0, 0) starts and ends, and how far that
 * moves with each column and each row. Then the most pixels from its middle to its ends. */
static void lay_windows(const ht_resampling *by, int64_t windows[2][5])
{
    for (size_t axis = 0; axis < 2; axis++) {
        double span[2];
        ht_map_span(by->map, &(ht_region){.end = {1, 1}}, axis, span);
        double slack = fmin(SLACK, (span[1] - span[0]) / 2);
        const double numbers[] = {span[0] - by->halo[axis] + slack,
                                  span[1] + by->halo[axis] - slack, by->map[3 * axis + 1],
                                  by->map[3 * axis + 2]};
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            windows[axis][i] = llrint(ldexp(numbers[i], FRACTION_BITS));
        windows[axis][4] = (int64_t)ceil((numbers[1] - numbers[0]) / 2) + 1;
    }
}

static void map_planes(ht_pass *pass, const ht_resampling *by, const ht_image *result)
{
    for (int axis = HT_X; axis <= HT_T; axis++)
        pass->stack_map[axis][1 + axis] = 1;
    pass->stack_map[by->rows][0] = by->map[3];
    pass->stack_map[by->rows][1 + by->rows] = by->map[5];
    pass->depth = result->depth;
    pass->frames = result->frames;
    *(by->rows == HT_Z ? &pass->halo.z : &pass->halo_t) = pass->halo.y;
    pass->halo.y = 0;
}

ht_node *ht_bound_add(ht_graph *graph, const ht_resampling *by, const ht_node *origin,
                      const ht_node *result, const ht_node *sums)
{
    int64_t windows[2][5];
    lay_windows(by, windows);
    const ht_image *image = &origin->image;
    ht_pass pass = {.name = "bound",
                    .kind = HT_RESAMPLE,
                    .policy = HT_OWN,
                    .inputs = {image, &result->image, sums ? &sums->image : NULL},
                    .halo = {by->halo[HT_X] + 1, by->halo[HT_Y] + 1},
                    .border = by->border,
                    .bands = image->bands,
                    .defines = {{"FRACTION_BITS", FRACTION_BITS},
                                {"ALPHA", image->alpha},
                                {"PREMULTIPLIED", image->premultiplied},
                                {"RENORMALISED", sums != NULL},
                                {"ROW_AXIS", by->rows}},
                    .constants = {{"white", image->white}},
                    .tables = {{"windows", HT_INT64, 10, windows}},
                    .width = result->image.width,
                    .height = result->image.height};
    memcpy(pass.map, by->map, sizeof pass.map);
    if (by->rows != HT_Y)
        map_planes(&pass, by, &result->image);
    ht_node *node = ht_graph_add_core(graph, result->step, pass);
    node->wraps = by->wraps;
    return node;
}
