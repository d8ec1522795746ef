/* Finding and loading filters. Safe on several threads at once. */
#ifndef HT_REGISTRY_REGISTRY_H
#define HT_REGISTRY_REGISTRY_H

#include <halotile/plugin.h>
#include <jansson.h>

#include "base/error.h"

typedef struct ht_registry ht_registry;

/* A filter that has been checked. It lasts as long as its registry. */
typedef struct ht_entry ht_entry;
struct ht_entry {
    /* In this version's layout, with defaults filled in: `params` and `defines` are not NULL. */
    ht_filter filter;
    int param_count;
    const char *path;              /* the file that it came from */
    GBytes *contents;              /* of that file, as it was loaded */
    size_t pass_size, reduce_size; /* of the structs that its `build` hands over */
    /* Calls the filter's `build`, or does its work for a filter that has no C side. */
    const ht_image *(*build)(const ht_entry *entry, ht_step *step);
};

/* Searches `dirs` (NULL, or ending with NULL), then the standard places. Warnings go to `log`. */
ht_registry *ht_registry_new(const char *const *dirs, const ht_log *log);
/* Has only the filters of one file or folder, and fails if any of them does not load. */
ht_registry *ht_registry_new_from(const char *path, const ht_log *log, GError **error);
void ht_registry_free(ht_registry *registry);

/* Whatever the letter case. NULL if there is none. */
const ht_entry *ht_registry_find(ht_registry *registry, const char *name);

/* The filter of a .cl file, which is not added to the names. Errors are HT_REFUSED. */
const ht_entry *ht_registry_load(ht_registry *registry, const char *path, GError **error);

/* The filters' names in order, in an array for the caller to free. */
GPtrArray *ht_registry_names(ht_registry *registry);

/* What `halotile filters` shows: an object whose "filters" holds the named one, or all. */
json_t *ht_registry_report(ht_registry *registry, const char *name, GError **error);

/* Refuses `name` as a filter. The hint also weighs `others`, a list of names. */
bool ht_registry_refuse(ht_registry *registry, const char *name, const char *others,
                        GError **error);

#endif
