/* The images that a job reads and writes, described in a way that no file format owns. A reader
 * fills in an ht_input for each image of its file, and a writer is told of each image that it will
 * get by an ht_target. */
#ifndef HT_BASE_DATASET_H
#define HT_BASE_DATASET_H

#include "base/lineage.h"
#include "base/options.h"
#include "base/raster.h"

/* What people call a band, and how a viewer shows it. Texts are UTF-8, and NULL if unknown. */
typedef struct ht_band_label {
    const char *name;
    const char *unit; /* of its physical values */
    bool has_colour;
    uint8_t colour[3]; /* the red, green and blue of a microscope's channel */
} ht_band_label;

/* One of the files that a joined image is made of. */
typedef struct ht_part {
    const char *path;
    const ht_source_options *options; /* with which it was opened */
    int64_t given;                    /* its position in the list that the job was given */
    ht_region region;                 /* where it lies in the joined image */
} ht_part;

/* The axis along which the files of a series follow one another. */
static inline ht_axis ht_join_axis(ht_join join)
{
    return join == HT_JOIN_Z ? HT_Z : join == HT_JOIN_T ? HT_T : HT_BAND;
}

/* One image of an open file or buffer. All that it points to belongs to its reader. */
typedef struct ht_input {
    /* The image as it is stored, with the `nodata`, `white` and `palette` keys applied, and with 0
     * as black. `holds` is `type`, the least type that fits. A nodata value is rounded to that
     * type, and dropped if the type cannot hold it. Floats may always be invalid. `units` may be
     * NULL, and it is for the graph to apply them. */
    ht_image image;
    int bits; /* of a stored sample, such as 12 */
    ht_source pixels;
    /* NULL, or one band of uint8: 0 where the pixel is invalid, else 255. A buffer's has a band for
     * each of the image's. */
    const ht_source *mask;
    const double *nodata_pixel; /* NULL, or a value for each band that together mean no data */
    int orientation;            /* from 1 to 8, as EXIF counts; it is for the graph to apply it */
    const uint16_t *palette;    /* NULL, or 2^bits reds, then greens, then blues, of 16 bits */
    /* If this is a reduced level of a pyramid, the size of the full-resolution image, which is what
     * the metadata speaks of. Otherwise it is the image's own size, or 0. */
    int64_t full_width, full_height;
    /* The width and height of a full-resolution pixel in metres by the file's printing resolution,
     * or 0. A microscope's measure is in ht_image.voxel. */
    double print_metres[2];
    const ht_band_label *labels; /* NULL, or one for each band */
    double frame_seconds;        /* from one time point to the next, or 0 if unknown */

    /* If it is joined from several files: these, in order. It then has no metadata of its own, and
     * outputs carry that of `first`, the image of the first part. */
    const ht_part *parts;
    int64_t part_count;
    const struct ht_input *first;

    /* NULL, or all else that the file says of the image. Only the formats look inside: see
     * formats/format.h. */
    const struct ht_metadata *metadata;
} ht_input;

/* Where a foreign band came from: see ht_foreign_band. `origin` is NULL for any other band. */
typedef struct ht_foreign_source {
    const ht_input *origin;
    int band;
    bool new_units;
} ht_foreign_source;

/* One image to write. Its sink takes samples of `image.type`, with 0 as black. */
typedef struct ht_target {
    ht_image image; /* `has_nodata` and `nodata` are those that the file is to state */
    /* The depth to store samples at, if the format can. It may be less than that of the type, and
     * then a sample that does not fit fails the sink. */
    int bits;
    bool masked;            /* it has a mask, like ht_input.mask, with a sink of its own */
    const ht_input *origin; /* the input whose metadata it carries; that outlives the writer */
    ht_lineage lineage;     /* how it relates to `origin` */
    int orientation;        /* 0, or that of the origin, from 2 to 8, if no step has applied it */
    /* The image was cut from a range of its origin's planes. What the origin says of single planes,
     * even of its first, is then left out. */
    bool some_planes;
    const ht_foreign_source *foreign; /* NULL, or one for each band, in place of the lineage's */
    const ht_band_label *labels; /* NULL, or one for each band: what the file is to say of them */
    double frame_seconds;        /* as in ht_input */
    /* If `image.colour` is HT_PALETTE: NULL, or 2^palette_bits reds, then greens, then blues, of 16
     * bits. They are those of the `palette` key, or else the origin's. */
    const uint16_t *palette;
    int palette_bits;
    /* NULL, or the origin's `nodata_pixel` if that still marks the invalid pixels. It survives only
     * a plain copy, since any step turns it into a mask. */
    const double *nodata_pixel;
    /* It is made from several files, and `origin` is only the first. What that file says of itself,
     * such as its extent or its date, is then left out. */
    bool joined;
} ht_target;

/* What a destination asks of an output, over the keys of [output]. All zero asks nothing. */
typedef struct ht_demand {
    /* 0, or the type of a destination that exists already, such as a caller's buffer. The next two
     * fields then give its nodata value. */
    ht_type type;
    bool has_nodata;
    double nodata;
    bool upright; /* it has no place for an orientation, so the samples must be turned */
    bool mask; /* it takes a mask with a band for each of the image's, whatever else marks them */
    bool raw;  /* it takes the step's samples as later steps would, with NaN for invalid ones */
} ht_demand;

#endif
