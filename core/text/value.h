/* The values of typed parameters, from text. Errors are HT_REFUSED. */
#ifndef HT_TEXT_VALUE_H
#define HT_TEXT_VALUE_H

#include <halotile/plugin.h>

#include "text/ini.h"

/* Fills in all but `given` and `image`. Clear `arg` afterwards, whether or not it fails. */
bool ht_value_parse(const ht_param *param, const char *text, ht_arg *arg, GError **error);
void ht_value_clear(ht_arg *arg);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_arg, ht_value_clear)

/* The same for a key, with its place in the error. It sets `given`. */
bool ht_key_parse(const ht_key *key, const ht_param *param, ht_arg *arg, GError **error);

/* For a number, a flag or a choice: leaves *number alone if the section lacks the key. */
bool ht_section_number(const ht_section *section, const ht_param *param, double *number,
                       GError **error);

/* Refuses a key that is neither in `params` (NULL, or ending with no name) nor in the list
 * `others`. */
bool ht_section_check_keys(const ht_section *section, const ht_param *params, const char *others,
                           GError **error);

/* The names of the kinds, in order, as a list. */
#define HT_KIND_NAMES "number, integer, flag, choice, list, text, step, file"

#endif
