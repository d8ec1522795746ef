/* A decoder for TIFF's variant of LZW. Unlike libtiff's, it can stop anywhere in its input or its
 * output and go on later, so a huge strip needs little memory. Use it through decompress.h. */
#ifndef HT_CODEC_LZW_H
#define HT_CODEC_LZW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A codec's input and output. A step advances both. */
typedef struct ht_flow {
    const uint8_t *in, *in_end;
    uint8_t *out, *out_end;
} ht_flow;

typedef struct ht_lzw ht_lzw;

ht_lzw *ht_lzw_new(void);
void ht_lzw_free(ht_lzw *lzw);
void ht_lzw_reset(ht_lzw *lzw);

/* Decodes until the output is full, the input is used up or the data ends. Returns false if the
 * data is damaged. The first input after a reset must have two bytes, unless the data is
 * shorter. */
bool ht_lzw_step(ht_lzw *lzw, ht_flow *flow);

#endif
