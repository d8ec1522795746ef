/* Puts the command's flags into the library's messages, which name options and never flags. */
#ifndef HT_CLI_FLAGS_H
#define HT_CLI_FLAGS_H

/* Returns a copy of `text`, for the caller to free, with these phrases replaced:
 *
 *     the `tmp_dir` option           --tmp-dir       (and so for every option)
 *     added step #2:                 -e 2:
 *     override `gaussian.sigma`:     --set gaussian.sigma:
 *     sweep `gaussian.sigma`:        --sweep gaussian.sigma:
 *
 * The last three are the places that messages start with, and may also end in a parenthesis. The
 * punctuation keeps all of them from matching a path or a formula that a message quotes. `text`
 * need not be UTF-8. */
char *flags_name(const char *text);

/* The same for a JSON report that holds messages. It takes over `report`, which may be NULL. Do
 * not use it on a report that quotes a file's metadata or a filter's help. */
char *flags_name_in_report(char *report);

#endif
