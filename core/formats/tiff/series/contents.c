/* Reads every directory, gives each its role, and then offers the full pages to each convention in
 * turn: slides, ImageJ, OME, tifffile and the microscopes. Pages that no convention claims are
 * images by themselves. A file of an OME-TIFF set stands for the whole set instead. The `pages` and
 * `axes` keys are applied last. */
#include "formats/tiff/series/contents.h"

#include "formats/tiff/container/provenance.h"
#include "formats/tiff/container/walk.h"
#include "formats/tiff/meta/descriptions.h"
#include "formats/tiff/series/choice.h"
#include "formats/tiff/series/classify.h"
#include "formats/tiff/series/microscopes.h"
#include "formats/tiff/series/ome_set.h"
#include "formats/tiff/series/shaped.h"
#include "formats/tiff/series/slides.h"
#include "formats/tiff/set/xml_text.h"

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

static void free_stack(void *stack)
{
    ht_tiff_stack_clear(stack);
    g_free(stack);
}

static bool read_tiff(ht_tiff_contents *contents, const char *path, GError **error)
{
    ht_tiff_file *file = &contents->file;
    if (!ht_tiff_file_open(file, path, error))
        return false;
    contents->pages = ht_tiff_pages_read(file, error);
    g_auto(ht_tiff_directory) first = {0};
    ht_tiff_tag description;
    if (!contents->pages || !ht_tiff_directory_read(file, file->first_directory, &first, error) ||
        !ht_tiff_directory_load(file, &first, TIFFTAG_IMAGEDESCRIPTION, &description, error))
        return false;
    contents->description = ht_tiff_type_bytes(description.type) == 1 ? description.data : NULL;
    if (!contents->alone && !ht_tiff_group_ome_set(contents, path, error))
        return false;
    return contents->set || (ht_tiff_load_provenance(file, &first, &contents->provenance, error) &&
                             group(contents, &first, path, error));
}

bool ht_tiff_contents_read(ht_tiff_contents *contents, const char *path,
                           const ht_source_options *options, GError **error)
{
    contents->stacks = g_ptr_array_new_with_free_func(free_stack);
    contents->series = g_array_new(false, false, sizeof(ht_tiff_series));
    contents->maker = "plain";
    contents->apart = options->axes == HT_PAGES_APART;
    return (ht_ome_is_companion(path) ? ht_tiff_group_ome_set : read_tiff)(contents, path, error) &&
           ht_tiff_choose(contents, options, error);
}

void ht_tiff_contents_clear(ht_tiff_contents *contents)
{
    g_clear_pointer(&contents->pages, g_array_unref);
    g_clear_pointer(&contents->set, ht_tiff_set_free);
    g_ptr_array_unref(contents->stacks);
    g_array_unref(contents->series);
    /* A companion that could not be read has opened no file. */
    if (contents->file.kept)
        ht_tiff_file_close(&contents->file);
}
