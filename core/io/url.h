/* The names of remote files. These calls take a local path as well, so that their callers need not
 * tell the two apart. None of them loads a module or asks a server. The caller frees each text. */
#ifndef HT_IO_URL_H
#define HT_IO_URL_H

#include <stdbool.h>

/* Whether the path names a file on a server: it starts with http://, https://, s3://, gs:// or
 * az://, or with one of GDAL's prefixes for those, such as /vsicurl/ or /vsis3/. A member of a
 * remote archive, as in /vsizip//vsicurl/..., does not count, since only GDAL can read it. */
bool ht_path_is_url(const char *path);

/* The path as it may be shown or stored: a URL loses its user, password and query, also where it is
 * only a part of the path. Take a file's name, stem and ending from this. */
char *ht_path_public(const char *path);

/* The last part of ht_path_public: https://host/a/b.tif?sig=1 gives b.tif. */
char *ht_path_name(const char *path);

/* These three keep a URL's user and query, since one token often opens a whole folder. With
 * https://host/a/b.tif?sig=1, the folder is https://host/a?sig=1, and the suffix ".msk" gives
 * https://host/a/b.tif.msk?sig=1. `name` is plain text, such as "0/c/1 2", and is escaped as the
 * URL needs. */
char *ht_path_folder(const char *path);
char *ht_path_join(const char *folder, const char *name);
char *ht_path_with_suffix(const char *path, const char *suffix);

/* The name by which GDAL knows the file: s3://bucket/a.tif gives /vsis3/bucket/a.tif. */
char *ht_path_for_gdal(const char *path);

#endif
