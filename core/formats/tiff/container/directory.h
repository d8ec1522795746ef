/* Reading a directory (an IFD), which is the list of one page's tags. */
#ifndef HT_FORMATS_TIFF_CONTAINER_DIRECTORY_H
#define HT_FORMATS_TIFF_CONTAINER_DIRECTORY_H

#include "formats/tiff/container/file.h"

typedef struct ht_tiff_directory {
    uint64_t offset, next;
    ht_tiff_entry *entries; /* in rising order of tag, without repeats or unknown types */
    int count;
    uint8_t *bytes; /* as stored, from `start` on */
    uint64_t start, length;
} ht_tiff_directory;

/* Whether the chain of directories has more than `limit` different ones. It reads only links, so it
 * is much quicker than reading them. */
bool ht_tiff_file_outnumbers(const ht_tiff_file *file, int64_t limit);

/* `directory` starts zeroed, and is cleared even if reading fails. */
bool ht_tiff_directory_read(ht_tiff_file *file, uint64_t offset, ht_tiff_directory *directory,
                            GError **error);
void ht_tiff_directory_clear(ht_tiff_directory *directory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_tiff_directory, ht_tiff_directory_clear)

ht_tiff_entry ht_tiff_directory_find(const ht_tiff_directory *directory, int tag);

/* Returns value `index` of an integer tag, or `otherwise` if there is none to be read. */
int64_t ht_tiff_directory_integer(const ht_tiff_file *file, const ht_tiff_directory *directory,
                                  int tag, int64_t index, int64_t otherwise);

/* Loads a tag, whose data then belongs to the file. An absent one has NULL data. */
bool ht_tiff_directory_load(ht_tiff_file *file, const ht_tiff_directory *directory, int tag,
                            ht_tiff_tag *loaded, GError **error);

#endif
