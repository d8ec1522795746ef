/* Reading a TIFF as a list of images, which are its plain pages or its stacks. The functions are
 * the reading half of ht_format. They apply no scale and no orientation. */
#ifndef HT_FORMATS_TIFF_READ_READER_H
#define HT_FORMATS_TIFF_READ_READER_H

#include "formats/tiff/read/image.h"

typedef struct ht_tiff_reader {
    ht_reader base;
    char *path;
    ht_tiff_contents contents;
    ht_tiff_pool *pool;
    ht_tiff_opened *images;
} ht_tiff_reader;

/* If `main` is a TIFF too, and only one of the two files names its axes or passes for a stack, then
 * this file is read as the main one is, so that their planes pair up. */
ht_reader *ht_tiff_open(const ht_location *location, const ht_source_options *options,
                        const ht_reader *main, GError **error);
const ht_input *ht_tiff_image(const ht_reader *base, int64_t index);
json_t *ht_tiff_report(const ht_reader *base);
void ht_tiff_identify(const ht_reader *base, GArray *key);
bool ht_tiff_unchanged(const ht_reader *base, GError **error);
void ht_tiff_close(ht_reader *base);
double ht_tiff_guess_bytes(const char *path);

#endif
