#include "formats/tiff/write_foreign.h"

/* One file's metadata, parsed once for all its bands. */
typedef struct home {
    xmlDoc *gdal, *ome;
    int bands;
    GPtrArray **items;   /* by band; each may be NULL */
    GPtrArray *channels; /* may be NULL */
} home;

struct ht_write_foreign {
    const ht_foreign_source *each;
    GHashTable *homes; /* by origin */
};

static void load_items(home *home, const ht_tiff_metadata *metadata)
{
    const ht_tiff_tag *tag = ht_tiff_find(&metadata->tags, HT_TAG_GDAL_METADATA);
    home->gdal = tag ? ht_write_xml_open(tag->data) : NULL;
    if (!home->gdal)
        return;
    g_autoptr(GPtrArray) items = ht_write_xml_children(xmlDocGetRootElement(home->gdal), "Item");
    for (guint i = 0; i < items->len; i++) {
        double band = ht_write_xml_number(items->pdata[i], "sample", -1);
        if (!(band >= 0 && band < home->bands))
            continue;
        GPtrArray **list = &home->items[(int)band];
        if (!*list)
            *list = g_ptr_array_new();
        g_ptr_array_add(*list, items->pdata[i]);
    }
}

static void load_channels(home *home, const ht_tiff_metadata *metadata)
{
    if (metadata->kind != HT_TIFF_OME || metadata->samples > 1)
        return;
    home->ome = ht_write_xml_open(metadata->description);
    if (!home->ome)
        return;
    g_autoptr(GPtrArray) images = ht_write_xml_children(xmlDocGetRootElement(home->ome), "Image");
    if (metadata->series >= images->len)
        return;
    g_autoptr(GPtrArray) pixels = ht_write_xml_children(images->pdata[metadata->series], "Pixels");
    if (pixels->len)
        home->channels = ht_write_xml_children(pixels->pdata[0], "Channel");
}

static void free_home(void *pointer)
{
    home *home = pointer;
    for (int band = 0; band < home->bands; band++)
        g_clear_pointer(&home->items[band], g_ptr_array_unref);
    g_free(home->items);
    g_clear_pointer(&home->channels, g_ptr_array_unref);
    xmlFreeDoc(home->gdal);
    xmlFreeDoc(home->ome);
    g_free(home);
}

static const home *home_of(ht_write_foreign *guests, int band)
{
    const ht_input *origin = guests->each ? guests->each[band].origin : NULL;
    /* What a file says of a palette's indices is not about the colours that they became. */
    if (!origin || !origin->metadata ||
        (origin->metadata->colour_map && origin->image.colour == HT_RGB))
        return NULL;
    home *found = g_hash_table_lookup(guests->homes, origin);
    if (found)
        return found;
    found = g_new0(home, 1);
    found->bands = origin->image.bands;
    found->items = g_new0(GPtrArray *, found->bands);
    load_items(found, origin->metadata);
    load_channels(found, origin->metadata);
    g_hash_table_insert(guests->homes, (void *)origin, found);
    return found;
}

ht_write_foreign *ht_write_foreign_new(const ht_target *target)
{
    ht_write_foreign *guests = g_new(ht_write_foreign, 1);
    *guests =
        (ht_write_foreign){target->foreign, g_hash_table_new_full(NULL, NULL, NULL, free_home)};
    return guests;
}

void ht_write_foreign_free(ht_write_foreign *guests)
{
    g_hash_table_unref(guests->homes);
    g_free(guests);
}

const GPtrArray *ht_write_foreign_items(ht_write_foreign *guests, int band)
{
    const home *home = home_of(guests, band);
    return home ? home->items[guests->each[band].band] : NULL;
}

const xmlNode *ht_write_foreign_channel(ht_write_foreign *guests, int band)
{
    const home *home = home_of(guests, band);
    if (!home || !home->channels)
        return NULL;
    const ht_foreign_source *guest = &guests->each[band];
    int64_t index = guest->band + guest->origin->metadata->first_channel;
    return index < home->channels->len ? home->channels->pdata[index] : NULL;
}

/* GDAL escapes an item's text, and then the document escapes it again. */
static char *item_text(const xmlNode *item)
{
    const char *escaped = ht_tiff_element_text(item);
    g_autofree char *wrapped = g_strconcat("<a>", escaped, "</a>", NULL);
    xmlDoc *inner = ht_tiff_parse_xml(wrapped);
    char *text = g_strdup(inner ? ht_tiff_element_text(xmlDocGetRootElement(inner)) : escaped);
    xmlFreeDoc(inner);
    return text;
}

char *ht_write_foreign_name(ht_write_foreign *guests, int band)
{
    const xmlNode *channel = ht_write_foreign_channel(guests, band);
    if (channel && *ht_write_xml_get(channel, "Name"))
        return g_strdup(ht_write_xml_get(channel, "Name"));
    const GPtrArray *items = ht_write_foreign_items(guests, band);
    for (guint i = 0; items && i < items->len; i++)
        if (g_ascii_strcasecmp(ht_write_xml_get(items->pdata[i], "role"), "description") == 0)
            return item_text(items->pdata[i]);
    return NULL;
}
