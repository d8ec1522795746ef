/* The format that an output's name promises. */
#ifndef HT_RUN_ENDING_H
#define HT_RUN_ENDING_H

#include "base/error.h"

typedef enum ht_ending { HT_ENDING_TIFF, HT_ENDING_OME, HT_ENDING_PNG } ht_ending;

/* Refuses the ending of a format that halotile does not write. An ending that names no format, as
 * in `out.part`, means TIFF, and so does a NULL path. */
bool ht_ending_of(const char *path, ht_ending *ending, GError **error);

#endif
