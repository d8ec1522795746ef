/* The pipeline's text, which a PNG output carries in a text chunk. */
#ifndef HT_FORMATS_PNG_PROVENANCE_H
#define HT_FORMATS_PNG_PROVENANCE_H

#include <stdbool.h>

#define HT_PNG_PROVENANCE_KEY "halotile pipeline"

/* For the caller to free. NULL unless the file is a PNG that has one. Sets *whole to whether the
 * file still has its end. */
char *ht_png_load_provenance(const char *path, bool *whole);

#endif
