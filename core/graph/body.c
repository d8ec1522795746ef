#include "graph/body.h"

#include <string.h>

typedef struct span {
    const char *start, *end;
    int line;
} span;

static const char *next_line(const char *at)
{
    at = strchrnul(at, '\n');
    return *at ? at + 1 : at;
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static bool in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* If the line at `at` is `//! [pass NAME]`, stores the name's extent. */
static bool is_marker(const char *at, span *name)
{
    at = skip_blanks(at);
    if (!g_str_has_prefix(at, "//!"))
        return false;
    at = skip_blanks(at + 3);
    if (g_ascii_strncasecmp(at, "[pass", 5) != 0 || in_word(at[5]))
        return false;
    name->start = skip_blanks(at + 5);
    name->end = name->start + strcspn(name->start, "] \t\n");
    return true;
}

static bool is_named(const span *found, const char *name)
{
    size_t length = found->end - found->start;
    return !name || (strlen(name) == length && !g_ascii_strncasecmp(found->start, name, length));
}

static bool split(span source, const char *name, span *shared, span *text)
{
    *shared = (span){source.start, NULL, source.line};
    *text = (span){0};
    int line = source.line;
    for (const char *at = source.start; *at && !text->end; at = next_line(at), line++) {
        span found;
        if (!is_marker(at, &found))
            continue;
        if (!shared->end)
            shared->end = at;
        if (text->start)
            text->end = at;
        else if (is_named(&found, name))
            *text = (span){next_line(at), NULL, line + 1};
    }
    if (!shared->end) {
        shared->end = source.start;
        *text = source;
    }
    if (!text->end)
        text->end = source.end;
    return text->start != NULL;
}

static char *without_comments(const span *text)
{
    GString *code = g_string_sized_new(text->end - text->start);
    for (const char *at = text->start; at < text->end;) {
        const char *slash = memchr(at + 1, '/', text->end - at - 1);
        const char *next = slash ? slash : text->end;
        if (at[0] == '/' && at[1] == '/') {
            next = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            next = close ? close + 2 : text->end;
        } else {
            g_string_append_len(code, at, next - at);
        }
        at = next;
    }
    return g_string_free(code, FALSE);
}

/* The text just after the next `word` at or after `at`, which lies in `code`. */
static const char *after_word(const char *code, const char *at, const char *word)
{
    for (size_t length = strlen(word); (at = strstr(at, word)); at += length)
        if ((at == code || !in_word(at[-1])) && !in_word(at[length]))
            return at + length;
    return NULL;
}

static bool mentions(const char *code, const char *word)
{
    return after_word(code, code, word) != NULL;
}

static bool returns_value(const char *code)
{
    for (const char *at = code; (at = after_word(code, at, "return"));)
        if (at[strspn(at, " \t\r\n")] != ';')
            return true;
    return false;
}

static void list_macros(GString *list, const char *code)
{
    for (const char *at = code; *at; at = next_line(at)) {
        const char *word = skip_blanks(at);
        if (*word != '#' || !g_str_has_prefix(skip_blanks(word + 1), "define"))
            continue;
        for (word = skip_blanks(skip_blanks(word + 1) + strlen("define")); in_word(*word); word++)
            g_string_append_c(list, *word);
        g_string_append_c(list, ' ');
    }
}

static void list_functions(GString *list, const char *code)
{
    for (const char *at = code; *at; at = next_line(at)) {
        if (!g_str_has_prefix(at, "static"))
            continue;
        const char *end = at + strcspn(at, "([=;");
        while (*end == '(' && end[1] == '(' && strstr(end, "))")) {
            /* That was __attribute__, and the name is still to come. */
            end = strstr(end, "))");
            end += strcspn(end, "([=;");
        }
        while (g_ascii_isspace(end[-1]))
            end--;
        const char *start = end;
        while (start > at && in_word(start[-1]))
            start--;
        g_string_append_printf(list, "%.*s ", (int)(end - start), start);
    }
}

static const char *keep(GPtrArray *owner, char *text)
{
    g_ptr_array_add(owner, text);
    return text;
}

static char *located(const span *text, const char *quoted_file)
{
    GString *code = g_string_new("");
    g_string_printf(code, "#line %d %s\n", text->line, quoted_file);
    g_string_append_len(code, text->start, text->end - text->start);
    return g_string_free(g_string_append_c(code, '\n'), FALSE);
}

/* Takes a leading #line directive off `source`, and returns the quoted name of its file. */
static char *take_file_name(span *source, const char *label)
{
    if (!g_str_has_prefix(source->start, "#line ")) {
        g_autofree char *escaped = g_strescape(label, NULL);
        return g_strdup_printf("\"%s\"", escaped);
    }
    char *name;
    source->line = (int)g_ascii_strtoll(source->start + strlen("#line "), &name, 10);
    source->start = next_line(source->start);
    return g_strstrip(g_strndup(name, strcspn(name, "\n")));
}

bool ht_body_find(ht_body *body, const char *source, const char *name, const char *label,
                  GPtrArray *owner)
{
    span all = {source, source + strlen(source), 1}, shared, text;
    g_autofree char *file = take_file_name(&all, label);
    if (!split(all, name, &shared, &text))
        return false;

    g_autofree char *shared_code = without_comments(&shared), *code = without_comments(&text);
    GString *macros = g_string_new(""), *functions = g_string_new("");
    list_macros(macros, shared_code);
    list_macros(macros, code);
    list_functions(functions, shared_code);
    *body = (ht_body){
        .shared = keep(owner, located(&shared, file)),
        .text = keep(owner, located(&text, file)),
        .macros = keep(owner, g_string_free(macros, FALSE)),
        .functions = keep(owner, g_string_free(functions, FALSE)),
        .returns = returns_value(code),
        .any_band = mentions(code, "in_any") || mentions(shared_code, "in_any"),
        .scratch = mentions(code, "scratch") || mentions(shared_code, "scratch"),
    };
    return true;
}

static bool mentions_position(const char *text)
{
    static const char *const names[] = {"x", "xs", "y", "z", "t"};
    g_autofree char *code = without_comments(&(span){next_line(text), strchr(text, '\0'), 0});
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (mentions(code, names[i]))
            return true;
    return false;
}

bool ht_body_may_use_position(const ht_body *body)
{
    return mentions_position(body->text) || mentions_position(body->shared);
}
