/* Applies `pages` first and `axes` second. Without `axes`, plain pages are joined only on good
 * evidence, since filtering across the pages of a document would be wrong. */
#include "formats/tiff/series/choice.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool has_a_stack(const ht_tiff_contents *contents)
{
    for (guint i = 0; i < contents->series->len; i++)
        if (ht_tiff_series_planes(ht_tiff_series_at(contents, i)) > 1)
            return true;
    return false;
}

static ht_tiff_axes *new_axes(ht_tiff_contents *contents)
{
    return ht_tiff_file_keep(&contents->file, g_new0(ht_tiff_axes, 1));
}

/* ---- Joining plain pages ---- */

/* Returns the first image whose page differs from the first page in size or type, or NULL. */
static const ht_tiff_series *find_odd_page(const ht_tiff_contents *contents)
{
    for (guint i = 1; i < contents->series->len; i++)
        if (!ht_tiff_pages_alike(ht_tiff_series_at(contents, 0)->pages[0],
                                 ht_tiff_series_at(contents, i)->pages[0]))
            return ht_tiff_series_at(contents, i);
    return NULL;
}

/* Makes one stack of all the images, which are alike pages, along the axis of this name. */
static void join_pages(ht_tiff_contents *contents, char name)
{
    int64_t count = contents->series->len;
    ht_tiff_page **pages = ht_tiff_file_keep(&contents->file, g_new(ht_tiff_page *, count));
    for (int64_t i = 0; i < count; i++)
        pages[i] = ht_tiff_series_at(contents, i)->pages[0];
    ht_tiff_axes *axes = new_axes(contents);
    ht_tiff_axes_add(axes, name, (double)count);
    ht_tiff_axes_assign(axes, true);
    g_array_set_size(contents->series, 1);
    ht_tiff_series_at(contents, 0)->pages = pages;
    ht_tiff_series_shape(ht_tiff_series_at(contents, 0), axes);
}

/* Whether a later page leaves out the tag, or has the first page's value. */
static bool agrees(ht_tiff_file *file, const ht_tiff_directory *first,
                   const ht_tiff_directory *later, int tag)
{
    ht_tiff_tag ours, theirs;
    if (!ht_tiff_directory_load(file, later, tag, &theirs, NULL))
        return false;
    return !theirs.data ||
           (ht_tiff_directory_load(file, first, tag, &ours, NULL) && ours.type == theirs.type &&
            ours.count == theirs.count &&
            memcmp(ours.data, theirs.data, ours.count * ht_tiff_type_bytes(ours.type)) == 0);
}

/* A stack has one place on the ground, one profile and one scale: those of its first page. */
static bool continues_stack(ht_tiff_file *file, const ht_tiff_directory *first,
                            const ht_tiff_page *page)
{
    static const int of_a_picture[] = {HT_TAG_GEO_KEYS,       HT_TAG_TIEPOINTS,
                                       HT_TAG_TRANSFORMATION, HT_TAG_GDAL_METADATA,
                                       TIFFTAG_ICCPROFILE,    TIFFTAG_GPSIFD};
    static const int shared[] = {TIFFTAG_PHOTOMETRIC,  TIFFTAG_ORIENTATION,    TIFFTAG_XRESOLUTION,
                                 TIFFTAG_YRESOLUTION,  TIFFTAG_RESOLUTIONUNIT, TIFFTAG_COLORMAP,
                                 TIFFTAG_EXTRASAMPLES, HT_TAG_GDAL_NODATA};
    g_auto(ht_tiff_directory) directory = {0};
    if (page->numbered || !ht_tiff_directory_read(file, page->directory, &directory, NULL))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(of_a_picture); i++)
        if (ht_tiff_directory_find(&directory, of_a_picture[i]).count > 0)
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if (!agrees(file, first, &directory, shared[i]))
            return false;
    return true;
}

/* Whether the page's resolution makes it an A3, A4, A5, letter or legal sheet, give or take the
 * margin that a scanner adds. */
static bool is_sheet_of_paper(ht_tiff_file *file, const ht_tiff_directory *directory,
                              const ht_tiff_page *page)
{
    static const double sheets[][2] = {{11.7, 16.5}, {8.3, 11.7}, {5.8, 8.3}, {8.5, 11}, {8.5, 14}};
    const double least_dpi = 100, margin = 0.3; /* inches */
    ht_tiff_tag resolution;
    if (!ht_tiff_directory_load(file, directory, TIFFTAG_XRESOLUTION, &resolution, NULL))
        return false;
    int64_t unit =
        ht_tiff_directory_integer(file, directory, TIFFTAG_RESOLUTIONUNIT, 0, RESUNIT_INCH);
    double dpi = ht_tiff_number(&resolution, 0, 0) * (unit == RESUNIT_CENTIMETER ? 2.54 : 1);
    for (size_t i = 0; dpi >= least_dpi && i < G_N_ELEMENTS(sheets); i++)
        if (fabs((double)MIN(page->width, page->height) / dpi - sheets[i][0]) < margin &&
            fabs((double)MAX(page->width, page->height) / dpi - sheets[i][1]) < margin)
            return true;
    return false;
}

/* Instruments write pages of more than 8 bits, with no page numbers. Pages of 8 bits or fewer may
 * as well be a scanned document. */
static bool can_only_be_a_stack(ht_tiff_contents *contents)
{
    const ht_tiff_page *first = ht_tiff_series_at(contents, 0)->pages[0];
    g_auto(ht_tiff_directory) directory = {0};
    if (contents->disputed || first->bits <= 8 || first->numbered ||
        !ht_tiff_directory_read(&contents->file, first->directory, &directory, NULL) ||
        is_sheet_of_paper(&contents->file, &directory, first))
        return false;
    for (guint i = 1; i < contents->series->len; i++) {
        const ht_tiff_page *page = ht_tiff_series_at(contents, i)->pages[0];
        if (page->photometric != first->photometric ||
            !continues_stack(&contents->file, &directory, page))
            return false;
    }
    return true;
}

/* The images of an OME file are separate because it says so. */
static bool has_ome_images(const ht_tiff_contents *contents)
{
    const ht_tiff_stack *stack = ht_tiff_series_at(contents, 0)->stack;
    return stack && stack->kind == HT_TIFF_OME;
}

static void guess_stack(ht_tiff_contents *contents)
{
    if (contents->series->len == 1 || has_a_stack(contents) || has_ome_images(contents) ||
        find_odd_page(contents))
        return;
    if (can_only_be_a_stack(contents))
        join_pages(contents, 'I');
    else
        contents->loose = true;
}

/* ---- `pages` ---- */

static bool choose_images(ht_tiff_contents *contents, const ht_source_options *options,
                          GError **error)
{
    const GArray *all = contents->series;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(ht_tiff_series));
    for (int i = 0; i < options->page_range_count; i++) {
        ht_page_range range = options->pages[i];
        int64_t last = range.last == INT64_MAX ? MAX(all->len, range.first) : range.last;
        if (range.first < 1 || last < range.first || last > all->len)
            return ht_fail(
                error, HT_REFUSED, "`pages` asks for page %" PRId64 ", but the file has %u%s", last,
                all->len, has_a_stack(contents) ? "; a whole stack counts as one page" : "");
        if (chosen->len + last - range.first >= 1 << 20)
            return ht_fail(error, HT_REFUSED, "`pages` is over the limit of 1,048,576 pages");
        g_array_append_vals(chosen, ht_tiff_series_at(contents, range.first - 1),
                            last - range.first + 1);
    }
    g_array_unref(contents->series);
    contents->series = g_steal_pointer(&chosen);
    for (guint i = 0; i < contents->series->len; i++)
        ht_tiff_series_at(contents, i)->position = -1;
    return true;
}

/* Where the file is one stack, and neither ImageJ's nor OME's, `pages` reaches into it. The chosen
 * pages are still a stack if it had one axis. */
static bool choose_pages(ht_tiff_contents *contents, const ht_source_options *options,
                         GError **error)
{
    ht_tiff_series whole = *ht_tiff_series_at(contents, 0);
    bool takes_all = options->page_range_count == 1 && options->pages->first == 1 &&
                     options->pages->last == INT64_MAX;
    if (takes_all)
        return true;
    if (contents->series->len > 1 || ht_tiff_series_pages(&whole) == 1 || whole.stack->indivisible)
        return choose_images(contents, options, error);
    g_array_set_size(contents->series, 0);
    ht_tiff_add_plain_pages(contents);
    bool is_row = whole.channels == 1 && MIN(whole.depth, whole.frames) == 1 &&
                  contents->series->len == ht_tiff_series_pages(&whole);
    contents->disputed |= !is_row;
    if (!choose_images(contents, options, error))
        return false;
    if (is_row)
        ht_tiff_series_at(contents, 0)->stack = whole.stack;
    if (is_row && contents->series->len > 1)
        join_pages(contents, whole.frames > 1 ? 'T' : 'Z');
    return true;
}

/* ---- `axes` ---- */

/* Counts through the series' pages, in the order in which they are stored, along new axes. */
static void rearrange(ht_tiff_contents *contents, ht_tiff_series *series, const ht_tiff_axes *axes)
{
    int64_t count = ht_tiff_series_pages(series);
    if (count > 1) {
        g_autofree ht_tiff_page **stored = g_new(ht_tiff_page *, count);
        for (int64_t i = 0; i < count; i++)
            stored[ht_tiff_axes_page(series->axes, -1, i)] = series->pages[i];
        series->pages = ht_tiff_file_keep(&contents->file, g_new(ht_tiff_page *, count));
        for (int64_t i = 0; i < count; i++)
            series->pages[i] = stored[ht_tiff_axes_page(axes, -1, i)];
    }
    series->position = -1;
    ht_tiff_series_shape(series, axes);
}

/* Makes the axes of `order`, with the sizes that the options give. One of them takes what is
 * left. */
static bool divide(ht_tiff_axes *axes, const char *order, const ht_source_options *options,
                   int64_t pages, GError **error)
{
    int64_t channels = MAX(options->channels, 1), slices = MAX(options->slices, 1);
    int64_t left = pages / (channels * slices);
    for (const char *name = order; *name; name++) {
        int given = *name == 'C' ? options->channels : *name == 'Z' ? options->slices : 0;
        ht_tiff_axes_add(axes, *name, (double)(given ? given : left));
    }
    if (ht_tiff_axes_pages(axes) == (double)pages)
        return true;
    g_autoptr(GString) sizes = g_string_new(NULL);
    if (options->channels)
        g_string_append_printf(sizes, "channels = %d", options->channels);
    if (options->slices)
        g_string_append_printf(sizes, "%sslices = %d", sizes->len ? " and " : "", options->slices);
    return ht_fail(error, HT_REFUSED,
                   "%" PRId64 " page%s cannot be divided into %s%s; correct that, or choose pages "
                   "with `pages`",
                   pages, pages > 1 ? "s" : "", sizes->str,
                   left * channels * slices == pages ? " with no further axis" : "");
}

static bool impose_axes(ht_tiff_contents *contents, ht_tiff_series *series,
                        const ht_source_options *options, GError **error)
{
    const char *order = options->axes == HT_PAGES_ORDERED ? options->order
                        : options->axes == HT_PAGES_Z     ? "Z"
                                                          : "T";
    bool named = series->axes && ht_tiff_axes_are_named(series->axes);
    bool keeps_channels = named && !options->channels && !strchr(order, 'C');
    /* One letter cannot say what becomes of two axes, and the file's own z and t stand. */
    if (named && options->axes != HT_PAGES_ORDERED && MIN(series->depth, series->frames) > 1)
        return true;
    ht_tiff_axes planes = {0}, *axes = new_axes(contents);
    int64_t kept = keeps_channels ? series->channels : 1;
    if (!divide(&planes, order, options, ht_tiff_series_planes(series) / kept, error))
        return false;
    char stored[4] = "CZT";
    if (kept > 1)
        ht_tiff_axes_order(series->axes, stored);
    if (stored[0] != 'C' && stored[2] != 'C' && MIN(series->depth, series->frames) > 1)
        return ht_fail(error, HT_REFUSED,
                       "its channels lie between z and t; name c in `axes`, and give `channels`");
    if (kept > 1 && stored[0] != 'C')
        ht_tiff_axes_add(axes, 'C', (double)kept);
    for (int i = 0; i < planes.count; i++)
        ht_tiff_axes_add(axes, planes.each[i].name, (double)planes.each[i].size);
    if (kept > 1 && stored[0] == 'C')
        ht_tiff_axes_add(axes, 'C', (double)kept);
    ht_tiff_axes_assign(axes, true);
    if (ht_tiff_series_planes(series) > 1)
        rearrange(contents, series, axes);
    return true;
}

static bool follow_axes(ht_tiff_contents *contents, const ht_source_options *options,
                        GError **error)
{
    if (contents->series->len > 1 && !has_a_stack(contents)) {
        const ht_tiff_series *odd = find_odd_page(contents);
        if (odd)
            return ht_fail(error, HT_REFUSED,
                           "`axes` cannot stack page %" PRId64 " on page %" PRId64
                           ", which differs in size or type; choose alike ones with `pages`",
                           odd->index + 1, ht_tiff_series_at(contents, 0)->index + 1);
        join_pages(contents, 'I');
    }
    for (guint i = 0; i < contents->series->len; i++)
        if (!impose_axes(contents, ht_tiff_series_at(contents, i), options, error))
            return false;
    return true;
}

bool ht_tiff_choose(ht_tiff_contents *contents, const ht_source_options *options, GError **error)
{
    if (options->page_range_count > 0 && !choose_pages(contents, options, error))
        return false;
    if (options->axes == HT_PAGES_AUTO)
        guess_stack(contents);
    return options->axes <= HT_PAGES_APART || follow_axes(contents, options, error);
}
