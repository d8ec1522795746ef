/* Where plugins and ready pipelines are kept. */
#ifndef HT_REGISTRY_PLACES_H
#define HT_REGISTRY_PLACES_H

#include "base/error.h"

/* The folders to search, in order: absolute, existing, and each once. */
GPtrArray *ht_plugin_folders(const char *const *first, const ht_log *log);

/* A folder that was configured, as it lies relative to this library if the prefix has moved. */
char *ht_installed_folder(const char *configured);

/* The sorted names of what a folder holds, hidden files aside; none if it cannot be read. */
GPtrArray *ht_folder_names(const char *folder, GError **error);

#endif
