/* The last axes of an array make up one page, and the others count pages. A file may hold several
 * arrays, each with a description on its first page. */
#include "formats/tiff/series/shaped.h"

#include <string.h>

#include "formats/tiff/meta/descriptions.h"

static double size_at(const json_t *shape, size_t axis)
{
    return json_number_value(json_array_get(shape, axis));
}

static char name_at(const json_t *facts, size_t axis)
{
    const char *names = json_string_value(json_object_get(facts, "axes"));
    bool named = names && strlen(names) == json_array_size(json_object_get(facts, "shape"));
    return named && g_ascii_isalpha(names[axis]) ? g_ascii_toupper(names[axis]) : 'Q';
}

/* Returns how many of the first axes count pages, or -1 if the last ones do not make up a page. */
static int64_t count_page_axes(const json_t *facts, const ht_tiff_page *page)
{
    const json_t *shape = json_object_get(facts, "shape");
    double wanted = (double)page->width * (double)page->height * page->samples, product = 1;
    size_t count = json_array_size(shape);
    while (count > 0 && (product < wanted ||
                         (size_at(shape, count - 1) == 1 && name_at(facts, count - 1) == 'Y')))
        product *= size_at(shape, --count);
    return product == wanted && count < HT_TIFF_MAX_AXES ? (int64_t)count : -1;
}

/* tifffile stores any axis of size 3 or 4 before y as the colours of a planar page. */
static bool samples_are_planes(const json_t *facts, int64_t page_axes, const ht_tiff_page *page)
{
    return page->planar && size_at(json_object_get(facts, "shape"), page_axes) == page->samples &&
           strchr("ZTC", name_at(facts, page_axes));
}

static void read_step(const json_t *facts, const char *key, const char *unit_key,
                      const char *otherwise, int axis, ht_tiff_stack *stack)
{
    const char *unit = json_string_value(json_object_get(facts, unit_key));
    ht_tiff_stack_step(stack, axis, json_number_value(json_object_get(facts, key)),
                       unit ? unit : otherwise);
}

/* Users give tifffile its keys for ImageJ and for OME, even when it writes neither. */
static void read_spacing(const json_t *facts, ht_tiff_stack *stack)
{
    stack->unit_of_resolution = json_is_string(json_object_get(facts, "unit"));
    for (int axis = 0; stack->unit_of_resolution && axis < 2; axis++)
        stack->units[axis] = g_strdup(json_string_value(json_object_get(facts, "unit")));
    read_step(facts, "spacing", "unit", NULL, 2, stack);
    read_step(facts, "finterval", "tunit", "s", 3, stack);
    read_step(facts, "PhysicalSizeX", "PhysicalSizeXUnit", "µm", 0, stack);
    read_step(facts, "PhysicalSizeY", "PhysicalSizeYUnit", "µm", 1, stack);
    read_step(facts, "PhysicalSizeZ", "PhysicalSizeZUnit", "µm", 2, stack);
    read_step(facts, "TimeIncrement", "TimeIncrementUnit", "s", 3, stack);
}

/* Adds the array that starts at `pages`, and leaves in *used how many of the `count` it takes: 0 if
 * its description does not fit them. */
static bool add_array(ht_tiff_contents *contents, ht_tiff_page **pages, int64_t count,
                      int64_t *used, GError **error)
{
    const char *description = ht_tiff_page_text(&contents->file, *pages, TIFFTAG_IMAGEDESCRIPTION);
    json_auto_t *facts = ht_tiff_load_shaped(description);
    int64_t page_axes = facts && pages[0]->depth == 1 ? count_page_axes(facts, *pages) : -1;
    *used = 0;
    if (page_axes < 0)
        return true;
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_SHAPED);
    stack->description = description;
    read_spacing(facts, stack);
    for (int64_t axis = 0; axis < page_axes; axis++) {
        /* A page that lies across y or x is no plane of a picture. */
        contents->disputed |= strchr("YX", name_at(facts, axis)) != NULL;
        ht_tiff_axes_add(&stack->axes, name_at(facts, axis),
                         size_at(json_object_get(facts, "shape"), axis));
    }
    double wanted = ht_tiff_axes_pages(&stack->axes);
    if (count == 1 && json_is_true(json_object_get(facts, "truncated"))) {
        contents->maker = "tifffile";
        return ht_tiff_add_run(contents, stack, *pages, error);
    }
    contents->disputed |= wanted > (double)count && page_axes > 1;
    if (contents->disputed || wanted > (double)count)
        return true;

    *used = count = (int64_t)wanted;
    if (samples_are_planes(facts, page_axes, *pages)) {
        int samples = pages[0]->samples;
        if (ht_tiff_split_samples(&contents->file, &pages, &count))
            ht_tiff_axes_add(&stack->axes, name_at(facts, page_axes), samples);
    }
    /* Of the many pages that may each be an array, only those that say something need a stack. */
    if (count == 1 && !stack->units[0] && !stack->units[1])
        g_ptr_array_set_size(contents->stacks, (int)contents->stacks->len - 1);
    else if (count == 1 || contents->apart)
        pages[0]->stack = stack;
    else if (ht_tiff_add_stack(contents, stack, pages, count))
        contents->maker = "tifffile";
    return true;
}

bool ht_tiff_group_shaped(ht_tiff_contents *contents, const GPtrArray *full, GError **error)
{
    for (int64_t first = 0, used = 1; first < full->len && used > 0; first += used)
        if (!add_array(contents, (ht_tiff_page **)full->pdata + first, full->len - first, &used,
                       error))
            return false;
    return true;
}
