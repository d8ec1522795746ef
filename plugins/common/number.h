#ifndef HT_PLUGINS_NUMBER_H
#define HT_PLUGINS_NUMBER_H

#include <stdbool.h>

/* Reads a number with a decimal point, whatever the locale, and moves *text past it. False if there
 * is none. The number may be infinite or NaN. */
bool ht_take_number(const char **text, double *number);

#endif
