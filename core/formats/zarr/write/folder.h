/* A store that appears whole or not at all, as io/atomic_file.h does it for a file. Errors leave it
 * to the caller to name the output. */
#ifndef HT_FORMATS_ZARR_WRITE_FOLDER_H
#define HT_FORMATS_ZARR_WRITE_FOLDER_H

#include "codec/codec.h"

typedef struct ht_zarr_folder ht_zarr_folder;

/* Fails if `path` exists, unless it is a Zarr store and `overwrite` is set. */
ht_zarr_folder *ht_zarr_folder_open(const char *path, bool overwrite, bool sync, GError **error);

/* Where the store lies until it is published. */
const char *ht_zarr_folder_path(const ht_zarr_folder *folder);

/* Writes into the file `name` of the store, and creates the file and its folders as needed. Exactly
 * one write to each file is the `last`, and it starts after all others have ended. It is safe on
 * several threads at once. */
bool ht_zarr_folder_write(const ht_zarr_folder *folder, const char *name, ht_bytes bytes,
                          int64_t offset, bool last, GError **error);

/* Gives the store its name, and deletes the one that it replaces. If some of that cannot be
 * deleted, `log` is told. */
bool ht_zarr_folder_publish(ht_zarr_folder *folder, const ht_log *log, GError **error);

/* Deletes the store unless it was published. */
void ht_zarr_folder_free(ht_zarr_folder *folder);

#endif
