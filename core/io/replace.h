/* What a file takes over from the one that it replaces, and what goes with the old one. Errors
 * leave it to the caller to say which file. */
#ifndef HT_IO_REPLACE_H
#define HT_IO_REPLACE_H

#include "base/error.h"

/* Returns the path where a write to `path` lands after any symbolic links, whether or not a file is
 * there yet. The caller frees it. */
char *ht_path_follow(const char *path);

/* Gives the open file the mode of `old` and, as far as this user may, its owner, its group and its
 * extended attributes, among which is the access control list. */
void ht_file_inherit(int fd, const char *old);

/* Lists the files beside `path` in which GDAL and its users keep its overviews, mask, place and
 * statistics. They would show the old image if they stayed. The caller frees the array. */
GPtrArray *ht_side_files(const char *path);
bool ht_side_files_remove(const char *path, GError **error);

#endif
