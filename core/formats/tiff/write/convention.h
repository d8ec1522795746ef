/* Choosing how an output presents its bands and planes: whose convention it follows, which bands go
 * on one page, and what the samples of a page mean. */
#ifndef HT_FORMATS_TIFF_WRITE_CONVENTION_H
#define HT_FORMATS_TIFF_WRITE_CONVENTION_H

#include "formats/tiff/write/storage.h"

ht_tiff_kind ht_tiff_choose_kind(const ht_write_request *request, const ht_target *target);

/* Refuses a type or a calibration that the chosen kind cannot state. */
bool ht_tiff_check_kind(const ht_tiff_storage *storage, const ht_image *image, GError **error);

/* Refuses a `palette` that the file's readers would not show, once the samples are set. */
bool ht_tiff_check_palette(const ht_tiff_storage *storage, const ht_output_options *options,
                           const ht_image *image, GError **error);

/* Returns the samples in a pixel of one page, once the kind and the bits are set. */
int ht_tiff_choose_samples(const ht_tiff_storage *storage, const ht_write_request *request,
                           const ht_target *target);

/* Whether the file can store the target's palette, if that has one. */
bool ht_tiff_keeps_palette(const ht_tiff_storage *storage, const ht_target *target);

/* Returns a PHOTOMETRIC_ value, once the compression is set. */
int ht_tiff_choose_photometric(const ht_tiff_storage *storage, const ht_output_options *options,
                               const ht_target *target);

#endif
