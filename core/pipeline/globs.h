/* The files that the second inputs of a recipe read. A step's `file` may be a glob, and with `join`
 * its files make one image. The jobs of a batch share one ht_globs, so each glob is expanded once
 * and each such image is opened once, however many jobs read it. Safe on several threads. */
#ifndef HT_PIPELINE_GLOBS_H
#define HT_PIPELINE_GLOBS_H

#include "formats/format.h"
#include "pipeline/recipe.h"

typedef struct ht_globs ht_globs;

/* What one step reads for one main input. It belongs to the ht_globs. */
typedef struct ht_step_files {
    int step;
    GPtrArray *paths;      /* one, unless the step has `join`; none if there is a problem */
    GPtrArray *companions; /* the other files that are read along with those */
    GError *problem;       /* NULL, or why the glob is of no use */
} ht_step_files;

/* `recipe` must outlive the result. */
ht_globs *ht_globs_new(const ht_recipe *recipe);
void ht_globs_free(ht_globs *globs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_globs, ht_globs_free)

/* From now on, globs leave out each path for which `skips` returns true. It may be NULL. */
void ht_globs_set_filter(ht_globs *globs, bool (*skips)(void *user, const char *path), void *user);

/* `step` is a step with a `file` key. */
const ht_step_files *ht_globs_find(ht_globs *globs, int step, const char *main_input);

/* The same for a path that takes the place of the step's `file`, and is no glob. */
const ht_step_files *ht_globs_find_path(ht_globs *globs, int step, const char *path);

/* Each ht_step_files that has been found so far. No other thread may be finding one. */
const GPtrArray *ht_globs_all(const ht_globs *globs);

/* A digest of the names and versions of those files. It belongs to the ht_globs. */
const char *ht_globs_digest(const ht_step_files *files);

/* Opens the image that a step with `join` makes of its files, or returns the reader that other jobs
 * hold already. Release it, and do not close it. */
ht_reader *ht_globs_hold(ht_globs *globs, const ht_step_files *files, GError **error);
void ht_globs_release(ht_globs *globs, const ht_step_files *files);

#endif
