/* An array as a source of blocks. */
#ifndef HT_FORMATS_ZARR_READ_SOURCE_H
#define HT_FORMATS_ZARR_READ_SOURCE_H

#include "base/raster.h"
#include "formats/zarr/read/axes.h"
#include "formats/zarr/read/chunks.h"

typedef struct ht_zarr_source {
    const ht_zarr_array *array;
    ht_zarr_axes axes;
    ht_zarr_chunks *chunks;
} ht_zarr_source;

/* `state` must outlive the source. */
ht_source ht_zarr_source_serve(ht_zarr_source *state);

#endif
