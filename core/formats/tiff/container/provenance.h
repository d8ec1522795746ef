/* The pipeline's text, which an output carries in its first directory.
 *
 * libtiff warns of every private tag, and GDAL copies Software and DocumentName into whatever is
 * made from a file. So the text lies in TargetPrinter, a standard text tag that no reader acts on,
 * under a heading that says what it is. */
#ifndef HT_FORMATS_TIFF_CONTAINER_PROVENANCE_H
#define HT_FORMATS_TIFF_CONTAINER_PROVENANCE_H

#include "formats/tiff/container/directory.h"
#include "formats/tiff/container/ifd.h"

void ht_tiff_store_provenance(ht_tiff_ifd *first, const char *text);

/* Sets *text to NULL if there is none; else it belongs to the file. It also reads the private tag
 * in which halotile 0.1 stored the text. */
bool ht_tiff_load_provenance(ht_tiff_file *file, const ht_tiff_directory *first, const char **text,
                             GError **error);

/* This is ht_format.provenance. */
char *ht_tiff_read_provenance(const char *path, bool *whole);

#endif
