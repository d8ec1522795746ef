/* A node is one folder of a store: a group, which holds other nodes, or an array. This loads its
 * metadata, and hides where each version of Zarr and of NGFF keeps that. */
#ifndef HT_FORMATS_ZARR_NODE_H
#define HT_FORMATS_ZARR_NODE_H

#include <jansson.h>

#include "base/error.h"

/* The attribute in which halotile keeps what NGFF has no place for, such as a nodata value. */
#define HT_ZARR_OWN_ATTRIBUTE "halotile"

/* All numbers in its JSON are reals, and its strings are valid UTF-8. */
typedef struct ht_zarr_node {
    char *path;
    int version; /* of Zarr: 2 or 3, or 0 if the folder has no metadata */
    bool is_array;
    json_t *header;     /* zarr.json, .zarray or .zgroup */
    json_t *attributes; /* may be NULL */
    json_t *ome;        /* the part of `attributes` that has NGFF's keys; it may be NULL */
} ht_zarr_node;

/* Each fills in a zeroed node, which must be cleared even after a failure. An error leaves it to
 * the caller to name the store. ht_zarr_node_probe alone succeeds if there is no node. */
bool ht_zarr_node_probe(ht_zarr_node *node, const char *path, GError **error);
bool ht_zarr_node_open(ht_zarr_node *node, const char *path, GError **error);
/* `name` comes from the store's metadata, so it may be NULL, and must not lead out of `parent`. */
bool ht_zarr_node_open_child(ht_zarr_node *node, const ht_zarr_node *parent, const char *name,
                             GError **error);

void ht_zarr_node_clear(ht_zarr_node *node);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_zarr_node, ht_zarr_node_clear)

/* The path of a child that the metadata names, for the caller to free. */
char *ht_zarr_child_path(const char *parent, const char *name, GError **error);

/* ---- JSON. These take NULL, and values of any type. ---- */

static inline const char *ht_zarr_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline bool ht_zarr_says(const json_t *object, const char *key, const char *text)
{
    return g_strcmp0(ht_zarr_text(object, key), text) == 0;
}

/* Zarr writes the numbers that JSON lacks as "NaN", "Infinity" and "-Infinity". The first function
 * returns false, and leaves *number as it is, if the value is no number. */
bool ht_zarr_number_from(const json_t *value, double *number);
json_t *ht_zarr_number(double number);

#endif
