#include "registry/registry.h"

#include <string.h>

#include "registry/entry.h"
#include "registry/places.h"
#include "text/words.h"

struct ht_registry {
    GPtrArray *modules;
    GTree *entries; /* by name */
};

static int compare_names(const void *one, const void *other)
{
    return g_ascii_strcasecmp(one, other);
}

static void add_entries(ht_registry *registry, const ht_module *module, const ht_log *log)
{
    for (guint i = 0; i < module->entries->len; i++) {
        ht_entry *entry = module->entries->pdata[i];
        const ht_entry *first = ht_registry_find(registry, entry->filter.name);
        if (first)
            ht_say(log, HT_WARNING, "the filter '%s' of %s hides the one of %s", entry->filter.name,
                   first->path, entry->path);
        else
            g_tree_insert(registry->entries, (char *)entry->filter.name, entry);
    }
}

static void add_file(ht_registry *registry, const char *path, const ht_log *log)
{
    if (!g_str_has_suffix(path, ".so"))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(ht_module) module = ht_module_new(path);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        ht_fail(&error, HT_REFUSED, "it is not a file");
    else
        ht_module_load_shared_object(module, &error);
    if (error) {
        ht_say(log, HT_WARNING, "skipped the plugin %s: %s", path, error->message);
        return;
    }
    add_entries(registry, module, log);
    g_ptr_array_add(registry->modules, g_steal_pointer(&module));
}

static void add_folder(ht_registry *registry, const char *folder, const ht_log *log)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) names = ht_folder_names(folder, &error);
    if (error)
        ht_say(log, HT_WARNING, "cannot search for plugins: %s", error->message);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        add_file(registry, path, log);
    }
}

ht_registry *ht_registry_new(const char *const *dirs, const ht_log *log)
{
    ht_registry *registry = g_new0(ht_registry, 1);
    registry->modules = g_ptr_array_new_with_free_func((GDestroyNotify)ht_module_free);
    registry->entries = g_tree_new(compare_names);
    g_autoptr(GPtrArray) folders = ht_plugin_folders(dirs, log);
    for (guint i = 0; i < folders->len; i++)
        add_folder(registry, folders->pdata[i], log);
    return registry;
}

void ht_registry_free(ht_registry *registry)
{
    if (!registry)
        return;
    g_tree_unref(registry->entries);
    g_ptr_array_unref(registry->modules);
    g_free(registry);
}

const ht_entry *ht_registry_find(ht_registry *registry, const char *name)
{
    return g_tree_lookup(registry->entries, name);
}

GPtrArray *ht_registry_names(ht_registry *registry)
{
    GPtrArray *names = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(registry->entries); at; at = g_tree_node_next(at))
        g_ptr_array_add(names, g_tree_node_key(at));
    return names;
}

bool ht_registry_refuse(ht_registry *registry, const char *name, const char *others, GError **error)
{
    g_autofree char *shown = ht_text_excerpt(name);
    g_autoptr(GPtrArray) names = ht_registry_names(registry);
    if (names->len == 0)
        return ht_fail(error, HT_REFUSED,
                       "unknown filter '%s': no plugins were found; install halotile, or name "
                       "their folder in HALOTILE_PLUGIN_PATH",
                       shown);
    g_auto(GStrv) listed = ht_names_split(others);
    for (char **other = listed; *other; other++)
        g_ptr_array_add(names, *other);
    g_autofree char *hint = ht_names_hint(name, names);
    return ht_fail(error, HT_REFUSED, "unknown filter '%s'; %s", shown, hint);
}
