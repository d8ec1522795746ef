/* Parses the value of a key as the kind that its ht_param declares, and checks its range. Errors
 * are HT_REFUSED. */
#ifndef HT_TEXT_VALUE_H
#define HT_TEXT_VALUE_H

#include <halotile/plugin.h>

#include "text/ini.h"

/* Fills in all of `arg` but `given` and `image`. Clear it afterwards, whether or not this fails. */
bool ht_value_parse(const ht_param *param, const char *text, ht_arg *arg, GError **error);
void ht_value_clear(ht_arg *arg);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_arg, ht_value_clear)

/* Refuses a number that is outside the parameter's limits. */
bool ht_value_check_range(const ht_param *param, double number, GError **error);

/* Parses a key as ht_value_parse does, with its place in the error. It sets `given`. */
bool ht_key_parse(const ht_key *key, const ht_param *param, ht_arg *arg, GError **error);

/* Parses a number, a flag (0 or 1) or a choice (its index). Leaves *number alone if the section
 * lacks the key. */
bool ht_section_number(const ht_section *section, const ht_param *param, double *number,
                       GError **error);

/* Refuses any key that is neither in `params` nor in `others`. `params` is NULL or ends with an
 * entry that has no name. `others` is a list, such as "filter, input". */
bool ht_section_check_keys(const ht_section *section, const ht_param *params, const char *others,
                           GError **error);

/* The names of the kinds, in order, as a list. */
#define HT_KIND_NAMES "number, integer, flag, choice, list, text, step, file"

#endif
