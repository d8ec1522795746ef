/* Strings the members' main chains together into one list of pages, and then makes stacks of that
 * as for a single file. Pages that do not fit are an error here, and never fall back to plain
 * pages, since the user would get a part of the image for the whole. */
#include "formats/tiff/series/ome_set.h"

#include <inttypes.h>

#include "formats/tiff/series/classify.h"
#include "formats/tiff/series/microscopes.h"
#include "formats/tiff/series/slides.h"
#include "formats/tiff/set/locate.h"
#include "formats/tiff/set/set.h"
#include "formats/tiff/set/xml_text.h"

/* Adds each member's list of pages to `lists`, and the pages of its main chain to `chain`. */
static bool read_members(ht_tiff_set *set, const GPtrArray *files, GPtrArray *lists,
                         GPtrArray *chain, GError **error)
{
    int64_t directories = 0;
    for (guint i = 0; i < files->len; i++) {
        ht_ome_file *file = files->pdata[i];
        GArray *pages = ht_tiff_set_add(set, file->path, error);
        if (!pages)
            return false;
        if ((directories += pages->len) > HT_TIFF_MAX_DIRECTORIES)
            return ht_fail(error, HT_FAILED, "its set is over the limit of 1,048,576 directories");
        g_ptr_array_add(lists, pages);
        file->first_page = chain->len;
        for (guint k = 0; k < pages->len; k++)
            if (!g_array_index(pages, ht_tiff_page, k).nested)
                g_ptr_array_add(chain, &g_array_index(pages, ht_tiff_page, k));
        file->pages = chain->len - file->first_page;
    }
    return true;
}

static char *describe(const ht_tiff_page *page)
{
    const char *kind = page->format == SAMPLEFORMAT_IEEEFP ? "float"
                       : page->format == SAMPLEFORMAT_INT  ? "signed"
                                                           : "unsigned";
    return g_strdup_printf("%" PRId64 " x %" PRId64 " pixels of %d %s %d-bit sample%s", page->width,
                           page->height, page->samples, kind, page->bits,
                           page->samples == 1 ? "" : "s");
}

/* The first plane is the model for the others, unless it is the one that differs. */
static bool check_pages(const ht_tiff_stack *stack, ht_tiff_page **chain, GError **error)
{
    int64_t planes = stack->channels * stack->depth * stack->frames;
    const ht_tiff_page *first = chain[stack->pages[0]], *last = chain[stack->pages[planes - 1]];
    const ht_tiff_page *middle = chain[stack->pages[planes / 2]];
    const ht_tiff_page *model = ht_tiff_pages_alike(middle, last) ? last : first;
    for (int64_t i = 0; i < planes; i++) {
        const ht_tiff_page *page = chain[stack->pages[i]];
        if (page->role != HT_ROLE_PAGE || page->depth > 1)
            return ht_fail(error, HT_FAILED,
                           "%s does not fit its OME-TIFF set: directory %d is not a plane",
                           ht_tiff_page_path(page), page->number);
        if (ht_tiff_pages_alike(model, page))
            continue;
        g_autofree char *own = describe(page), *usual = describe(model);
        return ht_fail(error, HT_FAILED,
                       "%s does not fit its OME-TIFF set: it has %s, but %s has %s",
                       ht_tiff_page_path(page), own, ht_tiff_page_path(model), usual);
    }
    return true;
}

static bool add_stacks(ht_tiff_contents *contents, GArray *stacks, const GPtrArray *chain,
                       GError **error)
{
    ht_tiff_page **pages = (ht_tiff_page **)chain->pdata;
    for (guint i = 0; i < stacks->len; i++) {
        ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_OME);
        *stack = g_array_index(stacks, ht_tiff_stack, i);
        g_array_index(stacks, ht_tiff_stack, i) = (ht_tiff_stack){0};
        if (!check_pages(stack, pages, error))
            return false;
        if (!ht_tiff_add_stack(contents, stack, pages, chain->len))
            return ht_fail(error, HT_FAILED, "the OME-XML of its set has more planes than pages");
    }
    return true;
}

static bool group(ht_tiff_contents *contents, const ht_ome_located *located, GError **error)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new(), chain = g_ptr_array_new();
    if (!read_members(contents->set, located->files.list, lists, chain, error))
        return false;
    g_autoptr(GArray) stacks =
        ht_ome_set_stacks(xmlDocGetRootElement(located->document), &located->files,
                          ((const ht_tiff_page *)chain->pdata[0])->samples, error);
    if (!stacks)
        return false;
    ht_tiff_mark_ome_pictures(stacks, chain);
    for (guint i = 0; i < lists->len; i++) {
        const GArray *pages = lists->pdata[i];
        ht_tiff_classify((ht_tiff_page *)pages->data, pages->len, false);
    }
    g_clear_pointer(&contents->pages, g_array_unref);
    contents->pages = g_array_ref(lists->pdata[0]);
    return add_stacks(contents, stacks, chain, error);
}

bool ht_tiff_group_ome_set(ht_tiff_contents *contents, const char *path, GError **error)
{
    bool is_companion = ht_ome_is_companion(path);
    if (!is_companion && !contents->description)
        return true;
    g_auto(ht_ome_located) located = {0};
    if (!ht_ome_locate(path, contents->description, &located, error)) {
        /* Micro-Manager's own index says what a file's pages are, even if the XML is lost. */
        if (located.holder || !ht_tiff_is_micromanager(&contents->file))
            return false;
        g_clear_error(error);
        return true;
    }
    if (!located.is_set)
        return true;
    const char *first = ((const ht_ome_file *)located.files.list->pdata[0])->path;
    if (is_companion && !ht_tiff_file_open(&contents->file, first, error))
        return ht_fail_within(error, "%s", first);
    if (located.text)
        contents->description = ht_tiff_file_keep(&contents->file, g_steal_pointer(&located.text));
    contents->set = ht_tiff_set_new(contents->description);
    contents->maker = "ome";
    return group(contents, &located, error);
}
