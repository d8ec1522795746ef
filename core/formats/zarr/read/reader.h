/* An open image of a store: one level of its pyramid, or a plain array. The functions that do not
 * say otherwise are those of ht_format. */
#ifndef HT_FORMATS_ZARR_READ_READER_H
#define HT_FORMATS_ZARR_READ_READER_H

#include <sys/stat.h>

#include "formats/zarr/read/source.h"
#include "formats/zarr/space.h"

typedef struct ht_zarr_reader {
    ht_reader base;
    char *path;         /* as it was given */
    ht_zarr_node group; /* the image; it is all zero for a plain array */
    json_t *multiscale; /* NULL for a plain array */
    size_t level;
    ht_zarr_node node; /* the array */
    ht_zarr_array array;
    struct stat folder; /* of a local array, when it was opened */
    ht_zarr_source source;

    ht_input input;
    ht_zarr_metadata metadata;
    ht_band_label *labels;
    ht_units *units;
} ht_zarr_reader;

ht_reader *ht_zarr_open(const ht_location *location, const ht_source_options *options,
                        const ht_reader *main, GError **error);
const ht_input *ht_zarr_image(const ht_reader *base, int64_t index);
json_t *ht_zarr_report(const ht_reader *base);
void ht_zarr_identify(const ht_reader *base, GArray *key);
bool ht_zarr_unchanged(const ht_reader *base, GError **error);
void ht_zarr_close(ht_reader *base);
double ht_zarr_guess_bytes(const char *path);

/* Finds the size of any level of the image. */
bool ht_zarr_measure_level(const ht_zarr_reader *reader, size_t level, ht_region *whole,
                           GError **error);

/* Fills in the rest of `input`, once it has its `pixels`. */
bool ht_zarr_describe(ht_zarr_reader *reader, const ht_source_options *options, GError **error);

#endif
