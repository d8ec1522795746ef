/* From any one file of an OME-TIFF set to the set's XML and all its files.
 *
 * The XML is in every member, or else in one member or in a companion file, to which the other
 * members point with a BinaryOnly element. */
#ifndef HT_FORMATS_TIFF_SET_LOCATE_H
#define HT_FORMATS_TIFF_SET_LOCATE_H

#include "formats/tiff/meta/ome.h"

typedef struct ht_ome_located {
    bool is_set;  /* if not, the file is to be read by itself */
    char *holder; /* NULL, or the file that the XML was read from */
    char *text;   /* NULL if that is the caller's description */
    xmlDoc *document;
    ht_ome_files files; /* those that were found have their paths */
} ht_ome_located;

/* `description` is that of the file's first page, or NULL if the file is a companion. `located`
 * starts zeroed. After a failure it still has the files that were found. An error names the file at
 * fault, unless that is `path`. */
bool ht_ome_locate(const char *path, const char *description, ht_ome_located *located,
                   GError **error);
void ht_ome_located_clear(ht_ome_located *located);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_ome_located, ht_ome_located_clear)

/* These two are hooks of ht_format. A set's companion file is listed first. */
bool ht_tiff_claims(const char *path);
void ht_tiff_companions(const char *path, GPtrArray *paths);

#endif
