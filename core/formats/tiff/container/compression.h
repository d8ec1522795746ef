/* Facts about TIFF's compression schemes. */
#ifndef HT_FORMATS_TIFF_CONTAINER_COMPRESSION_H
#define HT_FORMATS_TIFF_CONTAINER_COMPRESSION_H

#include "formats/tiff/container/page.h"

/* Makers' codes for JPEG 2000. Bio-Formats gives the first to all its lossless JPEG 2000. */
enum { HT_TIFF_APERIO_YCBCR = 33003, HT_TIFF_LOSSY_JPEG2000 = 33004, HT_TIFF_APERIO_RGB = 33005 };

typedef struct ht_tiff_codec {
    int compression;
    const char *name;
    /* The most bytes that one stored byte can decode to, or for a fax the most rows. It is 0 if
     * there is no useful bound. */
    int best_ratio;
    ht_compression scheme; /* for codec/decompress.h, or 0 if a library must decode it */
    bool by_rows;          /* libtiff can decode a strip a row at a time */
    bool predicts, fax, jpeg2000;
} ht_tiff_codec;

/* An unknown scheme gets an entry too, so the result is never NULL. */
const ht_tiff_codec *ht_tiff_codec_of(int compression);

/* Refuses, by name, a scheme that cannot be decoded. */
bool ht_tiff_codec_check(int compression, GError **error);

/* Whether codec/jpeg2000.h decodes the page's chunks. It gives samples of the page's type, in host
 * order and never packed, and it turns interleaved YCbCr into RGB. */
bool ht_tiff_page_is_jpeg2000(const ht_tiff_page *page);
/* Whether libtiff decodes the page's chunks. */
bool ht_tiff_page_needs_libtiff(const ht_tiff_page *page);
/* Whether part of a chunk can be decoded without memory for the rest. */
bool ht_tiff_page_streams(const ht_tiff_page *page);
/* About how much memory the codec itself holds while it works on a chunk of `stored` bytes. */
int64_t ht_tiff_codec_bytes(const ht_tiff_page *page, int64_t stored);

#endif
