/* Reading the XML that files carry, which may be damaged or hostile. */
#ifndef HT_FORMATS_TIFF_META_XML_H
#define HT_FORMATS_TIFF_META_XML_H

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>
#include <stdint.h>

/* Parses quietly, and loads nothing from outside. NULL if the text is not XML, or is nested more
 * than 256 deep, so that it is safe to walk the tree by recursion, as libxml2 does. */
xmlDoc *ht_xml_parse(const char *text);
bool ht_xml_is_element(const xmlNode *node, const char *name);
/* NULL, or the attribute's text, which belongs to the node. */
const char *ht_xml_attribute(const xmlNode *node, const char *name);
/* Whether the attribute is there and has this value, in any letter case. */
bool ht_xml_has(const xmlNode *node, const char *name, const char *value);
/* The attribute as a number from -1 to 2^31 - 1, or `otherwise` if it or the node is missing. */
int64_t ht_xml_integer(const xmlNode *node, const char *name, int64_t otherwise);
/* NULL, or the first element of this name among `first` and the nodes that follow it. */
const xmlNode *ht_xml_child(const xmlNode *first, const char *name);
#define HT_FOR_EACH_CHILD(node, parent, name)                                                      \
    for (const xmlNode *(node) = ht_xml_child((parent)->children, name); (node);                   \
         (node) = ht_xml_child((node)->next, name))
/* The text right inside an element, which belongs to it; "" if there is none. */
const char *ht_xml_text(const xmlNode *node);

/* ---- Editing ---- */

/* A tree that may be changed, or NULL if the text is not XML. */
xmlDoc *ht_xml_parse_to_edit(const char *text);
/* In UTF-8, with or without the <?xml?> line. */
char *ht_xml_serialise(xmlDoc *document, bool declared);

/* The children of that name, in an array that does not own them. */
GPtrArray *ht_xml_children(const xmlNode *parent, const char *name);
void ht_xml_remove(xmlNode *node);

/* These last until the attribute changes. One that is not there reads as "", or `otherwise`. */
const char *ht_xml_get(const xmlNode *node, const char *name);
double ht_xml_number(const xmlNode *node, const char *name, double otherwise);
/* NULL removes the attribute. */
void ht_xml_set(xmlNode *node, const char *name, const char *value);
void ht_xml_set_number(xmlNode *node, const char *name, double value);

#endif
