#include "apps/preview/window.h"

#include <math.h>
#include <stdlib.h>

#define MOST_EXACT_PIXELS 0x1p24
#define SAMPLED_PIXELS 0x1p21
enum {
    PATCHES = 64,
    MOST_LANES = 16,
    NEAR_CELLS =
        2 /* a pixel blends its neighbouring cells, and an empty one borrows from its own */
};

/* ---- What a window depends on ---- */

/* Brings one axis inside the image, with all that a border rule could take the rest from. */
static void fold_inside(ht_region *region, ht_axis axis, int64_t size)
{
    int64_t start = region->start[axis], end = region->end[axis];
    region->start[axis] = CLAMP(MIN(start, 2 * size - end - 1), 0, size - 1);
    region->end[axis] = CLAMP(MAX(end, 1 - start), 1, size);
}

static ht_region region_read(const ht_node *node, const ht_image *input, const ht_region *made)
{
    const ht_pass *pass = &node->pass;
    const int halo[HT_BAND] = {pass->halo.x, pass->halo.y, pass->halo.z};
    ht_region read = *made, whole = ht_region_of(input);
    for (int axis = HT_X; axis <= HT_Y && pass->kind == HT_RESAMPLE; axis++) {
        double span[2];
        ht_map_span(pass->map, made, axis, span);
        read.start[axis] = (int64_t)floor(span[0]);
        read.end[axis] = MAX((int64_t)ceil(span[1]), read.start[axis] + 1);
    }
    /* Running sums start where a block does, and that depends on the device. */
    if (pass->flags & HT_ALIGNED) {
        read.start[HT_X] -= MAX(MAX(pass->cpu_block.x, pass->gpu_block.x), 1) * MOST_LANES;
        read.start[HT_Y] -= MAX(pass->cpu_block.y, pass->gpu_block.y);
    }
    for (int axis = HT_X; axis <= HT_T; axis++) {
        read.start[axis] -= halo[axis];
        read.end[axis] += halo[axis];
        /* What lies beyond an edge that wraps comes from the other side. */
        if (node->wraps >> axis & 1 && (read.start[axis] < 0 || read.end[axis] > whole.end[axis])) {
            read.start[axis] = 0;
            read.end[axis] = whole.end[axis];
        }
        fold_inside(&read, axis, whole.end[axis]);
    }
    read.end[HT_BAND] = input->bands;
    return read;
}

void ht_windows_spread(const ht_graph *graph, ht_region *windows)
{
    for (int index = (int)graph->nodes->len - 1; index >= 0; index--) {
        const ht_node *node = graph->nodes->pdata[index];
        ht_region *made = &windows[index];
        for (int i = 0; i < node->input_count && !ht_region_is_empty(made); i++) {
            const ht_node *input = ht_node_input(node, i);
            if (ht_node_is_fold(node)) {
                ht_axis axis = ht_fold_axis(node);
                made->end[axis] = MAX(made->end[axis], ht_region_of(&input->image).end[axis]);
            }
            ht_region read = region_read(node, &input->image, made);
            windows[input->index] = ht_region_hull(&windows[input->index], &read);
        }
    }
}

/* ---- Sweeps ---- */

ht_delivery ht_window_delivery(const ht_node *node, const ht_sink *sink)
{
    ht_type work = node->wide || node->image.holds == HT_FLOAT64 ? HT_FLOAT64 : HT_FLOAT32;
    return (ht_delivery){node, node->feed ? node->feed->source->type : work, sink};
}

static int latest_first(const void *a, const void *b)
{
    return ((const ht_delivery *)b)->node->index - ((const ht_delivery *)a)->node->index;
}

bool ht_window_deliver(const ht_course *settings, const ht_graph *graph, const ht_region *window,
                       ht_delivery *deliveries, int count, GError **error)
{
    /* A sweep covers the window of its first delivery, and no halo widens that of the latest. */
    qsort(deliveries, count, sizeof *deliveries, latest_first);
    g_autofree ht_region *windows = g_new0(ht_region, graph->nodes->len);
    for (int i = 0; i < count; i++) {
        const ht_node *node = deliveries[i].node;
        windows[node->index] = *window;
        windows[node->index].end[HT_BAND] = node->image.bands;
    }
    ht_windows_spread(graph, windows);
    g_auto(ht_course) course = *settings;
    course.windows = windows;
    return ht_course_deliver(&course, graph, "preview", deliveries, count, error);
}

/* ---- Sampling ---- */

static double pixels_in(const ht_region *region)
{
    double pixels = 1;
    for (int axis = HT_X; axis <= HT_T; axis++)
        pixels *= (double)ht_extent(region, axis);
    return pixels;
}

/* What a part of a node depends on. */
typedef struct burden {
    double pixels;  /* the most of any one image */
    bool is_coarse; /* patches would decode a file several times over */
} burden;

static burden burden_of(const ht_graph *graph, const ht_node *node, const ht_region *part)
{
    g_autofree ht_region *windows = g_new0(ht_region, graph->nodes->len);
    windows[node->index] = *part;
    ht_windows_spread(graph, windows);
    burden all = {0};
    for (int i = 0; i <= node->index; i++) {
        const ht_feed *feed = ((const ht_node *)graph->nodes->pdata[i])->feed;
        double pixels = pixels_in(&windows[i]);
        all.pixels = fmax(all.pixels, pixels);
        if (!feed || pixels <= MOST_EXACT_PIXELS)
            continue;
        const ht_blocking *block = &feed->source->blocking;
        all.is_coarse |= block->access == HT_ACCESS_STREAMED ||
                         (double)block->width * (double)block->height * PATCHES > pixels;
    }
    return all;
}

bool ht_window_sampling_pays(const ht_graph *graph, const ht_reduce *reduce)
{
    ht_region whole = ht_region_of(reduce->input);
    burden all = burden_of(graph, ht_node_of(reduce->input), &whole);
    return all.pixels > MOST_EXACT_PIXELS && !all.is_coarse;
}

/* The part of the input whose summaries matter. */
static ht_region domain_of(const ht_reduce *reduce, const ht_region *wanted)
{
    const int64_t cell[HT_BAND] = {reduce->cell.x, reduce->cell.y, reduce->per_plane,
                                   reduce->per_plane};
    ht_region whole = ht_region_of(reduce->input), near = whole;
    for (int axis = HT_X; axis <= HT_T && wanted; axis++) {
        int margin = axis <= HT_Y ? NEAR_CELLS : 0;
        if (cell[axis] <= 0)
            continue;
        near.start[axis] = (wanted->start[axis] / cell[axis] - margin) * cell[axis];
        near.end[axis] = (ht_ceil_div(wanted->end[axis], cell[axis]) + margin) * cell[axis];
    }
    return ht_region_intersect(&near, &whole);
}

/* Patches go down the image, so that a file of strips is read once, and spread evenly along the
 * other axes by irrational steps. */
static ht_region patch_at(const ht_region *domain, const int64_t size[HT_BAND], int index)
{
    const double strides[HT_BAND] = {0.6180339887, 1.0 / PATCHES, 0.4142135624, 0.7320508076};
    ht_region patch = *domain;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        double places = (double)(ht_extent(domain, axis) - size[axis] + 1);
        patch.start[axis] += (int64_t)(fmod((index + 0.5) * strides[axis], 1) * places);
        patch.end[axis] = patch.start[axis] + size[axis];
    }
    return patch;
}

bool ht_window_sample(const ht_course *settings, const ht_graph *graph, const ht_reduce *reduce,
                      const ht_region *wanted, const ht_sink *sink, GError **error)
{
    ht_delivery delivery = ht_window_delivery(ht_node_of(reduce->input), sink);
    ht_region domain = domain_of(reduce, wanted);
    double pixels = burden_of(graph, delivery.node, &domain).pixels;
    if (pixels <= MOST_EXACT_PIXELS || reduce->cell.x > 0 || reduce->cell.y > 0)
        return ht_window_deliver(settings, graph, &domain, &delivery, 1, error);

    int64_t size[HT_BAND] = {1, 1, 1, 1};
    for (int axis = HT_Z; axis <= HT_T && reduce->per_plane; axis++)
        size[axis] = ht_extent(&domain, axis);
    double area =
        pixels_in(&domain) * SAMPLED_PIXELS / pixels / PATCHES / (double)(size[HT_Z] * size[HT_T]);
    for (int axis = HT_X; axis <= HT_Y; axis++)
        size[axis] = MIN((int64_t)ceil(sqrt(area)), ht_extent(&domain, axis));
    for (int index = 0; index < PATCHES; index++) {
        ht_region patch = patch_at(&domain, size, index);
        if (!ht_window_deliver(settings, graph, &patch, &delivery, 1, error))
            return false;
    }
    return true;
}
