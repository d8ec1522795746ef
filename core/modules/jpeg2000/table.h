/* The module that decodes blocks of JPEG 2000 through OpenJPEG. */
#ifndef HT_MODULES_JPEG2000_TABLE_H
#define HT_MODULES_JPEG2000_TABLE_H

#include <stdbool.h>
#include <stdint.h>

/* When a block's first three components are taken for YCbCr, and turned into RGB. A raw codestream
 * does not name its colours, so the container has to say what it expects. */
typedef enum ht_jpeg2000_ycbcr {
    HT_YCBCR_NEVER,
    HT_YCBCR_IF_SHOWN,     /* if the chroma is subsampled, or a JP2 box says sYCC */
    HT_YCBCR_UNLESS_SHOWN, /* unless it has a colour transform of its own, or a box says sRGB */
    HT_YCBCR_ALWAYS
} ht_jpeg2000_ycbcr;

/* What the container says of a block. */
typedef struct ht_jpeg2000_block {
    const uint8_t *stored; /* a raw codestream, or a JP2 file */
    int64_t stored_bytes;
    /* At an image's edge, writers code the whole block or only the part that is in the image. Any
     * size from `width` x `height` up to `full_width` x `full_height` is accepted. */
    int64_t width, height, full_width, full_height;
    int components, bits;
    ht_jpeg2000_ycbcr ycbcr;
    /* Where `width` x `height` interleaved pixels go. A sample takes 1, 2 or 4 bytes, and is stored
     * as its two's complement, since Bio-Formats codes signed samples as if they were unsigned. */
    void *to;
    int sample_bytes;
    int64_t row_bytes;
} ht_jpeg2000_block;

typedef struct ht_jpeg2000_table {
    /* Returns NULL, or the reason for a failure, which the caller frees with g_free. It is safe on
     * several threads at once, and starts none. */
    char *(*decode)(const ht_jpeg2000_block *block);
} ht_jpeg2000_table;

#endif
