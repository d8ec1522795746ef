/* Loads plugins written in C. Their structs are copied by the sizes that they declare, so that one
 * built against an older or a newer plugin.h still reads correctly. */
#include <dlfcn.h>
#include <string.h>

#include "base/elf.h"
#include "registry/entry.h"

#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)NULL)->member))

enum { LARGEST_STRUCT = 1 << 16 };

/* The least sizes are those of the first plugin.h, and stay when a struct grows. */
static bool check_sizes(const ht_plugin *plugin, GError **error)
{
    const struct {
        const char *name;
        size_t size, least;
    } structs[] = {
        {"ht_filter", plugin->filter_size, offsetof(ht_filter, build) + sizeof(void *)},
        {"ht_param", plugin->param_size, END_OF(ht_param, help)},
        {"ht_define", plugin->define_size, END_OF(ht_define, value)},
        {"ht_pass", plugin->pass_size, END_OF(ht_pass, map)},
        {"ht_reduce", plugin->reduce_size, END_OF(ht_reduce, cell)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(structs); i++)
        if (structs[i].size < structs[i].least || structs[i].size > LARGEST_STRUCT ||
            structs[i].size % sizeof(void *) != 0)
            return ht_fail(error, HT_REFUSED, "its %s has the wrong size, %zu bytes; use HT_PLUGIN",
                           structs[i].name, structs[i].size);
    return true;
}

/* `to` is zeroed. Fields that this version lacks must be at their default. */
static bool copy_struct(void *to, size_t size, const void *from, size_t their_size, GError **error)
{
    memcpy(to, from, MIN(size, their_size));
    for (size_t i = size; i < their_size; i++)
        if (((const char *)from)[i])
            return ht_fail(error, HT_REFUSED, "it uses features of a newer halotile");
    return true;
}

/* Copies an array that ends with an entry whose name is NULL. A NULL array becomes an empty one. */
static void *copy_array(ht_module *module, const void *array, size_t size, size_t their_size,
                        size_t name_offset, GError **error)
{
    const char *from = array;
    size_t count = 0;
    while (from && *(const char *const *)(from + count * their_size + name_offset))
        count++;
    char *to = ht_module_keep(module, g_malloc0_n(count + 1, size));
    for (size_t i = 0; i < count; i++)
        if (!copy_struct(to + i * size, size, from + i * their_size, their_size, error))
            return NULL;
    return to;
}

static const ht_image *call_build(const ht_entry *entry, ht_step *step)
{
    return entry->filter.build(step);
}

static bool add_filter(ht_module *module, const ht_plugin *plugin, const ht_filter *theirs,
                       GError **error)
{
    ht_entry *entry = ht_module_keep(module, g_new0(ht_entry, 1));
    ht_filter *filter = &entry->filter;
    if (!copy_struct(filter, sizeof *filter, theirs, plugin->filter_size, error))
        return false;
    filter->params = copy_array(module, filter->params, sizeof(ht_param), plugin->param_size,
                                offsetof(ht_param, name), error);
    if (!filter->params)
        return false;
    filter->defines = copy_array(module, filter->defines, sizeof(ht_define), plugin->define_size,
                                 offsetof(ht_define, name), error);
    if (!filter->defines)
        return false;
    entry->abi = plugin->abi;
    entry->pass_size = plugin->pass_size;
    entry->reduce_size = plugin->reduce_size;
    if (plugin->plugin_size >= END_OF(ht_plugin, host_pass_size)) {
        entry->grid_request_size = plugin->grid_request_size;
        entry->host_pass_size = plugin->host_pass_size;
    }
    entry->build = filter->build ? call_build : NULL;
    if (!ht_module_add(module, entry, error))
        return false;
    for (int i = 0; i < entry->param_count; i++)
        if (!ht_param_check(filter->params, i, error))
            return ht_fail_within(error, "filter '%s': parameter '%s'", filter->name,
                                  filter->params[i].name);
    return true;
}

bool ht_module_load_shared_object(ht_module *module, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(module->path, FALSE, error);
    if (!file)
        return false;
    module->contents = g_mapped_file_get_bytes(file);
    if (!ht_elf_is_whole(module->contents))
        return ht_fail(error, HT_REFUSED,
                       "it does not load: it is cut short, or no shared object for this machine; "
                       "copy or build it again");
    module->library = dlopen(module->path, RTLD_NOW | RTLD_LOCAL);
    if (!module->library) {
        const char *cause = dlerror();
        if (g_str_has_prefix(cause, module->path))
            cause += strlen(module->path) + strspn(cause + strlen(module->path), ": ");
        return ht_fail(error, HT_REFUSED, "it does not load: %s", cause);
    }
    const ht_plugin *plugin = dlsym(module->library, "ht_plugin_entry");
    if (!plugin)
        return ht_fail(error, HT_REFUSED, "it has no ht_plugin_entry; add HT_PLUGIN(&filter)");
    if (plugin->abi < 1 || plugin->abi > HT_PLUGIN_ABI)
        return ht_fail(error, HT_REFUSED,
                       "it has plugin ABI version %u, and this halotile loads up to %d; rebuild "
                       "it, or update halotile",
                       plugin->abi, HT_PLUGIN_ABI);
    if (plugin->plugin_size < offsetof(ht_plugin, filters) + sizeof(void *) || !plugin->filters ||
        !plugin->filters[0])
        return ht_fail(error, HT_REFUSED, "it lists no filters; use HT_PLUGIN(&filter)");
    if (!check_sizes(plugin, error))
        return false;
    for (const ht_filter *const *filter = plugin->filters; *filter; filter++)
        if (!add_filter(module, plugin, *filter, error))
            return false;
    return true;
}
