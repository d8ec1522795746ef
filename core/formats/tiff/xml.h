/* Reading the XML that files carry, which may be damaged or hostile. */
#ifndef HT_FORMATS_TIFF_XML_H
#define HT_FORMATS_TIFF_XML_H

#include <libxml/tree.h>
#include <stdbool.h>
#include <stdint.h>

/* Parses quietly, and loads nothing from outside. NULL if the text is not XML, or is nested more
 * than 256 deep, so that it is safe to walk the tree by recursion, as libxml2 does. */
xmlDoc *ht_tiff_parse_xml(const char *text);
bool ht_tiff_is_element(const xmlNode *node, const char *name);
/* NULL, or the attribute's text, which belongs to the node. */
const char *ht_tiff_attribute(const xmlNode *node, const char *name);
/* Whether the attribute is there and has this value, in any letter case. */
bool ht_tiff_has(const xmlNode *node, const char *name, const char *value);
/* The attribute as a number from -1 to 2^31 - 1, or `otherwise` if it or the node is missing. */
int64_t ht_tiff_integer(const xmlNode *node, const char *name, int64_t otherwise);
/* NULL, or the first element of this name among `first` and the nodes that follow it. */
const xmlNode *ht_tiff_child(const xmlNode *first, const char *name);
#define HT_FOR_EACH_CHILD(node, parent, name)                                                      \
    for (const xmlNode *(node) = ht_tiff_child((parent)->children, name); (node);                  \
         (node) = ht_tiff_child((node)->next, name))
/* The text right inside an element, which belongs to it; "" if there is none. */
const char *ht_tiff_element_text(const xmlNode *node);

#endif
