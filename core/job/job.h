/* One input through a recipe, between files or memory. */
#ifndef HT_JOB_JOB_H
#define HT_JOB_JOB_H

#include <jansson.h>

#include "exec/engine.h"
#include "formats/formats.h"
#include "io/comm.h"
#include "pipeline/recipe.h"

typedef struct ht_job {
    ht_engine *engine;
    const ht_recipe *recipe;
    const char *input, *output;
    ht_run_options options;
    /* NULL, or by step: an entry that can be read stands in for that step's file. */
    const ht_input *held;
    const ht_sink *sink;    /* NULL, or what takes the only output's pixels in place of a file */
    const char *provenance; /* NULL, or the text that outputs carry in place of the recipe's */
    /* Where jobs run side by side: this one's share of the engine's. 0 is all. */
    int threads;
    int64_t memory;
    bool recurs;                      /* it is one of many, which hand their workspaces on */
    struct ht_plan_cache *precedents; /* NULL, or those that it shares with the others */
    /* NULL, or the ranks that all call ht_job_run for this job, from files to files. */
    ht_comm *comm;
} ht_job;

bool ht_job_run(const ht_job *job, GError **error);

/* The first output's first image. */
bool ht_job_describe(const ht_job *job, ht_image *image, GError **error);

/* What ht_job_run would do. `output` is not used. */
json_t *ht_job_explain(const ht_job *job, GError **error);

/* For each image of the input, an array with the statistics of each band of the recipe's first
 * output. */
json_t *ht_job_statistics(const ht_job *job, GError **error);

#endif
