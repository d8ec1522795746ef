/* Searches a kernel's source for words, to find out which parts of the dialect it uses. */
#ifndef HT_TEXT_CODE_H
#define HT_TEXT_CODE_H

#include <glib.h>
#include <stdbool.h>

static inline bool ht_code_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Returns the text from `start` up to `end` without its comments, for the caller to free. */
char *ht_code_without_comments(const char *start, const char *end);

/* Finds the next whole `word` at or after `at`, which points into `code`. Returns the text that
 * follows the word, or NULL. */
const char *ht_code_after_word(const char *code, const char *at, const char *word);

static inline bool ht_code_mentions(const char *code, const char *word)
{
    return ht_code_after_word(code, code, word) != NULL;
}

/* Whether a source that starts with a #line directive uses any of `words`, which end with NULL. */
bool ht_source_mentions(const char *source, const char *const *words);

#endif
