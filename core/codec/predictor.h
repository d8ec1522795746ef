/* Predictors replace each sample of a row by its difference from the one to its left, since small
 * differences compress better than samples do. These are TIFF's predictors 2 and 3.
 *
 * A row has `count` samples of `bytes` bytes each, and a pixel has `step` samples. */
#ifndef HT_CODEC_PREDICTOR_H
#define HT_CODEC_PREDICTOR_H

#include <stdint.h>

/* Integer differences, which wrap around. Samples are in host order, and of 1, 2, 4 or 8 bytes. The
 * row that is restored in place must be aligned. */
void ht_predict_horizontal(uint8_t *to, const uint8_t *from, int64_t count, int bytes, int step);
void ht_unpredict_horizontal(void *row, int64_t count, int bytes, int step);

/* The floating-point predictor stores the highest bytes of all the samples, then the next highest,
 * and so on, and takes differences between those bytes. So the result has no byte order. `spare`
 * has room for one row. */
void ht_predict_float(uint8_t *to, const uint8_t *from, int64_t count, int bytes, int step,
                      uint8_t *spare);
void ht_unpredict_float(uint8_t *restrict row, int64_t count, int bytes, int step,
                        uint8_t *restrict spare);

#endif
