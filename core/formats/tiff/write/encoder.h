/* Turning samples into the bytes of one block, on any thread. */
#ifndef HT_FORMATS_TIFF_WRITE_ENCODER_H
#define HT_FORMATS_TIFF_WRITE_ENCODER_H

#include "formats/tiff/write/storage.h"

/* The buffers and the codecs' state for one thread at a time. It serves any storage. */
typedef struct ht_tiff_encoder ht_tiff_encoder;

ht_tiff_encoder *ht_tiff_encoder_new(void);
void ht_tiff_encoder_free(ht_tiff_encoder *encoder);

/* The memory that an encoder takes for `storage`. */
int64_t ht_tiff_encoder_bytes(const ht_tiff_storage *storage);

/* `block` is the part of one block that lies in the image. The encoded bytes lie in the encoder, or
 * in `block` itself if nothing had to be done. */
bool ht_tiff_encode(ht_tiff_encoder *encoder, const ht_tiff_storage *storage, const ht_view *block,
                    ht_bytes *encoded, GError **error);

/* For uncompressed strips, which are written without waiting for all of them. Changes `part`, a
 * part of one strip, so that each of its rows is as the file has it. */
bool ht_tiff_arrange(ht_tiff_encoder *encoder, const ht_tiff_storage *storage, ht_view *part,
                     GError **error);

#endif
