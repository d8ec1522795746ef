/* Reading a TIFF as a list of images: its plain pages, or its stacks. */
#ifndef HT_FORMATS_TIFF_READER_H
#define HT_FORMATS_TIFF_READER_H

#include <jansson.h>
#include <sys/stat.h>

#include "formats/format.h"

typedef struct ht_tiff_reader ht_tiff_reader;
typedef struct ht_metadata ht_tiff_metadata;

/* Every error of the reader and its sources names the file. It applies no scale or orientation. */
ht_tiff_reader *ht_tiff_reader_open(const char *path, const ht_source_options *options,
                                    GError **error);
/* The same for a pipeline's further input, whose pages go with those of the `main` one, which
 * may be NULL. Where only
 * one of the two files names its axes or passes for a stack, this one is read as that one is. */
ht_tiff_reader *ht_tiff_reader_open_beside(const ht_tiff_reader *main, const char *path,
                                           const ht_source_options *options, GError **error);
void ht_tiff_reader_free(ht_tiff_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_tiff_reader, ht_tiff_reader_free)

/* At least 1. */
int64_t ht_tiff_reader_count(const ht_tiff_reader *reader);
const ht_input *ht_tiff_reader_image(const ht_tiff_reader *reader, int64_t index);

/* The file's, when it was opened. */
const struct stat *ht_tiff_reader_status(const ht_tiff_reader *reader);
/* Fails if the file's size or time is no longer what it was when opened. */
bool ht_tiff_reader_unchanged(const ht_tiff_reader *reader, GError **error);

/* What `halotile info` shows: an object whose "images" has one object for each image. */
json_t *ht_tiff_reader_report(const ht_tiff_reader *reader);

#endif
