/* PoCL keeps a cache of its own, and aborts on meeting a damaged file in it. These functions remove
 * such a file first, so that PoCL makes it again. */
#ifndef HT_DEVICE_POCL_CACHE_H
#define HT_DEVICE_POCL_CACHE_H

#include <glib.h>

/* Call this before PoCL builds or loads the program with this key. It returns what ht_pocl_seal
 * needs, for the caller to free. */
GHashTable *ht_pocl_mend(const char *key);

/* Call this after the program's kernels have run. It records their files for the next
 * ht_pocl_mend. */
void ht_pocl_seal(const char *key, GHashTable *loaded_before);

/* The same for a program whose kernels PoCL will not run, by the binary that it has handed out. */
void ht_pocl_seal_binary(const char *key, GBytes *binary);

/* A note is a short text that is stored in PoCL's cache, and is deleted with it. Loading returns
 * NULL if there is none. */
char *ht_pocl_note_load(const char *key);
void ht_pocl_note_store(const char *key, const char *text);

#endif
