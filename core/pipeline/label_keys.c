/* A palette is cut into entries at commas, semicolons and line breaks, and each entry into words.
 * So it may be typed on one line, or pasted from a GIS's colour file. */
#include "pipeline/label_keys.h"

#include <string.h>

#include "text/words.h"

#define BLANKS " \t"

/* ---- Texts ---- */

/* Reads one text, and moves past the separator after it. Sets *quoted if it was in quotes. */
static char *take_text(const char **at, bool *quoted)
{
    const char *start = *at + strspn(*at, BLANKS), *end = NULL;
    char *text = ht_text_unquote(start, &end);
    *quoted = text && strspn(end, BLANKS) == strcspn(end, ",\n");
    if (!*quoted) {
        g_free(text);
        end = start + strcspn(start, ",\n");
        text = g_strchomp(g_strndup(start, end - start));
    }
    end += strspn(end, BLANKS);
    *at = end + (*end != '\0');
    return text;
}

bool ht_text_list_parse(const ht_key *key, ht_text_list *list, GError **error)
{
    GPtrArray *texts = g_ptr_array_new();
    for (const char *at = key->value; *at;) {
        bool quoted;
        g_autofree char *text = take_text(&at, &quoted);
        if (*text || quoted)
            g_ptr_array_add(texts, *text ? g_steal_pointer(&text) : NULL);
    }
    list->count = (int)texts->len;
    list->texts = (char **)g_ptr_array_free(texts, FALSE);
    return list->count > 0 ||
           ht_refuse(error, key->where, "%s has no value; give one or remove the key", key->name);
}

void ht_text_list_clear(ht_text_list *list)
{
    for (int i = 0; i < list->count; i++)
        g_free(list->texts[i]);
    g_free(list->texts);
}

/* ---- Palettes ---- */

static bool read_number(const char *word, int most, int *number)
{
    guint64 value = 0;
    bool good = word && g_ascii_string_to_unsigned(word, 10, 0, most, &value, NULL);
    *number = (int)value;
    return good;
}

/* The names are those of a microscope's channels, so green is pure, unlike that of CSS. */
static bool read_colour(const char *word, uint8_t colour[3])
{
    static const char *const named[][2] = {
        {"black", "#000"},  {"white", "#fff"},  {"gray", "#808080"}, {"grey", "#808080"},
        {"red", "#f00"},    {"green", "#0f0"},  {"blue", "#00f"},    {"cyan", "#0ff"},
        {"yellow", "#ff0"}, {"magenta", "#f0f"}};
    for (size_t i = 0; word && i < G_N_ELEMENTS(named); i++)
        if (g_ascii_strcasecmp(word, named[i][0]) == 0)
            word = named[i][1];
    size_t digits = word && *word == '#' ? strspn(word + 1, "0123456789abcdefABCDEF") : 0;
    if ((digits != 3 && digits != 6) || word[1 + digits])
        return false;
    for (size_t i = 0, width = digits / 3; i < 3; i++)
        colour[i] = 16 * g_ascii_xdigit_value(word[1 + i * width]) +
                    g_ascii_xdigit_value(word[(i + 1) * width]);
    return true;
}

/* Red, green and blue as the last words of an entry, or followed by an opaque alpha. */
static bool read_components(char *const *words, uint8_t colour[3])
{
    for (int i = 0, number; i < 3; i++) {
        if (!read_number(words[i], UINT8_MAX, &number))
            return false;
        colour[i] = (uint8_t)number;
    }
    return !words[3] || (g_str_equal(words[3], "255") && !words[4]);
}

static bool read_entries(const char *text, GArray *entries, bool *numbered)
{
    g_auto(GStrv) parts = g_strsplit_set(text, BLANKS ":=", -1);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_ptr_array_add(words, *part);
    g_ptr_array_add(words, NULL);
    for (char **word = (char **)words->pdata; *word; word++) {
        ht_palette_entry entry;
        bool has_value = read_number(*word, UINT16_MAX, &entry.value);
        *numbered = entries->len ? *numbered : has_value;
        entry.value = has_value ? entry.value : (int)entries->len;
        word += has_value;
        bool in_numbers = has_value && read_components(word, entry.colour);
        if (has_value != *numbered || entry.value > UINT16_MAX ||
            !(in_numbers || read_colour(*word, entry.colour)))
            return false;
        g_array_append_val(entries, entry);
        if (in_numbers)
            break;
    }
    return true;
}

static bool check_values(const ht_key *key, const ht_palette_list *list, GError **error)
{
    g_autofree bool *taken = g_new0(bool, UINT16_MAX + 1);
    for (int i = 0; i < list->count; i++) {
        int value = list->entries[i].value;
        if (taken[value])
            return ht_refuse(error, key->where, "palette has two colours for %d; keep one", value);
        taken[value] = true;
    }
    return list->count > 0 ||
           ht_refuse(error, key->where, "palette has no value; give one or remove the key");
}

bool ht_palette_list_parse(const ht_key *key, ht_palette_list *list, GError **error)
{
    g_auto(GStrv) texts = g_strsplit_set(key->value, ",;\n", -1);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(ht_palette_entry));
    for (char **text = texts; *text; text++) {
        if (read_entries(*text, entries, &list->numbered))
            continue;
        g_autofree char *shown = ht_text_excerpt(g_strstrip(*text));
        return ht_refuse(error, key->where,
                         "'%s' in palette is not understood; write all colours alone, as #2e7d32 "
                         "or red, or each after a value from 0 to 65535, as 10: #2e7d32",
                         shown);
    }
    list->count = (int)entries->len;
    list->entries = g_array_steal(entries, NULL);
    return check_values(key, list, error);
}
