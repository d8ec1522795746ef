/* What the reader knows of an image beyond its samples, for the writer to carry. */
#ifndef HT_FORMATS_TIFF_METADATA_H
#define HT_FORMATS_TIFF_METADATA_H

#include <tiff.h>

#include "formats/tiff/axes.h"
#include "formats/tiff/reader.h"

/* Tags that <tiff.h> does not name in every version. */
enum {
    HT_TAG_PIXEL_SCALE = 33550,
    HT_TAG_TIEPOINTS = 33922,
    HT_TAG_TRANSFORMATION = 34264,
    HT_TAG_ZEISS_LSM = 34412,
    HT_TAG_GEO_KEYS = 34735,
    HT_TAG_GEO_DOUBLES = 34736,
    HT_TAG_GEO_TEXT = 34737,
    HT_TAG_GDAL_METADATA = 42112,
    HT_TAG_GDAL_NODATA = 42113,
    HT_TAG_IMAGEJ_COUNTS = 50838,
    HT_TAG_IMAGEJ_METADATA = 50839,
    HT_TAG_RPC = 50844,
    HT_TAG_HAMAMATSU_NDPI = 65420
};

/* A directory entry. `data` is `count` values of `type` in host order, aligned and followed by a
 * zero byte that is not counted. A rational is two 32-bit words. */
typedef struct ht_tiff_tag {
    uint16_t tag, type; /* `type` is a TIFFDataType */
    int64_t count;
    const void *data;
} ht_tiff_tag;

/* In rising order of tag. */
typedef struct ht_tiff_tags {
    const ht_tiff_tag *entries;
    int count;
} ht_tiff_tags;

/* ImageJ's LUTs are 256 reds, then as many greens and blues. */
enum { HT_TIFF_LUT_LEVELS = 256, HT_TIFF_LUT_VALUES = 3 * HT_TIFF_LUT_LEVELS };

/* The convention that an image follows, or, if no output can follow its maker's, the nearest. */
typedef enum ht_tiff_kind {
    HT_TIFF_PLAIN,
    HT_TIFF_IMAGEJ,
    HT_TIFF_OME,
    HT_TIFF_APERIO,
    HT_TIFF_SHAPED /* channels are pages, as tifffile's description tells */
} ht_tiff_kind;

struct ht_metadata {
    ht_tiff_kind kind;
    /* The file's byte order. The bytes of HT_TAG_IMAGEJ_METADATA and of EXIF's maker note are as
     * stored, so in this order. */
    bool big_endian;

    /* How the file stores it, as the tags' values. The pixels that the reader serves may differ:
     * YCbCr comes as RGB, and a palette does if ht_image.colour says so. */
    int compression, predictor, photometric;
    /* Served as 2^bits - 1 - sample. It is set only for unsigned integers, and not for ImageJ's, to
     * which min-is-white is an inverted LUT. */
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
    int64_t first_channel; /* the Channel element of its first, in one file of an OME set */
    /* Under `level`, the size of the full-resolution image, which `tags`, `description` and
     * `spacing` speak of; ht_image.ground is already the level's. Otherwise the image's own. */
    int64_t full_width, full_height;

    /* The order of a stack's pages, fastest first, as "CZT"; "" for a plain page. */
    char order[4];
    const ht_tiff_axes *axes; /* the same in full; NULL for a plain page */
    /* Where `axes` span several images: which of them this is, or -1 unless all were chosen. */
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
};

/* NULL if it is not there. */
const ht_tiff_tag *ht_tiff_find(const ht_tiff_tags *tags, int tag);

/* Value `index` of a numeric tag, or `otherwise` if `tag` is NULL or has no such value. */
double ht_tiff_number(const ht_tiff_tag *tag, int64_t index, double otherwise);

/* Of one value of a TIFFDataType; 0 for an unknown type. */
int ht_tiff_type_bytes(int type);

/* The value of a GeoTIFF key that is one number, or `otherwise`. */
double ht_tiff_geo_key(const ht_tiff_tags *tags, int key, double otherwise);

#endif
