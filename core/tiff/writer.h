/* Writing a TIFF from several threads. It gets its name only when it is complete. */
#ifndef HT_TIFF_WRITER_H
#define HT_TIFF_WRITER_H

#include "base/lineage.h"
#include "base/team.h"
#include "tiff/reader.h"

typedef struct ht_tiff_writer ht_tiff_writer;

/* What an ht_guest refers to. `origin` is NULL for a band that is none. */
typedef struct ht_tiff_guest {
    const ht_tiff_image *origin;
    int band;
    bool new_units;
} ht_tiff_guest;

/* One image to write. The sink takes samples of `image.type`, with 0 as black. */
typedef struct ht_tiff_target {
    ht_image image; /* `has_nodata` and `nodata` are the file's */
    /* Of a sample in the file. If that is fewer than the type's, a sample that does not fit fails
     * the sink with HT_TOO_WIDE plus the request's `number`. */
    int bits;
    bool masked;                 /* it has a mask, like ht_tiff_image.mask, with its own sink */
    const ht_tiff_image *origin; /* whose metadata it carries; it outlives the writer */
    ht_lineage lineage;
    int orientation;             /* 0, or the source's, from 2 to 8, if it is still to be applied */
    const ht_tiff_guest *guests; /* NULL, or one for each band, in place of the lineage's */
} ht_tiff_target;

typedef struct ht_tiff_request {
    const char *path;
    int number; /* among the job's outputs */
    const ht_output_options
        *options; /* `type`, `rescale` and `nodata` are already in the targets */
    const ht_tiff_target *targets;
    int64_t target_count;
    bool ome;               /* its name promises OME-TIFF, whatever the source is */
    const char *provenance; /* the pipeline's text */
    const char *tmp_dir;    /* NULL: beside the output */
    bool overwrite, sync;
    const ht_log *log;
    /* NULL, or those who all open and finish the file, and between them bring each sample once.
     * Rank 0 alone publishes it. */
    ht_team *team;
} ht_tiff_request;

/* Lays the file out and touches no disk, so `path` may be NULL for a plan. Options that do not fit
 * a target are HT_REFUSED. What the request points to must outlive the writer. */
ht_tiff_writer *ht_tiff_writer_new(const ht_tiff_request *request, GError **error);

/* Discards the file unless it was published. */
void ht_tiff_writer_free(ht_tiff_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_tiff_writer, ht_tiff_writer_free)

/* They belong to the writer. Targets may be written in any order, or at once. */
const ht_sink *ht_tiff_writer_pixels(const ht_tiff_writer *writer, int64_t target);
const ht_sink *ht_tiff_writer_mask(const ht_tiff_writer *writer, int64_t target);

/* For `halotile plan`: layout, compression, BigTIFF, and "bytes", the most disk that it takes. */
json_t *ht_tiff_writer_report(const ht_tiff_writer *writer);

/* In this order, with the sinks used between the first two. Errors name the file. */
bool ht_tiff_writer_open(ht_tiff_writer *writer, GError **error);
bool ht_tiff_writer_finish(ht_tiff_writer *writer, GError **error);
bool ht_tiff_writer_publish(ht_tiff_writer *writer, GError **error);

#endif
