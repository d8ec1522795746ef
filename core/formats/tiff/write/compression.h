/* Choosing an output's compression and predictor. A key that does not suit the image is
 * HT_REFUSED. */
#ifndef HT_FORMATS_TIFF_WRITE_COMPRESSION_H
#define HT_FORMATS_TIFF_WRITE_COMPRESSION_H

#include "formats/tiff/write/storage.h"

/* Sets `compression`, `scheme`, `level` and `quality`, once the kind, bits and samples are set. */
bool ht_tiff_choose_compression(ht_tiff_storage *storage, const ht_output_options *options,
                                const ht_target *target, GError **error);

/* Sets `predictor`, once the compression is set. */
bool ht_tiff_choose_predictor(ht_tiff_storage *storage, const ht_output_options *options,
                              const ht_target *target, GError **error);

/* Refuses blocks that are wider or higher than the compression allows. */
bool ht_tiff_check_block_size(const ht_tiff_storage *storage, GError **error);

#endif
