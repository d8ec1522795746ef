#include "formats/tiff/write_xml.h"

#include <string.h>

xmlDoc *ht_write_xml_open(const char *text)
{
    xmlDoc *compact = ht_tiff_parse_xml(text); /* which libxml2 does not allow to be changed */
    xmlDoc *copy = xmlCopyDoc(compact, 1);
    xmlFreeDoc(compact);
    return copy;
}

char *ht_write_xml_text(xmlDoc *document, bool declared)
{
    xmlChar *bytes = NULL;
    int length;
    xmlDocDumpMemoryEnc(document, &bytes, &length, "UTF-8");
    const char *start = bytes ? (const char *)bytes : "";
    char *text = g_strdup(declared ? start : start + strcspn(start, "\n"));
    xmlFree(bytes);
    return g_strstrip(text);
}

GPtrArray *ht_write_xml_children(const xmlNode *parent, const char *name)
{
    GPtrArray *children = g_ptr_array_new();
    for (xmlNode *child = parent->children; child; child = child->next)
        if (ht_tiff_is_element(child, name))
            g_ptr_array_add(children, child);
    return children;
}

void ht_write_xml_remove(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

const char *ht_write_xml_get(const xmlNode *node, const char *name)
{
    const char *text = ht_tiff_attribute(node, name);
    return text ? text : "";
}

double ht_write_xml_number(const xmlNode *node, const char *name, double otherwise)
{
    const char *text = ht_write_xml_get(node, name);
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end == text ? otherwise : number;
}

void ht_write_xml_set(xmlNode *node, const char *name, const char *value)
{
    if (value)
        xmlSetProp(node, BAD_CAST name, BAD_CAST value);
    else
        xmlUnsetProp(node, BAD_CAST name);
}

void ht_write_xml_set_number(xmlNode *node, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    ht_write_xml_set(node, name, g_ascii_formatd(text, sizeof text, "%.15g", value));
}
