/* Settings are applied in layers: the section of the built-in defaults for the device's kind, such
 * as [gpu], then that for its vendor and kind, then the device's own section in the user's file. */
#include "device/settings.h"

#include <errno.h>
#include <inttypes.h>

#include "text/value.h"
#include "text/words.h"

static const char defaults[] = {
#include "config/devices.ini.inc"
};

enum { STORAGE, VECTOR_BYTES, TILE_BYTES, GROUP, KEYS };

static const ht_param keys[KEYS + 1] = {
    [STORAGE] = {"storage", HT_CHOICE, .choices = "buffers, images"},
    [VECTOR_BYTES] = {"vector_bytes", HT_INTEGER, .max = 64},
    [TILE_BYTES] = {"tile_bytes", HT_INTEGER, .min = 1 << 16, .max = INT32_MAX},
    [GROUP] = {"group", HT_LIST, .min = 1, .max = 1024}};

static bool apply_group(const ht_key *key, ht_size *group, GError **error)
{
    g_auto(ht_arg) sides = {0};
    if (!ht_key_parse(key, &keys[GROUP], &sides, error))
        return false;
    if (sides.count != 2)
        return ht_refuse(error, key->where, "group takes two numbers, across and down");
    *group = (ht_size){(int)sides.numbers[0], (int)sides.numbers[1]};
    return true;
}

static bool apply(const GPtrArray *sections, const char *title, ht_profile *profile, GError **error)
{
    g_autofree char *name = ht_name_fold(title);
    const ht_section *section = ht_ini_find(sections, name);
    if (!section)
        return true;
    double values[GROUP] = {profile->prefer_images, profile->vector_bytes,
                            (double)profile->tile_bytes};
    for (int i = 0; i < GROUP; i++)
        if (!ht_section_number(section, &keys[i], &values[i], error))
            return false;
    profile->prefer_images = values[STORAGE] != 0;
    profile->vector_bytes = (int)values[VECTOR_BYTES];
    profile->tile_bytes = (int64_t)values[TILE_BYTES];
    if (profile->vector_bytes & (profile->vector_bytes - 1))
        return ht_refuse(error, section->where, "vector_bytes is 0 or a power of 2");
    const ht_key *group = ht_section_find(section, keys[GROUP].name);
    return (!group || apply_group(group, &profile->group, error)) &&
           ht_section_check_keys(section, keys, "", error);
}

void ht_settings_default(ht_profile *profile)
{
    g_autoptr(GPtrArray) sections = ht_ini_parse(defaults, "devices.ini", NULL);
    const char *kind = profile->gpu ? "gpu" : "cpu";
    g_autofree char *own = g_strjoin(" ", profile->vendor, kind, NULL);
    apply(sections, kind, profile, NULL);
    apply(sections, own, profile, NULL);
}

char *ht_settings_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "halotile", "devices.ini", NULL);
}

static char *title_of(const ht_profile *profile)
{
    return g_strcanon(g_strjoin(" ", profile->vendor, profile->name, NULL),
                      G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", ' ');
}

static GPtrArray *read_sections(GError **error)
{
    g_autofree char *path = ht_settings_path();
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_EXISTS) ? ht_text_read(path, error) : g_strdup("");
    return text ? ht_ini_parse(text, path, error) : NULL;
}

bool ht_settings_load(ht_profile *profile, GError **error)
{
    g_autoptr(GPtrArray) sections = read_sections(error);
    g_autofree char *title = title_of(profile);
    ht_profile tuned = *profile;
    if (!sections || !apply(sections, title, &tuned, error))
        return false;
    *profile = tuned;
    return true;
}

static const char *storage_of(const ht_profile *profile)
{
    return ht_profile_wants_images(profile) ? "images" : "buffers";
}

static char **values_of(const ht_profile *profile)
{
    char **values = g_new0(char *, KEYS + 1);
    values[STORAGE] = g_strdup(storage_of(profile));
    values[VECTOR_BYTES] = g_strdup_printf("%d", profile->vector_bytes);
    values[TILE_BYTES] = g_strdup_printf("%" PRId64, profile->tile_bytes);
    values[GROUP] = g_strdup_printf("%d, %d", profile->group.x, profile->group.y);
    return values;
}

static bool write_sections(const GPtrArray *sections, GError **error)
{
    g_autofree char *path = ht_settings_path(), *folder = g_path_get_dirname(path);
    g_autofree char *text = ht_ini_write(sections);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return ht_fail(error, HT_FAILED, "cannot make %s: %s", folder, g_strerror(errno));
    return g_file_set_contents(path, text, -1, error);
}

bool ht_settings_store(const ht_profile *tuned, const ht_profile *untuned, GError **error)
{
    g_autoptr(GPtrArray) sections = read_sections(error);
    if (!sections)
        return ht_fail_within(error, "mend or remove the stored settings");
    g_autofree char *title = title_of(tuned);
    ht_section *section = ht_section_new(title, "", NULL);
    g_ptr_array_remove(sections, ht_ini_find(sections, section->name));
    g_ptr_array_add(sections, section);
    g_auto(GStrv) now = values_of(tuned), before = values_of(untuned);
    for (int i = 0; i < KEYS; i++)
        if (!g_str_equal(now[i], before[i]))
            ht_section_add(section, keys[i].name, now[i], "", NULL);
    return write_sections(sections, error);
}

json_t *ht_settings_report(const ht_profile *profile)
{
    return json_pack("{ss si sI s[ii]}", keys[STORAGE].name, storage_of(profile),
                     keys[VECTOR_BYTES].name, profile->vector_bytes, keys[TILE_BYTES].name,
                     (json_int_t)profile->tile_bytes, keys[GROUP].name, profile->group.x,
                     profile->group.y);
}
