/* Where OME-XML puts its planes. Each TiffData element stands for a run of pages, and names their
 * file by a UUID, a FileName or both. If the elements name several files, those are a set. */
#ifndef HT_FORMATS_TIFF_META_OME_H
#define HT_FORMATS_TIFF_META_OME_H

#include "formats/tiff/meta/stack.h"

/* The advice that ends a message about a set that cannot be read. */
#define HT_OME_READ_ALONE "set `axes = none` in [source] to read one file by itself"

typedef struct ht_ome_file {
    /* These are "" if the document does not give them. An element that gives
     * neither means the file that holds the XML. */
    const char *name, *uuid;
    bool has_part; /* one of its images goes on in another file */

    /* The rest is for the caller to fill in. */
    char *path; /* freed with the list */
    /* The pages of all the files' main chains are counted as one row, in the order of the list. */
    int64_t first_page, pages;
} ht_ome_file;

typedef struct ht_ome_files {
    GPtrArray *list; /* of ht_ome_file, in the order in which they are first named */
    GHashTable *by_name;
} ht_ome_files;

/* Whether the XML may name another file than its own. It costs far less than parsing it. */
bool ht_ome_may_be_set(const char *text);

/* The result lasts only as long as the document. */
ht_ome_files ht_ome_list_files(const xmlNode *root);
void ht_ome_files_clear(ht_ome_files *files);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_ome_files, ht_ome_files_clear)

/* Returns the file of a TiffData element. */
ht_ome_file *ht_ome_file_of(const ht_ome_files *files, const xmlNode *data);

/* Returns the stacks of a set whose files have their paths and pages. The first page has `samples`
 * samples. It fails if a file has too few pages, or if an image has gaps. */
GArray *ht_ome_set_stacks(const xmlNode *root, const ht_ome_files *files, int samples,
                          GError **error);

#endif
