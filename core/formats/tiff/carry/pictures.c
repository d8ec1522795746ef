/* In XML, a picture is found by the name of its element or by the start of its base64. In binary
 * blocks, it is found by the number of its record or by JPEG's signature. */
#include "formats/tiff/carry/pictures.h"

#include <string.h>

#include "base/region.h"
#include "formats/tiff/meta/xml.h"

/* ---- XML, in which a picture is base64 ---- */

/* How JPEG, PNG, GIF and both orders of TIFF start, and enough after it to rule out chance. */
static bool holds_base64_picture(const char *text)
{
    static const char *const starts[] = {"/9j/", "iVBORw0KGg", "R0lGOD", "SUkqA", "TU0AK"};
    enum { LEAST_RUN = 32 };
    for (size_t i = 0; text && i < G_N_ELEMENTS(starts); i++)
        for (const char *at = strstr(text, starts[i]); at; at = strstr(at + 1, starts[i]))
            if (strspn(at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/") >= LEAST_RUN)
                return true;
    return false;
}

/* Adobe's thumbnails, and the originals and depth maps of Google's cameras. */
static bool names_picture(const char *text)
{
    static const char *const names[] = {":Thumbnails", "GImg:image", "GImage:Data", "GDepth:Data",
                                        "GDepth:Confidence"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (strstr(text, names[i]))
            return true;
    return false;
}

static bool is_picture(const xmlNs *space, const xmlChar *name)
{
    const char *prefix = space && space->prefix ? (const char *)space->prefix : "";
    g_autofree char *whole = g_strconcat(prefix, ":", name, NULL);
    return names_picture(whole);
}

/* Cleans an element's attributes and text, and adds the children that stay to `waiting`. */
static void clean_element(xmlNode *element, GPtrArray *waiting)
{
    for (xmlAttr *each = element->properties, *next; each; each = next) {
        next = each->next;
        if (is_picture(each->ns, each->name) ||
            (each->children && holds_base64_picture((const char *)each->children->content)))
            xmlRemoveProp(each);
    }
    for (xmlNode *child = element->children, *next; child; child = next) {
        next = child->next;
        bool is_element = child->type == XML_ELEMENT_NODE;
        if (is_element ? is_picture(child->ns, child->name)
                       : holds_base64_picture((const char *)child->content))
            ht_xml_remove(child);
        else if (is_element)
            g_ptr_array_add(waiting, child);
    }
}

char *ht_tiff_text_without_pictures(const char *text)
{
    if (!names_picture(text) && !holds_base64_picture(text))
        return g_strdup(text);
    xmlDoc *document = ht_xml_parse_to_edit(text);
    if (!document)
        return NULL;
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, xmlDocGetRootElement(document));
    while (waiting->len)
        clean_element(g_ptr_array_steal_index(waiting, waiting->len - 1), waiting);
    char *cleaned = ht_xml_serialise(document, g_str_has_prefix(text, "<?xml"));
    xmlFreeDoc(document);
    return cleaned;
}

/* ---- Binary blocks. Numbers are big-endian, and what follows a damaged part is left out. ---- */

static int64_t number_at(const uint8_t *at, int bytes)
{
    int64_t number = 0;
    for (int i = 0; i < bytes; i++)
        number = number << 8 | at[i];
    return number;
}

static bool holds_jpeg(const void *data, int64_t bytes)
{
    return memmem(data, bytes, "\xff\xd8\xff", 3) != NULL;
}

/* Each dataset has a marker, a record, a number and a length. Returns whether all of them stay. */
static bool keep_iptc(GByteArray *kept, const uint8_t *data, int64_t bytes)
{
    enum { MARKER = 0x1c, HEAD = 5, LONG_FORM = 0x8000, FIRST_PREVIEW = 200, FIRST_OBJECT = 7 };
    int64_t at = 0;
    bool whole = true;
    while (at + HEAD <= bytes && data[at] == MARKER) {
        int64_t length = number_at(data + at + 3, 2), head = HEAD;
        if (length & LONG_FORM) {
            head += length - LONG_FORM; /* the length of the length */
            if (head > HEAD + 4 || at + head > bytes)
                return false;
            length = number_at(data + at + HEAD, (int)(head - HEAD));
        }
        if (length > bytes - at - head)
            return false;
        int record = data[at + 1], dataset = data[at + 2];
        if (record >= FIRST_OBJECT ||
            (record == 2 && dataset >= FIRST_PREVIEW && dataset <= FIRST_PREVIEW + 2))
            whole = false;
        else
            g_byte_array_append(kept, data + at, head + length);
        at += head + length;
    }
    return whole;
}

static bool resource_may_show(int id, const uint8_t *data, int64_t bytes)
{
    enum { IPTC = 1028, OLD_THUMBNAIL = 1033, THUMBNAIL = 1036, EXIF = 1058, XMP = 1060 };
    g_autoptr(GByteArray) datasets = g_byte_array_new();
    return id == OLD_THUMBNAIL || id == THUMBNAIL || (id >= EXIF && id <= XMP) ||
           (id == IPTC && !keep_iptc(datasets, data, bytes)) || holds_jpeg(data, bytes);
}

/* A resource is a signature, a number, a counted name, a length and data. The name and the data are
 * padded to even lengths. */
static void keep_resources(GByteArray *kept, const uint8_t *data, int64_t bytes)
{
    enum { AT_ID = 4, AT_NAME = 6 };
    for (int64_t at = 0, end; at + AT_NAME < bytes; at = end) {
        int64_t start = at + AT_NAME + ht_round_up(1 + data[at + AT_NAME], 2) + 4;
        int64_t length = start <= bytes ? number_at(data + start - 4, 4) : 0;
        if (start + length > bytes)
            return;
        end = MIN(start + ht_round_up(length, 2), bytes);
        if (!resource_may_show((int)number_at(data + at + AT_ID, 2), data + start, length))
            g_byte_array_append(kept, data + at, end - at);
    }
}

void ht_tiff_copy_without_pictures(ht_tiff_ifd *directory, const ht_tiff_tag *tag)
{
    int64_t bytes = tag->count * ht_tiff_type_bytes(tag->type);
    g_autoptr(GByteArray) kept = g_byte_array_new();
    if (tag->tag == TIFFTAG_XMLPACKET) {
        g_autofree char *text = ht_tiff_text_without_pictures(tag->data);
        if (text)
            g_byte_array_append(kept, (const uint8_t *)text, strlen(text));
    } else if (tag->tag == TIFFTAG_PHOTOSHOP) {
        keep_resources(kept, tag->data, bytes);
    } else if (tag->tag == TIFFTAG_RICHTIFFIPTC) {
        keep_iptc(kept, tag->data, bytes);
    } else if (tag->tag != EXIFTAG_MAKERNOTE && !holds_jpeg(tag->data, bytes)) {
        ht_tiff_ifd_copy(directory, tag);
    }
    if (kept->len)
        ht_tiff_ifd_set(directory, tag->tag,
                        tag->type == TIFF_UNDEFINED ? TIFF_UNDEFINED : TIFF_BYTE, kept->len,
                        kept->data);
}
