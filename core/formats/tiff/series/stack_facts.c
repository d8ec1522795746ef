/* Besides copying what the stack says, this chooses the convention that outputs will follow, and
 * drops a description that would be false or would give away a slide's label. */
#include "formats/tiff/series/stack_facts.h"

#include <math.h>
#include <string.h>

#include "formats/tiff/meta/carried.h"
#include "formats/tiff/meta/descriptions.h"

bool ht_tiff_shows_intensities(const ht_tiff_series *series)
{
    return series->stack &&
           (series->stack->kind == HT_TIFF_IMAGEJ || series->stack->kind == HT_TIFF_OME);
}

/* ImageJ's convention is the best known, but it holds only one image. tifffile's holds any. */
static ht_tiff_kind kind_of(const ht_tiff_contents *contents, const ht_tiff_series *series)
{
    ht_tiff_kind kind = series->stack ? series->stack->kind : HT_TIFF_PLAIN;
    if (kind == HT_TIFF_APERIO || (series->stack && series->stack->indivisible))
        return kind;
    bool is_hyperstack = series->channels > 1 || MIN(series->depth, series->frames) > 1;
    if (contents->series->len == 1 &&
        (kind == HT_TIFF_IMAGEJ || (kind == HT_TIFF_PLAIN && is_hyperstack)))
        return HT_TIFF_IMAGEJ;
    return series->channels > 1 ? HT_TIFF_SHAPED : HT_TIFF_PLAIN;
}

static void add_spacing(const ht_tiff_stack *stack, ht_tiff_metadata *metadata)
{
    for (int axis = 0; axis < 4; axis++) {
        metadata->spacing[axis] = stack->spacing[axis];
        metadata->spacing_units[axis] = stack->units[axis];
    }
    for (int axis = 0; stack->unit_of_resolution && axis < 2; axis++) {
        const ht_tiff_tag *tag = ht_tiff_find(&metadata->tags, TIFFTAG_XRESOLUTION + axis);
        double step = 1 / ht_tiff_number(tag, 0, 0);
        if (stack->units[axis] && stack->spacing[axis] == 0 && isfinite(step) && step > 0)
            metadata->spacing[axis] = step;
    }
    metadata->private_spacing =
        !stack->indivisible && !stack->description && stack->kind != HT_TIFF_APERIO;
}

static void choose_description(const ht_tiff_contents *contents, const ht_tiff_series *series,
                               ht_tiff_metadata *metadata)
{
    const ht_tiff_stack *stack = series->stack;
    const char **description = &metadata->description;
    if (stack && stack->indivisible)
        *description = contents->description;
    else if (stack && stack->description)
        *description = stack->description;
    else if (ht_tiff_is_imagej(*description) || ht_tiff_is_ome(*description))
        *description = NULL; /* it is about other files, or about pages that are not there */
    if (stack && stack->tells_of_slide) {
        *description = NULL;
        ht_tiff_drop_carried(metadata, TIFFTAG_XMLPACKET);
    }
}

/* Loads those of the wanted tags that a page has and that can be read. */
static ht_tiff_tags load_tags(ht_tiff_file *file, const ht_tiff_page *page, const int *wanted,
                              int count, ht_tiff_tag *room)
{
    g_auto(ht_tiff_directory) directory = {0};
    ht_tiff_tags tags = {.entries = room};
    if (!ht_tiff_directory_read(file, page->directory, &directory, NULL))
        return tags;
    for (int i = 0; i < count; i++)
        if (ht_tiff_directory_load(file, &directory, wanted[i], &room[tags.count], NULL))
            tags.count += room[tags.count].data != NULL;
    return tags;
}

/* A page's notes are where instruments put the time and the settings of each exposure. */
static const ht_tiff_tags *load_notes(ht_tiff_file *file, const ht_tiff_series *series)
{
    static const int wanted[] = {TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_PAGENAME, TIFFTAG_DATETIME};
    enum { MOST = G_N_ELEMENTS(wanted) };
    int64_t count = ht_tiff_series_pages(series);
    ht_tiff_tags *notes = ht_tiff_file_keep(file, g_new(ht_tiff_tags, count));
    ht_tiff_tag *room = ht_tiff_file_keep(file, g_new(ht_tiff_tag, count * MOST));
    for (int64_t i = 0; i < count; i++)
        notes[i] = load_tags(file, series->pages[i], wanted, MOST, room + i * MOST);
    return notes;
}

/* Bio-Formats gives each page the LUT of its channel, as a palette. */
static const ht_tiff_tag *load_luts(ht_tiff_file *file, const ht_tiff_series *series)
{
    ht_tiff_tag *luts = NULL, map;
    for (int64_t i = 0; i < MIN(series->channels, ht_tiff_series_pages(series)); i++) {
        if (series->pages[i]->photometric != PHOTOMETRIC_PALETTE ||
            !ht_tiff_page_load(file, series->pages[i], TIFFTAG_COLORMAP, &map, NULL) || !map.data ||
            map.type != TIFF_SHORT || map.count % HT_TIFF_LUT_VALUES != 0)
            continue;
        luts = luts ? luts : ht_tiff_file_keep(file, g_new0(ht_tiff_tag, series->channels));
        luts[i] = map;
    }
    return luts;
}

void ht_tiff_add_stack_facts(ht_tiff_contents *contents, const ht_tiff_series *series,
                             ht_tiff_metadata *metadata)
{
    const ht_tiff_stack *stack = series->stack;
    metadata->kind = kind_of(contents, series);
    metadata->series = series->index;
    metadata->position = series->position;
    metadata->axes = series->axes;
    metadata->first_channel = stack ? stack->first_channel : 0;
    if (stack && stack->order[0] && series->axes == &stack->axes)
        memcpy(metadata->order, stack->order, sizeof metadata->order);
    else if (series->axes)
        ht_tiff_axes_order(series->axes, metadata->order);
    if (stack)
        add_spacing(stack, metadata);
    choose_description(contents, series, metadata);
    if (ht_tiff_series_pages(series) > 1 &&
        !(stack && (stack->indivisible || stack->tells_of_slide)))
        metadata->notes = load_notes(&contents->file, series);
    if (series->channels > 1 || ht_tiff_shows_intensities(series))
        metadata->luts = load_luts(&contents->file, series);
}
