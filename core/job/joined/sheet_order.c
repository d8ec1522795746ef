/* A sweep goes down one panel after another, and along each row of tiles in a panel. */
#include "job/joined/sheet_order.h"

static int64_t panel_width(const ht_tiling *tiling)
{
    return tiling->panel * tiling->tile[HT_X];
}

int ht_sheets_compare(const ht_region *a, const ht_region *b, const ht_tiling *tiling)
{
    int64_t order = a->start[HT_X] / panel_width(tiling) - b->start[HT_X] / panel_width(tiling);
    order = order ? order : a->start[HT_Y] - b->start[HT_Y];
    order = order ? order : a->start[HT_X] - b->start[HT_X];
    return (order > 0) - (order < 0);
}

/* Sheets of several planes are left whole, since a sweep finishes a plane before the next. */
static bool shares_rows(const ht_region *first, const ht_region *next, const ht_tiling *tiling)
{
    return next->start[HT_Y] == first->start[HT_Y] && next->start[HT_X] >= first->start[HT_X] &&
           next->end[HT_X] - first->start[HT_X] <= panel_width(tiling) &&
           ht_extent(first, HT_Z) * ht_extent(first, HT_T) == 1;
}

static void add_rows(GArray *portions, const ht_portion *sheets, int count, int64_t rows,
                     GPtrArray *memory)
{
    int64_t bottom = 0;
    for (int i = 0; i < count; i++)
        bottom = MAX(bottom, sheets[i].region->end[HT_Y]);
    for (int64_t top = sheets->region->start[HT_Y]; top < bottom; top += rows)
        for (int i = 0; i < count; i++) {
            ht_region *row = g_memdup2(sheets[i].region, sizeof *row);
            g_ptr_array_add(memory, row);
            row->start[HT_Y] = top;
            row->end[HT_Y] = MIN(top + rows, row->end[HT_Y]);
            g_array_append_val(portions, ((ht_portion){sheets[i].sinks, row}));
        }
}

GArray *ht_sheets_interleave(const ht_portion *sheets, int count, const ht_tiling *tiling,
                             GPtrArray *memory)
{
    GArray *portions = g_array_new(FALSE, FALSE, sizeof(ht_portion));
    for (int first = 0, end; first < count; first = end) {
        for (end = first + 1;
             end < count && shares_rows(sheets[first].region, sheets[end].region, tiling);)
            end++;
        if (end - first == 1)
            g_array_append_val(portions, sheets[first]);
        else
            add_rows(portions, sheets + first, end - first, tiling->tile[HT_Y], memory);
    }
    return portions;
}
