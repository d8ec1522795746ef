/* The order in which the sheets of a split mosaic are made. A sheet's halo lies in its neighbours,
 * and one column of a file in strips costs as much to decode as all of it. So sheets are made in
 * the order that the plan has chosen for the mosaic's tiles, in which the cache keeps those blocks.
 */
#ifndef HT_JOB_JOINED_SHEET_ORDER_H
#define HT_JOB_JOINED_SHEET_ORDER_H

#include "exec/executor.h"

/* Compares the boxes of two sheets, as qsort needs. */
int ht_sheets_compare(const ht_region *a, const ht_region *b, const ht_tiling *tiling);

/* `sheets` has a portion for each sheet, in that order. This cuts those that lie side by side into
 * rows of tiles, and returns the ht_portion of each row, in turn. New regions are added to
 * `memory`.
 */
GArray *ht_sheets_interleave(const ht_portion *sheets, int count, const ht_tiling *tiling,
                             GPtrArray *memory);

#endif
