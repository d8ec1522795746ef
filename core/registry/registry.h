/* The registry finds and loads plugins, and looks up their filters by name. Safe on several
 * threads. */
#ifndef HT_REGISTRY_REGISTRY_H
#define HT_REGISTRY_REGISTRY_H

#include <halotile/plugin.h>
#include <jansson.h>

#include "base/error.h"

typedef struct ht_registry ht_registry;

/* A filter that has been checked. It lasts as long as its registry. */
typedef struct ht_entry ht_entry;
struct ht_entry {
    /* A copy in this version's layout, with defaults filled in. `params` and `defines` are never
     * NULL. */
    ht_filter filter;
    int param_count;
    const char *path; /* the file that it came from */
    GBytes *contents; /* of that file, as it was loaded */
    uint32_t abi;     /* the version of plugin.h that it was built with; 0 for a .cl file */
    /* The sizes of the structs that it hands over, as the plugin was built. */
    size_t pass_size, reduce_size, grid_request_size, host_pass_size;
    /* Calls the filter's `build`, or does its work for a filter that has no C side. */
    const ht_image *(*build)(const ht_entry *entry, ht_step *step);
};

/* Searches `dirs` (NULL, or ending with NULL), then the standard places. Warnings go to `log`. */
ht_registry *ht_registry_new(const char *const *dirs, const ht_log *log);
/* Makes a registry of just one file or folder, and fails if any plugin there does not load. */
ht_registry *ht_registry_new_from(const char *path, const ht_log *log, GError **error);
void ht_registry_free(ht_registry *registry);

/* Ignores letter case. Returns NULL if there is no such filter. */
const ht_entry *ht_registry_find(ht_registry *registry, const char *name);

/* Loads a .cl filter by its path, without making its name known. Errors are HT_REFUSED. */
const ht_entry *ht_registry_load(ht_registry *registry, const char *path, GError **error);

/* The filters' names in order, in an array for the caller to free. */
GPtrArray *ht_registry_names(ht_registry *registry);

/* What `halotile filters` shows: an object whose "filters" holds the named one, or all. */
json_t *ht_registry_report(ht_registry *registry, const char *name, GError **error);

/* Fails with "unknown filter" and the nearest name, which may also come from the list `others`. */
bool ht_registry_refuse(ht_registry *registry, const char *name, const char *others,
                        GError **error);

/* Whether a step that gives `other` may leave out `param`, as `radius_t` allows for `radius`. */
bool ht_param_excuses(const ht_param *other, const ht_param *param);

#endif
