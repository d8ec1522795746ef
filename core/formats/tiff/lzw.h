/* TIFF's LZW, decoded in pieces from input that comes in pieces, which libtiff cannot do. */
#ifndef HT_FORMATS_TIFF_LZW_H
#define HT_FORMATS_TIFF_LZW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A codec's input and output. A step advances both. */
typedef struct ht_tiff_flow {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
} ht_tiff_flow;

typedef struct ht_tiff_lzw ht_tiff_lzw;

ht_tiff_lzw *ht_tiff_lzw_new(void);
void ht_tiff_lzw_free(ht_tiff_lzw *lzw);
void ht_tiff_lzw_reset(ht_tiff_lzw *lzw);

/* Goes on until the output is full, the input is used up or the data ends. False if it is damaged.
 * The first input after a reset must have two bytes, if the data does. */
bool ht_tiff_lzw_step(ht_tiff_lzw *lzw, ht_tiff_flow *flow);

#endif
