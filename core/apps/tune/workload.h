/* The job that tuning times: config/tuning.ini on generated samples, from memory to memory. */
#ifndef HT_APPS_TUNE_WORKLOAD_H
#define HT_APPS_TUNE_WORKLOAD_H

#include "exec/engine.h"
#include "pipeline/recipe.h"

typedef struct ht_workload {
    ht_recipe *recipe;
    ht_buffer input, output;
} ht_workload;

/* Makes an image large enough to keep every thread busy on such a device. Clear the workload
 * whether or not this fails. */
bool ht_workload_init(ht_workload *workload, ht_registry *registry, ht_engine *engine,
                      const ht_profile *profile, GError **error);
void ht_workload_clear(ht_workload *workload);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_workload, ht_workload_clear)

/* Runs it, and gives its pixels a second and a checksum of the result. A run that shows itself
 * slower than `least_pace` is given up as HT_CANCELLED. */
bool ht_workload_run(const ht_workload *workload, ht_engine *engine, double least_pace,
                     double *pace, uint32_t *checksum, GError **error);

#endif
