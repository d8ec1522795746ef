/* Pipelines are written in all kinds of editors and pasted from documents and web pages. So these
 * functions accept UTF-16, curly quotes and invisible characters, and find near misses by edit
 * distance. */
#include "text/words.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { EXCERPT_LENGTH = 60, LONGEST_COMPARED = 64, MOST_LISTED = 24 };

static char *decode(const char *path, const char *bytes, size_t length, GError **error)
{
    g_autofree char *converted = NULL;
    if (g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff"))
        converted = g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, &length, NULL);
    if (converted)
        bytes = converted;
    if (strlen(bytes) == length)
        return g_strdup(bytes);
    ht_fail(error, HT_REFUSED, "%s is not UTF-8 text: it holds zero bytes; save it as UTF-8", path);
    return NULL;
}

char *ht_text_read(const char *path, GError **error)
{
    g_autofree char *bytes = g_malloc(HT_MAX_TEXT + 2);
    FILE *file = fopen(path, "rbe");
    size_t length = file ? fread(bytes, 1, HT_MAX_TEXT + 1, file) : 0;
    int problem = !file || ferror(file) ? errno : 0;
    if (file)
        (void)fclose(file);
    bytes[length] = '\0';

    if (problem)
        ht_fail(error, HT_REFUSED, "cannot read %s: %s", path, g_strerror(problem));
    else if (length > 4 && (!strcmp(bytes, "MM") || !strcmp(bytes, "II*") || !strcmp(bytes, "II+")))
        ht_fail(error, HT_REFUSED, "%s is a TIFF, not a pipeline; name the pipeline first", path);
    else if (length > HT_MAX_TEXT)
        ht_fail(error, HT_REFUSED, "%s is over the limit of 1 MiB", path);
    else
        return decode(path, bytes, length, error);
    return NULL;
}

char *ht_text_clean(const char *text)
{
    static const struct {
        const char *odd, *plain;
    } forms[] = {
        {"\r\n", "\n"},  {"\r", "\n"},    {"\f", " "},     {"\v", " "},
        {"\u00a0", " "}, {"\u2009", " "}, {"\u202f", " "}, {"\u3000", " "},
        {"\ufeff", ""},  {"\u200b", ""},  {"\x1a", ""},
    };
    GString *clean = g_string_new(NULL);
    while (*text) {
        size_t i = g_ascii_isprint(*text) ? G_N_ELEMENTS(forms) : 0;
        while (i < G_N_ELEMENTS(forms) && strncmp(text, forms[i].odd, strlen(forms[i].odd)) != 0)
            i++;
        if (i < G_N_ELEMENTS(forms)) {
            g_string_append(clean, forms[i].plain);
            text += strlen(forms[i].odd);
        } else {
            g_string_append_c(clean, *text++);
        }
    }
    return g_string_free(clean, FALSE);
}

char *ht_text_excerpt(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    if (g_utf8_strlen(valid, -1) <= EXCERPT_LENGTH)
        return g_steal_pointer(&valid);
    *g_utf8_offset_to_pointer(valid, EXCERPT_LENGTH) = '\0';
    return g_strconcat(valid, "...", NULL);
}

char *ht_text_unquote(const char *text, const char **rest)
{
    static const struct {
        const char *open, *close;
    } quotes[] = {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}, {"„", "“"}, {"”", "”"}};
    size_t i = 0;
    while (i < G_N_ELEMENTS(quotes) && strncmp(text, quotes[i].open, strlen(quotes[i].open)) != 0)
        i++;
    if (i == G_N_ELEMENTS(quotes))
        return NULL;

    size_t size = strlen(quotes[i].close);
    g_autoptr(GString) content = g_string_new(NULL);
    text += strlen(quotes[i].open);
    for (const char *end; (end = strstr(text, quotes[i].close)); text = end + 2 * size) {
        g_string_append_len(content, text, end - text);
        if (strncmp(end + size, quotes[i].close, size) != 0) {
            *rest = end + size;
            return g_strdup(content->str);
        }
        g_string_append(content, quotes[i].close);
    }
    return NULL;
}

size_t ht_identifier_length(const char *text)
{
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || text[length] == '_')
        length++;
    return g_ascii_isdigit(*text) ? 0 : length;
}

char *ht_name_fold(const char *name)
{
    /* Not g_utf8_strdown, which follows the locale. */
    char *folded = g_strstrip(g_utf8_casefold(name, -1));
    char *to = folded;
    for (const char *from = folded; *from; from++)
        if (!g_ascii_isspace(*from))
            *to++ = *from;
        else if (!g_ascii_isspace(from[1]))
            *to++ = ' ';
    *to = '\0';
    return folded;
}

char **ht_names_split(const char *list)
{
    g_auto(GStrv) items = g_strsplit_set(list, ",\n", -1);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (char **item = items; *item; item++) {
        const char *rest = "";
        g_autofree char *unquoted = ht_text_unquote(g_strstrip(*item), &rest);
        if (**item)
            g_strv_builder_add(names, unquoted && !*rest ? unquoted : *item);
    }
    return g_strv_builder_end(names);
}

/* Counts the insertions, deletions, changes and swaps of neighbours that turn one into the
 * other. */
static size_t edit_distance(const char *one, const char *other)
{
    size_t rows = strnlen(one, LONGEST_COMPARED), columns = strnlen(other, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (one[i - 1] != other[j - 1]));
            if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

char *ht_names_join(const GPtrArray *names)
{
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        if (i > 0)
            g_string_append(all, i + 1 < names->len ? ", " : " or ");
        g_string_append(all, names->pdata[i]);
    }
    return g_string_free(all, FALSE);
}

char *ht_names_hint(const char *word, const GPtrArray *names)
{
    if (names->len == 0)
        return g_strdup("there are none");
    g_autofree char *lower = g_ascii_strdown(word, -1);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        size_t distance = edit_distance(lower, name);
        if (MIN(strlen(lower), strlen(name)) > 2 && (strstr(lower, name) || strstr(name, lower)))
            distance = MIN(distance, 2);
        if (distance < least) {
            least = distance;
            nearest = name;
        }
    }
    if (least < strlen(lower) && least <= (strlen(lower) + 2) / 3 + (strlen(lower) > 2))
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (names->len > MOST_LISTED)
        return g_strdup_printf("the nearest is '%s'", nearest);
    g_autofree char *all = ht_names_join(names);
    return g_strconcat("use ", all, NULL);
}
