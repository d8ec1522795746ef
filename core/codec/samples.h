/* Small changes to a run of samples, each of which is `bytes` bytes long. Steps count samples. */
#ifndef HT_CODEC_SAMPLES_H
#define HT_CODEC_SAMPLES_H

#include <stdint.h>

/* Reverses the byte order of aligned samples of 2, 3, 4 or 8 bytes. Other sizes stay as they
 * are. */
void ht_swap_bytes(void *samples, int64_t count, int bytes);

/* Copies `count` samples, as from one band to its place among several. A `from_step` of 0 repeats
 * one sample. */
void ht_copy_samples(void *to, int64_t to_step, const void *from, int64_t from_step, int64_t count,
                     int bytes);

/* Inverts the bits that are set in `ones`, in `count` samples that lie `step` apart. */
void ht_flip_samples(void *samples, int64_t step, int64_t count, int bytes, uint64_t ones);

#endif
