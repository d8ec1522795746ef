/* Writing a PNG from several threads. It takes the request of tiff/writer.h, and each function
 * keeps the contract of its namesake there. The one target must have an origin with metadata. */
#ifndef HT_PNG_WRITER_H
#define HT_PNG_WRITER_H

#include "tiff/writer.h"

typedef struct ht_png_writer ht_png_writer;

ht_png_writer *ht_png_writer_new(const ht_tiff_request *request, GError **error);
void ht_png_writer_free(ht_png_writer *writer);

const ht_sink *ht_png_writer_pixels(const ht_png_writer *writer);
const ht_sink *ht_png_writer_mask(const ht_png_writer *writer);

bool ht_png_writer_open(ht_png_writer *writer, GError **error);
bool ht_png_writer_finish(ht_png_writer *writer, GError **error);
bool ht_png_writer_publish(ht_png_writer *writer, GError **error);

#endif
