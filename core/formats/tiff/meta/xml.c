/* Wraps libxml2, so that it prints nothing, expands no entities and cannot run out of stack. */
#include "formats/tiff/meta/xml.h"

#include <glib.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <string.h>

/* XML_PARSE_HUGE, which long annotations need, also lifts libxml2's own limit on depth. */
static void start_element(void *context, const xmlChar *name, const xmlChar *prefix,
                          const xmlChar *uri, int namespace_count, const xmlChar **namespaces,
                          int attribute_count, int default_count, const xmlChar **attributes)
{
    enum { MAX_DEPTH = 256 };
    xmlParserCtxt *parser = context;
    if (parser->nodeNr < MAX_DEPTH) {
        xmlSAX2StartElementNs(context, name, prefix, uri, namespace_count, namespaces,
                              attribute_count, default_count, attributes);
        return;
    }
    xmlStopParser(parser);
    parser->wellFormed = false;
}

/* libxml2 prints errors of encoding whatever the options, so it gets only valid UTF-8. Text that is
 * not is taken for Latin-1. */
xmlDoc *ht_xml_parse(const char *text)
{
    g_autofree char *converted = NULL;
    if (!g_utf8_validate(text, -1, NULL))
        text = converted = g_convert(text, -1, "UTF-8", "ISO-8859-1", NULL, NULL, NULL);
    /* No metadata needs a DTD, and without one no entity can expand. */
    if (!text || strstr(text, "<!DOCTYPE"))
        return NULL;
    xmlInitParser();
    xmlParserCtxt *parser = xmlNewParserCtxt();
    if (!parser)
        return NULL;
    parser->sax->startElementNs = start_element;
    xmlDoc *document =
        xmlCtxtReadMemory(parser, text, (int)strlen(text), NULL, "UTF-8",
                          XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                              XML_PARSE_IGNORE_ENC | XML_PARSE_HUGE | XML_PARSE_COMPACT);
    xmlFreeParserCtxt(parser);
    return document;
}

bool ht_xml_is_element(const xmlNode *node, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

static const char *first_text(const xmlNode *children)
{
    return children && children->content ? (const char *)children->content : "";
}

const char *ht_xml_attribute(const xmlNode *node, const char *name)
{
    const xmlAttr *attribute = xmlHasProp(node, (const xmlChar *)name);
    return attribute ? first_text(attribute->children) : NULL;
}

int64_t ht_xml_integer(const xmlNode *node, const char *name, int64_t otherwise)
{
    const char *text = node ? ht_xml_attribute(node, name) : NULL;
    int64_t value = text ? g_ascii_strtoll(text, NULL, 10) : otherwise;
    return CLAMP(value, -1, INT32_MAX);
}

const xmlNode *ht_xml_child(const xmlNode *first, const char *name)
{
    while (first && !ht_xml_is_element(first, name))
        first = first->next;
    return first;
}

const char *ht_xml_text(const xmlNode *node)
{
    return first_text(node->children);
}

char *ht_xml_item_text(const xmlNode *item)
{
    const char *escaped = ht_xml_text(item);
    g_autofree char *wrapped =
        strchr(escaped, '&') ? g_strconcat("<a>", escaped, "</a>", NULL) : NULL;
    xmlDoc *inner = wrapped ? ht_xml_parse(wrapped) : NULL;
    char *text = g_strdup(inner ? ht_xml_text(xmlDocGetRootElement(inner)) : escaped);
    xmlFreeDoc(inner);
    return text;
}

bool ht_xml_has(const xmlNode *node, const char *name, const char *value)
{
    const char *text = ht_xml_attribute(node, name);
    return text && g_ascii_strcasecmp(text, value) == 0;
}

/* ---- Editing ---- */

xmlDoc *ht_xml_parse_to_edit(const char *text)
{
    xmlDoc *compact = ht_xml_parse(text); /* which libxml2 does not allow to be changed */
    xmlDoc *copy = xmlCopyDoc(compact, 1);
    xmlFreeDoc(compact);
    return copy;
}

char *ht_xml_serialise(xmlDoc *document, bool declared)
{
    xmlChar *bytes = NULL;
    int length;
    xmlDocDumpMemoryEnc(document, &bytes, &length, "UTF-8");
    const char *start = bytes ? (const char *)bytes : "";
    char *text = g_strdup(declared ? start : start + strcspn(start, "\n"));
    xmlFree(bytes);
    return g_strstrip(text);
}

GPtrArray *ht_xml_children(const xmlNode *parent, const char *name)
{
    GPtrArray *children = g_ptr_array_new();
    for (xmlNode *child = parent->children; child; child = child->next)
        if (ht_xml_is_element(child, name))
            g_ptr_array_add(children, child);
    return children;
}

void ht_xml_remove(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

const char *ht_xml_get(const xmlNode *node, const char *name)
{
    const char *text = ht_xml_attribute(node, name);
    return text ? text : "";
}

double ht_xml_number(const xmlNode *node, const char *name, double otherwise)
{
    const char *text = ht_xml_get(node, name);
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end == text ? otherwise : number;
}

void ht_xml_set(xmlNode *node, const char *name, const char *value)
{
    if (value)
        xmlSetProp(node, BAD_CAST name, BAD_CAST value);
    else
        xmlUnsetProp(node, BAD_CAST name);
}

void ht_xml_set_number(xmlNode *node, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    ht_xml_set(node, name, g_ascii_formatd(text, sizeof text, "%.15g", value));
}
