/* Finds the folders that hold plugins and installed pipelines. */
#ifndef HT_REGISTRY_PLACES_H
#define HT_REGISTRY_PLACES_H

#include "base/error.h"

/* The folders to search for plugins, in order, starting with `first`. Each is absolute, exists and
 * is listed once. */
GPtrArray *ht_plugin_folders(const char *const *first, const ht_log *log);

/* Lists a folder's names in order, without hidden files. The array is empty if the folder cannot be
 * read. */
GPtrArray *ht_folder_names(const char *folder, GError **error);

#endif
