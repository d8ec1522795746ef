/* The cells that are waiting for more of their samples. A cell is one square of a level's grid of
 * chunks, in one plane, with all its bands. One of level 0 is filled from tiles, and a coarser one
 * from the four cells under it. Errors leave it to the caller to name the output. */
#ifndef HT_FORMATS_ZARR_WRITE_CELLS_H
#define HT_FORMATS_ZARR_WRITE_CELLS_H

#include "formats/zarr/write/layout.h"

typedef struct ht_zarr_cells ht_zarr_cells;

/* Both arguments must outlive it. A temporary file in `folder` takes the coarser cells for which
 * there is no memory. */
ht_zarr_cells *ht_zarr_cells_new(const ht_zarr_layout *layout, const char *folder);
void ht_zarr_cells_free(ht_zarr_cells *cells);

/* Lets the coarser cells take this many more bytes of memory. They start with none. */
void ht_zarr_cells_allow(ht_zarr_cells *cells, int64_t bytes);

/* The region of the cell that has the sample at `position`, cut to the level's size. */
ht_region ht_zarr_cell_at(const ht_zarr_level *level, const int64_t *position);

/* These two add samples to a cell. If those were its last, they set *whole to a view of it, whose
 * data the caller frees with g_free. Otherwise that data is NULL. All calls are safe on several
 * threads at once. */

/* `part` lies in one cell of level 0. */
bool ht_zarr_cells_add(ht_zarr_cells *cells, const ht_view *part, ht_view *whole, GError **error);
/* Shrinks a whole cell of the level before `coarser` into a quarter of one of `coarser`. */
bool ht_zarr_cells_shrink(ht_zarr_cells *cells, const ht_zarr_level *coarser, const ht_view *finer,
                          ht_view *whole, GError **error);

#endif
