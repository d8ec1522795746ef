/* Nothing marks the end of a URL in a text, and the URL that most needs a message is a mistyped
 * one. So these rules also cover a space in the path or the query and a slash in the password, and
 * they would sooner drop too much than too little. */
#include "base/secrets.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* GDAL's name for a URL with options, as in /vsicurl?cookie=...&url=https%3A%2F%2Fhost%2Fa.tif. */
#define WITH_OPTIONS "/vsicurl?"

/* A brace closes a URL in GDAL's /vsizip/{URL}/member. A backslash starts an escape of JSON, unless
 * it is left over from a shell, as in ?a=1\&b=2. */
static bool ends_word(const char *at)
{
    return !*at || g_ascii_isspace(*at) || strchr("\"<>}", *at) ||
           (at[0] == '\\' && at[1] && strchr("\"nrt", at[1]));
}

static const char *word_end(const char *at)
{
    while (!ends_word(at))
        at += at[0] == '\\' && at[1] == '\\' ? 2 : 1;
    return at;
}

static bool has(const char *start, const char *end, char wanted)
{
    return memchr(start, wanted, end - start) != NULL;
}

/* The sentence's own punctuation after a query is not part of it. */
static const char *query_end(const char *query)
{
    const char *end = word_end(query);
    for (const char *next; *end == ' '; end = next) {
        next = word_end(end + 1);
        if (!has(end, next, '&') || !has(end, next, '=') || has(end, next, '?'))
            break;
    }
    while (end > query + 1 && strchr(":;,.)]'`", end[-1]))
        end--;
    return end;
}

/* `start` follows the "://". An @ after the first slash belongs to the path, as in host:80/a@2.tif,
 * unless what looks like a port is no number, as in me:pass/word@host. */
static const char *skip_user(const char *start)
{
    const char *end = word_end(start), *host = start, *at = start;
    for (; at < end && !strchr("/?#", *at); at++)
        if (*at == '@')
            host = at + 1;
    const char *colon = *host == '[' ? NULL : memchr(host, ':', at - host);
    const char *later = memchr(at, '@', end - at);
    return colon && later && colon + 1 + strspn(colon + 1, "0123456789") < at ? later + 1 : host;
}

/* Adds the `url` option alone, decoded, and returns the end of the options. */
static const char *add_url_option(GString *to, const char *query)
{
    const char *end = query_end(query);
    g_string_append(to, "/vsicurl/");
    for (const char *at = query; at < end; at++) {
        if (!strchr("?&", *at) || !g_str_has_prefix(at + 1, "url="))
            continue;
        const char *url = at + strlen("&url="), *next = memchr(url, '&', end - url);
        g_autofree char *plain = g_uri_unescape_segment(url, next ? next : end, "\"\\\n");
        const char *scheme = plain ? strstr(plain, "://") : NULL;
        if (scheme) {
            const char *host = skip_user(scheme + 3);
            g_string_append_len(to, plain, scheme + 3 - plain);
            g_string_append_len(to, host, (gssize)strcspn(host, "?#"));
        }
        break;
    }
    return end;
}

char *ht_without_secrets(const char *text)
{
    if (!strstr(text, "://") && !strstr(text, WITH_OPTIONS))
        return g_strdup(text);
    GString *clean = g_string_new(NULL);
    enum { OUTSIDE, IN_URL, AFTER_URL } place = OUTSIDE;
    for (const char *at = text; *at;) {
        if (g_str_has_prefix(at, WITH_OPTIONS)) {
            at = add_url_option(clean, strchr(at, '?'));
        } else if (g_str_has_prefix(at, "://")) {
            g_string_append(clean, "://");
            at = skip_user(at + 3);
            place = IN_URL;
        } else if (place == IN_URL
                       ? *at == '?' || *at == '#'
                       : place == AFTER_URL && *at == '?' && has(at, word_end(at), '=')) {
            at = query_end(at);
        } else {
            /* A brace may be that of a pattern, as in https://host/{stem}.tif?sig=1. */
            if (place != OUTSIDE && *at != '}' && ends_word(at))
                place = *at == ' ' ? AFTER_URL : OUTSIDE;
            g_string_append_c(clean, *at++);
        }
    }
    return g_string_free(clean, FALSE);
}
