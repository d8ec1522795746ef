/* The decoded bytes of one chunk, in order, for the schemes that know nothing of pixels. */
#ifndef HT_FORMATS_TIFF_STREAM_H
#define HT_FORMATS_TIFF_STREAM_H

#include "formats/tiff/page.h"

typedef struct ht_tiff_stream ht_tiff_stream;

ht_tiff_stream *ht_tiff_stream_new(const ht_tiff_file *file);
void ht_tiff_stream_free(ht_tiff_stream *stream);

/* Goes to the start of a compressed chunk that lies within the file. */
bool ht_tiff_stream_start(ht_tiff_stream *stream, const ht_tiff_page *page, ht_tiff_extent extent,
                          GError **error);

/* Decodes exactly `bytes` more, holding little of the input at a time. */
bool ht_tiff_stream_read(ht_tiff_stream *stream, void *to, int64_t bytes, GError **error);

/* After the last byte, lets the codec reach its checksum. */
bool ht_tiff_stream_finish(ht_tiff_stream *stream, GError **error);

/* In place of those two, and faster: the first `bytes` of a chunk that should fit in `room`. */
bool ht_tiff_stream_read_whole(ht_tiff_stream *stream, void *to, int64_t bytes, int64_t room,
                               GError **error);

#endif
