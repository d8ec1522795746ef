/* Finding on disk a file that OME-XML names, even if it has since been renamed. */
#ifndef HT_FORMATS_TIFF_SET_SEARCH_H
#define HT_FORMATS_TIFF_SET_SEARCH_H

#include "formats/tiff/set/xml_text.h"

/* A search starts zeroed but for `from`. */
typedef struct ht_ome_search {
    const char *from; /* the local file whose XML has the names; they are relative to its folder */
    bool xml_only;    /* the file that is sought is a companion */
    GHashTable *by_uuid; /* the paths of that folder's files, once they have been needed */
} ht_ome_search;

void ht_ome_search_clear(ht_ome_search *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_ome_search, ht_ome_search_clear)

/* Returns the local path that a FileName stands for, which need not exist, for the caller to free.
 * Of a URL, or of a path on another machine, only the last part counts. */
char *ht_ome_search_name(const ht_ome_search *search, const char *name);

/* Returns the one file of the folder that has this UUID, or NULL if none or several have it. The
 * path belongs to the search. */
const char *ht_ome_search_uuid(ht_ome_search *search, const char *uuid);

#endif
