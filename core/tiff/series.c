#include "tiff/series.h"

#include <inttypes.h>
#include <string.h>

#include "tiff/classify.h"
#include "tiff/walk.h"

static ht_tiff_page *page_at(const ht_tiff_contents *contents, int64_t index)
{
    return &g_array_index(contents->pages, ht_tiff_page, index);
}

static bool load_text(ht_tiff_file *file, const ht_tiff_page *page, int tag, const char **text,
                      GError **error)
{
    g_auto(ht_tiff_directory) directory = {0};
    ht_tiff_tag loaded;
    if (!ht_tiff_directory_read(file, page->directory, &directory, error) ||
        !ht_tiff_directory_load(file, &directory, tag, &loaded, error))
        return false;
    *text = ht_tiff_type_bytes(loaded.type) == 1 ? loaded.data : NULL;
    return true;
}

/* A slide's extra pictures name themselves at the start of a line of their descriptions. */
static void find_labels(ht_tiff_contents *contents)
{
    for (guint i = 1; i < contents->pages->len; i++) {
        ht_tiff_page *page = page_at(contents, i);
        const char *text = NULL;
        if (!load_text(&contents->file, page, TIFFTAG_IMAGEDESCRIPTION, &text, NULL) || !text)
            continue;
        if (g_strstr_len(text, 256, "\nlabel "))
            page->role = HT_ROLE_LABEL;
        else if (g_strstr_len(text, 256, "\nmacro "))
            page->role = HT_ROLE_MACRO;
    }
}

/* The full pages, or else all of the main chain. */
static GPtrArray *list_pages(const ht_tiff_contents *contents, bool full)
{
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; i < contents->pages->len; i++) {
        ht_tiff_page *page = page_at(contents, i);
        if (full ? page->role == HT_ROLE_PAGE : !page->nested)
            g_ptr_array_add(list, page);
    }
    return list;
}

static ht_tiff_page **new_pages(ht_tiff_contents *contents, int64_t count)
{
    return ht_tiff_file_keep(&contents->file, g_new(ht_tiff_page *, count));
}

static ht_tiff_series series_of(ht_tiff_kind kind, const ht_tiff_stack *stack)
{
    return (ht_tiff_series){.kind = kind,
                            .index = stack->series,
                            .channels = stack->channels,
                            .depth = stack->depth,
                            .frames = stack->frames,
                            .stack = stack};
}

/* False unless the stack's planes are alike, and full pages of `list`. */
static bool add_stack(ht_tiff_contents *contents, ht_tiff_kind kind, const ht_tiff_stack *stack,
                      const GPtrArray *list)
{
    ht_tiff_series series = series_of(kind, stack);
    int64_t count = ht_tiff_series_pages(&series);
    series.pages = new_pages(contents, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t index = stack->pages ? stack->pages[i] : i;
        if (index >= list->len)
            return false;
        series.pages[i] = list->pdata[index];
        if (series.pages[i]->role != HT_ROLE_PAGE || series.pages[i]->depth > 1 ||
            !ht_tiff_pages_alike(series.pages[0], series.pages[i]))
            return false;
    }
    g_array_append_val(contents->series, series);
    return true;
}

static bool add_ome_stacks(ht_tiff_contents *contents, const GPtrArray *list)
{
    g_array_set_size(contents->series, 0);
    for (guint i = 0; i < contents->stacks->len; i++) {
        if (!add_stack(contents, HT_TIFF_OME, &g_array_index(contents->stacks, ht_tiff_stack, i),
                       list)) {
            g_array_set_size(contents->series, 0);
            return false;
        }
    }
    return true;
}

static void group_ome(ht_tiff_contents *contents, const char *path, const GPtrArray *full)
{
    g_autoptr(GPtrArray) chain = list_pages(contents, false);
    g_autofree char *name = g_path_get_basename(path);
    GArray *stacks =
        ht_tiff_parse_ome(contents->description, name, chain->len, page_at(contents, 0)->samples);
    if (!stacks)
        return;
    g_array_unref(contents->stacks);
    contents->stacks = stacks;
    /* OME counts every directory, but tools that add levels or masks do not renumber. */
    if (add_ome_stacks(contents, chain) || add_ome_stacks(contents, full))
        contents->kind = HT_TIFF_OME;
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

/* Adds a stack whose planes follow the data of its one page, if they are there. */
static bool add_run_of_planes(ht_tiff_contents *contents, ht_tiff_series series, ht_tiff_page *page,
                              GError **error)
{
    if (!measure_planes(&contents->file, page, series.channels * series.depth * series.frames,
                        &series.plane_bytes, error))
        return false;
    if (series.plane_bytes) {
        series.pages = new_pages(contents, 1);
        series.pages[0] = page;
        g_array_append_val(contents->series, series);
        contents->kind = series.kind;
    }
    return true;
}

/* MetaMorph's STK files, and tifffile's truncated ones, are laid out like ImageJ's largest. */
static bool group_hidden_planes(ht_tiff_contents *contents, ht_tiff_page *page, GError **error)
{
    enum { TAG_METAMORPH_PLANES = 33629 }; /* it has one value for each */
    g_auto(ht_tiff_directory) directory = {0};
    if (!ht_tiff_directory_read(&contents->file, page->directory, &directory, error))
        return false;
    int64_t planes = ht_tiff_directory_find(&directory, TAG_METAMORPH_PLANES).count;
    if (planes == 0 && contents->description)
        planes = ht_tiff_truncated_planes(
            contents->description, (double)page->width * (double)page->height * page->samples);
    ht_tiff_series series = {.channels = 1, .depth = planes, .frames = 1};
    return planes < 2 || planes > INT32_MAX || add_run_of_planes(contents, series, page, error);
}

static bool group_imagej(ht_tiff_contents *contents, ht_tiff_stack *stack, const GPtrArray *full,
                         GError **error)
{
    ht_tiff_page *first = full->pdata[0];
    int64_t planes = stack->channels * stack->depth * stack->frames;
    if (stack->channels == first->samples && planes == full->len * stack->channels) {
        stack->channels = 1; /* the channels are the samples of each page */
    } else if (full->len == 1 && planes > 1) {
        if (!add_run_of_planes(contents, series_of(HT_TIFF_IMAGEJ, stack), first, error))
            return false;
        if (contents->series->len > 0)
            return true;
        stack->channels = stack->depth = stack->frames = 1;
    } else if (planes != full->len) {
        return true;
    }
    if (add_stack(contents, HT_TIFF_IMAGEJ, stack, full))
        contents->kind = HT_TIFF_IMAGEJ;
    return true;
}

/* Every full page that is in no stack is an image by itself. */
static void add_plain_pages(ht_tiff_contents *contents, const GPtrArray *full)
{
    g_autofree bool *taken = g_new0(bool, contents->pages->len + 1);
    for (guint i = 0; i < contents->series->len; i++) {
        const ht_tiff_series *series = &g_array_index(contents->series, ht_tiff_series, i);
        for (int64_t k = 0; k < ht_tiff_series_pages(series); k++)
            taken[series->pages[k]->number] = true;
    }
    bool aperio = contents->kind == HT_TIFF_APERIO;
    ht_tiff_page **pages = new_pages(contents, full->len);
    for (guint i = 0; i < full->len; i++) {
        pages[i] = full->pdata[i];
        ht_tiff_series series = {
            .kind = aperio ? HT_TIFF_APERIO : HT_TIFF_PLAIN,
            .index = contents->series->len,
            .channels = 1,
            .depth = pages[i]->depth,
            .volume = pages[i]->depth > 1,
            .frames = 1,
            .pages = pages + i,
            .stack = aperio ? &g_array_index(contents->stacks, ht_tiff_stack, 0) : NULL};
        if (!taken[pages[i]->number])
            g_array_append_val(contents->series, series);
    }
}

static bool group(ht_tiff_contents *contents, const char *path, GError **error)
{
    const char *description = contents->description ? contents->description : "";
    ht_tiff_stack stack;
    if (ht_tiff_parse_aperio(description, &stack)) {
        contents->kind = HT_TIFF_APERIO;
        g_array_append_val(contents->stacks, stack);
        find_labels(contents);
    }
    ht_tiff_classify(page_at(contents, 0), contents->pages->len, contents->kind == HT_TIFF_APERIO);
    g_autoptr(GPtrArray) full = list_pages(contents, true);
    if (ht_tiff_parse_imagej(description, &stack)) {
        g_array_append_val(contents->stacks, stack);
        if (!group_imagej(contents, &g_array_index(contents->stacks, ht_tiff_stack, 0), full,
                          error))
            return false;
    } else if (contents->description && contents->kind == HT_TIFF_PLAIN) {
        group_ome(contents, path, full);
    }
    if (contents->kind == HT_TIFF_PLAIN && contents->series->len == 0 && full->len == 1 &&
        !group_hidden_planes(contents, full->pdata[0], error))
        return false;
    add_plain_pages(contents, full);
    return true;
}

static bool is_stack(const ht_tiff_series *series)
{
    return series->channels * series->depth * series->frames > 1;
}

static bool choose_pages(ht_tiff_contents *contents, const ht_source_options *options,
                         GError **error)
{
    const GArray *all = contents->series;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(ht_tiff_series));
    for (int i = 0; i < options->page_range_count; i++) {
        ht_page_range range = options->pages[i];
        int64_t last = range.last == INT64_MAX ? MAX(all->len, range.first) : range.last;
        if (range.first < 1 || last < range.first || last > all->len)
            return ht_fail(error, HT_REFUSED,
                           "`pages` asks for page %" PRId64 ", but the file has %u%s", last,
                           all->len,
                           is_stack(&g_array_index(all, ht_tiff_series, 0))
                               ? "; a whole stack counts as one page"
                               : "");
        if (chosen->len + last - range.first >= 1 << 20)
            return ht_fail(error, HT_REFUSED, "`pages` is over the limit of 1,048,576 pages");
        g_array_append_vals(chosen, &g_array_index(all, ht_tiff_series, range.first - 1),
                            last - range.first + 1);
    }
    g_array_unref(contents->series);
    contents->series = g_steal_pointer(&chosen);
    return true;
}

/* Makes one stack of plain pages. A file that has a stack of its own keeps it. */
static bool stack_pages(ht_tiff_contents *contents, ht_page_axis axis, GError **error)
{
    ht_tiff_series *all = &g_array_index(contents->series, ht_tiff_series, 0);
    int64_t count = contents->series->len;
    for (int64_t i = 0; i < count; i++)
        if (is_stack(&all[i]))
            return true;
    ht_tiff_page **pages = new_pages(contents, count);
    for (int64_t i = 0; i < count; i++) {
        pages[i] = all[i].pages[0];
        if (!ht_tiff_pages_alike(pages[0], pages[i]))
            return ht_fail(error, HT_REFUSED,
                           "`axes` cannot stack page %" PRId64 " on page %" PRId64
                           ", which differs in size or type; choose alike ones with `pages`",
                           all[i].index + 1, all[0].index + 1);
    }
    all->pages = pages;
    *(axis == HT_PAGES_Z ? &all->depth : &all->frames) = count;
    g_array_set_size(contents->series, 1);
    return true;
}

bool ht_tiff_contents_read(ht_tiff_contents *contents, const char *path,
                           const ht_source_options *options, GError **error)
{
    ht_tiff_file *file = &contents->file;
    contents->stacks = ht_tiff_stacks_new();
    contents->series = g_array_new(false, false, sizeof(ht_tiff_series));
    if (!ht_tiff_file_open(file, path, error))
        return false;
    contents->pages = ht_tiff_pages_read(file, error);
    if (!contents->pages)
        return false;
    const ht_tiff_page *first = page_at(contents, 0);
    return load_text(file, first, TIFFTAG_IMAGEDESCRIPTION, &contents->description, error) &&
           load_text(file, first, HT_TAG_PROVENANCE, &contents->provenance, error) &&
           group(contents, path, error) &&
           (options->page_range_count == 0 || choose_pages(contents, options, error)) &&
           (options->axes <= HT_PAGES_APART || stack_pages(contents, options->axes, error));
}

void ht_tiff_contents_clear(ht_tiff_contents *contents)
{
    g_clear_pointer(&contents->pages, g_array_unref);
    g_array_unref(contents->stacks);
    g_array_unref(contents->series);
    ht_tiff_file_close(&contents->file);
}
