/* PoCL keeps a cache of its own, and aborts on meeting a damaged file in it. These functions remove
 * such a file first, so that PoCL makes it again. */
#ifndef HT_DEVICE_POCL_CACHE_H
#define HT_DEVICE_POCL_CACHE_H

#include <glib.h>

/* Before PoCL builds or loads the program with this key. Returns what ht_pocl_seal needs, for the
 * caller to free. */
GHashTable *ht_pocl_mend(const char *key);

/* After that program's kernels have run: records its files for the next ht_pocl_mend. */
void ht_pocl_seal(const char *key, GHashTable *loaded_before);

/* A short text that is kept with that cache, and goes when it does. NULL if there is none. */
char *ht_pocl_note_load(const char *key);
void ht_pocl_note_store(const char *key, const char *text);

#endif
