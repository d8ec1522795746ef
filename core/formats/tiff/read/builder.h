/* The state with which image.c, colours.c, labels.c and invalid.c open one image. */
#ifndef HT_FORMATS_TIFF_READ_BUILDER_H
#define HT_FORMATS_TIFF_READ_BUILDER_H

#include "formats/tiff/read/image.h"

typedef struct ht_tiff_builder {
    ht_tiff_opened *opened;
    ht_tiff_contents *contents;
    ht_tiff_file *file; /* of the first page */
    const ht_source_options *options;
    const ht_tiff_directory *directory; /* of the first page at full resolution */
    const ht_tiff_page *page;           /* the first at the chosen level */
    int64_t page_count;
    bool colours; /* a palette is served as RGB */
} ht_tiff_builder;

/* This is ht_tiff_page_check, with the page named in the error if the file has several. */
bool ht_tiff_builder_check(const ht_tiff_builder *builder, ht_tiff_page *page, GError **error);

/* ---- colours.c ---- */

/* Loads the metadata's extra samples and colour map. */
bool ht_tiff_load_colours(const ht_tiff_builder *builder, GError **error);

/* Whether a palette is to be served as RGB, and not as indices. */
bool ht_tiff_wants_colours(const ht_tiff_builder *builder);

/* Sets the colour model and the alpha band of an image that has its bands. */
void ht_tiff_describe_colours(const ht_tiff_builder *builder, ht_image *image);

/* Gives the source the tables with which it turns indices or YCbCr into RGB. */
bool ht_tiff_prepare_colours(const ht_tiff_builder *builder, GError **error);

/* ---- labels.c ---- */

/* Sets the labels and the time between frames of an image that has been described. */
void ht_tiff_find_labels(const ht_tiff_builder *builder);

/* ---- invalid.c ---- */

/* Sets the nodata value and the mask of an image that has been described. */
bool ht_tiff_find_invalid(const ht_tiff_builder *builder, GError **error);

#endif
