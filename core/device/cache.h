/* The cache on disk of built programs, and of what is known of devices. All processes of a user
 * share it. It only saves time, so any trouble with it is a miss and never an error. */
#ifndef HT_DEVICE_CACHE_H
#define HT_DEVICE_CACHE_H

#include <glib.h>
#include <stdbool.h>

/* A hash of all that a binary depends on. `parts` ends with NULL. */
char *ht_binary_key(const char *const *parts);

/* The binary, or NULL if there is none or it is damaged. */
GBytes *ht_binary_load(const char *key);

/* The path of a file that starts with the binary, or NULL as above. The caller frees it. */
char *ht_binary_find(const char *key);

void ht_binary_drop(const char *key);

/* Makes the cache's folder if need be, and says whether entries can be stored there. */
bool ht_binary_can_store(void);

/* Stores the binary, and drops the least recently used ones beyond the cache's size. */
bool ht_binary_store(const char *key, const void *binary, size_t bytes);

#endif
