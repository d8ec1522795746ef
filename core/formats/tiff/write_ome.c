/* OME-XML: one Image for each stack of the file, with its sizes, channels and pages. */
#include <math.h>

#include "base/type.h"
#include "formats/tiff/write_foreign.h"
#include "formats/tiff/write_lineage.h"
#include "formats/tiff/write_metadata.h"
#include "formats/tiff/write_ome_image.h"

static const char *pixel_type(const ht_write_format *format)
{
    if (format->bits == 1)
        return "bit";
    if (ht_facts(format->type)->is_float)
        return format->type == HT_FLOAT64 ? "double" : "float";
    return ht_facts(format->type)->name;
}

static void remove_children(xmlNode *parent, const char *name)
{
    g_autoptr(GPtrArray) children = ht_write_xml_children(parent, name);
    for (guint i = 0; i < children->len; i++)
        ht_write_xml_remove(children->pdata[i]);
}

/* Removes all child elements but those of one name, or with NULL, all. */
static void keep_children(xmlNode *parent, const char *name)
{
    for (xmlNode *child = parent->children, *next; child; child = next) {
        next = child->next;
        if (!name || !ht_tiff_is_element(child, name))
            ht_write_xml_remove(child);
    }
}

static void update_spacing(xmlNode *pixels, const ht_target *target)
{
    double x = ht_write_xml_number(pixels, "PhysicalSizeX", NAN);
    double y = ht_write_xml_number(pixels, "PhysicalSizeY", x);
    if (ht_write_same_spacing(target) || isnan(y))
        return;
    x = isnan(x) ? y : x;
    ht_write_respace(target, &x, &y);
    ht_write_xml_set_number(pixels, "PhysicalSizeX", x);
    ht_write_xml_set_number(pixels, "PhysicalSizeY", y);
    if (target->lineage.map[1] != 0)
        return;
    /* After a quarter turn the units change places too. */
    g_autofree char *x_unit = g_strdup(ht_write_xml_get(pixels, "PhysicalSizeYUnit"));
    g_autofree char *y_unit = g_strdup(ht_write_xml_get(pixels, "PhysicalSizeXUnit"));
    ht_write_xml_set(pixels, "PhysicalSizeXUnit", *x_unit ? x_unit : NULL);
    ht_write_xml_set(pixels, "PhysicalSizeYUnit", *y_unit ? y_unit : NULL);
}

static void update_attributes(xmlNode *pixels, const ht_write_image *image)
{
    const ht_target *target = image->target;
    const ht_write_format *format = &image->format;
    g_autofree char *order = g_strconcat("XY", image->order, NULL);
    ht_write_xml_set(pixels, "DimensionOrder", order);
    ht_write_xml_set(pixels, "Type", pixel_type(format));
    ht_write_xml_set_number(pixels, "SizeX", (double)target->image.width);
    ht_write_xml_set_number(pixels, "SizeY", (double)target->image.height);
    ht_write_xml_set_number(pixels, "SizeZ", (double)target->image.depth);
    ht_write_xml_set_number(pixels, "SizeT", (double)target->image.frames);
    ht_write_xml_set_number(pixels, "SizeC", target->image.bands);
    ht_write_xml_set(pixels, "BigEndian", G_BYTE_ORDER == G_BIG_ENDIAN ? "true" : "false");
    ht_write_xml_set(pixels, "Interleaved", ht_write_block_bands(format) > 1 ? "true" : NULL);
    if (!target->lineage.same_values || format->type != target->origin->image.type)
        ht_write_xml_set(pixels, "SignificantBits", NULL);
    update_spacing(pixels, target);
}

static xmlNode *add_copy(xmlNode *parent, xmlNode *original)
{
    /* Cloning for a parent reuses its namespaces, where a plain copy would declare them again. */
    xmlNode *copy = NULL;
    if (xmlDOMWrapCloneNode(NULL, original->doc, original, &copy, parent->doc, parent, 1, 0) != 0)
        return xmlNewChild(parent, NULL, original->name, NULL);
    return xmlAddChild(parent, copy);
}

/* A guest's child elements refer to instruments of its own file, and stay behind. */
static void describe_guest(xmlNode *channel, ht_write_foreign *guests, int band)
{
    const xmlNode *original = ht_write_foreign_channel(guests, band);
    for (const xmlAttr *each = original ? original->properties : NULL; each; each = each->next)
        if (!each->ns)
            ht_write_xml_set(channel, (const char *)each->name,
                             ht_write_xml_get(original, (const char *)each->name));
    g_autofree char *name = ht_write_foreign_name(guests, band);
    if (name)
        ht_write_xml_set(channel, "Name", name);
}

/* The position of the old Channel element that a channel carries, or -1. */
static int64_t old_channel(const ht_write_image *image, int channel)
{
    const ht_tiff_metadata *metadata = image->target->origin->metadata;
    if (metadata->kind != HT_TIFF_OME) /* the elements were made for its bands */
        return ht_write_source_band(image->target, channel);
    int source = ht_write_source_channel(image->target, &image->format, channel);
    return source < 0 ? -1 : source + metadata->first_channel;
}

static void add_channels(xmlNode *pixels, const GPtrArray *old, const ht_write_image *image,
                         int64_t first_page)
{
    const ht_target *target = image->target;
    g_autoptr(ht_write_foreign) guests = ht_write_foreign_new(target);
    for (int index = 0; index < ht_write_layer_channels(image->pixels); index++) {
        int64_t source = old_channel(image, index);
        xmlNode *channel = source >= 0 && source < old->len
                               ? add_copy(pixels, old->pdata[source])
                               : xmlNewChild(pixels, NULL, BAD_CAST "Channel", NULL);
        if (!target->lineage.same_meaning)
            ht_write_xml_set(channel, "Name", NULL);
        if (image->format.samples == 1)
            describe_guest(channel, guests, index);
        g_autofree char *id = g_strdup_printf("Channel:%" PRId64 ":%d", first_page, index);
        ht_write_xml_set(channel, "ID", id);
        ht_write_xml_set_number(channel, "SamplesPerPixel", image->format.samples);
    }
}

/* A Plane has the time and the stage's position of one page. */
static void add_planes(xmlNode *pixels, const GPtrArray *old, const ht_write_image *image)
{
    int channels = ht_write_layer_channels(image->pixels);
    for (guint i = 0; i < old->len; i++) {
        double source = ht_write_xml_number(old->pdata[i], "TheC", 0);
        remove_children(old->pdata[i], "HashSHA1");
        for (int channel = 0; channel < channels; channel++)
            if ((double)old_channel(image, channel) == source)
                ht_write_xml_set_number(add_copy(pixels, old->pdata[i]), "TheC", channel);
    }
}

static void update_pixels(xmlNode *pixels, const ht_write_image *image, int64_t first_page)
{
    const ht_image *described = &image->target->image;
    bool same_planes = ht_write_xml_number(pixels, "SizeZ", 1) == (double)described->depth &&
                       ht_write_xml_number(pixels, "SizeT", 1) == (double)described->frames;
    g_autoptr(GPtrArray) channels = ht_write_xml_children(pixels, "Channel");
    g_autoptr(GPtrArray) planes = ht_write_xml_children(pixels, "Plane");
    const xmlNode *last_old = pixels->last;

    update_attributes(pixels, image);
    add_channels(pixels, channels, image, first_page);
    xmlNode *pages = xmlNewChild(pixels, NULL, BAD_CAST "TiffData", NULL);
    ht_write_xml_set_number(pages, "IFD", (double)first_page);
    ht_write_xml_set_number(pages, "PlaneCount", (double)ht_write_layer_pages(image->pixels));
    if (same_planes)
        add_planes(pixels, planes, image);
    for (bool more = last_old; more;) {
        more = pixels->children != last_old;
        ht_write_xml_remove(pixels->children);
    }
}

static void update_image(xmlNode *element, const ht_write_image *image, int64_t first_page)
{
    g_autoptr(GPtrArray) pixels = ht_write_xml_children(element, "Pixels");
    if (pixels->len)
        update_pixels(pixels->pdata[0], image, first_page);
    if (!ht_write_same_grid(image->target))
        remove_children(element, "ROIRef");
}

/* Plates and data sets must not point to images that have gone. */
static void remove_references(xmlNode *root, GHashTable *kept)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_ptr_array_add(parents, root);
    while (parents->len) {
        xmlNode *parent = g_ptr_array_steal_index(parents, parents->len - 1);
        for (xmlNode *node = parent->children, *next; node; node = next) {
            next = node->next;
            if (ht_tiff_is_element(node, "ImageRef") &&
                !g_hash_table_contains(kept, ht_write_xml_get(node, "ID")))
                ht_write_xml_remove(node);
            else if (node->type == XML_ELEMENT_NODE)
                g_ptr_array_add(parents, node);
        }
    }
}

static void update_document(xmlNode *root, const ht_write_layout *layout)
{
    g_autoptr(GPtrArray) unused = ht_write_xml_children(root, "Image");
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    xmlNode *last = unused->len ? unused->pdata[unused->len - 1] : NULL;
    bool moved = false;
    int64_t first_page = 0;
    for (int64_t i = 0; i < layout->image_count; i++) {
        const ht_write_image *image = &layout->images[i];
        int64_t series = ht_write_metadata_of(image->target)->series;
        if (image->format.kind == HT_TIFF_OME) {
            bool described = ht_write_metadata_of(image->target)->kind == HT_TIFF_OME &&
                             series < unused->len && unused->pdata[series];
            xmlNode *element = described ? g_steal_pointer(&unused->pdata[series])
                                         : ht_write_ome_add_image(root, &last, image, i);
            update_image(element, image, first_page);
            g_hash_table_add(kept, (char *)ht_write_xml_get(element, "ID"));
            moved |= !ht_write_same_grid(image->target);
        }
        first_page += ht_write_layer_pages(image->pixels);
    }
    for (guint i = 0; i < unused->len; i++)
        if (unused->pdata[i])
            ht_write_xml_remove(unused->pdata[i]);
    remove_references(root, kept);
    if (moved)
        remove_children(root, "ROI");
    ht_write_xml_set(root, "UUID", NULL);
}

/* Leaves the images' pixels, channels and planes, and nothing of people, instruments or dates. */
static void keep_essentials(xmlNode *root)
{
    keep_children(root, "Image");
    ht_write_xml_set(root, "Creator", NULL);
    for (xmlNode *image = root->children; image; image = image->next) {
        keep_children(image, "Pixels");
        ht_write_xml_set(image, "Name", NULL);
        for (xmlNode *pixels = image->children; pixels; pixels = pixels->next)
            for (xmlNode *part = pixels->children; part; part = part->next)
                keep_children(part, NULL);
    }
}

void ht_write_ome(ht_write_directory *directory, const ht_write_layout *layout)
{
    const ht_write_image *first = layout->first_stack;
    const ht_tiff_metadata *source = first->target->origin->metadata;
    xmlDoc *document =
        ht_write_xml_open(source->kind == HT_TIFF_OME ? source->description : HT_EMPTY_OME);
    if (!document)
        return;
    update_document(xmlDocGetRootElement(document), layout);
    if (first->format.essential)
        keep_essentials(xmlDocGetRootElement(document));
    g_autofree char *text = ht_write_xml_text(document, true);
    ht_write_description(directory, text, first->target);
    xmlFreeDoc(document);
}
