/* Rewrites OME-XML, which has one Image element for each stack of the file, with its sizes,
 * channels and pages. The source's document is edited, so that what halotile does not know
 * survives. */
#include <math.h>

#include "base/type.h"
#include "formats/target.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/carry/foreign.h"
#include "formats/tiff/carry/ome_image.h"

static const char *pixel_type(const ht_tiff_storage *storage)
{
    if (storage->bits == 1)
        return "bit";
    if (ht_facts(storage->type)->is_float)
        return storage->type == HT_FLOAT64 ? "double" : "float";
    return ht_facts(storage->type)->name;
}

static void remove_children(xmlNode *parent, const char *name)
{
    g_autoptr(GPtrArray) children = ht_xml_children(parent, name);
    for (guint i = 0; i < children->len; i++)
        ht_xml_remove(children->pdata[i]);
}

/* Removes all child elements but those of one name, or with NULL, all. */
static void keep_children(xmlNode *parent, const char *name)
{
    for (xmlNode *child = parent->children, *next; child; child = next) {
        next = child->next;
        if (!name || !ht_xml_is_element(child, name))
            ht_xml_remove(child);
    }
}

static void restate_voxel(xmlNode *pixels, const ht_target *target)
{
    static const char *const names[][2] = {{"PhysicalSizeX", "PhysicalSizeXUnit"},
                                           {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                           {"PhysicalSizeZ", "PhysicalSizeZUnit"}};
    for (int axis = ht_target_has_new_pixel(target) ? HT_X : HT_Z; axis <= HT_Z; axis++) {
        ht_xml_set(pixels, names[axis][0], NULL);
        ht_xml_set(pixels, names[axis][1], NULL);
        if (target->image.voxel[axis] > 0) /* OME's default unit is the micrometre. */
            ht_xml_set_number(pixels, names[axis][0], 1e6 * target->image.voxel[axis]);
    }
}

static void update_spacing(xmlNode *pixels, const ht_target *target)
{
    double x = ht_xml_number(pixels, "PhysicalSizeX", NAN);
    double y = ht_xml_number(pixels, "PhysicalSizeY", x);
    if (ht_target_same_spacing(target) || isnan(y))
        return;
    x = isnan(x) ? y : x;
    ht_target_respace(target, &x, &y);
    ht_xml_set_number(pixels, "PhysicalSizeX", x);
    ht_xml_set_number(pixels, "PhysicalSizeY", y);
    if (target->lineage.map[1] != 0)
        return;
    /* After a quarter turn the units change places too. */
    g_autofree char *x_unit = g_strdup(ht_xml_get(pixels, "PhysicalSizeYUnit"));
    g_autofree char *y_unit = g_strdup(ht_xml_get(pixels, "PhysicalSizeXUnit"));
    ht_xml_set(pixels, "PhysicalSizeXUnit", *x_unit ? x_unit : NULL);
    ht_xml_set(pixels, "PhysicalSizeYUnit", *y_unit ? y_unit : NULL);
}

static void update_attributes(xmlNode *pixels, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    const ht_tiff_storage *storage = &image->storage;
    g_autofree char *order = g_strconcat("XY", image->order, NULL);
    ht_xml_set(pixels, "DimensionOrder", order);
    ht_xml_set(pixels, "Type", pixel_type(storage));
    ht_xml_set_number(pixels, "SizeX", (double)target->image.width);
    ht_xml_set_number(pixels, "SizeY", (double)target->image.height);
    ht_xml_set_number(pixels, "SizeZ", (double)target->image.depth);
    ht_xml_set_number(pixels, "SizeT", (double)target->image.frames);
    ht_xml_set_number(pixels, "SizeC", target->image.bands);
    ht_xml_set(pixels, "BigEndian", G_BYTE_ORDER == G_BIG_ENDIAN ? "true" : "false");
    ht_xml_set(pixels, "Interleaved", ht_tiff_block_bands(storage) > 1 ? "true" : NULL);
    if (!target->lineage.same_values || storage->type != target->origin->image.type)
        ht_xml_set(pixels, "SignificantBits", NULL);
    update_spacing(pixels, target);
    if (target->lineage.new_voxel)
        restate_voxel(pixels, target);
    if (target->lineage.new_interval) {
        ht_xml_set(pixels, "TimeIncrement", NULL);
        ht_xml_set(pixels, "TimeIncrementUnit", NULL);
    }
}

static xmlNode *add_copy(xmlNode *parent, xmlNode *original)
{
    /* Cloning for a parent reuses its namespaces, where a plain copy would declare them again. */
    xmlNode *copy = NULL;
    if (xmlDOMWrapCloneNode(NULL, original->doc, original, &copy, parent->doc, parent, 1, 0) != 0)
        return xmlNewChild(parent, NULL, original->name, NULL);
    return xmlAddChild(parent, copy);
}

/* Only attributes are copied. A foreign channel's children refer to instruments of its own file. */
static void describe_foreign_band(xmlNode *channel, ht_tiff_foreign *foreign, int band)
{
    const xmlNode *original = ht_tiff_foreign_channel(foreign, band);
    for (const xmlAttr *each = original ? original->properties : NULL; each; each = each->next)
        if (!each->ns)
            ht_xml_set(channel, (const char *)each->name,
                       ht_xml_get(original, (const char *)each->name));
}

static void apply_label(xmlNode *channel, const ht_band_label *label)
{
    if (label->name)
        ht_xml_set(channel, "Name", label->name);
    /* OME packs red, green, blue and alpha into a signed number. */
    const uint8_t *colour = label->colour;
    uint32_t packed = (uint32_t)colour[0] << 24 | colour[1] << 16 | colour[2] << 8 | UINT8_MAX;
    bool is_stated =
        ht_xml_attribute(channel, "Color") &&
        ((uint32_t)g_ascii_strtoll(ht_xml_get(channel, "Color"), NULL, 10) | UINT8_MAX) == packed;
    if (label->has_colour && !is_stated)
        ht_xml_set_number(channel, "Color", (int32_t)packed);
}

/* Returns the position of the old Channel element that a channel carries, or -1. */
static int64_t old_channel(const ht_tiff_output *image, int channel)
{
    const ht_tiff_metadata *metadata = ht_tiff_origin_metadata(image->target);
    int source = ht_tiff_origin_channel(image->target, &image->storage, channel);
    return source < 0 ? -1 : source + metadata->first_channel;
}

static void add_channels(xmlNode *pixels, const GPtrArray *old, const ht_tiff_output *image,
                         int64_t first_page)
{
    const ht_target *target = image->target;
    g_autoptr(ht_tiff_foreign) foreign = ht_tiff_foreign_new(target);
    for (int index = 0; index < ht_tiff_layer_channels(image->pixels); index++) {
        int64_t source = old_channel(image, index);
        xmlNode *channel = source >= 0 && source < old->len
                               ? add_copy(pixels, old->pdata[source])
                               : xmlNewChild(pixels, NULL, BAD_CAST "Channel", NULL);
        if (!target->lineage.same_meaning)
            ht_xml_set(channel, "Name", NULL);
        if (image->storage.samples == 1)
            describe_foreign_band(channel, foreign, index);
        if (image->storage.samples == 1 && target->labels)
            apply_label(channel, &target->labels[index]);
        g_autofree char *id = g_strdup_printf("Channel:%" PRId64 ":%d", first_page, index);
        ht_xml_set(channel, "ID", id);
        ht_xml_set_number(channel, "SamplesPerPixel", image->storage.samples);
    }
}

/* A Plane has the time and the stage's position of one page. */
static void add_planes(xmlNode *pixels, const GPtrArray *old, const ht_tiff_output *image)
{
    int channels = ht_tiff_layer_channels(image->pixels);
    for (guint i = 0; i < old->len; i++) {
        double source = ht_xml_number(old->pdata[i], "TheC", 0);
        remove_children(old->pdata[i], "HashSHA1");
        for (int channel = 0; channel < channels; channel++)
            if ((double)old_channel(image, channel) == source)
                ht_xml_set_number(add_copy(pixels, old->pdata[i]), "TheC", channel);
    }
}

static void add_interval(xmlNode *pixels, const ht_target *target)
{
    if (target->frame_seconds > 0 && !ht_xml_attribute(pixels, "TimeIncrement")) {
        ht_xml_set_number(pixels, "TimeIncrement", target->frame_seconds);
        ht_xml_set(pixels, "TimeIncrementUnit", "s");
    }
}

static void update_pixels(xmlNode *pixels, const ht_tiff_output *image, int64_t first_page)
{
    const ht_image *described = &image->target->image;
    const ht_lineage *lineage = &image->target->lineage;
    bool same_planes = !image->target->joined && !lineage->moved_axes && !lineage->new_interval &&
                       ht_xml_number(pixels, "SizeZ", 1) == (double)described->depth &&
                       ht_xml_number(pixels, "SizeT", 1) == (double)described->frames;
    g_autoptr(GPtrArray) channels = ht_xml_children(pixels, "Channel");
    g_autoptr(GPtrArray) planes = ht_xml_children(pixels, "Plane");
    const xmlNode *last_old = pixels->last;

    update_attributes(pixels, image);
    add_channels(pixels, channels, image, first_page);
    xmlNode *pages = xmlNewChild(pixels, NULL, BAD_CAST "TiffData", NULL);
    ht_xml_set_number(pages, "IFD", (double)first_page);
    ht_xml_set_number(pages, "PlaneCount", (double)ht_tiff_layer_pages(image->pixels));
    if (same_planes && planes->len)
        add_planes(pixels, planes, image);
    else
        add_interval(pixels, image->target);
    for (bool more = last_old; more;) {
        more = pixels->children != last_old;
        ht_xml_remove(pixels->children);
    }
}

/* A region of interest is given in pixels, and may name its plane. */
static bool keeps_regions(const ht_target *target)
{
    return ht_target_same_grid(target) && !target->some_planes && !target->joined;
}

static void update_image(xmlNode *element, const ht_tiff_output *image, int64_t first_page)
{
    g_autoptr(GPtrArray) pixels = ht_xml_children(element, "Pixels");
    if (pixels->len)
        update_pixels(pixels->pdata[0], image, first_page);
    if (!keeps_regions(image->target))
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
            if (ht_xml_is_element(node, "ImageRef") &&
                !g_hash_table_contains(kept, ht_xml_get(node, "ID")))
                ht_xml_remove(node);
            else if (node->type == XML_ELEMENT_NODE)
                g_ptr_array_add(parents, node);
        }
    }
}

static void update_document(xmlNode *root, const ht_tiff_layout *layout)
{
    g_autoptr(GPtrArray) unused = ht_xml_children(root, "Image");
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    xmlNode *last = unused->len ? unused->pdata[unused->len - 1] : NULL;
    bool moved = false;
    int64_t first_page = 0;
    for (int64_t i = 0; i < layout->image_count; i++) {
        const ht_tiff_output *image = &layout->images[i];
        int64_t series = ht_tiff_origin_metadata(image->target)->series;
        if (image->storage.kind == HT_TIFF_OME) {
            bool described = ht_tiff_origin_metadata(image->target)->kind == HT_TIFF_OME &&
                             series < unused->len && unused->pdata[series];
            xmlNode *element = described ? g_steal_pointer(&unused->pdata[series])
                                         : ht_tiff_ome_add_image(root, &last, image, i);
            update_image(element, image, first_page);
            g_hash_table_add(kept, (char *)ht_xml_get(element, "ID"));
            moved |= !keeps_regions(image->target);
        }
        first_page += ht_tiff_layer_pages(image->pixels);
    }
    for (guint i = 0; i < unused->len; i++)
        if (unused->pdata[i])
            ht_xml_remove(unused->pdata[i]);
    remove_references(root, kept);
    if (moved)
        remove_children(root, "ROI");
    ht_xml_set(root, "UUID", NULL);
}

/* Leaves the images' pixels, channels and planes, and nothing of people, instruments or dates. */
static void keep_essentials(xmlNode *root)
{
    keep_children(root, "Image");
    ht_xml_set(root, "Creator", NULL);
    for (xmlNode *image = root->children; image; image = image->next) {
        keep_children(image, "Pixels");
        ht_xml_set(image, "Name", NULL);
        for (xmlNode *pixels = image->children; pixels; pixels = pixels->next)
            for (xmlNode *part = pixels->children; part; part = part->next)
                keep_children(part, NULL);
    }
}

void ht_tiff_carry_ome(ht_tiff_ifd *directory, const ht_tiff_layout *layout)
{
    const ht_tiff_output *first = layout->first_stack;
    const ht_tiff_metadata *source = ht_tiff_origin_metadata(first->target);
    xmlDoc *document =
        ht_xml_parse_to_edit(source->kind == HT_TIFF_OME ? source->description : HT_EMPTY_OME);
    if (!document)
        return;
    update_document(xmlDocGetRootElement(document), layout);
    if (first->storage.essential)
        keep_essentials(xmlDocGetRootElement(document));
    g_autofree char *text = ht_xml_serialise(document, true);
    ht_tiff_carry_description(directory, text, first->target);
    xmlFreeDoc(document);
}
