/* A TIFF as a container: its header, directories and tags. libtiff is not asked for these, since it
 * neither gives tags as stored nor leaves a page's block offsets on disk. */
#ifndef HT_FORMATS_TIFF_FILE_H
#define HT_FORMATS_TIFF_FILE_H

#include <sys/stat.h>

#include "formats/tiff/metadata.h"

typedef struct ht_tiff_file {
    int descriptor;
    struct stat status; /* when opened */
    int64_t size;
    bool big_endian, bigtiff;
    uint64_t first_directory;

    /* Bytes of directories and tags that may still be loaded. It stops a small file whose parts
     * overlap from costing far more than its size. */
    int64_t allowance;
    GHashTable *long_values; /* by place in the file, as pages may share one */
    GPtrArray *kept;
} ht_tiff_file;

/* Where a tag's values lie in the file. A `count` of 0 means that the tag is absent. */
typedef struct ht_tiff_entry {
    uint16_t tag, type;
    int64_t count;
    uint64_t position;
} ht_tiff_entry;

typedef struct ht_tiff_directory {
    uint64_t offset, next;
    ht_tiff_entry *entries; /* in rising order of tag, without repeats or unknown types */
    int count;
    uint8_t *bytes; /* as stored, from `start` on */
    uint64_t start, length;
} ht_tiff_directory;

/* Close the file even if opening fails. Errors here leave it to the caller to name the file. */
bool ht_tiff_file_open(ht_tiff_file *file, const char *path, GError **error);
void ht_tiff_file_close(ht_tiff_file *file);

/* Hands a g_malloc block to the file, to be freed with it. */
void *ht_tiff_file_keep(ht_tiff_file *file, void *memory);

/* These three are safe on several threads at once. */
bool ht_tiff_file_holds(const ht_tiff_file *file, uint64_t offset, uint64_t bytes, GError **error);
bool ht_tiff_file_read(const ht_tiff_file *file, uint64_t offset, int64_t bytes, void *to,
                       GError **error);
bool ht_tiff_file_integers(const ht_tiff_file *file, const ht_tiff_entry *entry, int64_t first,
                           int64_t count, uint64_t *to, GError **error);

/* For a maker's own structures: one value of a TIFFDataType, or 0 if it cannot be read; and text of
 * at most `bytes` bytes, or "", for the caller to free. */
double ht_tiff_file_number(const ht_tiff_file *file, uint64_t offset, int type);
char *ht_tiff_file_text(const ht_tiff_file *file, uint64_t offset, int64_t bytes);

/* Turns `count` values of `bytes` bytes each from the file's order into the host's. */
void ht_tiff_file_to_host(const ht_tiff_file *file, void *values, int64_t count, int bytes);

/* Whether the chain of directories has more than `limit` different ones. It reads only links, so
 * it is much quicker than reading them. */
bool ht_tiff_file_outnumbers(const ht_tiff_file *file, int64_t limit);

/* `directory` starts zeroed, and is cleared even if reading fails. */
bool ht_tiff_directory_read(ht_tiff_file *file, uint64_t offset, ht_tiff_directory *directory,
                            GError **error);
void ht_tiff_directory_clear(ht_tiff_directory *directory);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_tiff_directory, ht_tiff_directory_clear)

ht_tiff_entry ht_tiff_directory_find(const ht_tiff_directory *directory, int tag);

/* Value `index` of an integer tag, or `otherwise` if there is none to be read. */
int64_t ht_tiff_directory_integer(const ht_tiff_file *file, const ht_tiff_directory *directory,
                                  int tag, int64_t index, int64_t otherwise);

/* Loads a tag, whose data then belongs to the file. An absent one has NULL data. */
bool ht_tiff_directory_load(ht_tiff_file *file, const ht_tiff_directory *directory, int tag,
                            ht_tiff_tag *loaded, GError **error);

#endif
