/* Editing the XML that tags hold. Namespaces are ignored: every version of OME has its own. */
#ifndef HT_FORMATS_TIFF_WRITE_XML_H
#define HT_FORMATS_TIFF_WRITE_XML_H

#include "formats/tiff/stack.h"

/* A tree that may be changed, or NULL if the text is not XML. */
xmlDoc *ht_write_xml_open(const char *text);
/* In UTF-8, with or without the <?xml?> line. */
char *ht_write_xml_text(xmlDoc *document, bool declared);

/* The children of that name, in an array that does not own them. */
GPtrArray *ht_write_xml_children(const xmlNode *parent, const char *name);
void ht_write_xml_remove(xmlNode *node);

/* These last until the attribute changes. One that is not there reads as "", or `otherwise`. */
const char *ht_write_xml_get(const xmlNode *node, const char *name);
double ht_write_xml_number(const xmlNode *node, const char *name, double otherwise);
/* NULL removes the attribute. */
void ht_write_xml_set(xmlNode *node, const char *name, const char *value);
void ht_write_xml_set_number(xmlNode *node, const char *name, double value);

#endif
