/* What a path in a store stands for: one image, or a collection of them, such as a plate. These
 * also serve as the hooks of ht_format that have the same names. */
#ifndef HT_FORMATS_ZARR_READ_COLLECTION_H
#define HT_FORMATS_ZARR_READ_COLLECTION_H

#include "formats/zarr/node.h"

/* NULL, or the first "multiscales" of the group, which lists the levels of its image. */
static inline json_t *ht_zarr_multiscale(const ht_zarr_node *node)
{
    return node->is_array ? NULL : json_array_get(json_object_get(node->ome, "multiscales"), 0);
}

/* Adds the paths of the images in a group that is no image itself. It fails if there are none. */
bool ht_zarr_find_images(const ht_zarr_node *group, GPtrArray *paths, GError **error);

bool ht_zarr_claims(const char *path);
bool ht_zarr_list(const char *path, GPtrArray *inputs, GError **error);
char *ht_zarr_stamp(const char *path);

#endif
