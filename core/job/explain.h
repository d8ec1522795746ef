/* A job's recipe, outputs and plans as JSON, which is what `halotile plan` shows. */
#ifndef HT_JOB_EXPLAIN_H
#define HT_JOB_EXPLAIN_H

#include "job/image_run.h"

/* An array of the steps: what each reads, its keys, and the outputs that it feeds. */
json_t *ht_explain_recipe(const ht_outputs *outputs);

/* An array of the outputs, whose writers have been created. */
json_t *ht_explain_outputs(const ht_outputs *outputs);

/* Adds the plans of a run to the "sweeps" and "spill_bytes" of `image`. It builds the programs that
 * most tiles would take, because only a built kernel knows how much memory it needs. */
bool ht_explain_run(const ht_image_run *run, json_t *image, GError **error);

/* If any input is joined, adds "joins" to the report: the files of each, in order, with their
 * places. */
void ht_explain_joins(const ht_inputs *inputs, json_t *report);

#endif
