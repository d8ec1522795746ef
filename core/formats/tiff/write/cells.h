/* The cells that are waiting for more of their samples. A cell is one square of a layer's grid of
 * blocks, in one plane, with all its bands. */
#ifndef HT_FORMATS_TIFF_WRITE_CELLS_H
#define HT_FORMATS_TIFF_WRITE_CELLS_H

#include "formats/mask.h"
#include "formats/tiff/write/layout.h"

typedef struct ht_tiff_cell {
    int64_t key;             /* the number of its first block among all of the file's */
    _Atomic int64_t missing; /* samples */
    const ht_tiff_layer *layer;
    int64_t total, bytes; /* the count and the size of `samples` */
    ht_masked_view views;
    double samples[];
} ht_tiff_cell;

typedef struct ht_tiff_cells {
    GMutex lock;         /* guards the table; samples are copied outside it */
    GHashTable *waiting; /* of ht_tiff_cell, by key */
    bool zeroed;         /* a new cell is filled with zeros, so that ranks can merge their parts */
} ht_tiff_cells;

void ht_tiff_cells_init(ht_tiff_cells *cells, bool zeroed);
void ht_tiff_cells_clear(ht_tiff_cells *cells);

/* Returns the region of the cell that has the sample at `position`, cut to the layer's size. */
ht_region ht_tiff_cell_at(const ht_tiff_layer *layer, const int64_t *position);

/* Whether the image's cells wait for their mask too. A pyramid weighs pixels by their mask, and a
 * derived mask builds on it. */
bool ht_tiff_cell_has_mask(const ht_tiff_output *image);

/* Finds or makes the cell that has `position`. It stays at least until the caller has counted in
 * the samples that it brings. These two are safe on several threads at once. */
ht_tiff_cell *ht_tiff_cells_find(ht_tiff_cells *cells, const ht_tiff_layer *layer,
                                 const int64_t *position, GError **error);

/* Returns NULL, unless these were the cell's last samples. Then it returns the cell, which the
 * caller frees with g_free. */
ht_tiff_cell *ht_tiff_cells_count_in(ht_tiff_cells *cells, ht_tiff_cell *cell, int64_t samples);

#endif
