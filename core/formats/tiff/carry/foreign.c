/* The GDAL metadata and the OME-XML of each origin are parsed when one of its bands is first asked
 * about. */
#include "formats/tiff/carry/foreign.h"

/* One file's metadata, parsed once for all its bands. */
typedef struct parsed_origin {
    xmlDoc *gdal, *ome;
    int bands;
    GPtrArray **items;   /* by band; each may be NULL */
    GPtrArray *channels; /* may be NULL */
} parsed_origin;

struct ht_tiff_foreign {
    const ht_foreign_source *each;
    GHashTable *origins; /* by origin */
};

static void load_items(parsed_origin *parsed, const ht_tiff_metadata *metadata)
{
    const ht_tiff_tag *tag = ht_tiff_find(&metadata->tags, HT_TAG_GDAL_METADATA);
    parsed->gdal = tag ? ht_xml_parse_to_edit(tag->data) : NULL;
    if (!parsed->gdal)
        return;
    g_autoptr(GPtrArray) items = ht_xml_children(xmlDocGetRootElement(parsed->gdal), "Item");
    for (guint i = 0; i < items->len; i++) {
        double band = ht_xml_number(items->pdata[i], "sample", -1);
        if (!(band >= 0 && band < parsed->bands))
            continue;
        GPtrArray **list = &parsed->items[(int)band];
        if (!*list)
            *list = g_ptr_array_new();
        g_ptr_array_add(*list, items->pdata[i]);
    }
}

static void load_channels(parsed_origin *parsed, const ht_tiff_metadata *metadata)
{
    if (metadata->kind != HT_TIFF_OME || metadata->samples > 1)
        return;
    parsed->ome = ht_xml_parse_to_edit(metadata->description);
    if (!parsed->ome)
        return;
    g_autoptr(GPtrArray) images = ht_xml_children(xmlDocGetRootElement(parsed->ome), "Image");
    if (metadata->series >= images->len)
        return;
    g_autoptr(GPtrArray) pixels = ht_xml_children(images->pdata[metadata->series], "Pixels");
    if (pixels->len)
        parsed->channels = ht_xml_children(pixels->pdata[0], "Channel");
}

static void free_parsed(void *pointer)
{
    parsed_origin *parsed = pointer;
    for (int band = 0; band < parsed->bands; band++)
        g_clear_pointer(&parsed->items[band], g_ptr_array_unref);
    g_free(parsed->items);
    g_clear_pointer(&parsed->channels, g_ptr_array_unref);
    xmlFreeDoc(parsed->gdal);
    xmlFreeDoc(parsed->ome);
    g_free(parsed);
}

static const parsed_origin *parse_origin(ht_tiff_foreign *foreign, int band)
{
    const ht_input *origin = foreign->each ? foreign->each[band].origin : NULL;
    const ht_tiff_metadata *metadata = origin ? ht_tiff_metadata_of(origin) : NULL;
    /* What a file says of a palette's indices is not about the colours that they became. */
    if (!metadata || (metadata->colour_map && origin->image.colour == HT_RGB))
        return NULL;
    parsed_origin *found = g_hash_table_lookup(foreign->origins, origin);
    if (found)
        return found;
    found = g_new0(parsed_origin, 1);
    found->bands = origin->image.bands;
    found->items = g_new0(GPtrArray *, found->bands);
    load_items(found, metadata);
    load_channels(found, metadata);
    g_hash_table_insert(foreign->origins, (void *)origin, found);
    return found;
}

ht_tiff_foreign *ht_tiff_foreign_new(const ht_target *target)
{
    ht_tiff_foreign *foreign = g_new(ht_tiff_foreign, 1);
    *foreign =
        (ht_tiff_foreign){target->foreign, g_hash_table_new_full(NULL, NULL, NULL, free_parsed)};
    return foreign;
}

void ht_tiff_foreign_free(ht_tiff_foreign *foreign)
{
    g_hash_table_unref(foreign->origins);
    g_free(foreign);
}

const GPtrArray *ht_tiff_foreign_items(ht_tiff_foreign *foreign, int band)
{
    const parsed_origin *parsed = parse_origin(foreign, band);
    return parsed ? parsed->items[foreign->each[band].band] : NULL;
}

const xmlNode *ht_tiff_foreign_channel(ht_tiff_foreign *foreign, int band)
{
    const parsed_origin *parsed = parse_origin(foreign, band);
    if (!parsed || !parsed->channels)
        return NULL;
    const ht_foreign_source *source = &foreign->each[band];
    int64_t index = source->band + ht_tiff_metadata_of(source->origin)->first_channel;
    return index < parsed->channels->len ? parsed->channels->pdata[index] : NULL;
}
