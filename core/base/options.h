/* The keys of [source] and [output], parsed. Zero is always the default. Each field has a row in a
 * table of pipeline/file_keys.c. */
#ifndef HT_BASE_OPTIONS_H
#define HT_BASE_OPTIONS_H

#include <halotile/plugin.h>

/* `precision` of [pipeline]. */
typedef enum ht_precision {
    HT_PRECISION_AUTO,
    HT_PRECISION_SINGLE,
    HT_PRECISION_DOUBLE
} ht_precision;

typedef enum ht_nodata_choice { HT_NODATA_AUTO, HT_NODATA_NONE, HT_NODATA_VALUE } ht_nodata_choice;
typedef enum ht_page_axis {
    HT_PAGES_AUTO,
    HT_PAGES_APART,
    HT_PAGES_Z,
    HT_PAGES_T,
    HT_PAGES_ORDERED /* see `order` */
} ht_page_axis;
typedef enum ht_palette_use { HT_PALETTE_AUTO, HT_PALETTE_INDEX, HT_PALETTE_RGB } ht_palette_use;

/* When a file's scale or orientation is applied: for the steps that need it, at once, or never. */
typedef enum ht_when { HT_WHEN_NEEDED, HT_ALWAYS, HT_NEVER } ht_when;

/* One number for all bands, or one for each. With a count of 0, the key was not given. */
typedef struct ht_band_list {
    double *numbers;
    int count;
} ht_band_list;

/* Pages count from 1. `last` is inclusive, and INT64_MAX for an open end. */
typedef struct ht_page_range {
    int64_t first, last;
} ht_page_range;

/* How several files make one image. */
typedef enum ht_join { HT_JOIN_NONE, HT_JOIN_MOSAIC, HT_JOIN_Z, HT_JOIN_T, HT_JOIN_BANDS } ht_join;

/* How an input is resampled when it is put on another grid. */
typedef enum ht_warp_kernel {
    HT_WARP_AUTO,
    HT_WARP_NEAREST,
    HT_WARP_LINEAR,
    HT_WARP_CUBIC,
    HT_WARP_LANCZOS,
    HT_WARP_AREA,
    HT_WARP_MODE
} ht_warp_kernel;

typedef struct ht_source_options {
    ht_nodata_choice nodata_choice;
    double nodata;
    double white;
    ht_when unscale, orient;
    ht_band_list scale, offset;
    ht_page_range *pages;
    int page_range_count;
    ht_page_axis axes;
    char order[4];        /* the axes of the pages, slowest first, as "TZC" */
    int channels, slices; /* the sizes of two of them, or 0 */
    int level;            /* of a pyramid; 0 is full resolution */
    ht_palette_use palette;
    double pixel_size[3];  /* in metres along x, y and z, or 0 */
    double frame_interval; /* in seconds, or 0 */

    ht_join join;
    bool skip_missing; /* `missing = skip`: a gap in the numbers of a series is meant */

    char *crs;            /* NULL, or the coordinate system to reproject to, as the user wrote it */
    double resolution[2]; /* 0, or the width and height of a pixel of the new grid */
    bool resolution_in_metres; /* and not in the unit of the coordinate system */
    ht_warp_kernel kernel;
    bool like_source; /* `like = source`: the new grid is that of the main input */
    char *layer;      /* NULL, or which variable or layer of the file to read */
    char *attribute;  /* NULL, or the field whose values polygons are filled with */
} ht_source_options;

/* Whether the keys ask for another grid than the file's own. */
static inline bool ht_source_is_warped(const ht_source_options *options)
{
    return options->crs || options->resolution[0] > 0 || options->like_source;
}

typedef enum ht_compression {
    HT_COMPRESSION_AUTO,
    HT_COMPRESSION_NONE,
    HT_COMPRESSION_LZW,
    HT_COMPRESSION_DEFLATE,
    HT_COMPRESSION_ZSTD,
    HT_COMPRESSION_PACKBITS,
    HT_COMPRESSION_JPEG,
    HT_COMPRESSION_WEBP,
    HT_COMPRESSION_LZMA,
    HT_COMPRESSION_LERC,
    HT_COMPRESSION_G4
} ht_compression;

typedef enum ht_predictor {
    HT_PREDICTOR_AUTO,
    HT_PREDICTOR_NONE,
    HT_PREDICTOR_HORIZONTAL,
    HT_PREDICTOR_FLOAT
} ht_predictor;

typedef enum ht_pyramid { HT_PYRAMID_NONE, HT_PYRAMID_COG, HT_PYRAMID_SUBIFD } ht_pyramid;
typedef enum ht_shrink { HT_SHRINK_AUTO, HT_SHRINK_AREA, HT_SHRINK_NEAREST } ht_shrink;
typedef enum ht_bigtiff { HT_BIGTIFF_AUTO, HT_BIGTIFF_YES, HT_BIGTIFF_NO } ht_bigtiff;
typedef enum ht_metadata_choice { HT_METADATA_ALL, HT_METADATA_ESSENTIAL } ht_metadata_choice;

/* One text for all bands, or one for each. An entry is NULL where the user wrote "". */
typedef struct ht_text_list {
    char **texts;
    int count;
} ht_text_list;

typedef struct ht_palette_entry {
    int value; /* from 0 to 65,535 */
    uint8_t colour[3];
} ht_palette_entry;

/* The entries have different values. */
typedef struct ht_palette_list {
    ht_palette_entry *entries;
    int count;
    bool numbered; /* the user gave the values; otherwise they count from 0 */
} ht_palette_list;

typedef struct ht_output_options {
    ht_type type;
    bool bit; /* `type = bit`; `type` is then HT_UINT8 */
    bool rescale;
    ht_compression compression;
    int level, quality;
    ht_predictor predictor;
    int tile_width, tile_height;
    bool strips;
    ht_pyramid pyramid;
    bool no_pyramid; /* `pyramid = none` was given, which matters where a pyramid is the default */
    ht_shrink pyramid_kernel;
    ht_bigtiff bigtiff;
    ht_nodata_choice nodata_choice;
    double nodata;
    ht_metadata_choice metadata;
    bool split; /* `split = inputs` */

    /* A writer finds what these ask for in its targets, and looks here only to refuse a key that
     * its format has no place for. */
    ht_text_list names, unit;
    ht_band_list scale, offset;
    ht_palette_list palette;
} ht_output_options;

/* Whether the keys say how physical values are to be packed into samples. */
static inline bool ht_output_is_packed(const ht_output_options *options)
{
    return options->scale.count || options->offset.count;
}

/* Whether `palette` has the colour of each channel of the image, and not those of its classes. */
static inline bool ht_output_colours_channels(const ht_output_options *options,
                                              const ht_image *image)
{
    return options->palette.count == image->bands && !options->palette.numbered && image->alpha < 0;
}

#endif
