/* What the files of the GDAL module have in common. table.h has the contract of each function that
 * is in the table. */
#ifndef HT_MODULES_GDAL_INTERNAL_H
#define HT_MODULES_GDAL_INTERNAL_H

#include <cpl_conv.h>
#include <cpl_string.h>
#include <gdal.h>
#include <ogr_srs_api.h>

#include "modules/gdal/table.h"

/* These types are pointers. */
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(GDALDatasetH, GDALClose, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(OGRSpatialReferenceH, OSRRelease, NULL)
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(OGRCoordinateTransformationH, OCTDestroyCoordinateTransformation,
                                NULL)
typedef char **ht_gdal_list;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(ht_gdal_list, CSLDestroy, NULL)

/* ---- call.c ---- */

/* The state of one call from the core. */
typedef struct ht_gdal_call {
    char *failure;     /* NULL, or the first error that GDAL has reported */
    bool names_part;   /* `failure` has been given the name of the file in which it arose */
    int status;        /* 0, or that of the last request that was repeated */
    unsigned settings; /* one bit for each setting that was made for this call */
} ht_gdal_call;

void ht_gdal_enter(ht_gdal_call *call);
void ht_gdal_leave(ht_gdal_call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_gdal_call, ht_gdal_leave)

/* Until the end of the scope, GDAL has halotile's settings and reports its errors to `call`. */
#define HT_GDAL_CALL(call)                                                                         \
    g_auto(ht_gdal_call) call = {0};                                                               \
    ht_gdal_enter(&(call))

/* Sets *error and returns false. */
bool ht_gdal_fail(GError **error, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Fails unless `succeeded` is set and GDAL has reported no error, since some drivers report one and
 * then return zeros. `what` opens the message. */
bool ht_gdal_check(const ht_gdal_call *call, bool succeeded, const char *what, GError **error);

/* Forgets the errors so far, after an attempt that was allowed to fail. */
void ht_gdal_forgive(ht_gdal_call *call);

/* Joins the first few of `names` with commas, for a message. */
char *ht_gdal_some_names(const GPtrArray *names);

/* A name under /vsimem that nothing else has. */
char *ht_gdal_scratch_name(void);

/* A dataset of one band whose samples are those of a dense view of floats. */
GDALDatasetH ht_gdal_wrap(const ht_view *view);

/* ---- find.c ---- */

/* Finds the dataset that a name and a `layer` stand for: the file itself, one of its variables, or
 * a member of an archive. Returns it open, and sets *found to the name that opens it again. */
GDALDatasetH ht_gdal_find(ht_gdal_call *call, const char *name, const char *layer, char **found,
                          GError **error);

/* Opens a file of features, which may be zipped, or returns NULL. */
GDALDatasetH ht_gdal_open_vector(const char *name);

void ht_gdal_list_files(const char *name, GPtrArray *names);

/* ---- model.c ---- */

/* How a dataset's bands are served. */
typedef struct ht_gdal_form {
    GDALDataType type;
    int bands;
    uint8_t (*colours)[4]; /* NULL, or the RGBA for each of 65,536 indices, which replaces them */
    double *nodata;        /* NULL, or each band's own nodata value, which is served as NaN */
} ht_gdal_form;

/* The caller frees the form's two tables, even after a failure. */
bool ht_gdal_choose_form(GDALDatasetH dataset, const ht_source_options *options, ht_gdal_form *form,
                         GError **error);
/* 0, or the bits of a sample if the file states them. */
int ht_gdal_stated_bits(GDALDatasetH dataset, const ht_gdal_form *form);
GBytes *ht_gdal_describe(ht_gdal_call *call, GDALDatasetH dataset, const ht_gdal_form *form,
                         GError **error);
GBytes *ht_gdal_model_of(const ht_gdal_place *place, GError **error);

/* Opens a GeoTIFF that lies in memory, and must outlive the dataset. */
GDALDatasetH ht_gdal_open_bytes(GBytes *tiff);

/* ---- handles.c ---- */

/* An open dataset that is not in use is kept for its `owner`, until too many are. If `any_thread`
 * is not set, only the thread that left it gets it back. Taking returns NULL if there is none. */
GDALDatasetH ht_gdal_take_handle(const void *owner, bool any_thread);
void ht_gdal_leave_handle(const void *owner, GDALDatasetH dataset);
void ht_gdal_close_handles(const void *owner);

/* ---- raster.c ---- */

ht_gdal_raster *ht_gdal_raster_open(const ht_gdal_request *request, const ht_gdal_facts **facts,
                                    GError **error);
bool ht_gdal_raster_read(ht_gdal_raster *raster, const ht_view *view, GError **error);
bool ht_gdal_raster_read_mask(ht_gdal_raster *raster, const ht_region *whole, const ht_view *view,
                              GError **error);
void ht_gdal_raster_close(ht_gdal_raster *raster);

/* ---- lengths.c ---- */

/* Fails if the dataset, or any part of it, is a truncated file that GDAL would take for whole. */
bool ht_gdal_check_lengths(ht_gdal_call *call, GDALDatasetH dataset, GError **error);

/* ---- blocking.c ---- */

/* Whether all threads should take turns with one open dataset. */
bool ht_gdal_wants_one_handle(GDALDatasetH dataset);
ht_blocking ht_gdal_choose_blocking(GDALDatasetH dataset, const ht_gdal_form *form);

/* ---- systems.c ---- */

/* These two turn NULL into NULL. The first leaves out what the system says of heights. */
OGRSpatialReferenceH ht_gdal_horizontal(const char *wkt);
char *ht_gdal_wkt(OGRSpatialReferenceH system);

/* Whether a NetCDF grid is in longitude and latitude and names no datum, as most climate data does.
 * It is then taken for WGS 84. */
bool ht_gdal_is_bare_longitude(GDALDatasetH dataset);

/* The system of the dataset's transform, control points or RPCs. */
char *ht_gdal_dataset_system(GDALDatasetH dataset);
char *ht_gdal_system_of(GBytes *tiff);
bool ht_gdal_same_system(const char *a, const char *b, const double point[2], char **names);
char *ht_gdal_choose_system(const char *wanted, const char *own, bool strict, GError **error);

/* ---- warp.c ---- */

ht_gdal_mapping *ht_gdal_map(const ht_gdal_place *place, const char *system, GError **error);
bool ht_gdal_suggest(ht_gdal_mapping *mapping, double extent[4], double *side, GError **error);
void ht_gdal_locate(ht_gdal_mapping *mapping, int count, double *x, double *y);
void ht_gdal_unmap(ht_gdal_mapping *mapping);
bool ht_gdal_resample(const ht_gdal_resampling *job, GError **error);

/* ---- features.c ---- */

bool ht_gdal_scan_features(ht_gdal_scan *scan, GError **error);
bool ht_gdal_burn(const ht_gdal_shape *shapes, int count, const double ground[6],
                  const ht_view *view, GError **error);

#endif
