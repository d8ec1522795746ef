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

/* Before PoCL hands out a program's binary, it compiles each kernel again for work-groups of any
 * size. For a kernel that only ever has one work-item, this files the code that has already run
 * under that name, which saves a quarter of a first run. */
void ht_pocl_share_code(const char *kernel);

/* A note is a short text that is stored in PoCL's cache, and is deleted with it. Loading returns
 * NULL if there is none. */
char *ht_pocl_note_load(const char *key);
void ht_pocl_note_store(const char *key, const char *text);

#endif
