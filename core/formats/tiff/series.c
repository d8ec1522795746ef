#include "formats/tiff/series.h"

#include <inttypes.h>
#include <string.h>

#include "formats/tiff/choice.h"
#include "formats/tiff/classify.h"
#include "formats/tiff/microscopes.h"
#include "formats/tiff/provenance.h"
#include "formats/tiff/shaped.h"
#include "formats/tiff/slides.h"
#include "formats/tiff/walk.h"

/* ---- Making series ---- */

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

static void free_stack(void *stack)
{
    ht_tiff_stack_clear(stack);
    g_free(stack);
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

/* ---- ImageJ and OME ---- */

static bool group_imagej(ht_tiff_contents *contents, ht_tiff_stack *stack, const GPtrArray *full,
                         GError **error)
{
    ht_tiff_page *first = full->pdata[0];
    int64_t planes = stack->channels * stack->depth * stack->frames;
    if (stack->channels == first->samples && planes == full->len * stack->channels) {
        stack->channels = 1; /* the channels are the samples of each page */
    } else if (full->len == 1 && planes > 1) {
        ht_tiff_stack_follow_order(stack);
        if (!ht_tiff_add_run(contents, stack, first, error))
            return false;
        stack->channels = stack->depth = stack->frames = 1;
    } else if (planes != full->len) {
        contents->disputed = stack->channels * stack->frames > 1;
        return true;
    }
    if (contents->series->len == 0) {
        ht_tiff_stack_follow_order(stack);
        ht_tiff_add_stack(contents, stack, (ht_tiff_page **)full->pdata, full->len);
    }
    if (contents->series->len > 0)
        contents->maker = "imagej";
    return true;
}

/* Returns how many stacks it has put at the end of the contents'. It comes before classifying. */
static guint read_ome(ht_tiff_contents *contents, const char *path)
{
    g_autoptr(GPtrArray) chain = ht_tiff_list_pages(contents, false);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GArray) stacks = ht_tiff_parse_ome(contents->description, name, chain->len,
                                                 ht_tiff_page_at(contents, 0)->samples);
    if (!stacks)
        return 0;
    ht_tiff_mark_ome_pictures(stacks, chain);
    gsize count;
    g_autofree ht_tiff_stack *all = g_array_steal(stacks, &count);
    for (gsize i = 0; i < count; i++)
        *ht_tiff_new_stack(contents, HT_TIFF_OME) = all[i];
    return count;
}

static bool add_ome_stacks(ht_tiff_contents *contents, guint count, bool full)
{
    g_autoptr(GPtrArray) list = ht_tiff_list_pages(contents, full);
    for (guint i = contents->stacks->len - count; i < contents->stacks->len; i++) {
        if (!ht_tiff_add_stack(contents, contents->stacks->pdata[i], (ht_tiff_page **)list->pdata,
                               list->len)) {
            g_array_set_size(contents->series, 0);
            return false;
        }
    }
    return true;
}

/* ---- Every convention in turn ---- */

static bool group_by_description(ht_tiff_contents *contents, guint ome_count, const GPtrArray *full,
                                 GError **error)
{
    if (ht_tiff_is_imagej(contents->description)) {
        ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_IMAGEJ);
        ht_tiff_parse_imagej(contents->description, stack);
        return group_imagej(contents, stack, full, error);
    }
    if (!ht_tiff_is_ome(contents->description))
        return ht_tiff_group_shaped(contents, full, error);
    /* OME counts every directory, but tools that add levels or masks do not renumber. */
    if (ome_count &&
        (add_ome_stacks(contents, ome_count, false) || add_ome_stacks(contents, ome_count, true)))
        contents->maker = "ome";
    else
        contents->disputed = true;
    return true;
}

static bool group(ht_tiff_contents *contents, const ht_tiff_directory *first, const char *path,
                  GError **error)
{
    /* A file that was converted from a slide may still have its maker's tags. */
    guint ome_count = ht_tiff_is_ome(contents->description) ? read_ome(contents, path) : 0;
    bool converted = ome_count || ht_tiff_is_imagej(contents->description);
    ht_tiff_stack *slide = converted ? NULL : ht_tiff_mark_slide(contents, first);
    ht_tiff_classify(ht_tiff_page_at(contents, 0), contents->pages->len,
                     slide && slide->kind == HT_TIFF_APERIO);
    g_autoptr(GPtrArray) full = ht_tiff_list_pages(contents, true);
    if (slide)
        ht_tiff_group_slide(contents, slide, full);
    else if (!group_by_description(contents, ome_count, full, error) ||
             (contents->series->len == 0 &&
              !ht_tiff_group_microscope(contents, first, full, error)))
        return false;
    ht_tiff_add_plain_pages(contents);
    return true;
}

bool ht_tiff_contents_read(ht_tiff_contents *contents, const char *path,
                           const ht_source_options *options, GError **error)
{
    ht_tiff_file *file = &contents->file;
    contents->stacks = g_ptr_array_new_with_free_func(free_stack);
    contents->series = g_array_new(false, false, sizeof(ht_tiff_series));
    contents->maker = "plain";
    contents->apart = options->axes == HT_PAGES_APART;
    if (!ht_tiff_file_open(file, path, error))
        return false;
    contents->pages = ht_tiff_pages_read(file, error);
    g_auto(ht_tiff_directory) first = {0};
    ht_tiff_tag description;
    if (!contents->pages || !ht_tiff_directory_read(file, file->first_directory, &first, error) ||
        !ht_tiff_directory_load(file, &first, TIFFTAG_IMAGEDESCRIPTION, &description, error))
        return false;
    contents->description = ht_tiff_type_bytes(description.type) == 1 ? description.data : NULL;
    return ht_tiff_load_provenance(file, &first, &contents->provenance, error) &&
           group(contents, &first, path, error) && ht_tiff_choose(contents, options, error);
}

void ht_tiff_contents_clear(ht_tiff_contents *contents)
{
    g_clear_pointer(&contents->pages, g_array_unref);
    g_ptr_array_unref(contents->stacks);
    g_array_unref(contents->series);
    ht_tiff_file_close(&contents->file);
}
