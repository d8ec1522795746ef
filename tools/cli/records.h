/* --report and --trace, which replace an earlier report or trace unasked. */
#ifndef HT_CLI_RECORDS_H
#define HT_CLI_RECORDS_H

#include "arguments.h"

/* Refuses either if it would land on anything that the command names, or on a file of another kind.
 */
bool records_check(const arguments *given, GError **error);

/* Whether either lies within the output, which must then be a folder. */
bool records_lie_in_output(const arguments *given);

#endif
