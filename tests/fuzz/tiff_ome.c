/* Parses any text as OME-XML, and checks that each plane lies in a page of the file, or of
 * the set. */
#include "formats/tiff/meta/descriptions.h"
#include "formats/tiff/meta/ome.h"

enum { PAGES = 24 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_stacks(const GArray *stacks, int64_t pages)
{
    for (guint i = 0; stacks && i < stacks->len; i++) {
        const ht_tiff_stack *stack = &g_array_index(stacks, ht_tiff_stack, i);
        int64_t planes = stack->channels * stack->depth * stack->frames;
        g_assert_true(planes >= 1);
        for (int64_t plane = 0; plane < planes; plane++)
            g_assert_true(stack->pages[plane] >= 0 && stack->pages[plane] < pages);
    }
}

static void check_set(const xmlNode *root)
{
    g_auto(ht_ome_files) files = ht_ome_list_files(root);
    int64_t pages = 0;
    for (guint i = 0; i < files.list->len; i++, pages += PAGES) {
        ht_ome_file *file = files.list->pdata[i];
        file->path = g_strdup("a.tif");
        file->first_page = pages;
        file->pages = PAGES;
    }
    g_autoptr(GArray) stacks = pages ? ht_ome_set_stacks(root, &files, 1, NULL) : NULL;
    check_stacks(stacks, pages);
}

static void check(const char *description)
{
    g_autoptr(GArray) stacks = ht_tiff_parse_ome(description, "a.tif", PAGES, 1);
    check_stacks(stacks, PAGES);
    xmlDoc *document = ht_ome_may_be_set(description) ? ht_xml_parse(description) : NULL;
    if (document)
        check_set(xmlDocGetRootElement(document));
    xmlFreeDoc(document);
}

/* Random bytes are seldom XML, so they also choose the elements and numbers of a valid document. */
static char *compose(const uint8_t *data, size_t size)
{
    static const char *const orders[] = {"XYCZT", "XYZCT", "XYTZC", "XYCCT"};
    static const int numbers[16] = {0, 1, 1, 1, 2, 2, 3, 4, 5, 6, 12, 23, 24, -1, 65536, INT32_MAX};
    GString *text = g_string_new("<OME UUID='0'><Image><Pixels>");
    for (; size >= 3; data += 3, size -= 3) {
        int a = numbers[data[0] & 15], b = numbers[data[1] & 15], c = numbers[data[1] >> 4];
        int d = numbers[data[2] & 15], e = numbers[data[2] >> 4];
        if (data[0] & 128)
            g_string_append_printf(text,
                                   "</Pixels></Image><Image><Pixels DimensionOrder='%s' SizeC='%d' "
                                   "SizeZ='%d' SizeT='%d' PhysicalSizeX='%d'>"
                                   "<Channel SamplesPerPixel='%d'/>",
                                   orders[data[0] >> 4 & 3], a, b, c, d, e);
        else
            g_string_append_printf(text,
                                   "<TiffData FirstC='%d' FirstZ='%d' FirstT='%d' %s='%d' "
                                   "PlaneCount='%d'><UUID>%d</UUID></TiffData>",
                                   a, b, c, data[0] & 32 ? "Other" : "IFD", d, e, data[0] >> 6);
    }
    return g_string_free(g_string_append(text, "</Pixels></Image></OME>"), false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autofree char *composed = compose(data, size);
    check(text);
    check(composed);
    return 0;
}
