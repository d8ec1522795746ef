/* The start of an output: its header and the directories of all its pages, levels and masks. */
#ifndef HT_FORMATS_TIFF_WRITE_PAGES_H
#define HT_FORMATS_TIFF_WRITE_PAGES_H

#include "formats/tiff/write_store.h"

/* The most that they can take. */
int64_t ht_write_pages_bytes(const ht_write_layout *layout);

/* Once every block has its place. */
bool ht_write_pages(const ht_write_store *store, int fd, GError **error);

#endif
