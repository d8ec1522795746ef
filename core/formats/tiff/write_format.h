/* How an image is to be stored, chosen from the options, the image and the file that it came from.
 */
#ifndef HT_FORMATS_TIFF_WRITE_FORMAT_H
#define HT_FORMATS_TIFF_WRITE_FORMAT_H

#include "codec/codec.h"
#include "formats/tiff/metadata.h"
#include "formats/tiff/writer.h"

typedef struct ht_write_format {
    ht_tiff_kind kind;
    ht_type type; /* in memory */
    int bits;     /* in the file */
    int samples;  /* in a pixel of one page */
    bool planar, tiled;
    bool alpha_as_mask;                      /* the image's last band is not among the samples */
    int photometric, compression, predictor; /* as the tags' values */
    int level, quality;
    int64_t block_width, block_height;
    bool nearest;   /* a pyramid picks samples and does not average them */
    bool essential; /* only the metadata that it takes to show and place the image is kept */
} ht_write_format;

/* Options that cannot go together, or do not fit the image, are HT_REFUSED. */
bool ht_write_format_choose(ht_write_format *format, const ht_write_request *request,
                            const ht_target *target, GError **error);

/* That of the mask of an image in `format`. */
ht_write_format ht_write_format_of_mask(const ht_write_format *format);

/* As `[output] compression` spells it. */
const char *ht_write_compression_name(const ht_write_format *format);

/* Whether it follows a convention that finds planes by counting directories. */
bool ht_write_is_stack(const ht_write_format *format);
bool ht_write_is_lossy(const ht_write_format *format);
/* Whether samples are narrower in the file than in memory. */
bool ht_write_is_packed(const ht_write_format *format);
/* Whether a pixel's first sample is stored as 2^bits - 1 - sample. */
bool ht_write_is_inverted(const ht_write_format *format);
/* Those of a pixel that are not extra samples. */
int ht_write_colour_samples(const ht_write_format *format);
int ht_write_block_bands(const ht_write_format *format);
/* Of a block before compression: one row, and all. */
int64_t ht_write_row_bytes(const ht_write_format *format);
int64_t ht_write_block_bytes(const ht_write_format *format);
ht_block_form ht_write_block_form(const ht_write_format *format);
/* The most that a block takes in the file. */
int64_t ht_write_block_bound(const ht_write_format *format);

/* Whether its source is a scanned slide: a colour picture whose maker states a pixel size. */
bool ht_write_is_slide(const ht_target *target);

/* That of the target's origin; if there is none, that of a plain page with no tags. */
const ht_tiff_metadata *ht_write_metadata_of(const ht_target *target);

#endif
