/* A TIFF directory in memory, and its bytes: classic or BigTIFF, in the host's order. */
#ifndef HT_FORMATS_TIFF_WRITE_DIRECTORY_H
#define HT_FORMATS_TIFF_WRITE_DIRECTORY_H

#include "formats/tiff/metadata.h"

typedef struct ht_write_directory ht_write_directory;

ht_write_directory *ht_write_directory_new(void);
void ht_write_directory_free(ht_write_directory *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_write_directory, ht_write_directory_free)

/* These replace an entry with the same tag. The first returns zeroed room for the values; a classic
 * file stores 64-bit integers in 32 bits. */
void *ht_write_tag_room(ht_write_directory *directory, int tag, int type, int64_t count);
void ht_write_tag(ht_write_directory *directory, int tag, int type, int64_t count,
                  const void *values);
void ht_write_tag_shorts(ht_write_directory *directory, int tag, int count, int value);
void ht_write_tag_long(ht_write_directory *directory, int tag, int64_t value);
void ht_write_tag_rational(ht_write_directory *directory, int tag, double value);
void ht_write_tag_text(ht_write_directory *directory, int tag, const char *text);
/* These do nothing with NULL, or with a tag that is not there. */
void ht_write_tag_copy(ht_write_directory *directory, const ht_tiff_tag *tag);
void ht_write_tag_remove(ht_write_directory *directory, int tag);

/* Takes `child`, and adds it to the directories that `tag` points to. */
void ht_write_tag_child(ht_write_directory *directory, int tag, ht_write_directory *child);

/* With its values and its children. It is even, and does not depend on any value. */
int64_t ht_write_directory_bytes(const ht_write_directory *directory, bool big);

/* Fills zeroed `bytes`, which will lie at `offset`. `next` is the next directory's offset, or 0. */
void ht_write_directory_store(const ht_write_directory *directory, bool big, int64_t offset,
                              int64_t next, uint8_t *bytes);

/* The start of a file whose first directory follows `preamble`. Its length is even. */
GString *ht_write_header(bool big, const char *preamble);

#endif
