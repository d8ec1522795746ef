/* Reads the list of --files-from, which has a path on each line. */
#ifndef HT_CLI_LIST_FILE_H
#define HT_CLI_LIST_FILE_H

#include <glib.h>
#include <stdbool.h>

/* Adds its paths to `paths`, which owns them. "-" is standard input. */
bool list_file_read(const char *name, GPtrArray *paths, GError **error);

/* Whether a file that starts with these bytes is a TIFF. */
bool starts_as_tiff(const char *bytes, size_t length);

#endif
