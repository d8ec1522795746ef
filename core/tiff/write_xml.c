#include "tiff/write_xml.h"

#include <libxml/parser.h>
#include <libxml/xmlsave.h>
#include <string.h>

xmlDoc *ht_write_xml_parse(const char *text)
{
    /* With the limits off for long text, entities could swell without bound. */
    int options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                  (strstr(text, "<!ENTITY") ? 0 : XML_PARSE_HUGE);
    /* Latin-1 takes any bytes, and gives them back unchanged. */
    const char *encoding = g_utf8_validate(text, -1, NULL) ? "UTF-8" : "ISO-8859-1";
    xmlInitParser();
    return xmlReadMemory(text, (int)strlen(text), NULL, encoding, options | XML_PARSE_IGNORE_ENC);
}

char *ht_write_xml_text(xmlDoc *document)
{
    const char *encoding = (const char *)document->encoding;
    xmlBuffer *buffer = xmlBufferCreate();
    xmlSaveCtxt *saver = xmlSaveToBuffer(buffer, encoding ? encoding : "UTF-8", XML_SAVE_NO_DECL);
    xmlSaveTree(saver, xmlDocGetRootElement(document));
    xmlSaveClose(saver);
    char *text = g_strdup((const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
    return text;
}

bool ht_write_xml_is(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && xmlStrEqual(node->name, BAD_CAST name);
}

GPtrArray *ht_write_xml_children(const xmlNode *parent, const char *name)
{
    GPtrArray *children = g_ptr_array_new();
    for (xmlNode *child = parent->children; child; child = child->next)
        if (ht_write_xml_is(child, name))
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
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (xmlStrEqual(attribute->name, BAD_CAST name) && attribute->children &&
            attribute->children->content)
            return (const char *)attribute->children->content;
    return "";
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
