/* Writing a TIFF from several threads. These functions are the writing half of ht_format. */
#ifndef HT_FORMATS_TIFF_WRITE_WRITER_H
#define HT_FORMATS_TIFF_WRITE_WRITER_H

#include "formats/format.h"

ht_writer *ht_tiff_create(const ht_write_request *request, GError **error);
const ht_sink *ht_tiff_sink(const ht_writer *base, int64_t image, bool mask);
int ht_tiff_depth(const ht_writer *base, int64_t image);
json_t *ht_tiff_explain(const ht_writer *base);
bool ht_tiff_begin(ht_writer *base, GError **error);
bool ht_tiff_finish(ht_writer *base, GError **error);
bool ht_tiff_commit(ht_writer *base, GError **error);
void ht_tiff_free(ht_writer *base);

#endif
