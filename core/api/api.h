/* What the public functions share. */
#ifndef HT_API_API_H
#define HT_API_API_H

#include "batch/batch.h"
#include "pipeline/script.h"

struct ht_context {
    ht_registry *registry;
    ht_engine *engine;
    char *device;
    ht_log log;
    GMutex speaking;
    void (*message)(void *user, ht_level level, const char *text);
    void *user;
};

struct ht_pipeline {
    ht_context *context;
    ht_script *script;
    GMutex checking;
    ht_recipe *recipe;         /* NULL until the script, as it now stands, has passed its check */
    ht_plan_cache *plan_cache; /* so that a call on an image like the last one plans nothing */
};

/* Hands `cause`, which may be NULL, to the caller as `error` and frees it. True if it was NULL. */
bool ht_error_export(GError *cause, ht_error **error);

/* Copies a caller's struct, which may be NULL and starts with its size, into a zeroed one. */
bool ht_options_import(void *to, size_t size, const void *from, GError **error);

/* Fills in a job's engine, recipe and plan cache. A pipeline is checked once, unless it changes. */
bool ht_pipeline_prepare(ht_pipeline *pipeline, ht_job *job, GError **error);

/* The first half of ht_run_batch: the list, checked and not yet run. */
ht_batch *ht_pipeline_batch(ht_pipeline *pipeline, const char *const *inputs, const char *output,
                            const ht_batch_options *batch, const ht_run_options *options,
                            GError **error);

#endif
