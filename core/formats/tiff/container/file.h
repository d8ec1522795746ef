/* An open TIFF file: its header, its bytes and its byte order. halotile parses the container
 * itself, since libtiff neither gives tags as they are stored nor leaves a page's block offsets on
 * disk. */
#ifndef HT_FORMATS_TIFF_CONTAINER_FILE_H
#define HT_FORMATS_TIFF_CONTAINER_FILE_H

#include <sys/stat.h>

#include "base/error.h"
#include "base/region.h"
#include "formats/tiff/container/tags.h"
#include "io/remote.h"

typedef struct ht_tiff_file {
    ht_remote *remote; /* NULL, or the file on a server; then it has no descriptor or status */
    int descriptor;
    struct stat status; /* when opened */
    int64_t size;
    bool big_endian, bigtiff;
    uint64_t first_directory;
    /* A copy of the bytes at a local file's first directory, which takes many small reads. */
    ht_byte_range copied;
    uint8_t copy[1024];

    /* Bytes of directories and tags that may still be loaded. It stops a small file whose parts
     * overlap from costing far more than its size. */
    int64_t allowance;
    GHashTable *long_values; /* by place in the file, since pages may point to the same one */
    /* Memory that is freed with the file. */
    GPtrArray *kept;
} ht_tiff_file;

/* Where a tag's values lie in the file. A `count` of 0 means that the tag is absent. */
typedef struct ht_tiff_entry {
    uint16_t tag, type;
    int64_t count;
    uint64_t position;
} ht_tiff_entry;

/* `path` may be a URL. Close the file even if opening fails. Errors here leave it to the caller to
 * name the file. */
bool ht_tiff_file_open(ht_tiff_file *file, const char *path, GError **error);
void ht_tiff_file_close(ht_tiff_file *file);

/* Readers pass over damaged tags that they can do without, and must not pass over a server's
 * failure in that way. This fails if there has been one, and its error then replaces any that is
 * set. */
bool ht_tiff_file_is_sound(const ht_tiff_file *file, GError **error);

/* As ht_format.identify and ht_format.unchanged. */
void ht_tiff_file_identify(const ht_tiff_file *file, GArray *key);
bool ht_tiff_file_unchanged(const ht_tiff_file *file, GError **error);

/* As ht_format.stamp. */
char *ht_tiff_file_stamp(const char *path);

/* Hands a g_malloc block to the file, to be freed with it. */
void *ht_tiff_file_keep(ht_tiff_file *file, void *memory);

/* These fail for bytes that lie outside the file. They are safe on several threads at once. */
bool ht_tiff_file_holds(const ht_tiff_file *file, uint64_t offset, uint64_t bytes, GError **error);
bool ht_tiff_file_read(const ht_tiff_file *file, uint64_t offset, int64_t bytes, void *to,
                       GError **error);
bool ht_tiff_file_integers(const ht_tiff_file *file, const ht_tiff_entry *entry, int64_t first,
                           int64_t count, uint64_t *to, GError **error);

/* These read a maker's own structures. The first returns one value of a TIFFDataType, or 0 if it
 * cannot be read. The second returns at most `bytes` of text, or "", for the caller to free. */
double ht_tiff_file_number(const ht_tiff_file *file, uint64_t offset, int type);
char *ht_tiff_file_text(const ht_tiff_file *file, uint64_t offset, int64_t bytes);

/* Turns `count` values of `bytes` bytes each from the file's order into the host's. */
void ht_tiff_file_to_host(const ht_tiff_file *file, void *values, int64_t count, int bytes);

/* The same for `count` values of a TIFFDataType. */
void ht_tiff_values_to_host(const ht_tiff_file *file, void *values, int64_t count, int type);

/* Returns the unsigned integer of `bytes` bytes at `at`, which is in the file's byte order. */
static inline uint64_t ht_tiff_integer_at(const ht_tiff_file *file, const uint8_t *at, int bytes)
{
    uint64_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | at[file->big_endian ? i : bytes - 1 - i];
    return value;
}

#endif
