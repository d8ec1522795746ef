/* Loads a script, and changes it. An added step such as "gaussian sigma=2" becomes a section, just
 * as if a file had held it, and an override replaces one key of a section. Each gets a place for
 * messages, in a form that tools/cli/flags.c relies on. */
#include "pipeline/script.h"

#include <string.h>

#include "io/installed.h"
#include "pipeline/pattern.h"
#include "registry/places.h"
#include "text/words.h"

ht_role ht_section_role(const char *name)
{
    if (g_str_equal(name, "pipeline"))
        return HT_ROLE_PIPELINE;
    if (g_str_equal(name, "source"))
        return HT_ROLE_SOURCE;
    if (g_str_equal(name, "output") || g_str_has_prefix(name, "output "))
        return HT_ROLE_OUTPUT;
    return HT_ROLE_STEP;
}

static bool names_table(const char *name)
{
    return g_str_equal(name, "table") || g_str_has_prefix(name, "table ");
}

bool ht_section_is_table(const ht_section *section)
{
    return names_table(section->name) && !ht_section_find(section, "filter") &&
           !ht_section_find(section, "file");
}

void ht_script_free(ht_script *script)
{
    if (!script)
        return;
    g_ptr_array_unref(script->sections);
    g_free(script->origin);
    g_free(script->path);
    g_free(script->folder);
    g_free(script->directory);
    g_free(script);
}

ht_script *ht_script_copy(const ht_script *script)
{
    ht_script *copy = g_memdup2(script, sizeof *script);
    copy->origin = g_strdup(script->origin);
    copy->folder = g_strdup(script->folder);
    copy->directory = g_strdup(script->directory);
    copy->path = g_strdup(script->path);
    copy->sections = g_ptr_array_new_with_free_func((GDestroyNotify)ht_section_free);
    for (guint i = 0; i < script->sections->len; i++) {
        const ht_section *from = script->sections->pdata[i];
        ht_section *to = ht_section_new(from->title, from->where, NULL);
        g_ptr_array_add(copy->sections, to);
        for (guint k = 0; k < from->keys->len; k++) {
            const ht_key *key = from->keys->pdata[k];
            ht_key *same = ht_section_add(to, key->name, key->value, key->where, NULL);
            same->typed = key->typed;
            same->comment = g_strdup(key->comment);
        }
    }
    return copy;
}

/* ---- Files ---- */

static bool check_length(const char *text, GError **error)
{
    return strlen(text) <= HT_MAX_TEXT ||
           ht_fail(error, HT_REFUSED, "the pipeline is over the limit of 1 MiB");
}

static ht_script *script_new(const char *text, const char *origin, GError **error)
{
    GPtrArray *sections = ht_ini_parse(text, origin, error);
    if (!sections)
        return NULL;
    ht_script *script = g_new(ht_script, 1);
    *script = (ht_script){.sections = sections, .origin = g_strdup(origin)};
    return script;
}

ht_script *ht_script_parse(const char *text, GError **error)
{
    return check_length(text, error) ? script_new(text, "pipeline", error) : NULL;
}

static char *find_installed(const char *name, GError **error)
{
    g_autofree char *folder = ht_installed_folder(HT_DATA_DIR "/pipelines");
    g_autoptr(GPtrArray) files = ht_folder_names(folder, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < files->len; i++) {
        const char *file = files->pdata[i];
        if (!g_str_has_suffix(file, ".ini"))
            continue;
        char *stem = g_strndup(file, strlen(file) - strlen(".ini"));
        g_ptr_array_add(names, stem);
        if (g_ascii_strcasecmp(name, stem) == 0)
            return g_build_filename(folder, file, NULL);
    }
    g_autofree char *beside = g_strconcat(name, ".ini", NULL);
    if (g_file_test(beside, G_FILE_TEST_EXISTS))
        g_ptr_array_insert(names, 0, g_steal_pointer(&beside));
    g_autofree char *hint = names->len ? ht_names_hint(name, names) : g_strdup("name an INI file");
    ht_fail(error, HT_REFUSED, "'%s' is neither a file nor an installed pipeline; %s", name, hint);
    return NULL;
}

ht_script *ht_script_load(const char *path_or_name, GError **error)
{
    bool is_path = strpbrk(path_or_name, "/.") || (g_file_test(path_or_name, G_FILE_TEST_EXISTS) &&
                                                   !g_file_test(path_or_name, G_FILE_TEST_IS_DIR));
    g_autofree char *path = is_path ? g_strdup(path_or_name) : find_installed(path_or_name, error);
    g_autofree char *text = path ? ht_text_read(path, error) : NULL;
    ht_script *script = text ? script_new(text, path, error) : NULL;
    if (!script)
        return NULL;
    script->empty = !*text;
    script->path = g_strdup(path);
    /* A pipe has no folder of its own. */
    if (strchr(path, '/') && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
        !g_str_equal(path, "/dev/stdin"))
        script->folder = g_path_get_dirname(path);
    return script;
}

void ht_script_set_directory(ht_script *script, const char *directory)
{
    g_autofree char *folder = script->folder;
    script->folder = folder ? ht_path_resolve(directory, folder) : g_strdup(directory);
    g_free(script->directory);
    script->directory = g_strdup(directory);
}

/* ---- Steps on one line ---- */

/* If `text` starts with `key=`, returns where the value starts. Otherwise returns NULL. */
static const char *after_key(const char *text)
{
    size_t length = ht_identifier_length(text);
    text += length + strspn(text + length, " \t");
    return length && text[0] == '=' && text[1] != '=' ? text + 1 : NULL;
}

/* The next `key=` after a blank, or the end. */
static const char *next_key(const char *text)
{
    for (; *text; text++)
        if (g_ascii_isspace(*text) && !g_ascii_isspace(text[1]) && after_key(text + 1))
            return text + 1;
    return text;
}

/* Reads one value, and moves *text on to the next key. */
static char *take_value(const char **text, const char *where, GError **error)
{
    const char *start = *text + strspn(*text, " \t\n"), *rest = NULL;
    g_autofree char *quoted = ht_text_unquote(start, &rest);
    if (quoted) {
        rest += strspn(rest, " \t\n,");
        if (!*rest || after_key(rest)) {
            *text = rest;
            return g_strstrip(g_steal_pointer(&quoted));
        }
    } else if (*start == '"' || *start == '\'') {
        ht_refuse(error, where, "the quote %c is never closed", *start);
        return NULL;
    }
    const char *end = next_key(*text);
    char *value = g_strstrip(g_strndup(*text, (size_t)(end - *text)));
    if (*end && g_str_has_suffix(value, ","))
        value[strlen(value) - 1] = '\0';
    *text = end;
    return g_strchomp(value);
}

static bool add_typed_key(ht_section *section, const char *name, const char *value,
                          const char *where, GError **error)
{
    ht_key *key = ht_section_add(section, name, value, where, error);
    if (key)
        key->typed = true;
    return key != NULL;
}

static bool add_typed_keys(ht_section *section, const char *text, GError **error)
{
    while (*text) {
        g_autofree char *name = g_strndup(text, ht_identifier_length(text));
        text = after_key(text);
        g_autofree char *value = take_value(&text, section->where, error);
        if (!value || !add_typed_key(section, name, value, section->where, error))
            return false;
    }
    return true;
}

static ht_section *parse_step(const char *text, const char *where, GError **error)
{
    const char *keys = after_key(text) ? text : next_key(text);
    g_autofree char *head = g_strstrip(g_strndup(text, (size_t)(keys - text)));
    g_autofree char *lower = g_ascii_strdown(head, -1);
    bool is_path = g_str_has_suffix(head, ".cl");
    bool has_blank =
        strpbrk(head, " \t\n") && ht_section_role(lower) != HT_ROLE_OUTPUT && !names_table(lower);
    if (!*head || (has_blank && !is_path)) {
        g_autofree char *shown = ht_text_excerpt(text);
        ht_refuse(error, where, "'%s' is not a step; write 'FILTER KEY=VALUE KEY=VALUE'", shown);
        return NULL;
    }
    g_autofree char *title = is_path ? g_path_get_basename(head) : g_strdup(head);
    if (is_path)
        title[strlen(title) - strlen(".cl")] = '\0';
    g_autoptr(ht_section) section = ht_section_new(title, where, error);
    if (!section || (is_path && !add_typed_key(section, "filter", head, where, error)) ||
        !add_typed_keys(section, keys, error))
        return NULL;
    return g_steal_pointer(&section);
}

/* Moves the keys of `from` into `to`, where they replace those of the same name. */
static void merge_keys(ht_section *to, ht_section *from)
{
    while (from->keys->len > 0) {
        ht_key *key = g_ptr_array_steal_index(from->keys, 0);
        g_ptr_array_remove(to->keys, ht_section_find(to, key->name));
        g_ptr_array_add(to->keys, key);
    }
}

/* A filter's second use is named FILTER_2. */
static bool rename_repeat(const ht_script *script, ht_section *section, GError **error)
{
    const ht_key *filter = ht_section_find(section, "filter");
    if (filter ? !g_str_has_suffix(filter->value, ".cl") : !!ht_section_find(section, "file"))
        return ht_refuse(error, section->where, "duplicate step '%s'; give it another name",
                         section->title);
    if (!filter && !add_typed_key(section, "filter", section->name, section->where, error))
        return false;
    g_autofree char *stem = g_steal_pointer(&section->name);
    for (int use = 2; !section->name || ht_ini_find(script->sections, section->name); use++) {
        g_free(section->name);
        section->name = g_strdup_printf("%s_%d", stem, use);
    }
    g_free(section->title);
    section->title = g_strdup(section->name);
    return true;
}

bool ht_script_add(ht_script *script, const char *step, GError **error)
{
    if (!check_length(step, error))
        return false;
    g_autofree char *where = g_strdup_printf("added step #%d", script->added + 1);
    g_autofree char *text = g_strstrip(ht_text_clean(step));
    g_autoptr(ht_section) section = parse_step(text, where, error);
    if (!section)
        return false;

    ht_section *same = ht_ini_find(script->sections, section->name);
    if (same && (ht_section_role(same->name) != HT_ROLE_STEP ||
                 (ht_section_is_table(same) && ht_section_is_table(section))))
        merge_keys(same, section);
    else if (!same || rename_repeat(script, section, error))
        g_ptr_array_add(script->sections, g_steal_pointer(&section));
    else
        return false;
    script->added++;
    return true;
}

/* The step's file is never read, since a port takes its place. */
bool ht_script_add_input(ht_script *script, const char *name, GError **error)
{
    g_autofree char *where = g_strdup_printf("the input `%s`", name);
    g_autoptr(ht_section) added = ht_section_new(name, where, error);
    if (!added)
        return false;
    ht_section *section = ht_ini_find(script->sections, added->name);
    if (section && ht_section_find(section, "file"))
        return true;
    if (section || ht_section_role(added->name) != HT_ROLE_STEP)
        return ht_refuse(error, where, "the pipeline's [%s] reads no file; choose another name",
                         added->name);
    ht_section_add(added, "file", "(given by the caller)", where, NULL);
    g_ptr_array_add(script->sections, g_steal_pointer(&added));
    return true;
}

/* ---- Overrides ---- */

static void refuse_target(const ht_script *script, const ht_section *target, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < script->sections->len; i++)
        g_ptr_array_add(names, ((ht_section *)script->sections->pdata[i])->name);
    static const char *const implied[] = {"pipeline", "source", "output"};
    for (size_t i = 0; i < G_N_ELEMENTS(implied); i++)
        if (!ht_ini_find(script->sections, implied[i]))
            g_ptr_array_add(names, (char *)implied[i]);
    g_autofree char *hint = ht_names_hint(target->name, names);
    ht_refuse(error, target->where, "unknown step '%s'; %s", target->title, hint);
}

/* `change` is a section with the one key to set. Returns the section that now holds the key. */
static ht_section *apply_change(ht_script *script, ht_section *change, GError **error)
{
    ht_section *target = ht_ini_find(script->sections, change->name);
    if (!target && (ht_section_role(change->name) == HT_ROLE_STEP || strchr(change->name, ' '))) {
        refuse_target(script, change, error);
        return NULL;
    }
    if (!target) {
        target = ht_section_new(change->name, change->where, NULL);
        g_ptr_array_add(script->sections, target);
    }
    merge_keys(target, change);
    return target;
}

const ht_section *ht_script_assign(ht_script *script, const char *assignment, const char *kind,
                                   GError **error)
{
    if (!check_length(assignment, error))
        return NULL;
    g_autofree char *text = g_strstrip(ht_text_clean(assignment));
    char *value = text;
    char *step = g_strchomp(strsep(&value, "="));
    g_autofree char *shown = ht_text_excerpt(step);
    g_autofree char *where = g_strdup_printf("%s `%s`", kind, shown);
    char *dot = strrchr(step, '.');
    if (!value || !dot || dot == step || !dot[1]) {
        ht_refuse(error, where, "write STEP.KEY=VALUE, as in output.compression=zstd");
        return NULL;
    }
    *dot = '\0';
    if (g_ascii_strncasecmp(step, "output.", strlen("output.")) == 0)
        step[strlen("output")] = ' ';

    const char *rest = "";
    g_autofree char *quoted = ht_text_unquote(g_strstrip(value), &rest);
    g_autoptr(ht_section) change = ht_section_new(step, where, error);
    const char *unquoted = quoted && !*rest ? g_strstrip(quoted) : value;
    if (!change || !add_typed_key(change, dot + 1, unquoted, where, error))
        return NULL;
    return apply_change(script, change, error);
}

bool ht_script_set(ht_script *script, const char *assignment, GError **error)
{
    return ht_script_assign(script, assignment, "override", error) != NULL;
}
