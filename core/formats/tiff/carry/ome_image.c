/* Gathers an Image element from what other conventions state: sizes, times and prose. */
#include "formats/tiff/carry/ome_image.h"

#include <math.h>
#include <string.h>

#include "formats/target.h"
#include "formats/tiff/carry/carry.h"

static void set_length(xmlNode *pixels, const char *name, double metres)
{
    if (isnormal(metres) && metres > 0)
        ht_xml_set_number(pixels, name, metres * 1e6); /* OME's default unit */
}

static void add_sizes(xmlNode *pixels, const ht_input *origin)
{
    const ht_image *image = &origin->image;
    double across = (double)image->width / (double)origin->full_width;
    double down = (double)image->height / (double)origin->full_height;
    /* A target that lies on the source's full resolution has the source's own pixels. */
    ht_target full = {.origin = origin, .lineage.map = {0, across, 0, 0, 0, down}};
    double size[2] = {0};
    if (image->georeferenced && !image->unit_degrees) {
        size[0] = hypot(image->ground[1], image->ground[4]) * image->unit_metres * across;
        size[1] = hypot(image->ground[2], image->ground[5]) * image->unit_metres * down;
    } else if (!ht_target_pixel_metres(&full, size)) {
        size[0] = size[1] = 0;
    }
    set_length(pixels, "PhysicalSizeX", size[0]);
    set_length(pixels, "PhysicalSizeY", size[1]);
    set_length(pixels, "PhysicalSizeZ", image->voxel[2]);
}

static void add_interval(xmlNode *pixels, const ht_tiff_metadata *source)
{
    static const struct {
        const char *start, *symbol;
    } units[] = {{"ms", "ms"}, {"milli", "ms"}, {"min", "min"}, {"s", "s"}, {"h", "h"},
                 {"us", "µs"}, {"µs", "µs"},    {"ns", "ns"},   {"d", "d"}};
    const char *unit = source->spacing_units[HT_T];
    for (size_t i = 0; unit && source->spacing[HT_T] > 0 && i < G_N_ELEMENTS(units); i++)
        if (g_str_has_prefix(unit, units[i].start)) {
            ht_xml_set_number(pixels, "TimeIncrement", source->spacing[HT_T]);
            ht_xml_set(pixels, "TimeIncrementUnit", units[i].symbol);
        }
}

/* Returns the source's description if it is prose. One that tells how pages are laid out would now
 * be wrong. */
static char *find_prose(const ht_tiff_output *image)
{
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(image->target);
    if (source->kind == HT_TIFF_APERIO) {
        g_autofree char *facts = ht_tiff_aperio_facts(image);
        return g_strdup(facts + (*facts == '|'));
    }
    const char *text = source->kind == HT_TIFF_PLAIN ? source->description : NULL;
    return text && !strpbrk(text, "{<=") ? g_strdup(text) : NULL;
}

static void add_description(xmlNode *element, const ht_tiff_output *image)
{
    g_autofree char *prose = find_prose(image);
    if (!prose || !*prose)
        return;
    /* XML takes only UTF-8, and no control characters. */
    g_autofree char *text = g_utf8_make_valid(prose, -1);
    for (char *at = text; *at; at++)
        if (g_ascii_iscntrl(*at) && *at != '\n')
            *at = ' ';
    xmlNewTextChild(element, NULL, BAD_CAST "Description", BAD_CAST text);
}

/* The ID is not a plain number, since one of the source's own images may have that. */
static void set_id(xmlNode *node, int64_t index)
{
    g_autofree char *id = g_strdup_printf("%s:page%" PRId64, node->name, index + 1);
    ht_xml_set(node, "ID", id);
}

xmlNode *ht_tiff_ome_add_image(xmlNode *root, xmlNode **last, const ht_tiff_output *image,
                               int64_t index)
{
    const ht_input *origin = image->target->origin;
    xmlNode *element = xmlNewChild(root, NULL, BAD_CAST "Image", NULL);
    *last = *last ? xmlAddNextSibling(*last, element) : element;
    add_description(element, image);
    xmlNode *pixels = xmlNewChild(element, NULL, BAD_CAST "Pixels", NULL);
    set_id(element, index);
    set_id(pixels, index);
    add_sizes(pixels, origin);
    add_interval(pixels, ht_tiff_metadata_of(origin));
    return element;
}
