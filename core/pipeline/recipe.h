/* A recipe is a pipeline that has passed every check that needs no image: its filters exist, its
 * values are parsed and its steps are in order. It never changes, so threads may share it. */
#ifndef HT_PIPELINE_RECIPE_H
#define HT_PIPELINE_RECIPE_H

#include "base/options.h"
#include "registry/registry.h"

/* Each `where` is a place for messages, as "cells.ini:12" or "added step #2". */
typedef struct ht_recipe_arg {
    ht_arg value; /* HT_FILE: only `text`, the path to open. HT_STEP: no `image` yet */
    int step;     /* HT_STEP, if given: its index */
    char *where;
} ht_recipe_arg;

typedef struct ht_recipe_step {
    char *name, *where;
    const ht_entry *entry; /* NULL for the main input and for a `file` step */

    ht_recipe_arg *args; /* one for each parameter of the filter */
    int *inputs;         /* indices of earlier steps */
    int input_count;
    ht_border border;

    char *file; /* a `file` step's pattern */
    ht_source_options source;
} ht_recipe_step;

typedef struct ht_recipe_output {
    char *name; /* NULL for the main output */
    char *where;
    int input;
    ht_output_options options;
} ht_recipe_output;

/* What each row of a table measures. By step, the rows are those that the step's filter gives. */
typedef enum ht_table_rows { HT_BY_LABEL, HT_BY_IMAGE, HT_BY_PLANE, HT_BY_STEP } ht_table_rows;

typedef struct ht_recipe_table {
    char *name;  /* NULL for [table] */
    char *title; /* of its section */
    char *where;
    ht_table_rows by;
    int *inputs; /* the step of the labels, if rows are by label, and then the steps to measure */
    int input_count;
} ht_recipe_table;

typedef struct ht_recipe {
    /* Step 0 is the main input. Each step comes after those that it reads, and feeds an output or a
     * table. */
    ht_recipe_step *steps;
    int step_count;
    ht_recipe_output *outputs; /* at least one */
    int output_count;
    ht_recipe_table *tables;
    int table_count;
    ht_precision precision;
    char *description;
    char *folder; /* what relative paths start from */
    char *path;   /* NULL, or the pipeline's file */
    /* The INI text that outputs carry. It gives this recipe, overrides included, but with each
     * absolute path cut down to its file name. */
    char *text;
} ht_recipe;

void ht_recipe_free(ht_recipe *recipe);

/* Whether all the inputs of a run make one image, and whether that is then written as one output
 * for each input. A `split` on any output holds for all of them. */
static inline bool ht_recipe_joins(const ht_recipe *recipe)
{
    return recipe->steps[0].source.join != HT_JOIN_NONE;
}

static inline bool ht_recipe_splits(const ht_recipe *recipe)
{
    for (int i = 0; i < recipe->output_count; i++)
        if (recipe->outputs[i].options.split)
            return true;
    return false;
}

/* The path that a step with no filter reads, and the path that an output writes. The caller frees
 * them. */
char *ht_recipe_input_path(const ht_recipe *recipe, int step, const char *main_input);
char *ht_recipe_output_path(const ht_recipe *recipe, int output, const char *main_output);
char *ht_recipe_table_path(const ht_recipe *recipe, int table, const char *main_output);

/* Whether the name is that of a table. As a main output, it asks for the tables and no image. */
bool ht_path_is_table(const char *path);

/* The paths of all the images and tables that a run writes, in an array for the caller to free. */
GPtrArray *ht_recipe_written(const ht_recipe *recipe, const char *main_output);

/* Lists the files that the filters' parameters name, in the order of their steps, in an array for
 * the caller to free. `all` adds the plugins and the pipeline's own file. For the files of second
 * inputs, see globs.h. */
GPtrArray *ht_recipe_files(const ht_recipe *recipe, bool all);

#endif
