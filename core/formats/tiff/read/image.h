/* Making an ht_input of a series of pages. */
#ifndef HT_FORMATS_TIFF_READ_IMAGE_H
#define HT_FORMATS_TIFF_READ_IMAGE_H

#include "formats/tiff/read/source.h"
#include "formats/tiff/series/series.h"

/* An image and what it points to. It must not move. */
typedef struct ht_tiff_opened {
    ht_input image;
    ht_tiff_metadata metadata;
    ht_tiff_source source;
    const ht_tiff_series *series;
} ht_tiff_opened;

/* `opened` starts zeroed but for its series and its source's path, file, pool and `name_pages`. All
 * that it gains belongs to the contents. */
bool ht_tiff_image_open(ht_tiff_opened *opened, ht_tiff_contents *contents,
                        const ht_source_options *options, GError **error);

#endif
