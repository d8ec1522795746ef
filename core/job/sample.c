/* A sample is 64 patches, spread over the image. If a filter keeps statistics for each cell or each
 * plane, only those near the outputs' regions are gathered, and those in full. */
#include "job/sample.h"

#include <math.h>
#include <string.h>

#include "plan/window.h"

#define MOST_EXACT_PIXELS 0x1p24
#define SAMPLED_PIXELS 0x1p21
enum { PATCHES = 64 };
/* A pixel blends the cells around its own, and an empty one of those borrows from the next. */
enum { NEAR_CELLS = 2 };

ht_focus ht_sample_focus(const ht_image_run *run)
{
    const ht_built_graph *built = run->built;
    const ht_outputs *outputs = &run->job->outputs;
    g_autofree ht_region *windows = g_new0(ht_region, built->graph->nodes->len);
    for (int i = 0; i < outputs->count; i++) {
        ht_region *window = &windows[built->outputs[i].pixels->index];
        *window = ht_region_hull(window, &outputs->each[i].regions[run->index]);
    }
    ht_windows_spread(built->graph, windows);
    const ht_node *result = built->results[built->last_gatherer];
    return (ht_focus){built->last_gatherer, ht_region_of(&result->image), windows[result->index]};
}

/* The only part of the request's input whose statistics will be looked up, or NULL. A step that is
 * not the last to gather has none, since the later one's sample may lie anywhere. */
static const ht_region *wanted_part(const ht_image_run *run, int step, const ht_reduce *reduce)
{
    const ht_focus *focus = &run->job->focus;
    ht_region whole = ht_region_of(reduce->input);
    whole.end[HT_BAND] = focus->whole.end[HT_BAND];
    bool is_local = step == focus->step && !ht_region_is_empty(&focus->wanted) &&
                    memcmp(&whole, &focus->whole, sizeof whole) == 0;
    return is_local ? &focus->wanted : NULL;
}

static double pixels_in(const ht_region *region)
{
    double pixels = 1;
    for (int axis = HT_X; axis <= HT_T; axis++)
        pixels *= (double)ht_extent(region, axis);
    return pixels;
}

/* What it would cost to make a part of a node. */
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
        const ht_blocking *block = &feed->blocking;
        double planes = (double)MAX(block->depth, 1) * (double)MAX(block->frames, 1);
        all.is_coarse |= block->access == HT_ACCESS_STREAMED ||
                         (double)block->width * (double)block->height * planes * PATCHES > pixels;
    }
    return all;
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

bool ht_sample_pays(const ht_image_run *run, const ht_graph *graph, int step,
                    const ht_reduce *reduce)
{
    if (!run->job->job->sampled || run->mode != HT_EXECUTE ||
        ((reduce->cell.x || reduce->cell.y) && !wanted_part(run, step, reduce)))
        return false;
    ht_region whole = ht_region_of(reduce->input);
    burden all = burden_of(graph, ht_node_of(reduce->input), &whole);
    return all.pixels > MOST_EXACT_PIXELS && !all.is_coarse;
}

static bool measure(ht_image_run *run, const ht_graph *graph, const ht_node *node,
                    const ht_region *region, const ht_sink *sink, GError **error)
{
    g_autofree char *purpose = g_strdup_printf("sample of %s", node->step);
    g_auto(ht_goals) goals = ht_goals_new();
    ht_goals_add(&goals, purpose, node, ht_lossless_type(node), region, sink);
    const ht_compiled_plan *plan = ht_image_run_plan(run, graph, &goals, error);
    if (!plan || !ht_execute(&run->executor, plan, &(ht_portion){.sinks = &sink}, 1, 0, error))
        return false;
    ht_image_run_drop_plan(run);
    return true;
}

/* Fills `sink` with as much of `domain` as a person will wait for. */
static bool measure_patches(ht_image_run *run, const ht_graph *graph, const ht_reduce *reduce,
                            const ht_region *domain, const ht_sink *sink, GError **error)
{
    const ht_node *node = ht_node_of(reduce->input);
    double pixels = burden_of(graph, node, domain).pixels;
    if (pixels <= MOST_EXACT_PIXELS || reduce->cell.x > 0 || reduce->cell.y > 0)
        return measure(run, graph, node, domain, sink, error);

    int64_t size[HT_BAND] = {1, 1, 1, 1};
    for (int axis = HT_Z; axis <= HT_T && reduce->per_plane; axis++)
        size[axis] = ht_extent(domain, axis);
    double area =
        pixels_in(domain) * SAMPLED_PIXELS / pixels / PATCHES / (double)(size[HT_Z] * size[HT_T]);
    for (int axis = HT_X; axis <= HT_Y; axis++)
        size[axis] = MIN((int64_t)ceil(sqrt(area)), ht_extent(domain, axis));
    for (int index = 0; index < PATCHES; index++) {
        ht_region patch = patch_at(domain, size, index);
        if (!measure(run, graph, node, &patch, sink, error))
            return false;
    }
    return true;
}

const ht_statistics *ht_sample(ht_image_run *run, const ht_graph *graph, int step,
                               const ht_reduce *reduce, GError **error)
{
    const ht_job *job = run->job->job;
    char *name = job->recipe->steps[step].name;
    if (!g_ptr_array_find(job->sampled, name, NULL))
        g_ptr_array_add(job->sampled, name);
    ht_reducer *reducer = ht_reducer_new(reduce);
    g_ptr_array_add(run->reducers, reducer);
    ht_region domain = domain_of(reduce, wanted_part(run, step, reduce));
    do {
        if (!measure_patches(run, graph, reduce, &domain, ht_reducer_sink(reducer), error))
            return NULL;
    } while (ht_reducer_end_sweep(reducer));
    return ht_reducer_result(reducer);
}
