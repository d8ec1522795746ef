/* The list of formats, and which of them a file's name or contents call for. */
#ifndef HT_FORMATS_FORMATS_H
#define HT_FORMATS_FORMATS_H

#include "formats/format.h"

/* The format that reads this file. If none can, the one that explains best why not. */
const ht_format *ht_format_to_read(const char *path);

/* The format that an output's name promises. It refuses the ending of a format that halotile does
 * not write. An ending that names no format, as in `out.part`, means the default format, and so
 * does a NULL path. */
const ht_format *ht_format_to_write(const char *path, GError **error);

/* As ht_format.provenance, for a file of any format. */
char *ht_formats_provenance(const char *path, bool *whole);

#endif
