/* TIFF and BigTIFF, with the conventions of GDAL, ImageJ, OME and the makers of slide scanners. */
#ifndef HT_FORMATS_TIFF_TABLE_H
#define HT_FORMATS_TIFF_TABLE_H

#include "formats/format.h"

extern const ht_format ht_tiff_format;

#endif
