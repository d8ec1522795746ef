/* Rewrites GDAL's metadata, which is a list of items, each about the file or about one band. An
 * item stays only if it is still true, and a band's items follow it to its new place. */
#include "formats/target.h"
#include "formats/tiff/carry/carry.h"
#include "formats/tiff/carry/foreign.h"
#include "formats/tiff/meta/values.h"
#include "formats/tiff/meta/xml.h"

static bool is_statistic(const xmlNode *item)
{
    return g_str_has_prefix(ht_xml_get(item, "name"), "STATISTICS_") ||
           ht_xml_has(item, "name", "actual_range");
}

/* Files of one set have a licence in common, but each has its own extent, date and history. */
static bool is_about_rights(const xmlNode *item)
{
    return g_regex_match_simple("licen[cs]e|copyright|attribution|credit|citation",
                                ht_xml_get(item, "name"), G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool holds_for_file(const xmlNode *item, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    if (ht_xml_has(item, "domain", "IMAGE_STRUCTURE") ||
        ht_xml_has(item, "domain", "TILING_SCHEME"))
        return false; /* they tell how the source was laid out */
    if (ht_xml_has(item, "name", "OVR_RESAMPLING_ALG") ||
        ht_xml_has(item, "name", "OVERVIEW_RESAMPLING"))
        return image->levels == 1;
    if (ht_xml_has(item, "domain", "GEOLOCATION") || ht_xml_has(item, "domain", "RPC"))
        return ht_target_same_grid(target) && !target->joined;
    if (ht_tiff_item_is_packing(item))
        return !target->lineage.rescaled;
    if (ht_xml_has(item, "name", "NODATA_VALUES"))
        return (target->nodata_pixel ||
                (ht_target_same_values(target) && ht_target_same_bands(target))) &&
               !ht_tiff_is_lossy(&image->storage);
    if (image->storage.essential || (target->joined && !is_about_rights(item)))
        return false;
    return !is_statistic(item) || (ht_target_same_samples(target) && ht_target_same_bands(target));
}

/* Whether the output has room for an item of this band. Under JPEG, alpha becomes the mask. */
static bool is_wanted(const xmlNode *item, const ht_tiff_storage *storage, int band)
{
    if (storage->compression == COMPRESSION_JPEG && band >= storage->samples)
        return false;
    return !storage->essential || *ht_xml_get(item, "role") || ht_tiff_item_is_packing(item);
}

static bool holds_for_band(const xmlNode *item, const ht_target *target, int band)
{
    const ht_image *image = &target->image, *source = &target->origin->image;
    bool was_indices = ht_tiff_origin_metadata(target)->colour_map && source->colour != HT_PALETTE;
    if (was_indices || ht_xml_has(item, "domain", "IMAGE_STRUCTURE"))
        return false;
    if (ht_xml_has(item, "role", "unittype") || ht_xml_has(item, "role", "description"))
        return false; /* the labels have those that hold */
    if (ht_xml_has(item, "name", "LAYER_TYPE"))
        return !image->classes && !source->classes && target->lineage.same_meaning;
    if (!target->lineage.same_meaning)
        return false;
    if (is_statistic(item))
        return ht_target_same_samples(target) && !target->joined;
    if (ht_tiff_item_is_packing(item))
        return !target->lineage.rescaled;
    if (ht_xml_has(item, "role", "colorinterp"))
        return image->colour == source->colour && ht_target_same_bands(target) &&
               (band == image->alpha) == (band == source->alpha);
    return true;
}

static void add_item(xmlNode *root, xmlNode *item, int band)
{
    xmlNodeAddContent(root, BAD_CAST "\n  ");
    xmlNode *copy = xmlAddChild(root, xmlDocCopyNode(item, root->doc, 1));
    if (band >= 0)
        ht_xml_set_number(copy, "sample", band);
}

/* Takes the file's items into `root`, and returns those of each of the source's bands, in order. */
static GSList **sort_items(xmlNode *root, const xmlNode *old_root, const ht_tiff_output *image)
{
    int bands = image->target->origin->image.bands;
    GSList **of_band = g_new0(GSList *, bands);
    g_autoptr(GPtrArray) items = ht_xml_children(old_root, "Item");
    for (guint i = 0; i < items->len; i++) {
        double band = ht_xml_number(items->pdata[i], "sample", -1);
        if (band < 0 && holds_for_file(items->pdata[i], image))
            add_item(root, items->pdata[i], -1);
        else if (band >= 0 && band < bands)
            of_band[(int)band] = g_slist_prepend(of_band[(int)band], items->pdata[i]);
    }
    for (int band = 0; band < bands; band++)
        of_band[band] = g_slist_reverse(of_band[band]);
    return of_band;
}

static bool holds_for_foreign_band(const xmlNode *item)
{
    return !ht_tiff_item_is_packing(item) && !ht_xml_has(item, "role", "unittype") &&
           !is_statistic(item) && !ht_xml_has(item, "name", "LAYER_TYPE") &&
           !ht_xml_has(item, "role", "colorinterp") && !ht_xml_has(item, "role", "description") &&
           !ht_xml_has(item, "domain", "IMAGE_STRUCTURE");
}

static xmlNode *add_text(xmlNode *root, const char *name, const char *text, int band)
{
    /* GDAL unescapes twice. */
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    xmlNodeAddContent(root, BAD_CAST "\n  ");
    xmlNode *item = xmlNewTextChild(root, NULL, BAD_CAST "Item", BAD_CAST escaped);
    ht_xml_set(item, "name", name);
    ht_xml_set_number(item, "sample", band);
    return item;
}

static void add_role(xmlNode *root, const char *role, const char *text, int band)
{
    g_autofree char *name = g_ascii_strup(role, -1);
    ht_xml_set(add_text(root, name, text, band), "role", role);
}

/* States the scale and offset of each packed band that the source's own items do not describe. */
static void add_packing(xmlNode *root, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    /* GDAL applies a vertical scale only to a lone band, and never ImageJ's calibration. */
    const ht_input *origin = target->origin;
    bool ignored =
        target->image.bands > 1 &&
        ht_tiff_has_vertical_scale(&ht_tiff_metadata_of(origin)->tags, origin->image.bands);
    for (int band = 0; target->image.scaled && band < target->image.bands; band++) {
        const ht_units *units = &target->image.units[band];
        bool is_own = !ignored && !target->lineage.rescaled &&
                      ht_target_origin_band(target, band) >= 0 &&
                      (!units->integers_only || image->storage.kind == HT_TIFF_IMAGEJ);
        if (is_own || (units->scale == 1 && units->offset == 0))
            continue;
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        add_role(root, "offset", g_ascii_dtostr(text, sizeof text, units->offset), band);
        add_role(root, "scale", g_ascii_dtostr(text, sizeof text, units->scale), band);
    }
}

static void add_foreign_bands(xmlNode *root, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    g_autoptr(ht_tiff_foreign) foreign = ht_tiff_foreign_new(target);
    for (int band = 0; band < target->image.bands; band++) {
        const GPtrArray *items = ht_tiff_foreign_items(foreign, band);
        for (guint i = 0; items && i < items->len; i++)
            if (holds_for_foreign_band(items->pdata[i]) &&
                is_wanted(items->pdata[i], &image->storage, band))
                add_item(root, items->pdata[i], band);
    }
}

/* The channels of an OME or ImageJ file have their names in its own description, and its readers
 * would warn of GDAL's tag. So they get items only if the file is meant for a GIS too. */
static void add_labels(xmlNode *root, const ht_tiff_output *image, bool had_items)
{
    const ht_target *target = image->target;
    const ht_tiff_storage *storage = &image->storage;
    bool names = !ht_tiff_describes_channels(storage) || had_items || target->image.georeferenced;
    bool units = storage->kind != HT_TIFF_IMAGEJ || had_items || !ht_tiff_imagej_keeps_unit(target);
    for (int band = 0; target->labels && band < target->image.bands - storage->alpha_as_mask;
         band++) {
        const ht_band_label *label = &target->labels[band];
        if (label->name && names)
            add_role(root, "description", label->name, band);
        if (label->unit && units)
            add_role(root, "unittype", label->unit, band);
    }
}

static void add_own(xmlNode *root, const xmlNode *old_root, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    g_autofree GSList **of_band = sort_items(root, old_root, image);
    for (int band = 0; band < target->image.bands; band++) {
        int source = ht_target_origin_band(target, band);
        for (GSList *item = source < 0 ? NULL : of_band[source]; item; item = item->next)
            if (holds_for_band(item->data, target, band) &&
                is_wanted(item->data, &image->storage, band))
                add_item(root, item->data, band);
    }
    for (int band = 0; band < target->origin->image.bands; band++)
        g_slist_free(of_band[band]);
}

/* Whether to say that the samples are classes, so that a later run knows. A palette says so itself,
 * and the readers of other files than GeoTIFFs would warn of GDAL's tag. */
static bool is_thematic(const ht_image *image, const ht_tiff_tag *source_items)
{
    return image->classes &&
           (source_items || (image->georeferenced && image->colour != HT_PALETTE));
}

void ht_tiff_carry_gdal(ht_tiff_ifd *directory, const ht_tiff_output *image)
{
    const ht_target *target = image->target;
    const ht_tiff_tag *tag =
        ht_tiff_find(&ht_tiff_origin_metadata(target)->tags, HT_TAG_GDAL_METADATA);
    ht_tiff_ifd_remove(directory, HT_TAG_GDAL_METADATA);
    bool thematic = is_thematic(&target->image, tag);
    if (!tag && !target->foreign && !target->labels && !target->image.scaled && !thematic)
        return;
    xmlDoc *old = tag ? ht_xml_parse_to_edit(tag->data) : NULL, *document = xmlNewDoc(NULL);
    xmlNode *root = xmlNewDocNode(document, NULL, BAD_CAST "GDALMetadata", NULL);
    xmlDocSetRootElement(document, root);
    if (old)
        add_own(root, xmlDocGetRootElement(old), image);
    add_foreign_bands(root, image);
    add_labels(root, image, tag != NULL);
    add_packing(root, image);
    for (int band = 0; thematic && band < image->storage.samples; band++)
        add_text(root, "LAYER_TYPE", "thematic", band);
    if (root->children) {
        xmlNodeAddContent(root, BAD_CAST "\n");
        g_autofree char *text = ht_xml_serialise(document, false);
        ht_tiff_ifd_set_text(directory, HT_TAG_GDAL_METADATA, text);
    }
    xmlFreeDoc(old);
    xmlFreeDoc(document);
}
