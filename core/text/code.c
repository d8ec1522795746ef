/* These searches do not parse OpenCL C. They remove comments and then look for whole words, so a
 * word in a disabled #if branch still counts. */
#include "text/code.h"

#include <string.h>

char *ht_code_without_comments(const char *start, const char *end)
{
    GString *code = g_string_sized_new(end - start);
    for (const char *at = start; at < end;) {
        const char *slash = memchr(at + 1, '/', end - at - 1);
        const char *next = slash ? slash : end;
        if (at[0] == '/' && at[1] == '/') {
            next = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            const char *close = strstr(at + 2, "*/");
            next = close ? close + 2 : end;
        } else {
            g_string_append_len(code, at, next - at);
        }
        at = next;
    }
    return g_string_free(code, FALSE);
}

const char *ht_code_after_word(const char *code, const char *at, const char *word)
{
    for (size_t length = strlen(word); (at = strstr(at, word)); at += length)
        if ((at == code || !ht_code_in_word(at[-1])) && !ht_code_in_word(at[length]))
            return at + length;
    return NULL;
}

bool ht_source_mentions(const char *source, const char *const *words)
{
    g_autofree char *code = ht_code_without_comments(strchrnul(source, '\n'), strchr(source, '\0'));
    for (; *words; words++)
        if (ht_code_mentions(code, *words))
            return true;
    return false;
}
