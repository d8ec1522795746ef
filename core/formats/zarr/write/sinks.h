/* The sinks that turn a sweep's tiles into the chunks of every level. */
#ifndef HT_FORMATS_ZARR_WRITE_SINKS_H
#define HT_FORMATS_ZARR_WRITE_SINKS_H

#include "formats/zarr/write/cells.h"
#include "formats/zarr/write/shards.h"

/* The least and the greatest valid sample seen in a band. If none was, `least` is the greater. */
typedef struct ht_zarr_spread {
    double least, greatest;
} ht_zarr_spread;

typedef struct ht_zarr_sinks {
    ht_sink pixels;
    ht_sink mask; /* stores nothing, and fails if a pixel is invalid */
    const ht_zarr_layout *layout;
    ht_zarr_shards *shards;
    ht_zarr_cells *cells;
    _Atomic int64_t missing; /* samples */
    GMutex lock;             /* guards the rest */
    GPtrArray *idle;         /* encoders */
    ht_zarr_spread *spreads; /* for each band, from a grid of points of the coarsest level */
} ht_zarr_sinks;

/* The sinks can be planned with at once, and filled once they have been started. The layout and the
 * folder must outlive them. */
void ht_zarr_sinks_init(ht_zarr_sinks *sinks, const ht_zarr_layout *layout);
void ht_zarr_sinks_start(ht_zarr_sinks *sinks, const ht_zarr_folder *folder);
void ht_zarr_sinks_clear(ht_zarr_sinks *sinks);

#endif
