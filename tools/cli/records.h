/* Guards the paths of --report and --trace. These replace an earlier report or trace without
 * --overwrite, so a mistyped path must not destroy anything else. */
#ifndef HT_CLI_RECORDS_H
#define HT_CLI_RECORDS_H

#include "arguments.h"

/* Refuses either path if the command also reads or writes it, or if it holds another kind of
 * file. */
bool records_check(const arguments *given, GError **error);

/* Whether either lies within the output, which must then be a folder. */
bool records_lie_in_output(const arguments *given);

#endif
