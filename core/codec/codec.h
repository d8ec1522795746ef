/* The codecs turn one block of samples into stored bytes, and back. They know no file format, so
 * any format can use them. This header has what they have in common. The others are:
 *
 *   compress.h, decompress.h   the compressors
 *   blosc.h                    a compressor of Zarr's, which is only read
 *   predictor.h                differences between neighbours, which compress better than samples
 *   packing.h                  depths that are not a whole type, such as 1 or 12 bits
 *   samples.h                  byte order, interleaving and inverted samples
 *   lerc.h                     the cases of LERC that libtiff gets wrong
 *
 * Two kinds of decoding stay in formats/tiff. JPEG, WebP, fax and most LERC blocks are decoded by
 * libtiff, which needs the page's directory for its tables and options. Subsampled YCbCr is a
 * layout that only TIFF has. */
#ifndef HT_CODEC_CODEC_H
#define HT_CODEC_CODEC_H

#include "base/error.h"
#include "base/options.h"

/* A run of bytes that belongs to someone else. */
typedef struct ht_bytes {
    const uint8_t *data;
    int64_t count;
} ht_bytes;

/* What a block holds, and how it is compressed. Its rows follow each other without gaps, each row
 * starts on a byte, and the bands of a pixel lie together. */
typedef struct ht_block_form {
    ht_compression compression; /* never HT_COMPRESSION_AUTO */
    int level;                  /* of deflate, zstd or lzma; deflate chooses its own for 0 */
    int quality;                /* of jpeg or webp; webp is lossless at 100 */
    bool ycbcr;                 /* jpeg is to turn the RGB samples into subsampled YCbCr */
    bool gzip;                  /* deflate is to have gzip's header and checksum, not zlib's */
    int64_t width, height;
    int bands;
    ht_type type;
    int bits; /* of a stored sample */
} ht_block_form;

/* The name is spelled as the `compression` key of [output] spells it. */
const char *ht_compression_name(ht_compression compression);

int64_t ht_block_row_bytes(const ht_block_form *form);

/* The most bytes that a block can take once it is compressed, even if it is noise. */
int64_t ht_block_bound(const ht_block_form *form);

/* The checksum CRC-32C, which has Castagnoli's polynomial. */
uint32_t ht_crc32c(ht_bytes bytes);

/* A buffer that only grows. It starts zeroed, and its owner frees `data` with g_free. */
typedef struct ht_scratch {
    uint8_t *data;
    int64_t room;
} ht_scratch;

/* Makes room for `bytes`, and keeps the contents. */
bool ht_scratch_reserve(ht_scratch *scratch, int64_t bytes, GError **error);

/* Says that there is no memory to encode a block, and returns false. */
bool ht_codec_fail_for_memory(GError **error);

#endif
