/* Writing one image as an OME-Zarr. These are the functions of ht_format. */
#ifndef HT_FORMATS_ZARR_WRITE_WRITER_H
#define HT_FORMATS_ZARR_WRITE_WRITER_H

#include "formats/format.h"

ht_demand ht_zarr_demand(const ht_location *location);
ht_writer *ht_zarr_create(const ht_write_request *request, GError **error);
const ht_sink *ht_zarr_sink(const ht_writer *base, int64_t image, bool mask);
json_t *ht_zarr_explain(const ht_writer *base);
bool ht_zarr_begin(ht_writer *base, GError **error);
bool ht_zarr_finish(ht_writer *base, GError **error);
bool ht_zarr_commit(ht_writer *base, GError **error);
void ht_zarr_free_writer(ht_writer *base);
char *ht_zarr_provenance(const char *path, bool *whole);

#endif
