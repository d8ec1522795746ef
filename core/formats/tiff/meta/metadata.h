/* What the TIFF reader knows of an image beyond its ht_input, for the TIFF writer to carry. */
#ifndef HT_FORMATS_TIFF_META_METADATA_H
#define HT_FORMATS_TIFF_META_METADATA_H

#include "formats/tiff/container/tags.h"
#include "formats/tiff/meta/axes.h"
#include "formats/tiff/table.h"

/* ImageJ's LUTs are 256 reds, then as many greens and blues. */
enum { HT_TIFF_LUT_LEVELS = 256, HT_TIFF_LUT_VALUES = 3 * HT_TIFF_LUT_LEVELS };

/* The convention that an image follows. If no output can follow its maker's, this is the nearest
 * one that an output can. */
typedef enum ht_tiff_kind {
    HT_TIFF_PLAIN,
    HT_TIFF_IMAGEJ,
    HT_TIFF_OME,
    HT_TIFF_APERIO,
    HT_TIFF_SHAPED /* channels are pages, as tifffile's description tells */
} ht_tiff_kind;

typedef struct ht_tiff_metadata {
    struct ht_metadata base;
    ht_tiff_kind kind;
    /* The file's byte order. The bytes of HT_TAG_IMAGEJ_METADATA and of EXIF's maker note are as
     * stored, so in this order. */
    bool big_endian;

    /* How the file stores the pixels, as the values of the tags. The reader may serve them
     * otherwise: YCbCr comes as RGB, and so does a palette if ht_image.colour says so. */
    int compression, predictor, photometric;
    /* Samples are served as 2^bits - 1 - sample. This is set only for unsigned integers, and not in
     * an ImageJ file, where min-is-white is an inverted LUT. */
    bool min_is_white;
    bool planar, tiled;
    int samples; /* in a pixel of one page; a stack has bands / samples pages for each plane */
    const uint16_t *extra_samples; /* EXTRASAMPLE_*, for the last samples of a pixel */
    int extra_sample_count;
    const uint16_t *colour_map; /* NULL, or 2^bits reds, then greens, then blues, of 16 bits */

    /* NULL, or the ImageDescription as stored, which need not be UTF-8. Every image of an ImageJ or
     * OME file has that of the first directory. */
    const char *description;
    /* The tags of the image's first full-resolution page that are worth carrying: GeoTIFF, RPC,
     * GDAL metadata, ICC, resolution, orientation, XMP, IPTC, Photoshop, ImageJ, artist, date and
     * such. Not among them: layout, description, nodata, provenance, and any file offset. */
    ht_tiff_tags tags;
    ht_tiff_tags exif, gps; /* the sub-directories, less their pointers to further ones */

    /* Which of the file's images this is, from 0, whatever `pages` chose. In an OME file, the
     * position of its Image element. */
    int64_t series;
    /* In one file of an OME set, the number of the Channel element of the image's first channel. */
    int64_t first_channel;

    /* The order of a stack's pages, fastest first, as "CZT"; "" for a plain page. */
    char order[4];
    const ht_tiff_axes *axes; /* the same in full; NULL for a plain page */
    /* If `axes` span several images, which of them this is. It is -1 unless all were chosen. */
    int64_t position;
    /* NULL, or the description, name and date of each page, by channel, then z, then t. */
    const ht_tiff_tags *notes;
    /* NULL, or the ColorMap of each channel, which has no data if the channel has none. Its count
     * is a multiple of HT_TIFF_LUT_VALUES. */
    const ht_tiff_tag *luts;

    /* A step along x, y, z and t, or 0 if unknown; each unit is NULL or UTF-8, as the file spells
     * it. */
    double spacing[4];
    const char *spacing_units[4];
    bool private_spacing; /* it comes from a maker's own tags, which no output has */
} ht_tiff_metadata;

/* Returns NULL unless the input's metadata is TIFF's. This is the only way to get at it. */
static inline const ht_tiff_metadata *ht_tiff_metadata_of(const ht_input *input)
{
    bool is_ours = input->metadata && input->metadata->format == &ht_tiff_format;
    return is_ours ? (const ht_tiff_metadata *)input->metadata : NULL;
}

#endif
