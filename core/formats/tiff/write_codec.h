/* Turning samples into the bytes of one block, on any thread. */
#ifndef HT_FORMATS_TIFF_WRITE_CODEC_H
#define HT_FORMATS_TIFF_WRITE_CODEC_H

#include "formats/tiff/write_format.h"

/* The buffers and the codecs' state for one thread at a time. It serves any format. */
typedef struct ht_write_encoder ht_write_encoder;

ht_write_encoder *ht_write_encoder_new(void);
void ht_write_encoder_free(ht_write_encoder *encoder);

/* The memory that an encoder takes for `format`. */
int64_t ht_write_encoder_bytes(const ht_write_format *format);

/* `block` is the part of one block that lies in the image. */
bool ht_write_encode(ht_write_encoder *encoder, const ht_write_format *format, const ht_view *block,
                     ht_bytes *encoded, GError **error);

/* For blocks that are stored as they are: `part` of one, with each row as the file has it. */
bool ht_write_arrange(ht_write_encoder *encoder, const ht_write_format *format, ht_view *part,
                      GError **error);

#endif
