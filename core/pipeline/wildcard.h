/* Expands globs such as plates/a?_w1.tif. Each folder is listed once, so that a batch in which
 * every file has a glob of its own does not read the folder again for each. */
#ifndef HT_PIPELINE_WILDCARD_H
#define HT_PIPELINE_WILDCARD_H

#include "base/error.h"

/* The folders that have been listed so far. One thread at a time may use it. */
typedef struct ht_listings ht_listings;

ht_listings *ht_listings_new(void);
void ht_listings_free(ht_listings *listings);

/* Adds `text` to a glob in such a way that none of its characters is a wildcard. */
void ht_wildcard_add_text(GString *glob, const char *text);

/* Returns the paths that exist and match, in natural order, for the caller to free. `*`, `?` and
 * `[...]` are as in a shell, and never match a hidden name. A part of the glob that is the exact
 * name of a file or folder stands for that alone. It fails if a folder cannot be read, since files
 * might then be missed. */
GPtrArray *ht_wildcard_expand(ht_listings *listings, const char *glob, GError **error);

#endif
