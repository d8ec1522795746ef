/* Knows the slides of Aperio, Hamamatsu, PerkinElmer, Philips, Ventana and Leica. Most name each
 * extra picture on its own page, while Leica lists all pages in one XML document. */
#include "formats/tiff/series/slides.h"

#include <string.h>

#include "formats/tiff/container/compression.h"
#include "formats/tiff/meta/descriptions.h"

enum { TAG_NDPI_LENS = 65421 };

/* Returns the role of a picture that a slide calls by this name, or HT_ROLE_PAGE. */
static ht_tiff_role role_named(const char *name)
{
    static const struct {
        const char *start;
        ht_tiff_role role;
    } names[] = {{"label", HT_ROLE_LABEL},       {"macro", HT_ROLE_MACRO},
                 {"overview", HT_ROLE_MACRO},    {"thumbnail", HT_ROLE_THUMBNAIL},
                 {"preview", HT_ROLE_THUMBNAIL}, {"probability", HT_ROLE_OTHER}};
    for (size_t i = 0; name && i < G_N_ELEMENTS(names); i++) {
        size_t length = strlen(names[i].start);
        if (g_ascii_strncasecmp(name, names[i].start, length) == 0 &&
            !g_ascii_isalpha(name[length]))
            return names[i].role;
    }
    return HT_ROLE_PAGE;
}

/* Returns what follows `key` in the text, or NULL. */
static const char *after(const char *text, const char *key)
{
    const char *found = text ? strstr(text, key) : NULL;
    return found ? found + strlen(key) : NULL;
}

static double number_after(const char *text, const char *key)
{
    const char *rest = after(text, key);
    return rest ? g_ascii_strtod(rest, NULL) : 0;
}

/* ---- One page at a time ---- */

typedef void marker(ht_tiff_file *file, ht_tiff_page *page, const char *description);

/* Aperio's extra pictures name themselves at the start of a line of their descriptions. The code of
 * its JPEG 2000 tells the colours, whatever the tags and the tiles say. */
static void mark_aperio(ht_tiff_file *file G_GNUC_UNUSED, ht_tiff_page *page, const char *text)
{
    if (page->compression == HT_TIFF_APERIO_YCBCR)
        page->coded_ycbcr = HT_YCBCR_ALWAYS;
    else if (page->compression == HT_TIFF_APERIO_RGB)
        page->coded_ycbcr = HT_YCBCR_IF_SHOWN;
    if (page->number > 1 && g_strstr_len(text, 256, "\nlabel "))
        page->role = HT_ROLE_LABEL;
    else if (page->number > 1 && g_strstr_len(text, 256, "\nmacro "))
        page->role = HT_ROLE_MACRO;
}

/* The magnification of the macro picture is -1, and that of the map of the scanned area -2. */
static void mark_ndpi(ht_tiff_file *file, ht_tiff_page *page, const char *text G_GNUC_UNUSED)
{
    g_auto(ht_tiff_directory) directory = {0};
    ht_tiff_tag lens;
    if (!ht_tiff_directory_read(file, page->directory, &directory, NULL) ||
        !ht_tiff_directory_load(file, &directory, TAG_NDPI_LENS, &lens, NULL))
        return;
    double power = ht_tiff_number(&lens, 0, 0);
    if (power < 0)
        page->role = power == -1 ? HT_ROLE_MACRO : HT_ROLE_OTHER;
}

/* Ventana and Philips start a picture's description with its name. */
static void mark_by_name(ht_tiff_file *file G_GNUC_UNUSED, ht_tiff_page *page, const char *text)
{
    page->role = role_named(text);
}

static void mark_qptiff(ht_tiff_file *file G_GNUC_UNUSED, ht_tiff_page *page, const char *text)
{
    page->role = role_named(after(text, "<ImageType>"));
}

/* Where the tissue is one image, every smaller page is a level of it, or else a thumbnail. */
static void mark_pages(ht_tiff_contents *contents, marker *mark, bool flag_smaller)
{
    double largest = 0;
    for (guint i = 0; i < contents->pages->len; i++) {
        ht_tiff_page *page = ht_tiff_page_at(contents, i);
        const char *text = ht_tiff_page_text(&contents->file, page, TIFFTAG_IMAGEDESCRIPTION);
        mark(&contents->file, page, text ? text : "");
        if (page->role != HT_ROLE_PAGE || page->is_mask || !flag_smaller)
            continue;
        double area = (double)page->width * (double)page->height;
        largest = MAX(largest, area);
        page->reduced = area < largest;
    }
}

/* ---- Leica SCN: XML lists each image's directories by level, channel and focal plane ---- */

static ht_tiff_page *scn_page(const GPtrArray *chain, const xmlNode *node)
{
    int64_t index = ht_xml_integer(node, "ifd", -1);
    return index >= 0 && index < chain->len ? chain->pdata[index] : NULL;
}

/* The macro picture is the image that shows the whole slide. */
static bool is_scn_macro(const xmlNode *collection, const xmlNode *image)
{
    const xmlNode *view = ht_xml_child(image->children, "view");
    return view && ht_xml_integer(view, "sizeX", -1) == ht_xml_integer(collection, "sizeX", 0) &&
           ht_xml_integer(view, "sizeY", -1) == ht_xml_integer(collection, "sizeY", 0);
}

/* Marks the image's pages, and adds a stack to the contents that lists those of the tissue. */
static void mark_scn_image(ht_tiff_contents *contents, const GPtrArray *chain, const xmlNode *image,
                           bool is_macro)
{
    const xmlNode *pixels = ht_xml_child(image->children, "pixels");
    g_autoptr(GArray) planes = g_array_new(false, false, sizeof(ht_tiff_plane));
    for (const xmlNode *each = pixels ? ht_xml_child(pixels->children, "dimension") : NULL; each;
         each = ht_xml_child(each->next, "dimension")) {
        ht_tiff_page *page = scn_page(chain, each);
        if (!page)
            continue;
        page->role = is_macro ? HT_ROLE_MACRO : HT_ROLE_PAGE;
        page->reduced = ht_xml_integer(each, "r", 0) > 0;
        ht_tiff_plane plane = {{ht_xml_integer(each, "c", 0), ht_xml_integer(each, "z", 0)},
                               ht_xml_integer(each, "ifd", 0)};
        if (!is_macro && !page->reduced)
            g_array_append_val(planes, plane);
    }
    if (planes->len == 0)
        return;
    ht_tiff_stack *stack = ht_tiff_new_stack(contents, HT_TIFF_SHAPED);
    const ht_tiff_plane *all = (const ht_tiff_plane *)planes->data;
    ht_tiff_page *first = chain->pdata[all->page];
    const xmlNode *view = ht_xml_child(image->children, "view"); /* in nanometres */
    ht_tiff_stack_step(
        stack, 0, 1e-3 * (double)MAX(ht_xml_integer(view, "sizeX", 0), 0) / (double)first->width,
        "µm");
    ht_tiff_stack_step(
        stack, 1, 1e-3 * (double)MAX(ht_xml_integer(view, "sizeY", 0), 0) / (double)first->height,
        "µm");
    stack->tells_of_slide = true;
    first->stack = stack;
    if (!ht_tiff_stack_arrange(stack, all, planes->len, "CZT"))
        stack->axes.count = 0;
}

static bool mark_scn(ht_tiff_contents *contents)
{
    bool likely = contents->description && strstr(contents->description, "</scn>");
    xmlDoc *document = likely ? ht_xml_parse(contents->description) : NULL;
    if (!document)
        return false;
    g_autoptr(GPtrArray) chain = ht_tiff_list_pages(contents, false);
    HT_FOR_EACH_CHILD(collection, xmlDocGetRootElement(document), "collection")
    {
        bool has_tissue = false;
        HT_FOR_EACH_CHILD(image, collection, "image")
        has_tissue |= !is_scn_macro(collection, image);
        HT_FOR_EACH_CHILD(image, collection, "image")
        mark_scn_image(contents, chain, image, has_tissue && is_scn_macro(collection, image));
        HT_FOR_EACH_CHILD(extra, collection, "supplementalImage")
        if (scn_page(chain, extra))
            scn_page(chain, extra)->role = HT_ROLE_LABEL;
    }
    xmlFreeDoc(document);
    return true;
}

static void group_scn(ht_tiff_contents *contents, const GPtrArray *full)
{
    g_autoptr(GPtrArray) chain = ht_tiff_list_pages(contents, false);
    for (guint i = 0; i < full->len; i++) {
        ht_tiff_stack *stack = ((ht_tiff_page *)full->pdata[i])->stack;
        if (stack && ht_tiff_axes_pages(&stack->axes) > 1)
            ht_tiff_add_stack(contents, stack, (ht_tiff_page **)chain->pdata, chain->len);
    }
}

/* ---- All makers ---- */

static bool is_ventana(ht_tiff_contents *contents, ht_tiff_stack *slide)
{
    const char *xmp = NULL;
    for (guint i = 0; i < MIN(contents->pages->len, 3) && !after(xmp, "<iScan"); i++)
        xmp = ht_tiff_page_text(&contents->file, ht_tiff_page_at(contents, i), TIFFTAG_XMLPACKET);
    for (int axis = 0; axis < 2; axis++)
        ht_tiff_stack_step(slide, axis, number_after(after(xmp, "<iScan"), "ScanRes=\""), "µm");
    return after(xmp, "<iScan") != NULL;
}

/* The first such attribute is the tissue's: millimetres between rows, and between columns. */
static void read_philips_spacing(const char *description, ht_tiff_stack *slide)
{
    const char *rest = after(after(description, "\"DICOM_PIXEL_SPACING\""), ">");
    for (int axis = 1; rest && axis >= 0; axis--) {
        char *end;
        rest += strcspn(rest, G_CSET_DIGITS "<");
        ht_tiff_stack_step(slide, axis, 1e3 * g_ascii_strtod(rest, &end), "µm");
        rest = end;
    }
}

/* Returns the maker's name, or NULL. */
static const char *mark_by_maker(ht_tiff_contents *contents, const ht_tiff_directory *first,
                                 ht_tiff_stack *slide)
{
    const char *description = contents->description ? contents->description : "";
    const char *software =
        ht_tiff_page_text(&contents->file, ht_tiff_page_at(contents, 0), TIFFTAG_SOFTWARE);
    if (ht_tiff_parse_aperio(description, slide)) {
        mark_pages(contents, mark_aperio, false);
        return "aperio";
    }
    if (ht_tiff_directory_find(first, HT_TAG_HAMAMATSU_NDPI).count > 0) {
        mark_pages(contents, mark_ndpi, true);
        ht_tiff_axes_add(&slide->axes, 'Z', INT32_MAX);
        return "ndpi";
    }
    if (software && g_str_has_prefix(software, "PerkinElmer-QPI") &&
        strstr(description, "PerkinElmer-QPI")) {
        mark_pages(contents, mark_qptiff, true);
        ht_tiff_axes_add(&slide->axes, 'C', INT32_MAX);
        return "qptiff";
    }
    slide->tells_of_slide = true;
    if (software && g_str_has_prefix(software, "Philips") && strstr(description, "<DataObject")) {
        mark_pages(contents, mark_by_name, true);
        read_philips_spacing(description, slide);
        return "philips";
    }
    if (is_ventana(contents, slide)) {
        mark_pages(contents, mark_by_name, true);
        return "bif";
    }
    return mark_scn(contents) ? "scn" : NULL;
}

ht_tiff_stack *ht_tiff_mark_slide(ht_tiff_contents *contents, const ht_tiff_directory *first)
{
    ht_tiff_stack *slide = ht_tiff_new_stack(contents, HT_TIFF_SHAPED);
    const char *maker = mark_by_maker(contents, first, slide);
    if (!maker)
        return NULL;
    contents->maker = maker;
    for (guint i = 0; i < contents->pages->len; i++)
        if (!ht_tiff_page_at(contents, i)->stack)
            ht_tiff_page_at(contents, i)->stack = slide;
    return slide;
}

void ht_tiff_group_slide(ht_tiff_contents *contents, ht_tiff_stack *slide, const GPtrArray *full)
{
    contents->disputed = true;
    if (contents->apart || full->len == 1)
        return;
    if (slide->axes.count == 0)
        group_scn(contents, full);
    else if (ht_tiff_axes_fit(&slide->axes, full->len))
        ht_tiff_add_stack(contents, slide, (ht_tiff_page **)full->pdata, full->len);
}

/* ---- OME ---- */

/* Converters call them "label", "Macro" or "slide.vsi macro image". */
static ht_tiff_role role_of_ome_image(const ht_tiff_stack *stack)
{
    if (!stack->name || stack->depth * stack->frames > 1)
        return HT_ROLE_PAGE;
    g_autofree char *name = g_strstrip(g_ascii_strdown(stack->name, -1));
    g_strdelimit(name, "_[]()", ' ');
    g_strchomp(name);
    if (g_str_has_suffix(name, " image"))
        name[strlen(name) - strlen(" image")] = '\0';
    const char *last_word = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    return strspn(last_word, G_CSET_a_2_z) == strlen(last_word) ? role_named(last_word)
                                                                : HT_ROLE_PAGE;
}

static const ht_tiff_page *first_page(const ht_tiff_stack *stack, const GPtrArray *chain)
{
    return chain->pdata[stack->pages[0]];
}

/* A photograph has 8 bits, and not the size of the tissue, as a map of labelled cells would. */
static bool is_photograph(const ht_tiff_page *page, const ht_tiff_page *tissue)
{
    return page->bits == 8 && (page->width != tissue->width || page->height != tissue->height);
}

void ht_tiff_mark_ome_pictures(GArray *stacks, const GPtrArray *chain)
{
    const ht_tiff_page *tissue = NULL;
    for (guint i = 0; i < stacks->len && !tissue; i++)
        if (role_of_ome_image(&g_array_index(stacks, ht_tiff_stack, i)) == HT_ROLE_PAGE)
            tissue = first_page(&g_array_index(stacks, ht_tiff_stack, i), chain);
    for (guint i = stacks->len; tissue && i-- > 0;) {
        const ht_tiff_stack *stack = &g_array_index(stacks, ht_tiff_stack, i);
        ht_tiff_role role = role_of_ome_image(stack);
        if (role == HT_ROLE_PAGE || role == HT_ROLE_OTHER ||
            !is_photograph(first_page(stack, chain), tissue))
            continue;
        for (int64_t channel = 0; channel < stack->channels; channel++)
            ((ht_tiff_page *)chain->pdata[stack->pages[channel]])->role = role;
        g_array_remove_index(stacks, i);
    }
}
