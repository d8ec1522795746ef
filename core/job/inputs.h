/* The inputs of a job: the main one, and those of its `file` steps. */
#ifndef HT_JOB_INPUTS_H
#define HT_JOB_INPUTS_H

#include "job/job.h"
#include "pipeline/globs.h"

typedef struct ht_inputs {
    const ht_recipe *recipe;
    /* Both are by step, and NULL for a filter. An input that is no file has no path, and one that
     * is joined has that of its first file. */
    char **paths;
    ht_reader **readers;
    int64_t first_image, image_count; /* those that the job runs on */

    ht_globs *globs;            /* the batch's, or else its own */
    const ht_step_files **held; /* by step: NULL, unless the reader belongs to `globs` */
    bool is_in_batch;
} ht_inputs;

/* A further input must have one image, or as many as the main input. Close `inputs` whether or not
 * this fails. */
bool ht_inputs_open(ht_inputs *inputs, const ht_job *job, GError **error);
void ht_inputs_close(ht_inputs *inputs);

/* What a message calls the input of this step. */
const char *ht_inputs_name(const ht_inputs *inputs, int step);

/* What a step reads for the job's image number `index`. */
const ht_input *ht_inputs_image(const ht_inputs *inputs, int step, int64_t index);
/* The same for all steps, in an array for the caller to free. */
const ht_input **ht_inputs_of_image(const ht_inputs *inputs, int64_t index);

/* The pixels of that image of the main input, in all its planes. */
double ht_inputs_pixels(const ht_inputs *inputs, int64_t index);

/* Whether that image has the shape and type of the one before it, and so the same plan. */
bool ht_inputs_repeat(const ht_inputs *inputs, int64_t index);

/* Fails if any input has been written to since it was opened. */
bool ht_inputs_unchanged(const ht_inputs *inputs, GError **error);

/* As ht_job_check_output_path. */
bool ht_inputs_check_output_path(const ht_inputs *inputs, const char *path, GError **error);

#endif
