/* A planned sweep, as `halotile plan` shows it. */
#ifndef HT_JOB_EXPLAIN_H
#define HT_JOB_EXPLAIN_H

#include <jansson.h>

#include "exec/worker.h"
#include "pipeline/recipe.h"

/* An array of the steps: what each reads, its keys, and the outputs that it feeds. */
json_t *ht_explain_recipe(const ht_recipe *recipe);

/* Builds the program that most tiles would take, since only its kernels know their memory. */
json_t *ht_explain_sweep(const ht_dispatch *dispatch, const char *purpose, GError **error);

#endif
