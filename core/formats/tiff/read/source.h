/* The pages of an image, served as the blocks of an ht_source. */
#ifndef HT_FORMATS_TIFF_READ_SOURCE_H
#define HT_FORMATS_TIFF_READ_SOURCE_H

#include <tiffio.h>

#include "base/raster.h"
#include "formats/tiff/meta/axes.h"
#include "formats/tiff/read/decoder.h"

typedef struct ht_tiff_source {
    const char *path;
    const ht_tiff_file *file;
    ht_tiff_pool *pool;
    bool name_pages; /* errors say which directory */

    /* Checked and alike, by channel, then z, then t. In a mask, NULL stands for all valid. */
    ht_tiff_page *const *pages;
    int channels;
    /* If not 0 there is one page, and the other planes follow its data, each this many bytes on. */
    int64_t plane_bytes;
    bool volume;              /* there is one page, whose chunks have all the planes */
    const ht_tiff_axes *axes; /* the order of the planes in either of those */

    /* NULL, or `table_bands` bytes that replace each value of a pixel's first sample. If that is
     * one byte, the other samples are dropped. */
    const uint8_t *table;
    int table_bands;
    const TIFFYCbCrToRGB *ycbcr; /* for the pages that need it */
    bool inverted;               /* a pixel's first sample is min-is-white */
    bool signed_chroma;          /* bands 1 and 2 are unsigned by name, but in two's complement */
    double sparse;               /* what the samples of a chunk with no data are, as stored */
} ht_tiff_source;

/* Makes `source` serve the region `whole`, in blocks that suit `model`, one of its pages. */
bool ht_tiff_source_serve(ht_tiff_source *state, const ht_tiff_page *model, const ht_region *whole,
                          ht_source *source, GError **error);

#endif
