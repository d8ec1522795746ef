/* Splits a kernel source at its `//! [pass NAME]` lines, and searches the text for a few words. It
 * does not parse OpenCL C: the device's compiler does that, and its errors name the author's file.
 * */
#include "graph/body.h"

#include <string.h>

#include "base/hash.h"
#include "text/code.h"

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

/* If the line at `at` is `//! [pass NAME]`, stores the name's extent. */
static bool is_marker(const char *at, span *name)
{
    at = skip_blanks(at);
    if (!g_str_has_prefix(at, "//!"))
        return false;
    at = skip_blanks(at + 3);
    if (g_ascii_strncasecmp(at, "[pass", 5) != 0 || ht_code_in_word(at[5]))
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

static bool returns_value(const char *code)
{
    for (const char *at = code; (at = ht_code_after_word(code, at, "return"));)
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
        for (word = skip_blanks(skip_blanks(word + 1) + strlen("define")); ht_code_in_word(*word);
             word++)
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
        while (start > at && ht_code_in_word(start[-1]))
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

    g_autofree char *shared_code = ht_code_without_comments(shared.start, shared.end);
    g_autofree char *code = ht_code_without_comments(text.start, text.end);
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
        .any_band = ht_code_mentions(code, "in_any") || ht_code_mentions(shared_code, "in_any") ||
                    ht_code_mentions(code, "ht_in") || ht_code_mentions(shared_code, "ht_in"),
        .scratch = ht_code_mentions(code, "scratch") || ht_code_mentions(shared_code, "scratch"),
    };
    return true;
}

static bool body_mentions(const ht_body *body, const char *const *words)
{
    return ht_source_mentions(body->text, words) || ht_source_mentions(body->shared, words);
}

unsigned ht_body_position_axes(const ht_body *body)
{
    static const char *const words[][3] = {{"x", "xs"}, {"y"}, {"z"}, {"t"}};
    unsigned axes = 0;
    for (size_t axis = 0; axis < G_N_ELEMENTS(words); axis++)
        axes |= (unsigned)body_mentions(body, words[axis]) << axis;
    return axes;
}

bool ht_body_may_put(const ht_body *body)
{
    return body_mentions(body, (const char *[]){"put", "put_band", "ht_put_plane", NULL});
}

int ht_body_number(const ht_body *body)
{
    return (int)(ht_hash_long_text(body->text) >> 8) + 1;
}

char *ht_body_file(const ht_body *body)
{
    const char *start = body->text + strcspn(body->text, "\"\n");
    g_autofree char *quoted = g_strndup(start, strcspn(start, "\n"));
    return g_strcompress(g_strstrip(g_strdelimit(quoted, "\"", ' ')));
}
