/* Reading and editing the XML that tags hold, which may be damaged or hostile. Namespaces are
 * ignored, since every version of OME has its own. */
#ifndef HT_FORMATS_TIFF_META_XML_H
#define HT_FORMATS_TIFF_META_XML_H

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>
#include <stdint.h>

/* Parses quietly, and loads nothing from outside. Returns NULL if the text is not XML, or is nested
 * more than 256 deep, so it is safe to walk the tree by recursion, as libxml2 does. */
xmlDoc *ht_xml_parse(const char *text);
bool ht_xml_is_element(const xmlNode *node, const char *name);
/* Returns the attribute's text, which belongs to the node, or NULL. */
const char *ht_xml_attribute(const xmlNode *node, const char *name);
/* Whether the attribute is there and has this value, in any letter case. */
bool ht_xml_has(const xmlNode *node, const char *name, const char *value);
/* Returns the attribute as a number from -1 to 2^31 - 1, or `otherwise` if it or the node is
 * missing. */
int64_t ht_xml_integer(const xmlNode *node, const char *name, int64_t otherwise);
/* Returns the first element of this name among `first` and the nodes that follow it, or NULL. */
const xmlNode *ht_xml_child(const xmlNode *first, const char *name);
#define HT_FOR_EACH_CHILD(node, parent, name)                                                      \
    for (const xmlNode *(node) = ht_xml_child((parent)->children, name); (node);                   \
         (node) = ht_xml_child((node)->next, name))
/* Returns the text right inside an element, which belongs to the element, or "". */
const char *ht_xml_text(const xmlNode *node);

/* Returns the plain text of one of GDAL's items, for the caller to free. GDAL escapes that text,
 * and then the document escapes it again. */
char *ht_xml_item_text(const xmlNode *item);

/* ---- Editing ---- */

/* Returns a tree that may be changed, or NULL if the text is not XML. */
xmlDoc *ht_xml_parse_to_edit(const char *text);
/* Returns the document in UTF-8, with the <?xml?> line if `declared`, for the caller to free. */
char *ht_xml_serialise(xmlDoc *document, bool declared);

/* Returns the children of that name, in an array that does not own them. */
GPtrArray *ht_xml_children(const xmlNode *parent, const char *name);
void ht_xml_remove(xmlNode *node);

/* An attribute that is not there reads as "", or as `otherwise`. The text lasts until the attribute
 * changes. */
const char *ht_xml_get(const xmlNode *node, const char *name);
double ht_xml_number(const xmlNode *node, const char *name, double otherwise);
/* NULL removes the attribute. */
void ht_xml_set(xmlNode *node, const char *name, const char *value);
void ht_xml_set_number(xmlNode *node, const char *name, double value);

#endif
