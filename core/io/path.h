/* The parts of a file's name. */
#ifndef HT_IO_PATH_H
#define HT_IO_PATH_H

#include <stdbool.h>

/* Returns the place in `path` where its extension starts, or the end of `path` if it has none.
 * ".ome.tif" is one extension. */
const char *ht_path_extension(const char *path);

/* Whether the extension starts with ".ome.", in any letter case. */
bool ht_path_is_ome(const char *path);

#endif
