/* What the files of this folder have in common. */
#ifndef HT_FORMATS_GDAL_INTERNAL_H
#define HT_FORMATS_GDAL_INTERNAL_H

#include "formats/gdal/table.h"
#include "io/remote.h"

/* ---- names.c ---- */

bool ht_gdal_claims(const char *path);
void ht_gdal_companions(const char *path, GPtrArray *paths);

/* Whether the ending promises features in a text file. GDAL parses all of that each time that it
 * opens it, so it is opened only to be read. */
bool ht_gdal_is_feature_text(const char *path);

/* The name that GDAL knows the input by, for the caller to free. */
char *ht_gdal_name(const char *path);

/* The files on disk that an input is made of, and what they were like when it was opened. */
typedef struct ht_file_versions ht_file_versions;

/* `others` is NULL for all that GDAL lists, or else an array of ht_side. */
ht_file_versions *ht_file_versions_new(const char *path, const GArray *others);
void ht_file_versions_free(ht_file_versions *versions);
/* As ht_format.identify and ht_format.unchanged. */
void ht_file_versions_identify(const ht_file_versions *versions, GArray *key);
bool ht_file_versions_unchanged(const ht_file_versions *versions, GError **error);

/* ---- servers.c ---- */

/* Returns a handle on the file or archive that a URL names, or NULL if it is local or fails. */
ht_remote *ht_gdal_open_remote(const char *path);
/* As ht_format.stamp. */
char *ht_gdal_stamp(const char *path);
/* Names the file in an error of GDAL's, and returns false. If the server of the file, or of one of
 * its parts, now fails too, that failure is given as the cause. */
bool ht_gdal_fail_with_servers(const char *path, GError **error);

/* ---- reader.c ---- */

/* The system of an image as WKT, for the caller to free, or NULL. It is the file's own if GDAL has
 * read that, since GeoTIFF's keys cannot state every system. */
char *ht_gdal_system_of_image(const ht_gdal_table *gdal, const ht_reader *reader,
                              const ht_image *image);

/* Has GDAL write the model of a grid, and opens that. */
ht_reader *ht_gdal_open_grid(const ht_gdal_table *gdal, const ht_gdal_place *grid, GError **error);

/* Adds to a cache key the size, the place and the system of an image. */
void ht_gdal_identify_grid(const ht_image *image, GArray *key);

/* ---- polygons.c ---- */

ht_reader *ht_polygons_open(const ht_gdal_table *gdal, const char *path,
                            const ht_source_options *options, const ht_reader *main,
                            GError **error);

/* ---- rows.c ---- */

/* Converts `count` samples, which lie `step` bytes apart. To store in an integer type, the values
 * must be whole and in its range. */
void ht_row_load(double *to, ht_type type, const void *from, int64_t step, int64_t count);
void ht_row_store(void *to, ht_type type, int64_t step, const double *from, int64_t count);

/* The first sample of a band in row `y` of the view's first plane. Both count from the view's own
 * start. */
static inline char *ht_row_of(const ht_view *view, int64_t y, int64_t band)
{
    return (char *)view->data + y * view->stride[HT_Y] + band * view->stride[HT_BAND];
}

/* Makes a dense, planar view of new memory, which ht_view_release frees. */
bool ht_view_allocate(ht_view *view, ht_type type, const ht_region *region, GError **error);
void ht_view_release(ht_view *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_view, ht_view_release)

/* Fills a dense view of float32 or float64 with NaN. */
void ht_view_invalidate(const ht_view *view);

#endif
