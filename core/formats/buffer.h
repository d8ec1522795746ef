/* A caller's buffer as an input or an output of a job. */
#ifndef HT_FORMATS_BUFFER_H
#define HT_FORMATS_BUFFER_H

#include "formats/format.h"

/* `buffer` must be of this version's size, and outlive the job. It may be NULL for an output that
 * is only described. */
ht_location ht_buffer_location(const ht_buffer *buffer);

/* Describes a buffer with no gaps, and as yet no data, that would hold the image. */
bool ht_buffer_describe(const ht_image *image, ht_buffer *buffer, GError **error);

/* Whether any byte of one, or of its mask, lies within the span of the other or of its mask.
 * Malformed buffers do not overlap. */
bool ht_buffers_overlap(const ht_buffer *a, const ht_buffer *b);

#endif
