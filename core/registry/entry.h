/* A module is one loaded plugin file. The loaders of shared objects and of .cl files both fill one
 * in. Only this folder includes this header. */
#ifndef HT_REGISTRY_ENTRY_H
#define HT_REGISTRY_ENTRY_H

#include "registry/registry.h"

/* The filters of one file, with all that they point to. */
typedef struct ht_module {
    char *path;
    GBytes *contents;
    void *library;      /* from dlopen, or NULL */
    GPtrArray *entries; /* ht_entry, in `memory` */
    GPtrArray *memory;  /* blocks to free */
} ht_module;

ht_module *ht_module_new(const char *path);
void ht_module_free(ht_module *module);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_module, ht_module_free)

/* Hands a block from GLib's allocator to the module, and returns it. */
void *ht_module_keep(ht_module *module, void *block);

/* Fills in an entry's defaults, checks all but its parameters, and adds it. The entry must lie in
 * the module's memory. */
bool ht_module_add(ht_module *module, ht_entry *entry, GError **error);

/* Checks one parameter, and that none before it has its name. */
bool ht_param_check(const ht_param *params, int index, GError **error);

#define HT_VENDORS "nvidia, amd, intel, apple, pocl, mesa"

/* These load the module's file, or its `text`. Their errors do not name the file. */
bool ht_module_load_shared_object(ht_module *module, GError **error);
bool ht_module_load_cl(ht_module *module, const char *text, GError **error);

#endif
