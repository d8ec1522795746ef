/* Every plugin in the search folders is loaded when the registry is made, and the first filter of
 * each name wins. That set never changes, so only the .cl files that pipelines name by path need a
 * lock. */
#include "registry/registry.h"

#include <string.h>

#include "registry/entry.h"
#include "registry/places.h"
#include "text/words.h"

struct ht_registry {
    GPtrArray *modules;
    GTree *entries; /* by name */
    GMutex lock;
    GHashTable *by_path; /* modules, by path and text: a file that changes is loaded anew */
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

static bool load_module(ht_module *module, GError **error)
{
    if (!g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
        return ht_fail(error, HT_REFUSED, "it is not a file");
    if (g_str_has_suffix(module->path, ".so"))
        return ht_module_load_shared_object(module, error);
    g_autofree char *text = ht_text_read(module->path, error);
    return text && ht_module_load_cl(module, text, error);
}

/* Without `error`, a plugin that does not load is only a warning. */
static bool add_file(ht_registry *registry, const char *path, const ht_log *log, GError **error)
{
    if (!g_str_has_suffix(path, ".cl") && !g_str_has_suffix(path, ".so"))
        return true;
    g_autoptr(GError) cause = NULL;
    g_autoptr(ht_module) module = ht_module_new(path);
    if (load_module(module, &cause)) {
        add_entries(registry, module, log);
        g_ptr_array_add(registry->modules, g_steal_pointer(&module));
    } else if (error) {
        return ht_fail(error, HT_FAILED, "cannot use %s: %s", path, cause->message);
    } else {
        ht_say(log, HT_WARNING, "skipped the plugin %s: %s", path, cause->message);
    }
    return true;
}

static bool add_folder(ht_registry *registry, const char *folder, const ht_log *log, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) names = ht_folder_names(folder, &cause);
    if (cause)
        ht_say(log, HT_WARNING, "cannot search for plugins: %s", cause->message);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        if (!add_file(registry, path, log, error))
            return false;
    }
    return true;
}

static ht_registry *new_empty(void)
{
    ht_registry *registry = g_new0(ht_registry, 1);
    registry->modules = g_ptr_array_new_with_free_func((GDestroyNotify)ht_module_free);
    registry->entries = g_tree_new(compare_names);
    g_mutex_init(&registry->lock);
    registry->by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ht_module_free);
    return registry;
}

ht_registry *ht_registry_new(const char *const *dirs, const ht_log *log)
{
    ht_registry *registry = new_empty();
    g_autoptr(GPtrArray) folders = ht_plugin_folders(dirs, log);
    for (guint i = 0; i < folders->len; i++)
        add_folder(registry, folders->pdata[i], log, NULL);
    return registry;
}

ht_registry *ht_registry_new_from(const char *path, const ht_log *log, GError **error)
{
    ht_registry *registry = new_empty();
    /* dlopen would search for a name that has no slash. */
    g_autofree char *file = g_strconcat(strchr(path, '/') ? "" : "./", path, NULL);
    bool loaded = g_file_test(path, G_FILE_TEST_IS_DIR) ? add_folder(registry, path, log, error)
                                                        : add_file(registry, file, log, error);
    if (loaded && registry->modules->len)
        return registry;
    if (loaded)
        ht_fail(error, HT_REFUSED, "%s is no plugin; name a .so, a .cl or a folder that has one",
                path);
    ht_registry_free(registry);
    return NULL;
}

void ht_registry_free(ht_registry *registry)
{
    if (!registry)
        return;
    g_tree_unref(registry->entries);
    g_ptr_array_unref(registry->modules);
    g_hash_table_unref(registry->by_path);
    g_mutex_clear(&registry->lock);
    g_free(registry);
}

const ht_entry *ht_registry_find(ht_registry *registry, const char *name)
{
    return g_tree_lookup(registry->entries, name);
}

const ht_entry *ht_registry_load(ht_registry *registry, const char *path, GError **error)
{
    g_autofree char *text = ht_text_read(path, error);
    if (!text)
        return NULL;
    g_autofree char *key = g_strjoin("\n", path, text, NULL);
    g_mutex_lock(&registry->lock);
    ht_module *module = g_hash_table_lookup(registry->by_path, key);
    if (!module) {
        module = ht_module_new(path);
        if (ht_module_load_cl(module, text, error))
            g_hash_table_insert(registry->by_path, g_steal_pointer(&key), module);
        else
            g_clear_pointer(&module, ht_module_free);
    }
    g_mutex_unlock(&registry->lock);
    if (!module)
        ht_fail_within(error, "cannot use %s", path);
    return module ? module->entries->pdata[0] : NULL;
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
