/* A pass reads an input in one of three ways: through a window, through a map, or as a table of
 * statistics. Each way has two functions here, side by side: one for a given region, and one for
 * the worst region of a given size. */
#include "plan/halo.h"

#include <math.h>

#include "base/map.h"

/* ---- Borders ---- */

/* The kernels follow the same rules in ht_border_source, in kernels/prelude/borders.cl. */
void ht_halo_pull_inside(ht_region *region, ht_axis axis, int64_t size, ht_border border)
{
    int64_t first = region->start[axis], last = region->end[axis] - 1;
    int64_t low = CLAMP(first, 0, size - 1), high = CLAMP(last, 0, size - 1);
    bool mirror = border == HT_BORDER_MIRROR || border == HT_BORDER_EXTRAPOLATE;
    if ((mirror || border == HT_BORDER_REFLECT) && size > 1) {
        /* The image repeats, every other copy reversed. */
        int64_t period = size - mirror;
        int64_t copies[2] = {ht_floor_div(first, period), ht_floor_div(last, period)};
        int64_t ends[2] = {first - copies[0] * period, last - copies[1] * period};
        for (int i = 0; i < 2; i++)
            ends[i] = copies[i] & 1 ? size - 1 - ends[i] : ends[i];
        int64_t turns = copies[1] - copies[0];
        low = turns > 1 || (turns && !(copies[1] & 1)) ? 0 : MIN(ends[0], ends[1]);
        high = turns > 1 || (turns && copies[1] & 1) ? size - 1 : MAX(ends[0], ends[1]);
    }
    region->start[axis] = low;
    region->end[axis] = high + 1;
}

void ht_halo_pull_inside_by_any(ht_region *region, ht_axis axis, int64_t size)
{
    static const ht_border rules[] = {HT_BORDER_NEAREST, HT_BORDER_REFLECT, HT_BORDER_MIRROR};
    int64_t start = size, end = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        ht_region inside = *region;
        ht_halo_pull_inside(&inside, axis, size, rules[i]);
        start = MIN(start, inside.start[axis]);
        end = MAX(end, inside.end[axis]);
    }
    region->start[axis] = start;
    region->end[axis] = end;
}

/* ---- Windows ---- */

static ht_halo_bound window_most(const ht_pass *pass)
{
    return (ht_halo_bound){.margin = {pass->halo.x, pass->halo.y, pass->halo.z, pass->halo_t}};
}

static ht_region window_read(const ht_pass *pass, ht_region region)
{
    ht_halo_bound window = window_most(pass);
    for (int axis = HT_X; axis <= HT_T; axis++) {
        region.start[axis] -= window.margin[axis];
        region.end[axis] += window.margin[axis];
    }
    return region;
}

/* ---- Maps ---- */

static ht_region map_read(const ht_node *reader, const ht_node *input, const ht_region *made)
{
    const ht_pass *pass = &reader->pass;
    ht_region read = *made, whole = ht_region_of(&input->image);
    for (int axis = HT_X; axis <= HT_T; axis++) {
        if (!(reader->maps >> axis & 1))
            continue;
        double span[2];
        int halo = ht_pass_halo(pass, axis);
        ht_map_row_span(pass->stack_map[axis], HT_GRID_AXES, made, span);
        read.start[axis] = (int64_t)floor(span[0]) - halo;
        read.end[axis] = MAX((int64_t)ceil(span[1]) + halo, read.start[axis] + 1);
        if (!(reader->wraps >> axis & 1))
            ht_halo_pull_inside(&read, axis, whole.end[axis], pass->border);
    }
    return read;
}

static ht_halo_bound map_most(const ht_node *reader, const ht_node *input,
                              const int64_t made[HT_GRID_AXES])
{
    const ht_pass *pass = &reader->pass;
    ht_region whole = ht_region_of(&input->image);
    ht_halo_bound bound = {.maps = reader->maps};
    for (int axis = HT_X; axis <= HT_T; axis++) {
        const double *row = pass->stack_map[axis];
        double span = 0, most = reader->wraps >> axis & 1 ? 0x1p40 : (double)whole.end[axis];
        bool is_exact = row[0] == rint(row[0]);
        for (int along = HT_X; along <= HT_T; along++) {
            span += fabs(row[1 + along]) * (double)made[along];
            is_exact &= row[1 + along] == rint(row[1 + along]);
        }
        /* Each end may be rounded outwards by a pixel. That matters little within a plane. */
        double rounding = axis >= HT_Z && is_exact ? 0 : 2;
        bound.extent[axis] =
            (int64_t)CLAMP(ceil(span) + 2.0 * ht_pass_halo(pass, axis) + rounding, 1, most);
    }
    return bound;
}

/* ---- Tables: a pixel reads the entries of its cell, and of the cells around that ---- */

static ht_region table_read(const ht_node *table, ht_region region)
{
    const ht_feed *feed = table->feed;
    const int64_t cell[2] = {feed->cell.x, feed->cell.y}, entries[2] = {feed->entries, 1};
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        int64_t cells = feed->whole.end[axis] / entries[axis];
        int64_t first = ht_floor_div(region.start[axis], cell[axis]) - 1;
        int64_t end = ht_ceil_div(region.end[axis], cell[axis]) + 1;
        region.start[axis] = CLAMP(first, 0, cells - 1) * entries[axis];
        region.end[axis] = CLAMP(end, 1, cells) * entries[axis];
    }
    return region;
}

static ht_halo_bound table_most(const ht_node *table, const int64_t made[HT_GRID_AXES])
{
    const ht_feed *feed = table->feed;
    int64_t columns = ht_ceil_div(made[HT_X], feed->cell.x) + 3;
    int64_t rows = ht_ceil_div(made[HT_Y], feed->cell.y) + 3;
    return (ht_halo_bound){.maps = 1 << HT_X | 1 << HT_Y,
                           .extent = {MIN(ht_product(columns, feed->entries), table->image.width),
                                      MIN(rows, table->image.height)}};
}

/* ---- Any of them ---- */

ht_region ht_halo_read(const ht_node *reader, const ht_node *input, ht_region made)
{
    if (ht_node_is_table(input))
        return table_read(input, made);
    return reader->pass.kind == HT_RESAMPLE ? map_read(reader, input, &made)
                                            : window_read(&reader->pass, made);
}

ht_halo_bound ht_halo_most(const ht_node *reader, const ht_node *input,
                           const int64_t made[HT_GRID_AXES])
{
    if (ht_node_is_table(input))
        return table_most(input, made);
    return reader->pass.kind == HT_RESAMPLE ? map_most(reader, input, made)
                                            : window_most(&reader->pass);
}
