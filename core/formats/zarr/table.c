/* Gathers the functions of read/ and write/ into the format's table. */
#include "formats/zarr/table.h"

#include "formats/zarr/read/collection.h"
#include "formats/zarr/read/reader.h"
#include "formats/zarr/write/writer.h"

static const char *const endings[] = {".zarr", NULL};

const ht_format ht_zarr_format = {.name = "OME-Zarr",
                                  .endings = {.usual = endings, .ome = ".ome.zarr"},
                                  .open = ht_zarr_open,
                                  .image = ht_zarr_image,
                                  .report = ht_zarr_report,
                                  .identify = ht_zarr_identify,
                                  .unchanged = ht_zarr_unchanged,
                                  .close = ht_zarr_close,
                                  .guess_bytes = ht_zarr_guess_bytes,
                                  .claims = ht_zarr_claims,
                                  .list = ht_zarr_list,
                                  .stamp = ht_zarr_stamp,
                                  .demand = ht_zarr_demand,
                                  .create = ht_zarr_create,
                                  .sink = ht_zarr_sink,
                                  .explain = ht_zarr_explain,
                                  .begin = ht_zarr_begin,
                                  .finish = ht_zarr_finish,
                                  .commit = ht_zarr_commit,
                                  .free = ht_zarr_free_writer,
                                  .provenance = ht_zarr_provenance};
