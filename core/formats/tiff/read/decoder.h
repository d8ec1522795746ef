/* Decoders of chunks, and the pool that lends one to each thread that reads. A decoder that stops
 * in the middle of a chunk is called a stream, since it can go on from there. */
#ifndef HT_FORMATS_TIFF_READ_DECODER_H
#define HT_FORMATS_TIFF_READ_DECODER_H

#include "formats/tiff/container/page.h"

/* Consecutive lines of one chunk. */
typedef struct ht_tiff_span {
    const ht_tiff_file *file; /* the page's, which must stay open until the decoder is returned */
    const ht_tiff_page *page;
    int64_t chunk;
    ht_tiff_extent extent;
    int64_t first_line, lines;
    int64_t last_line;         /* the chunk's last that lies in the image */
    int64_t first_byte, bytes; /* of each line: all of it, unless the chunk is uncompressed */
} ht_tiff_span;

typedef struct ht_tiff_pool ht_tiff_pool;
typedef struct ht_tiff_decoder ht_tiff_decoder;

ht_tiff_pool *ht_tiff_pool_new(void);
void ht_tiff_pool_free(ht_tiff_pool *pool);

/* Lets at least this many decoders wait in the middle of a chunk. */
void ht_tiff_pool_allow_streams(ht_tiff_pool *pool, int64_t streams);

/* Lends the decoder that has least to skip to reach `span`. If that one is at work on the lines
 * above, waits for it. */
ht_tiff_decoder *ht_tiff_pool_take(ht_tiff_pool *pool, const ht_tiff_span *span);
void ht_tiff_pool_return(ht_tiff_pool *pool, ht_tiff_decoder *decoder);

/* Returns the span's lines, in host order and with the predictor undone, or NULL. They are put at
 * `place` if its `room` bytes suffice, and otherwise last until the decoder is returned. */
const uint8_t *ht_tiff_decode(ht_tiff_decoder *decoder, const ht_tiff_span *span, uint8_t *place,
                              int64_t room, GError **error);

/* Returns memory for the caller's own use until the decoder is returned. */
void *ht_tiff_decoder_spare(ht_tiff_decoder *decoder, int64_t bytes);

#endif
