/* halotile for programs: run a pipeline of filters over an image of any size.
 *
 * The library keeps no global state, and never prints or exits. A function that can fail returns
 * false or NULL and, if `error` is not NULL, stores there an error for the caller to free.
 *
 * A context, and a pipeline that is no longer being changed, may be used by several threads at
 * once. Callbacks come from any thread, one at a time for each run.
 *
 * OpenCL does not survive fork(). Once a process has looked for a device, every run in a forked
 * copy of it fails, and freeing a context or a pipeline there does nothing.
 *
 * Names that start with ht_ or HT_ are halotile's. Enumerations may gain values, and reports keys.
 * Structs grow only at their end and zero is always the default. Set `size` to the struct's size:
 *
 *     ht_context_options options = {.size = sizeof options, .device = "cpu"};
 */
#ifndef HALOTILE_H
#define HALOTILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HT_API __attribute__((visibility("default")))

#ifndef HT_TYPE_DEFINED
#define HT_TYPE_DEFINED
typedef enum ht_type {
    HT_UINT8 = 1,
    HT_INT8,
    HT_UINT16,
    HT_INT16,
    HT_UINT32,
    HT_INT32,
    HT_UINT64,
    HT_INT64,
    HT_FLOAT16,
    HT_FLOAT32,
    HT_FLOAT64
} ht_type;
#endif

HT_API const char *ht_version(void);

/* ---- Errors ---- */

typedef enum ht_status {
    HT_FAILED = 1,  /* a file or a device failed */
    HT_REFUSED = 2, /* the options or the pipeline are wrong */
    HT_CANCELLED = 3
} ht_status;

typedef struct ht_error {
    ht_status status;
    const char *message; /* what failed, on what, and what to try */
} ht_error;

HT_API void ht_error_free(ht_error *error);

/* A copy of `text`, to be freed with free(), in which no URL has a user, a password or a query. The
 * library's own messages, outcomes and reports are like that already. */
HT_API char *ht_redact(const char *text);

/* ---- Contexts: the filters, the devices and the programs built for them ---- */

typedef struct ht_context ht_context;

typedef enum ht_storage { HT_STORAGE_AUTO, HT_STORAGE_IMAGES, HT_STORAGE_BUFFERS } ht_storage;

typedef enum ht_level { HT_WARNING, HT_DETAIL } ht_level;

typedef struct ht_context_options {
    size_t size;
    const char *device; /* gpu, cpu, all, a number, part of a name, or a list of those */
    ht_storage storage;
    int64_t memory, device_memory; /* ceilings for pixel memory, in bytes */
    int64_t tile_width, tile_height;
    int threads;
    const char *const *plugin_dirs; /* searched first; ends with NULL */
    const char *tmp_dir;            /* where spills go */
    void (*message)(void *user, ht_level level, const char *text);
    void *user;
    /* A .json file, new or an earlier trace, that gets a timeline of all runs, for Perfetto. */
    const char *trace;
} ht_context_options;

/* Reads a size in bytes as people write it, such as "256M" or "1.5 GiB". 1K is 1,024. It returns 0
 * for a text that is no size. */
HT_API int64_t ht_parse_size(const char *text);

/* `options` may be NULL. No device is opened until a run needs one. */
HT_API ht_context *ht_context_new(const ht_context_options *options, ht_error **error);
/* Free the context's pipelines first. */
HT_API void ht_context_free(ht_context *context);

/* ---- Pipelines ---- */

/* These functions check syntax alone, so that a later call can still mend a pipeline. Its filters,
 * keys and values are checked at its first run or plan, and again after each change. */

typedef struct ht_pipeline ht_pipeline;

/* From an INI file, or by the name of an installed pipeline. */
HT_API ht_pipeline *ht_pipeline_load(ht_context *context, const char *path, ht_error **error);
/* From the text of an INI file, which may be empty. */
HT_API ht_pipeline *ht_pipeline_parse(ht_context *context, const char *text, ht_error **error);
/* Appends a step, as "gaussian sigma=2". */
HT_API bool ht_pipeline_add(ht_pipeline *pipeline, const char *step, ht_error **error);
/* Overrides a key, as "output.compression=zstd". */
HT_API bool ht_pipeline_set(ht_pipeline *pipeline, const char *assignment, ht_error **error);
/* Lets steps read `name` as a further input, which each run must then give as a port. It does
 * nothing if the pipeline has a step of that name with a `file` key. */
HT_API bool ht_pipeline_add_input(ht_pipeline *pipeline, const char *name, ht_error **error);
/* Has the pipeline's relative paths that would start from the working directory start from this
 * absolute path, whatever the working directory is later. Call it before the first run. */
HT_API void ht_pipeline_set_directory(ht_pipeline *pipeline, const char *directory);
HT_API void ht_pipeline_free(ht_pipeline *pipeline);

/* ---- Running ---- */

typedef struct ht_run_options {
    size_t size;
    bool overwrite; /* replace existing outputs, but never a file that the run reads */
    bool sync;      /* flush new outputs to disk too, as replacements always are */
    /* Called often, with the share of the work and the input pixels done. False cancels the run. */
    bool (*progress)(void *user, double share, int64_t pixels);
    void *user;
} ht_run_options;

/* For a caller that would rather look at a run from another thread than be called back. Give
 * ht_gauge_follow as `progress`, and a zeroed gauge as `user`. That function reads and writes each
 * field atomically. This struct will not grow. */
typedef struct ht_gauge {
    double share;
    int64_t pixels;
    int64_t cancel; /* the caller sets it to 1 */
} ht_gauge;

HT_API bool ht_gauge_follow(void *gauge, double share, int64_t pixels);

/* Outputs appear under their names only when all are complete. `options` may be NULL. If [source]
 * has `join`, this is ht_run_batch with one input, which may be a folder. */
HT_API bool ht_run_file(ht_pipeline *pipeline, const char *input, const char *output,
                        const ht_run_options *options, ht_error **error);

/* An image in the caller's memory. */
typedef struct ht_buffer {
    size_t size;
    void *data; /* the first band of the top left pixel of the first plane */
    ht_type type;
    int64_t width, height;
    int64_t planes; /* along z, unless `frames` or [source] says otherwise; 0 means 1 */
    int bands;      /* 0 means 1 */
    /* The bytes from one to the next, of either sign and any alignment. Where one is 0, it is the
     * span of the one before: so by default the array is [plane][y][x][band], with no gaps. */
    int64_t band_stride, x_stride, y_stride, plane_stride;
    bool rgb;        /* the first three bands are red, green and blue */
    bool alpha;      /* the last band is alpha, and colours are not multiplied by it */
    bool has_nodata; /* samples that equal `nodata` are invalid, as NaN always is */
    double nodata;
    /* The time points that `planes` divide into, each a whole stack along z; 0 means 1. `axes` and
     * `slices` in [source] override it. */
    int64_t frames;
    int64_t
        frame_stride;   /* 0 means that each time point follows the last plane of the one before */
    bool exact_strides; /* a stride of 0 is no default, and repeats the samples along its axis */
    /* The samples are of HT_UINT8, and each is 0 or 1, which is white. The result of such inputs is
     * described as binary too if its steps have only selected among the samples, and as HT_FLOAT32
     * if they have mixed them. An output with `type = bit` is always binary. */
    bool binary;
    /* NULL, or a buffer of HT_UINT8 with the same width, height, planes and bands, in which any
     * value but 0 marks a sample as invalid. An output's gets 1 for those and 0 for the others. */
    const struct ht_buffer *mask;
    /* A description gives the number of images in the main input, and no stride. An output that is
     * to take several of them, which must be alike, has their number and the bytes between them. */
    int64_t pages, page_stride;
} ht_buffer;

/* Describes the result for such an input, whose `data` is not read. Set the result's `size` first.
 * It gets no `data`, and strides with no gaps: it needs planes * plane_stride bytes. */
HT_API bool ht_plan_buffer(ht_pipeline *pipeline, const ht_buffer *input, ht_buffer *result,
                           ht_error **error);

/* `output` has the result's width, height, planes and bands, and does not overlap `input`. Its type
 * and nodata override those of [output]; with no nodata, an invalid sample is NaN or, in an
 * integer type, 0. After a failure it may be partly written. `options` may be NULL. */
HT_API bool ht_run_buffer(ht_pipeline *pipeline, const ht_buffer *input, const ht_buffer *output,
                          const ht_run_options *options, ht_error **error);

/* ---- The general call: any inputs and outputs, and a region ---- */

/* One column of a table. Of the three arrays it has one, with an entry for each row. */
typedef struct ht_column {
    const char *name;
    const int64_t *integers;
    const double *numbers; /* NaN stands for an empty cell */
    const char *const *texts;
} ht_column;

/* A table in memory, with the rows and columns that its CSV file would have. */
typedef struct ht_table_data {
    int64_t rows;
    const ht_column *const *columns; /* ends with NULL */
} ht_table_data;

HT_API void ht_table_data_free(ht_table_data *table);

/* One input or output of a run. Set one of `path`, `buffer` and `table`. */
typedef struct ht_port {
    size_t size;
    /* NULL for the main input or the main output. Otherwise it names a step that has a `file` key,
     * and takes the place of that file, or it is the NAME of an [output NAME]. */
    const char *name;
    const char *path;
    const ht_buffer *buffer;
    /* An output with this is the [table], or the [table NAME] if it has a name. A run that succeeds
     * stores the table here, for the caller to free, and writes no file of it. */
    ht_table_data **table;
} ht_port;

typedef struct ht_request {
    size_t size;
    /* Each list ends with NULL. The main input must be there. An output that is not listed is
     * written beside the main one if that is a file, and otherwise it is not computed. If [source]
     * has `join`, list a main input for each file or folder to join. A step with `join` takes one
     * path, which may be a folder. Files with `split` are written only by ht_run_batch. */
    const ht_port *const *inputs, *const *outputs;
    /* The part of each output that is wanted, in its own pixels and planes, counted from 0. A size
     * of 0 runs to the end. Only what that part depends on is read, and statistics are still those
     * of the whole image. */
    int64_t x, y, z, t;
    int64_t width, height, depth, frames;
    /* The first image of the main input to run on, counted from 1, and how many. With no `page` the
     * run takes them all, and with no `page_count` only that one. */
    int64_t page, page_count;
} ht_request;

/* Buffers are as for ht_run_buffer, and have the size of the region. `options` may be NULL. */
HT_API bool ht_run(ht_pipeline *pipeline, const ht_request *request, const ht_run_options *options,
                   ht_error **error);

/* As ht_plan_buffer, for the region of the output called `output`, which is NULL for the main one.
 * It does not use the request's outputs. */
HT_API bool ht_describe(ht_pipeline *pipeline, const ht_request *request, const char *output,
                        ht_buffer *result, ht_error **error);

/* ---- Batches ---- */

typedef enum ht_file_state {
    HT_FILE_PENDING,
    HT_FILE_DONE,
    HT_FILE_SKIPPED, /* its outputs were up to date */
    HT_FILE_FAILED
} ht_file_state;

/* What has become of one input. All of it lasts only for the callback. */
typedef struct ht_outcome {
    int64_t index, count; /* of this file, from 0, and of all in the shard */
    const char *input, *output;
    ht_file_state state;
    const ht_error *error;       /* NULL unless it failed */
    const char *const *warnings; /* ends with NULL */
    double seconds;
    /* 0, or how many files [source] has joined. Without `split` there is then one outcome, whose
     * `input` is the first of them. */
    int64_t joined;
    /* The values that steps chose, such as a threshold, as a JSON array. Each object has a "step",
     * a "name", a "value" that is a number or an array, and a "page" if the file has several. */
    const char *chosen;
} ht_outcome;

typedef struct ht_batch_options {
    size_t size;
    const char *const *include; /* globs that choose among a folder's files; ends with NULL */
    int shard, shards;          /* take share `shard`, from 0, of `shards` */
    /* Skip outputs that are up to date, and replace stale ones of the same input. It implies
     * `sync`. */
    bool resume;
    /* Called for every file as pending before any work, and again when that file is settled. */
    void (*outcome)(void *user, const ht_outcome *outcome);
    void *user;
    const char *list; /* a file that the inputs were listed in, so that no output replaces it */
    /* `output` is a folder even for one input, unless [source] joins the inputs into one output. */
    bool prefer_folder;
    /* The ending, and so the format, of all outputs, as ".zarr". `output` is then a folder. */
    const char *ending;
} ht_batch_options;

/* `inputs` are files, folders and URLs, and end with NULL. `output` is a folder that mirrors their
 * layout, unless the only input is a file and `output` neither is a folder nor ends in a slash.
 * A file that fails does not stop the rest, but the call then fails. Either struct may be NULL.
 *
 * If [source] has `join`, all the inputs make one image, and `output` is a file. With `split` in
 * [output] it is a folder again. A fault in any of the files then stops the whole call. */
HT_API bool ht_run_batch(ht_pipeline *pipeline, const char *const *inputs, const char *output,
                         const ht_batch_options *batch, const ht_run_options *options,
                         ht_error **error);

/* ---- Previews ---- */

typedef struct ht_preview_options {
    size_t size;
    int64_t x, y, width, height; /* the region of the input; with no width, one in its middle */
    const char *sweep;           /* values to put side by side, as "gaussian.sigma=1,2,4" */
    /* If [source] has `join`: further files and folders to join to `input`, and globs as in
     * ht_batch_options. Each list is NULL or ends with NULL. */
    const char *const *more_inputs, *const *include;
} ht_preview_options;

/* Writes a PNG of the input, each step and the outputs. It replaces an earlier sheet, and any other
 * file only with `overwrite`. Either struct may be NULL. */
HT_API bool ht_preview_file(ht_pipeline *pipeline, const char *input, const char *sheet,
                            const ht_preview_options *preview, const ht_run_options *options,
                            ht_error **error);

/* ---- Reports: JSON text, to be freed with free() ---- */

/* Checks the pipeline, and lists the names of its "outputs" and "tables", with null for the main
 * ones. "files" lists what it was made from: its own file, plugins, and filters' parameters. */
HT_API char *ht_report_pipeline(ht_pipeline *pipeline, ht_error **error);
/* What ht_run_file would do: sweeps, passes, halos, tiles and memory. */
HT_API char *ht_report_plan(ht_pipeline *pipeline, const char *input, ht_error **error);
/* The same for the files and folders that [source] joins. `include` is as in ht_batch_options.
 * `output` is NULL for a TIFF, or a path whose ending chooses the format, or only the tables if it
 * is .csv. Nothing is written. */
HT_API char *ht_report_plan_joined(ht_pipeline *pipeline, const char *const *inputs,
                                   const char *const *include, const char *output,
                                   ht_error **error);
/* What halotile understands of an input; `statistics` reads all its pixels. */
HT_API char *ht_report_file(ht_context *context, const char *path, bool statistics,
                            ht_error **error);
/* One filter, or all if `name` is NULL. */
HT_API char *ht_report_filters(ht_context *context, const char *name, ht_error **error);
HT_API char *ht_report_devices(ht_context *context, ht_error **error);
/* Checks the filters of `plugin` on generated images; "passed" says whether all is well. `plugin`
 * is a filter's name or, if it has a slash or a dot, a .so, a .cl or a folder of those. `keys` may
 * be NULL, "radius=2", or "NAME radius=2" for one filter of several. */
HT_API char *ht_report_test(ht_context *context, const char *plugin, const char *keys,
                            ht_error **error);
/* Times each of the context's devices with several settings, which takes minutes, and stores the
 * best for this user's later contexts. */
HT_API char *ht_report_tune(ht_context *context, ht_error **error);

#ifdef __cplusplus
}
#endif
#endif
