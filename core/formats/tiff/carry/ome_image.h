/* OME-XML for a source that has none. It describes the source as an OME file would have, so that
 * ome.c can bring it up to date like any other. */
#ifndef HT_FORMATS_TIFF_CARRY_OME_IMAGE_H
#define HT_FORMATS_TIFF_CARRY_OME_IMAGE_H

#include "formats/tiff/meta/xml.h"
#include "formats/tiff/write/layout.h"

#define HT_OME_SCHEMA "http://www.openmicroscopy.org/Schemas/OME/2016-06"
#define HT_EMPTY_OME                                                                               \
    "<OME xmlns='" HT_OME_SCHEMA "' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' "        \
    "xsi:schemaLocation='" HT_OME_SCHEMA " " HT_OME_SCHEMA "/ome.xsd'/>"

/* Adds and returns the Image element of the output's image `index`. It follows *last, which is NULL
 * in an empty document, and becomes *last. */
xmlNode *ht_tiff_ome_add_image(xmlNode *root, xmlNode **last, const ht_tiff_output *image,
                               int64_t index);

#endif
