/* Helpers for text that people type: files, names, quotes and misspellings. The caller frees
 * whatever they return. */
#ifndef HT_TEXT_WORDS_H
#define HT_TEXT_WORDS_H

#include "base/error.h"

/* Reads a file of up to 1 MiB, in UTF-8 or in UTF-16 with a byte order mark. Bytes that are not
 * UTF-8 are kept, since they do no harm in a comment. Errors are HT_REFUSED and name the file. */
char *ht_text_read(const char *path, GError **error);

enum { HT_MAX_TEXT = 1 << 20 };

/* Turns every line end into \n and unusual spaces into plain ones, and drops invisible marks. */
char *ht_text_clean(const char *text);

/* Makes text fit to quote in a message: valid UTF-8, on one line, and short. */
char *ht_text_excerpt(const char *text);

/* If `text` starts with a quoted string, returns its content and points *rest at what follows.
 * Otherwise returns NULL. A doubled quote stands for one. */
char *ht_text_unquote(const char *text, const char **rest);

/* The length of the letters, digits and underscores at `text`; 0 if they start with a digit. */
size_t ht_identifier_length(const char *text);

/* The form in which names are compared: lower case, with single spaces. `name` is UTF-8. */
char *ht_name_fold(const char *name);

/* The items of a list with commas or line breaks between them, trimmed and unquoted. */
char **ht_names_split(const char *list);

/* Joins `names` as in "a, b or c". */
char *ht_names_join(const GPtrArray *names);

/* Advice for a `word` that is none of `names`: "did you mean 'gaussian'?" or "use a, b or c". */
char *ht_names_hint(const char *word, const GPtrArray *names);

#endif
