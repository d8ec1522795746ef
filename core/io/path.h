/* The parts of a file's name. */
#ifndef HT_IO_PATH_H
#define HT_IO_PATH_H

/* Where the extension of `path` starts, or its end. ".ome.tif" is one extension. */
const char *ht_path_extension(const char *path);

#endif
