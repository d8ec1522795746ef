/* A job is one run of a recipe: from one set of inputs to one set of outputs, each of any format.
 * The command, the library's calls, batches, previews, the plugin tester and tuning all come down
 * to ht_job_run. */
#ifndef HT_JOB_JOB_H
#define HT_JOB_JOB_H

#include <string.h>

#include "exec/engine.h"
#include "formats/format.h"
#include "pipeline/recipe.h"

typedef struct ht_plan_cache ht_plan_cache;
typedef struct ht_globs ht_globs;

typedef struct ht_job_output {
    ht_location location;
    /* The part of the result that goes there, along x, y, z and t. An axis whose `end` is 0 runs to
     * the end of the image, so a region of all zeros is the whole. */
    ht_region region;
} ht_job_output;

/* Zero is the default for all but the first two fields. */
typedef struct ht_job {
    ht_engine *engine;
    const ht_recipe *recipe;
    ht_run_options options;

    /* The paths of the main input and the main output, which those of the others follow. */
    const char *input, *output;
    /* If [source] has `join`: all the files to join. `input` is then the first of them. */
    ht_file_set members;
    /* If the outputs have `split`: for each of those files, the path of its main output, or NULL if
     * that need not be made again. Their folders must exist. This is NULL for a plan. */
    const char *const *member_outputs;
    /* NULL, or called with `options.user` once the outputs of that member have their names. */
    void (*member_done)(void *user, int64_t member);
    /* NULL, or by step. An entry that has a format stands in for that step's file. */
    const ht_location *inputs;
    /* NULL, or by output. An entry that has no format follows `output`, and is left out if that is
     * NULL. Its region holds in either case. */
    const ht_job_output *outputs;
    /* NULL, or by table. An entry that is not NULL gets that table, which then has no file. */
    ht_table_data **const *tables;
    int64_t page, page_count; /* as in ht_request */

    /* NULL, or leave to take the statistics of a large image from patches of it, as a preview does.
     * The array gets the name of each step for which that was done. */
    GPtrArray *sampled;
    const char *provenance; /* the text that outputs carry, in place of the recipe's own */
    const ht_log *log;      /* in place of the engine's */
    json_t *chosen;         /* NULL, or an array that gets the values that steps choose */

    /* Where jobs run side by side: this one's part of the engine's threads and memory. */
    int threads;
    int64_t memory;
    bool keep_workspaces;      /* more jobs like it follow, and will reuse the tiles' memory */
    ht_plan_cache *plan_cache; /* one that it has in common with other jobs of this recipe */
    ht_globs *globs;           /* NULL, or the sets of second inputs that those jobs have opened */
    ht_comm *comm;             /* the MPI ranks that all run this job, from files to files */
} ht_job;

/* Whether only a part of the result is wanted. */
static inline bool ht_job_has_region(const ht_job *job)
{
    return job->outputs && memcmp(&job->outputs->region, &(ht_region){0}, sizeof(ht_region)) != 0;
}

/* Opens the inputs, plans, runs, and commits the outputs. Files appear only if all goes well. */
bool ht_job_run(const ht_job *job, GError **error);

/* What ht_job_run would do, as `halotile plan` shows it. The job need name no output. */
json_t *ht_job_explain(const ht_job *job, GError **error);

/* For each image of the input, an array with the statistics of each band of the first output. */
json_t *ht_job_statistics(const ht_job *job, GError **error);

/* ---- Looking at a job before it runs ---- */

typedef struct ht_open_job ht_open_job;

/* Opens the inputs, checks the recipe against every image, and describes the outputs. It reads no
 * pixel and opens no device. `job` must outlive the result. */
ht_open_job *ht_job_open(const ht_job *job, GError **error);
void ht_job_close(ht_open_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_open_job, ht_job_close)

/* How many images the main input has, whatever `page` says. */
int64_t ht_job_image_count(const ht_open_job *job);

/* The first image of an output that is not left out. It belongs to the job. */
const ht_target *ht_job_target(const ht_open_job *job, int output);

/* Fails if writing `path` would do away with any file that the job reads, even the pipeline. */
bool ht_job_check_output_path(const ht_open_job *job, const char *path, GError **error);

/* ---- Plan caches: see plan_cache.h. One serves a single recipe and engine ---- */

ht_plan_cache *ht_plan_cache_new(void);
void ht_plan_cache_free(ht_plan_cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_plan_cache, ht_plan_cache_free)

#endif
