/* Describes the pass `bound` of kernels/core/passes.cl. */
#include "plan/stages/bound.h"

#include <math.h>
#include <string.h>

#define FRACTION_BITS 30
/* In pixels. A window that only rounding takes into another pixel leaves that out. */
#define SLACK (1.0 / 64)

void ht_resampling_append(ht_resampling *self, const ht_node *pass)
{
    for (size_t axis = 0; axis < 2; axis++)
        self->halo[axis] += (int)ceil(fabs(self->map[3 * axis + 1]) * pass->pass.halo.x +
                                      fabs(self->map[3 * axis + 2]) * pass->pass.halo.y);
    ht_map_compose(self->map, pass->pass.map);
    self->border = pass->pass.border;
    self->wraps |= pass->wraps;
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
                                {"RENORMALISED", sums != NULL}},
                    .constants = {{"white", image->white}},
                    .tables = {{"windows", HT_INT64, 10, windows}},
                    .width = result->image.width,
                    .height = result->image.height};
    memcpy(pass.map, by->map, sizeof pass.map);
    ht_node *node = ht_graph_add_core(graph, result->step, pass);
    node->wraps = by->wraps;
    return node;
}
