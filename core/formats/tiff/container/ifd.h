/* Building a directory (an IFD) for an output, and turning it into bytes: classic or BigTIFF, in
 * the host's byte order. */
#ifndef HT_FORMATS_TIFF_CONTAINER_IFD_H
#define HT_FORMATS_TIFF_CONTAINER_IFD_H

#include <glib.h>
#include <stdbool.h>

#include "formats/tiff/container/tags.h"

typedef struct ht_tiff_ifd ht_tiff_ifd;

ht_tiff_ifd *ht_tiff_ifd_new(void);
void ht_tiff_ifd_free(ht_tiff_ifd *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_tiff_ifd, ht_tiff_ifd_free)

/* These replace an entry with the same tag. The first returns zeroed room for the values; a classic
 * file stores 64-bit integers in 32 bits. */
void *ht_tiff_ifd_reserve(ht_tiff_ifd *directory, int tag, int type, int64_t count);
void ht_tiff_ifd_set(ht_tiff_ifd *directory, int tag, int type, int64_t count, const void *values);
void ht_tiff_ifd_set_shorts(ht_tiff_ifd *directory, int tag, int count, int value);
void ht_tiff_ifd_set_long(ht_tiff_ifd *directory, int tag, int64_t value);
void ht_tiff_ifd_set_rational(ht_tiff_ifd *directory, int tag, double value);
void ht_tiff_ifd_set_text(ht_tiff_ifd *directory, int tag, const char *text);
/* These do nothing with NULL, or with a tag that is not there. */
void ht_tiff_ifd_copy(ht_tiff_ifd *directory, const ht_tiff_tag *tag);
void ht_tiff_ifd_remove(ht_tiff_ifd *directory, int tag);

/* Takes `child`, and adds it to the directories that `tag` points to. */
void ht_tiff_ifd_add_child(ht_tiff_ifd *directory, int tag, ht_tiff_ifd *child);

/* Returns the size of the directory with its values and its children. It is even, and does not
 * depend on any value. */
int64_t ht_tiff_ifd_bytes(const ht_tiff_ifd *directory, bool big);

/* Fills zeroed `bytes`, which will lie at `offset`. `next` is the next directory's offset, or 0. */
void ht_tiff_ifd_store(const ht_tiff_ifd *directory, bool big, int64_t offset, int64_t next,
                       uint8_t *bytes);

/* Returns the start of a file whose first directory follows `preamble`. Its length is even. */
GString *ht_tiff_new_header(bool big, const char *preamble);

#endif
