/* TIFF and BigTIFF, with the conventions of GDAL, ImageJ, OME and the makers of microscopes and
 * slide scanners. The code is in seven folders:
 *
 *   container/  the file as TIFF defines it: its header, directories, tags and pages
 *   meta/       what tags and descriptions mean: axes, georeferencing, units and profiles
 *   set/        the files of an OME-TIFF set: finding them, and keeping only a few open
 *   series/     which pages make up which image, by each maker's convention
 *   read/       from those pages to an ht_input, and from their chunks to samples
 *   write/      from an ht_target to blocks and directories; writer.c has a map of it
 *   carry/      the source's metadata, brought up to date for an output
 *
 * In these folders, a page is the image that one directory describes, and a chunk is a strip or a
 * tile of a file that is being read. The source of an output is its target's origin. */
#ifndef HT_FORMATS_TIFF_TABLE_H
#define HT_FORMATS_TIFF_TABLE_H

#include "formats/format.h"

extern const ht_format ht_tiff_format;

#endif
