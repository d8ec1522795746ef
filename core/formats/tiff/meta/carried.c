/* Only tags on a fixed list are loaded, since an unknown tag may hold a file offset or describe the
 * old pixels. All of EXIF and GPS is loaded, but for pointers to further directories. */
#include "formats/tiff/meta/carried.h"

/* The functions in carry/ decide which of these still hold for an output. */
static bool is_carried(int tag)
{
    static const uint16_t carried[] = {TIFFTAG_DOCUMENTNAME,
                                       TIFFTAG_MAKE,
                                       TIFFTAG_MODEL,
                                       TIFFTAG_ORIENTATION,
                                       TIFFTAG_XRESOLUTION,
                                       TIFFTAG_YRESOLUTION,
                                       TIFFTAG_PAGENAME,
                                       TIFFTAG_XPOSITION,
                                       TIFFTAG_YPOSITION,
                                       TIFFTAG_RESOLUTIONUNIT,
                                       TIFFTAG_PAGENUMBER,
                                       TIFFTAG_SOFTWARE,
                                       TIFFTAG_DATETIME,
                                       TIFFTAG_ARTIST,
                                       TIFFTAG_HOSTCOMPUTER,
                                       TIFFTAG_WHITEPOINT,
                                       TIFFTAG_PRIMARYCHROMATICITIES,
                                       TIFFTAG_COLORMAP,
                                       TIFFTAG_XMLPACKET,
                                       TIFFTAG_COPYRIGHT,
                                       HT_TAG_PIXEL_SCALE,
                                       TIFFTAG_RICHTIFFIPTC,
                                       HT_TAG_TIEPOINTS,
                                       HT_TAG_TRANSFORMATION,
                                       TIFFTAG_PHOTOSHOP,
                                       TIFFTAG_ICCPROFILE,
                                       HT_TAG_GEO_KEYS,
                                       HT_TAG_GEO_DOUBLES,
                                       HT_TAG_GEO_TEXT,
                                       HT_TAG_GDAL_METADATA,
                                       HT_TAG_IMAGEJ_COUNTS,
                                       HT_TAG_IMAGEJ_METADATA,
                                       HT_TAG_RPC,
                                       TIFFTAG_TIFF_RSID,
                                       TIFFTAG_GEO_METADATA};
    for (size_t i = 0; i < G_N_ELEMENTS(carried); i++)
        if (carried[i] == tag)
            return true;
    return false;
}

static bool is_pointer(const ht_tiff_entry *entry)
{
    return entry->type == TIFF_IFD || entry->type == TIFF_IFD8 ||
           entry->tag == TIFFTAG_INTEROPERABILITYIFD || entry->tag == TIFFTAG_EXIFIFD ||
           entry->tag == TIFFTAG_GPSIFD || entry->tag == TIFFTAG_SUBIFD;
}

static ht_tiff_tags keep_tags(ht_tiff_file *file, const GArray *tags)
{
    if (tags->len == 0)
        return (ht_tiff_tags){0};
    void *entries = g_memdup2(tags->data, tags->len * sizeof(ht_tiff_tag));
    return (ht_tiff_tags){ht_tiff_file_keep(file, entries), (int)tags->len};
}

/* Editors often leave the pointers to EXIF and GPS leading nowhere, so what cannot be read is left
 * out. */
static ht_tiff_tags load_private(ht_tiff_file *file, const ht_tiff_directory *parent, int pointer)
{
    g_auto(ht_tiff_directory) directory = {0};
    uint64_t offset = ht_tiff_directory_integer(file, parent, pointer, 0, 0);
    if (offset == 0 || !ht_tiff_directory_read(file, offset, &directory, NULL) ||
        directory.count > 1024)
        return (ht_tiff_tags){0};
    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(ht_tiff_tag));
    for (int i = 0; i < directory.count; i++) {
        ht_tiff_tag tag;
        if (!is_pointer(&directory.entries[i]) &&
            ht_tiff_directory_load(file, &directory, directory.entries[i].tag, &tag, NULL))
            g_array_append_val(tags, tag);
    }
    return keep_tags(file, tags);
}

bool ht_tiff_load_carried(ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_metadata *metadata, GError **error)
{
    g_autoptr(GArray) tags = g_array_new(false, false, sizeof(ht_tiff_tag));
    for (int i = 0; i < directory->count; i++) {
        const ht_tiff_entry *entry = &directory->entries[i];
        ht_tiff_tag tag;
        if (!is_carried(entry->tag) || is_pointer(entry))
            continue;
        if (!ht_tiff_directory_load(file, directory, entry->tag, &tag, error))
            return false;
        /* IPTC is a run of bytes, though Photoshop declares it as words. */
        if (tag.tag == TIFFTAG_RICHTIFFIPTC && tag.type == TIFF_LONG) {
            void *bytes = ht_tiff_file_keep(file, g_memdup2(tag.data, 4 * tag.count + 1));
            ht_tiff_file_to_host(file, bytes, tag.count, 4);
            tag = (ht_tiff_tag){tag.tag, TIFF_UNDEFINED, 4 * tag.count, bytes};
        }
        g_array_append_val(tags, tag);
    }
    metadata->tags = keep_tags(file, tags);
    metadata->exif = load_private(file, directory, TIFFTAG_EXIFIFD);
    metadata->gps = load_private(file, directory, TIFFTAG_GPSIFD);
    return true;
}

void ht_tiff_drop_carried(ht_tiff_metadata *metadata, int tag)
{
    ht_tiff_tag *entries = (ht_tiff_tag *)metadata->tags.entries;
    int kept = 0;
    for (int i = 0; i < metadata->tags.count; i++)
        if (entries[i].tag != tag)
            entries[kept++] = entries[i];
    metadata->tags.count = kept;
}
