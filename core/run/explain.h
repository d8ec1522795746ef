/* A planned sweep, as `halotile plan` shows it. */
#ifndef HT_RUN_EXPLAIN_H
#define HT_RUN_EXPLAIN_H

#include <jansson.h>

#include "pipeline/recipe.h"
#include "sweep/worker.h"

/* An array of the steps: what each reads, its keys, and the outputs that it feeds. */
json_t *ht_explain_recipe(const ht_recipe *recipe);

/* Builds the program that most tiles would take, since only its kernels know their memory. */
json_t *ht_explain_sweep(const ht_crew *crew, const char *purpose, GError **error);

#endif
