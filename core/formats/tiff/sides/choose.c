/* Loading GDAL takes longer than many a whole job, so this looks just far enough into a side file
 * to tell that it can be ignored. Whatever it is unsure of goes to GDAL. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "formats/tiff/meta/xml.h"
#include "formats/tiff/sides/sides.h"
#include "io/url.h"

/* A larger .aux.xml has more than statistics, such as a table of classes. */
enum { MOST_STATISTICS_BYTES = 4 << 20, HEADER_BYTES = 256 };

/* Returns up to `most` bytes from the start of a file, as text, or NULL if it cannot be read. */
static char *read_start(const char *path, int64_t most)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    int64_t size = CLAMP(lseek(fd, 0, SEEK_END), 0, most);
    char *text = g_malloc0(size + 1);
    if (pread(fd, text, size, 0) != size)
        g_clear_pointer(&text, g_free);
    close(fd);
    return text;
}

static bool starts_with(const char *path, const char *mark)
{
    g_autofree char *text = read_start(path, HEADER_BYTES);
    return text && strstr(text, mark);
}

/* QGIS and ArcGIS write these for any file that they have shown. */
static bool is_for_display(const xmlNode *item)
{
    static const char *const keys[] = {"PyramidResamplingType", "SourceBandIndex", "DataType",
                                       "RepresentationType", NULL};
    const char *key = ht_xml_attribute(item, "key");
    return key && (g_str_has_prefix(key, "STATISTICS_") || g_strv_contains(keys, key));
}

/* NOLINTNEXTLINE(misc-no-recursion): ht_xml_parse bounds the depth */
static bool has_only_statistics(const xmlNode *parent)
{
    for (const xmlNode *node = parent->children; node; node = node->next) {
        if (node->type != XML_ELEMENT_NODE || ht_xml_is_element(node, "Histograms") ||
            ht_xml_has(node, "domain", "IMAGE_STRUCTURE") || is_for_display(node))
            continue;
        bool is_list =
            ht_xml_is_element(node, "PAMRasterBand") || ht_xml_is_element(node, "Metadata");
        if (!is_list || !has_only_statistics(node))
            return false;
    }
    return true;
}

static bool aux_xml_matters(const char *path)
{
    g_autofree char *text = read_start(path, MOST_STATISTICS_BYTES);
    if (text && !*text)
        return false;
    xmlDoc *document = text ? ht_xml_parse(text) : NULL;
    bool matters = !document || !has_only_statistics(xmlDocGetRootElement(document));
    xmlFreeDoc(document);
    return matters;
}

static bool matters(const ht_side *side)
{
    switch (side->kind) {
    case HT_SIDE_AUX_XML: return aux_xml_matters(side->path);
    case HT_SIDE_AUX: return starts_with(side->path, "EHFA_HEADER_TAG");
    case HT_SIDE_XML: return starts_with(side->path, "<isd>");
    default: return true;
    }
}

GArray *ht_tiff_sides_that_matter(const char *path, bool only_older)
{
    GArray *sides = ht_path_is_url(path) ? g_array_new(FALSE, FALSE, sizeof(ht_side))
                                         : ht_sides_find(path, only_older);
    for (guint i = sides->len; i-- > 0;)
        if (!matters(&g_array_index(sides, ht_side, i)))
            g_array_remove_index(sides, i);
    return sides;
}
