/* The start of an output: its header and the directories of all its pages, levels and masks. */
#ifndef HT_FORMATS_TIFF_WRITE_DIRECTORIES_H
#define HT_FORMATS_TIFF_WRITE_DIRECTORIES_H

#include "formats/tiff/write/store.h"

/* Returns the most bytes that the header and the directories can take. */
int64_t ht_tiff_directories_bytes(const ht_tiff_layout *layout);

/* Call this once every block has its place. */
bool ht_tiff_write_directories(const ht_tiff_store *store, int fd, GError **error);

#endif
