/* How an image is to be stored. This is chosen from the options, the image and the file that it
 * came from. */
#ifndef HT_FORMATS_TIFF_WRITE_STORAGE_H
#define HT_FORMATS_TIFF_WRITE_STORAGE_H

#include "codec/codec.h"
#include "formats/tiff/carry/origin.h"

typedef struct ht_tiff_storage {
    ht_tiff_kind kind;
    ht_type type; /* in memory */
    int bits;     /* in the file */
    int samples;  /* in a pixel of one page */
    bool planar, tiled;
    bool alpha_as_mask;                      /* the image's last band is not among the samples */
    int photometric, compression, predictor; /* as the tags' values */
    ht_compression scheme;                   /* `compression`, as the codecs name it */
    int level, quality;
    int64_t block_width, block_height;
    bool nearest;   /* a pyramid picks samples and does not average them */
    bool essential; /* only the metadata that it takes to show and place the image is kept */
} ht_tiff_storage;

/* Options that cannot go together, or do not fit the image, are HT_REFUSED. */
bool ht_tiff_storage_choose(ht_tiff_storage *storage, const ht_write_request *request,
                            const ht_target *target, GError **error);

/* Returns the storage of the image's mask. */
ht_tiff_storage ht_tiff_storage_of_mask(const ht_tiff_storage *storage);

/* Whether it follows a convention that finds planes by counting directories. */
bool ht_tiff_is_stack(const ht_tiff_storage *storage);
/* Whether each band is a channel, with a place for its name and colour. */
bool ht_tiff_describes_channels(const ht_tiff_storage *storage);
bool ht_tiff_is_lossy(const ht_tiff_storage *storage);
/* Whether samples are narrower in the file than in memory. */
bool ht_tiff_is_packed(const ht_tiff_storage *storage);
/* Whether a pixel's first sample is stored as 2^bits - 1 - sample. */
bool ht_tiff_is_inverted(const ht_tiff_storage *storage);
/* Returns how many of a pixel's samples are not extra samples. */
int ht_tiff_colour_samples(const ht_tiff_storage *storage);
int ht_tiff_block_bands(const ht_tiff_storage *storage);
/* These return the size of one row of a block, and of all of it, before compression. */
int64_t ht_tiff_row_bytes(const ht_tiff_storage *storage);
int64_t ht_tiff_block_bytes(const ht_tiff_storage *storage);
ht_block_form ht_tiff_block_form(const ht_tiff_storage *storage);
/* Returns the most bytes that a block can take in the file. */
int64_t ht_tiff_block_bound(const ht_tiff_storage *storage);

/* Whether the target's source is a scanned slide: a colour picture whose maker states a pixel
 * size. */
bool ht_tiff_is_slide(const ht_target *target);

/* Returns the origin's channel that a channel of the output carries, or -1. A channel is one of the
 * pages of a stack's plane. */
int ht_tiff_origin_channel(const ht_target *target, const ht_tiff_storage *storage, int channel);

#endif
