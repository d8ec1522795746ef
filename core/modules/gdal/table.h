/* What the core may ask of GDAL. Every function is safe on several threads, and prints nothing. An
 * error has an ht_status for its code, and leaves it to the caller to name the file. Coordinate
 * systems are WKT, with x as easting or longitude, and NULL where there is none. The caller frees
 * each text and each GBytes.
 *
 * A description travels to the core as a *model*: a GeoTIFF of one pixel that GDAL has written,
 * with all the bands and metadata of the real image. The core reads that like any other TIFF, so
 * its tags go into outputs by the usual rules. */
#ifndef HT_MODULES_GDAL_TABLE_H
#define HT_MODULES_GDAL_TABLE_H

#include "base/options.h"
#include "base/raster.h"

/* ---- Rasters ---- */

typedef struct ht_gdal_raster ht_gdal_raster;

typedef struct ht_gdal_request {
    const char *name;                 /* as GDAL knows the file */
    const ht_source_options *options; /* it obeys `layer`, `level`, `palette` and `nodata` */
    /* NULL, or the only side files that GDAL is to see, and the name that it expects of each. Both
     * lists end in NULL. */
    const char *const *side_paths, *const *side_names;
} ht_gdal_request;

/* All that this points to belongs to the raster. */
typedef struct ht_gdal_facts {
    int64_t width, height;
    int bits; /* 0, or a depth that the file states */
    ht_blocking blocking;
    bool has_mask;
    bool has_several_nodata; /* the bands differ in it, and so are served as floats with NaN */
    int orientation;         /* from 1 to 8, as EXIF counts */
    const char *driver, *system;
    GBytes *model;
    GArray *levels; /* of int64_t: the width and the height of each overview */
} ht_gdal_facts;

/* ---- Resampling ---- */

/* Finds the point of an image that lies at a point on the ground. One thread uses it at a time. */
typedef struct ht_gdal_mapping ht_gdal_mapping;

/* Where an image lies: by `ground`, as in ht_image, or else by the control points or RPCs of the
 * GeoTIFF `control`. */
typedef struct ht_gdal_place {
    int64_t width, height;
    const char *system;
    const double *ground;
    GBytes *control;
} ht_gdal_place;

/* One band to resample. Both planes are dense, and NaN marks their invalid samples. */
typedef struct ht_gdal_resampling {
    ht_warp_kernel kernel; /* not HT_WARP_AUTO */
    double scale[2];       /* new pixels for each old one; under 1, it widens the kernel */
    ht_view from, to;      /* of float32 or float64; what gets no value is left as it is */
    bool has_invalid;      /* whether `from` has any NaN */
    /* The position in the old image of each pixel of `to`, or NaN, in rows `stride` apart. They
     * have one more row and column than `to`. See ht_warp_uses_corners. */
    const double *x, *y;
    int64_t stride;
} ht_gdal_resampling;

/* Whether the kernel wants the positions of the pixels' upper left corners, not their centres. */
static inline bool ht_warp_uses_corners(ht_warp_kernel kernel)
{
    return kernel == HT_WARP_AREA || kernel == HT_WARP_MODE;
}

/* ---- Polygons ---- */

typedef struct ht_gdal_shape {
    const void *wkb; /* its geometry, in the grid's coordinate system */
    int64_t bytes;
    double value; /* NaN for a null */
} ht_gdal_shape;

typedef struct ht_gdal_scan {
    const char *name;
    const ht_source_options *options; /* it obeys `layer` and `attribute` */
    ht_gdal_place grid;
    /* Called in the file's order for each feature that may touch the grid. `box` is its left, top,
     * right and bottom in pixels, cut to the grid. */
    bool (*take)(void *user, const ht_gdal_shape *shape, const int32_t box[4], GError **error);
    void *user;

    /* The scan fills these in, from all the features of the layer. */
    double lowest, highest;
    bool whole_numbers, needs_double;
} ht_gdal_scan;

/* ---- The table ---- */

/* The code of the error with which `open` reports that a file holds polygons and no raster. */
enum { HT_GDAL_IS_VECTOR = 32 };

typedef struct ht_gdal_table {
    ht_gdal_raster *(*open)(const ht_gdal_request *request, const ht_gdal_facts **facts,
                            GError **error);
    /* The view lies inside the raster, and has the model's type. */
    bool (*read)(ht_gdal_raster *raster, const ht_view *view, GError **error);
    /* The same for the mask, which is first shrunk to the size of `whole` if that is smaller. */
    bool (*read_mask)(ht_gdal_raster *raster, const ht_region *whole, const ht_view *view,
                      GError **error);
    void (*close)(ht_gdal_raster *raster);
    /* Adds the names of all the files that make up a dataset, for the array to free. */
    void (*list_files)(const char *name, GPtrArray *names);

    /* The system of a GeoTIFF's transform, control points or RPCs. */
    char *(*system_of)(GBytes *tiff);
    /* Whether two systems give the same place for the coordinates around `point`, whatever they say
     * of heights. If not, it sets *names to something like "EPSG:32632 and EPSG:32633". */
    bool (*same_system)(const char *a, const char *b, const double point[2], char **names);
    /* The system of an image in `own` once it is reprojected to `wanted`, which is as the user
     * wrote it. Heights are not converted, so they keep their datum, and another one in `wanted`
     * is refused if `strict` is set. */
    char *(*choose_system)(const char *wanted, const char *own, bool strict, GError **error);
    /* A model of one band that states only this place. */
    GBytes *(*model_of)(const ht_gdal_place *place, GError **error);

    ht_gdal_mapping *(*map)(const ht_gdal_place *place, const char *system, GError **error);
    /* Finds the grid that gdalwarp would choose: the least x and y, the greatest, and the side of
     * a pixel. */
    bool (*suggest)(ht_gdal_mapping *mapping, double extent[4], double *side, GError **error);
    /* Turns evenly spaced points on a line of the ground into positions in the image, or NaN. */
    void (*locate)(ht_gdal_mapping *mapping, int count, double *x, double *y);
    void (*unmap)(ht_gdal_mapping *mapping);
    bool (*resample)(const ht_gdal_resampling *job, GError **error);

    bool (*scan)(ht_gdal_scan *scan, GError **error);
    /* Draws the shapes in order onto a dense float64 view of the grid whose transform is given. */
    bool (*burn)(const ht_gdal_shape *shapes, int count, const double ground[6],
                 const ht_view *view, GError **error);
} ht_gdal_table;

#endif
