/* inih splits keys from values and finds malformed lines. But it has no line numbers, no quotes and
 * no empty sections, and its buffers are short. So read_line handles section headers and
 * continuation lines itself, and gives inih only the lines that should hold a key. Values are then
 * taken from the whole line, not from inih's buffer. */
#include "text/ini.h"

#include <ini.h>
#include <string.h>

#include "text/words.h"

enum { MAX_KEYS = 256, MAX_NAME = 1000, TAB_WIDTH = 8 };

typedef struct parser {
    const char *origin;
    char *rest; /* the lines not yet read */
    char *line; /* without its indentation */
    int number, indent;
    bool unclaimed; /* inih has the line, and has not reported a key on it */

    GPtrArray *sections;
    GHashTable *by_name;
    ht_section *section;

    ht_key *key; /* the last key, whose value may continue on the next line */
    GString *value;
    int key_indent;
    char delimiter;
    bool quoted; /* one of the value's lines was in quotes */

    GError *error;
} parser;

bool ht_refuse(GError **error, const char *where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return ht_fail(error, HT_REFUSED, "%s: %s", where, cause);
}

/* ---- Sections and keys ---- */

static void key_free(void *data)
{
    ht_key *key = data;
    g_free(key->name);
    g_free(key->value);
    g_free(key->where);
    g_free(key->comment);
    g_free(key);
}

void ht_section_free(ht_section *section)
{
    g_free(section->name);
    g_free(section->title);
    g_free(section->where);
    g_ptr_array_unref(section->keys);
    g_free(section);
}

static bool check_utf8(const char *text, const char *where, GError **error)
{
    if (g_utf8_validate(text, -1, NULL))
        return true;
    g_autofree char *shown = ht_text_excerpt(text);
    return ht_refuse(error, where, "'%s' is not UTF-8; save the text as UTF-8", shown);
}

static bool check_title(const char *title, const char *where, GError **error)
{
    if (!check_utf8(title, where, error))
        return false;
    if (!*title || strlen(title) > MAX_NAME)
        return ht_refuse(error, where, "a section needs a name, of up to %d bytes", MAX_NAME);
    const char *bad = strpbrk(title, "[],=;#\"\n");
    return !bad || ht_refuse(error, where, "the name '%s' cannot hold '%c'", title, *bad);
}

ht_section *ht_section_new(const char *title, const char *where, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(title));
    if (!check_title(trimmed, where, error))
        return NULL;
    ht_section *section = g_new(ht_section, 1);
    *section = (ht_section){.name = ht_name_fold(trimmed),
                            .title = g_strdup(trimmed),
                            .where = g_strdup(where),
                            .keys = g_ptr_array_new_with_free_func(key_free)};
    return section;
}

ht_section *ht_ini_find(const GPtrArray *sections, const char *name)
{
    for (guint i = 0; i < sections->len; i++)
        if (g_str_equal(((ht_section *)sections->pdata[i])->name, name))
            return sections->pdata[i];
    return NULL;
}

ht_key *ht_section_find(const ht_section *section, const char *name)
{
    for (guint i = 0; i < section->keys->len; i++)
        if (g_str_equal(((ht_key *)section->keys->pdata[i])->name, name))
            return section->keys->pdata[i];
    return NULL;
}

ht_key *ht_section_add(ht_section *section, const char *name, const char *value, const char *where,
                       GError **error)
{
    if (!check_utf8(name, where, error) || !check_utf8(value, where, error))
        return NULL;
    g_autofree char *folded = ht_name_fold(name);
    const ht_key *first = ht_section_find(section, folded);
    if (first) {
        ht_refuse(error, where, "duplicate key '%s' in [%s], first set at %s; keep one", folded,
                  section->title, first->where);
        return NULL;
    }
    if (section->keys->len == MAX_KEYS) {
        ht_refuse(error, where, "[%s] is over the limit of %d keys", section->title, MAX_KEYS);
        return NULL;
    }
    ht_key *key = g_new(ht_key, 1);
    *key = (ht_key){
        .name = g_steal_pointer(&folded), .value = g_strdup(value), .where = g_strdup(where)};
    g_ptr_array_add(section->keys, key);
    return key;
}

/* ---- Values ---- */

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static bool ends_line(const char *text)
{
    text = skip_blanks(text);
    return !*text || *text == ';' || *text == '#';
}

static const char *find_comment(const char *text)
{
    const char *at = text;
    for (; *at; at++) {
        bool marked = *at == ';' || (*at == '#' && (!at[1] || strchr(" \t#", at[1])));
        if (marked && (at == text || g_ascii_isspace(at[-1])))
            break;
    }
    return at;
}

static void add_value_line(parser *self, const char *text)
{
    text = skip_blanks(text);
    const char *rest = NULL;
    g_autofree char *part = ht_text_unquote(text, &rest);
    if (part && ends_line(rest)) {
        self->quoted = true;
    } else {
        const char *comment = find_comment(part ? rest : text);
        g_free(part);
        part = g_strchomp(g_strndup(text, (size_t)(comment - text)));
        if (*comment == ';' && self->value->len == 0 && !self->key->comment)
            self->key->comment = g_strdup(comment + 1);
    }
    if (self->value->len > 0)
        g_string_append_c(self->value, '\n');
    g_string_append(self->value, part);
}

static void finish_key(parser *self)
{
    ht_key *key = g_steal_pointer(&self->key);
    if (!key || self->error || !check_utf8(self->value->str, key->where, &self->error))
        return;
    /* A quote may span the lines. */
    const char *rest = "";
    g_autofree char *whole = self->quoted ? NULL : ht_text_unquote(self->value->str, &rest);
    g_free(key->value);
    key->value = g_strstrip(g_strdup(whole && !*rest ? whole : self->value->str));
}

/* ---- Lines ---- */

static char *place(const parser *self)
{
    return g_strdup_printf("%s:%d", self->origin, self->number);
}

static bool next_line(parser *self)
{
    char *line = strsep(&self->rest, "\n");
    if (!line)
        return false;
    self->number++;
    for (self->indent = 0; *line == ' ' || *line == '\t'; line++)
        self->indent += *line == ' ' ? 1 : TAB_WIDTH - self->indent % TAB_WIDTH;
    self->line = line;
    return true;
}

static bool is_colour(const char *text)
{
    size_t digits = *text == '#' ? strspn(text + 1, "0123456789abcdefABCDEF") : 0;
    return digits == 6 && (!text[7] || strchr(" \t,", text[7]));
}

/* A line that is indented deeper than the last key continues its value, unless it is plainly a
 * section header or a key that was indented by mistake. */
static bool continues_value(const parser *self)
{
    const char *line = self->line;
    if (!self->key || self->indent <= self->key_indent || (ends_line(line) && !is_colour(line)))
        return false;
    if (*line == '[') {
        const char *end = strchr(line, ']');
        return !end || !ends_line(end + 1) || !ht_identifier_length(skip_blanks(line + 1));
    }
    size_t length = ht_identifier_length(line);
    const char *after = skip_blanks(line + length);
    bool is_prose =
        g_str_equal(self->key->name, "description") || g_str_equal(self->key->name, "help");
    bool is_key =
        (after[0] == '=' && after[1] != '=') || (self->delimiter == ':' && line[length] == ':');
    return is_prose || length == 0 || !is_key;
}

static bool open_section(parser *self)
{
    g_autofree char *where = place(self);
    char *end = strchr(self->line, ']');
    if (!end)
        return ht_refuse(&self->error, where, "this section's name has no closing ']'");
    if (!ends_line(end + 1))
        return ht_refuse(&self->error, where, "text follows ']'; give each key its own line");
    *end = '\0';
    self->section = ht_section_new(self->line + 1, where, &self->error);
    if (!self->section)
        return false;
    g_ptr_array_add(self->sections, self->section);

    const ht_section *first = g_hash_table_lookup(self->by_name, self->section->name);
    if (first)
        return ht_refuse(&self->error, where,
                         "duplicate section [%s], first at %s; merge them, or give this one "
                         "another name and, if it is a step, a 'filter =' line",
                         self->section->title, first->where);
    return g_hash_table_insert(self->by_name, self->section->name, self->section);
}

static void refuse_line(parser *self)
{
    g_autofree char *where = place(self);
    g_autofree char *shown = ht_text_excerpt(self->line);
    ht_refuse(&self->error, where, "'%s' is neither '[section]' nor 'key = value'; %s", shown,
              self->key ? "to carry a value on, indent the line deeper than its key"
                        : "a comment starts with ';' or '#'");
}

static char *read_line(char *buffer, int size, void *user)
{
    parser *self = user;
    if (self->unclaimed && !self->error)
        refuse_line(self);
    while (!self->error && next_line(self)) {
        if (continues_value(self)) {
            add_value_line(self, self->line);
        } else if (*self->line == '[') {
            finish_key(self);
            if (!self->error)
                open_section(self);
        } else if (!ends_line(self->line)) {
            g_strlcpy(buffer, self->line, (size_t)size);
            self->unclaimed = true;
            return buffer;
        }
    }
    return NULL;
}

static int take_key(void *user, const char *section G_GNUC_UNUSED, const char *name,
                    const char *value G_GNUC_UNUSED)
{
    parser *self = user;
    const char *delimiter = strpbrk(self->line, "=:");
    if (!*name || !delimiter)
        return 0;
    self->unclaimed = false;
    finish_key(self);
    if (self->error)
        return 0;

    g_autofree char *where = place(self);
    if (!self->section) {
        g_autofree char *shown = ht_text_excerpt(name);
        return ht_refuse(&self->error, where, "'%s' is in no section; put a [name] line above it",
                         shown);
    }
    self->key = ht_section_add(self->section, name, "", where, &self->error);
    if (!self->key)
        return 0;
    self->key_indent = self->indent;
    self->delimiter = *delimiter;
    self->quoted = false;
    g_string_truncate(self->value, 0);
    add_value_line(self, delimiter + 1);
    return 1;
}

GPtrArray *ht_ini_parse(const char *text, const char *origin, GError **error)
{
    g_autofree char *clean = ht_text_clean(text);
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)ht_section_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) value = g_string_new(NULL);
    parser self = {
        .origin = origin, .rest = clean, .sections = sections, .by_name = by_name, .value = value};

    ini_parse_stream(read_line, &self, take_key, &self);
    finish_key(&self);
    if (self.error) {
        g_propagate_error(error, self.error);
        return NULL;
    }
    return g_steal_pointer(&sections);
}

/* ---- Writing ---- */

static void write_value_line(GString *text, const char *line, bool alone)
{
    bool plain = *line && !g_ascii_isspace(*line) && !g_ascii_isspace(line[strlen(line) - 1]) &&
                 g_ascii_isprint(*line) && !strpbrk(line, alone ? ";#\"'" : ";#\"'=[");
    g_autoptr(GString) escaped = g_string_new(line);
    g_string_replace(escaped, "\"", "\"\"", 0);
    g_string_append_printf(text, plain ? "%s\n" : "\"%s\"\n", escaped->str);
}

char *ht_ini_write(const GPtrArray *sections)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < sections->len; i++) {
        const ht_section *section = sections->pdata[i];
        g_string_append_printf(text, "%s[%s]\n", i ? "\n" : "", section->title);
        for (guint k = 0; k < section->keys->len; k++) {
            const ht_key *key = section->keys->pdata[k];
            g_autofree char *lines = g_strdup(key->value);
            g_string_append_printf(text, "%s = ", key->name);
            for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
                g_string_append(text, line == lines ? "" : "    ");
                write_value_line(text, line, line == lines && !rest);
            }
        }
    }
    return g_string_free(text, FALSE);
}
