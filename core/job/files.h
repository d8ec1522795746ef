/* The TIFFs that a job reads. */
#ifndef HT_JOB_FILES_H
#define HT_JOB_FILES_H

#include "formats/formats.h"
#include "graph/build.h"

typedef struct ht_files {
    const ht_recipe *recipe;
    char **paths; /* by step, like the readers; NULL for a filter */
    ht_reader **readers;
    int64_t image_count;
    const ht_input *held; /* as in ht_job */
} ht_files;

/* Another file has one image, or as many as the main input. */
bool ht_files_open(ht_files *files, const ht_recipe *recipe, const char *main_input,
                   const ht_input *held, GError **error);
void ht_files_close(ht_files *files);

const ht_input *ht_files_image(const ht_files *files, int step, int64_t index);

/* The inputs of one image's graph, by step, for the caller to free. */
ht_graph_input *ht_files_inputs(const ht_files *files, int64_t index);

/* What writing `output` would do away with, in an array for the caller to free: itself and, if it
 * exists, its side files. */
GPtrArray *ht_files_displaced(const char *output);
/* Fails if writing `path` would do away with any file that the job reads, be it the pipeline. */
bool ht_files_spare(const ht_files *files, const char *path, GError **error);
/* That refusal, for a caller that has found such a path itself. */
bool ht_files_refuse_input(const char *path, GError **error);
bool ht_files_unchanged(const ht_files *files, GError **error);

/* Reads the TIFF that an HT_FILE argument names into its numbers, for the caller to free. */
bool ht_files_load_arg(ht_arg *arg, GError **error);

#endif
