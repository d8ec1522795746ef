/* The JSON of an output: the zarr.json of its group, and that of each array. */
#ifndef HT_FORMATS_ZARR_WRITE_METADATA_H
#define HT_FORMATS_ZARR_WRITE_METADATA_H

#include "formats/zarr/write/sinks.h"

/* Call this once the sinks have had all their samples. The caller owns each result. */
json_t *ht_zarr_group_metadata(const ht_zarr_sinks *sinks);
json_t *ht_zarr_array_metadata(const ht_zarr_layout *layout, const ht_zarr_level *level);

#endif
