/* Writing a TIFF from several threads. It gets its name only when it is complete. */
#ifndef HT_FORMATS_TIFF_WRITER_H
#define HT_FORMATS_TIFF_WRITER_H

#include "formats/tiff/reader.h"

typedef struct ht_tiff_writer ht_tiff_writer;

/* Lays the file out and touches no disk, so `path` may be NULL for a plan. Options that do not fit
 * a target are HT_REFUSED. What the request points to must outlive the writer. */
ht_tiff_writer *ht_tiff_writer_new(const ht_write_request *request, GError **error);

/* Discards the file unless it was published. */
void ht_tiff_writer_free(ht_tiff_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_tiff_writer, ht_tiff_writer_free)

/* They belong to the writer. Targets may be written in any order, or at once. */
const ht_sink *ht_tiff_writer_pixels(const ht_tiff_writer *writer, int64_t target);
const ht_sink *ht_tiff_writer_mask(const ht_tiff_writer *writer, int64_t target);

int ht_tiff_writer_depth(const ht_tiff_writer *writer, int64_t target);

/* For `halotile plan`: layout, compression, BigTIFF, and "bytes", the most disk that it takes. */
json_t *ht_tiff_writer_report(const ht_tiff_writer *writer);

/* In this order, with the sinks used between the first two. Errors name the file. */
bool ht_tiff_writer_open(ht_tiff_writer *writer, GError **error);
bool ht_tiff_writer_finish(ht_tiff_writer *writer, GError **error);
bool ht_tiff_writer_publish(ht_tiff_writer *writer, GError **error);

#endif
