/* Turns a stack into series, once the pages bear out what the file says of them. If they do not,
 * they stay plain pages. */
#include "formats/tiff/series/series.h"

#include <inttypes.h>
#include <string.h>

GPtrArray *ht_tiff_list_pages(const ht_tiff_contents *contents, bool full)
{
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; i < contents->pages->len; i++) {
        ht_tiff_page *page = ht_tiff_page_at(contents, i);
        if (full ? page->role == HT_ROLE_PAGE : !page->nested)
            g_ptr_array_add(list, page);
    }
    return list;
}

static ht_tiff_page **new_pages(ht_tiff_contents *contents, int64_t count)
{
    return ht_tiff_file_keep(&contents->file, g_new(ht_tiff_page *, count));
}

ht_tiff_stack *ht_tiff_new_stack(ht_tiff_contents *contents, ht_tiff_kind kind)
{
    ht_tiff_stack *stack = g_new0(ht_tiff_stack, 1);
    stack->kind = kind;
    g_ptr_array_add(contents->stacks, stack);
    return stack;
}

void ht_tiff_series_shape(ht_tiff_series *series, const ht_tiff_axes *axes)
{
    series->axes = axes;
    series->channels = ht_tiff_axes_size(axes, HT_USE_C);
    series->depth = ht_tiff_axes_size(axes, HT_USE_Z);
    series->frames = ht_tiff_axes_size(axes, HT_USE_T);
}

static ht_tiff_series series_of(const ht_tiff_stack *stack)
{
    ht_tiff_series series = {.index = stack->series, .stack = stack};
    ht_tiff_series_shape(&series, &stack->axes);
    return series;
}

static bool find_pages(ht_tiff_series *series, ht_tiff_page **list, int64_t count)
{
    const ht_tiff_stack *stack = series->stack;
    for (int64_t i = 0; i < ht_tiff_series_planes(series); i++) {
        int64_t index =
            stack->pages ? stack->pages[i] : ht_tiff_axes_page(&stack->axes, series->position, i);
        if (index >= count)
            return false;
        series->pages[i] = list[index];
        if (series->pages[i]->role != HT_ROLE_PAGE || series->pages[i]->depth > 1 ||
            !ht_tiff_pages_alike(series->pages[0], series->pages[i]))
            return false;
    }
    return true;
}

bool ht_tiff_add_stack(ht_tiff_contents *contents, ht_tiff_stack *stack, ht_tiff_page **pages,
                       int64_t count)
{
    if (ht_tiff_axes_pages(&stack->axes) > (double)count)
        return false;
    ht_tiff_axes_assign(&stack->axes, false);
    ht_tiff_series series = series_of(stack);
    /* Pages that are too many for the bands of one image can still be filtered one by one. */
    if (!stack->indivisible && series.channels * pages[0]->samples > HT_TIFF_MAX_BANDS) {
        contents->disputed = true;
        return false;
    }
    guint before = contents->series->len;
    for (int64_t images = ht_tiff_axes_size(&stack->axes, HT_USE_IMAGES); series.position < images;
         series.position++) {
        series.pages = new_pages(contents, ht_tiff_series_planes(&series));
        if (!find_pages(&series, pages, count)) {
            g_array_set_size(contents->series, before);
            return false;
        }
        g_array_append_val(contents->series, series);
    }
    return true;
}

/* Past 4 GB, ImageJ writes one directory and then plane after plane. Sets `plane_bytes` to 0 if
 * this page is instead one that another tool took out of a stack, description and all. */
static bool measure_planes(ht_tiff_file *file, ht_tiff_page *page, int64_t planes,
                           int64_t *plane_bytes, GError **error)
{
    *plane_bytes = 0;
    if (page->compression != COMPRESSION_NONE || page->tiled || page->planar || page->depth > 1)
        return true;
    ht_tiff_extent first, last;
    if (!ht_tiff_page_check(file, page, error) ||
        !ht_tiff_page_extents(file, page, 0, 1, &first, error) ||
        !ht_tiff_page_extents(file, page, ht_tiff_chunks_down(page) - 1, 1, &last, error))
        return false;
    int64_t line_bytes = ht_tiff_line_bytes(page), bytes;
    if (__builtin_mul_overflow(line_bytes, page->height, &bytes) || bytes > file->size ||
        last.offset - first.offset !=
            (uint64_t)((ht_tiff_chunks_down(page) - 1) * page->chunk_height * line_bytes))
        return true;
    bool directory_follows = page->directory > first.offset;
    int64_t room =
        (directory_follows ? (int64_t)page->directory : file->size) - (int64_t)first.offset;
    if (room / bytes >= planes)
        *plane_bytes = bytes;
    else if (!directory_follows && room != bytes)
        return ht_fail(error, HT_FAILED,
                       "the file is truncated: it holds %" PRId64 " of its stack's %" PRId64
                       " planes",
                       MAX(room, 0) / bytes, planes);
    return true;
}

bool ht_tiff_add_run(ht_tiff_contents *contents, ht_tiff_stack *stack, ht_tiff_page *page,
                     GError **error)
{
    double planes = ht_tiff_axes_pages(&stack->axes);
    if (planes < 2 || planes > INT32_MAX)
        return true;
    ht_tiff_axes_assign(&stack->axes, true);
    ht_tiff_series series = series_of(stack);
    if (!measure_planes(&contents->file, page, (int64_t)planes, &series.plane_bytes, error))
        return false;
    if (series.plane_bytes) {
        series.pages = new_pages(contents, 1);
        series.pages[0] = page;
        g_array_append_val(contents->series, series);
    }
    return true;
}

static int by_first_page(const void *a, const void *b)
{
    return ((const ht_tiff_series *)a)->pages[0]->number -
           ((const ht_tiff_series *)b)->pages[0]->number;
}

static ht_tiff_series plain_series(ht_tiff_file *file, ht_tiff_page **page, int64_t index)
{
    ht_tiff_series series = {.index = index,
                             .channels = 1,
                             .depth = 1,
                             .frames = 1,
                             .pages = page,
                             .stack = (*page)->stack};
    if ((*page)->depth > 1) {
        ht_tiff_axes *axes = ht_tiff_file_keep(file, g_new0(ht_tiff_axes, 1));
        ht_tiff_axes_add(axes, 'Z', (double)(*page)->depth);
        ht_tiff_axes_assign(axes, true);
        ht_tiff_series_shape(&series, axes);
        series.volume = true;
    }
    return series;
}

void ht_tiff_add_plain_pages(ht_tiff_contents *contents)
{
    g_autoptr(GPtrArray) full = ht_tiff_list_pages(contents, true);
    g_autofree bool *taken = g_new0(bool, contents->pages->len + 1);
    for (guint i = 0; i < contents->series->len; i++) {
        const ht_tiff_series *series = ht_tiff_series_at(contents, i);
        for (int64_t k = 0; k < ht_tiff_series_pages(series); k++)
            taken[series->pages[k]->number] = true;
    }
    /* OME numbers its own images, in any order. */
    bool reorders =
        contents->series->len > 0 && !ht_tiff_series_at(contents, 0)->stack->indivisible;
    ht_tiff_page **pages = new_pages(contents, full->len);
    for (guint i = 0; i < full->len; i++) {
        pages[i] = full->pdata[i];
        if (taken[pages[i]->number])
            continue;
        ht_tiff_series series = plain_series(&contents->file, pages + i, contents->series->len);
        g_array_append_val(contents->series, series);
    }
    if (reorders)
        g_array_sort(contents->series, by_first_page);
    for (guint i = 0; reorders && i < contents->series->len; i++)
        ht_tiff_series_at(contents, i)->index = i;
}
