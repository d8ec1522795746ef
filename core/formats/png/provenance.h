/* The pipeline's text, which a PNG output carries in a text chunk. */
#ifndef HT_FORMATS_PNG_PROVENANCE_H
#define HT_FORMATS_PNG_PROVENANCE_H

#include <stdbool.h>

#define HT_PNG_PROVENANCE_KEY "halotile pipeline"

/* This is ht_format.provenance. The file counts as whole if it still has its last chunk. */
char *ht_png_load_provenance(const char *path, bool *whole);

#endif
