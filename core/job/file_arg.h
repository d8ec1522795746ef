/* Filter parameters that name a small image, such as a point spread function: see HT_FILE. */
#ifndef HT_JOB_FILE_ARG_H
#define HT_JOB_FILE_ARG_H

#include "pipeline/recipe.h"

/* Whether any step is given such a parameter. */
bool ht_step_has_file_args(const ht_recipe_step *step);
bool ht_recipe_has_file_args(const ht_recipe *recipe);

/* Reads the image that the argument names into its numbers, for the caller to free. */
bool ht_file_arg_load(ht_arg *arg, GError **error);

#endif
