/* A script is a pipeline as it was written: INI sections that calls may still add to and change.
 * ht_script_check turns it into a recipe. Every error is HT_REFUSED. */
#ifndef HT_PIPELINE_SCRIPT_H
#define HT_PIPELINE_SCRIPT_H

#include "pipeline/recipe.h"
#include "text/ini.h"

typedef struct ht_script {
    GPtrArray *sections;
    char *origin;    /* its name in messages */
    char *path;      /* NULL, or the file that it was read from */
    char *folder;    /* NULL: the working directory */
    char *directory; /* NULL, or what stands for the working directory */
    int added;       /* steps from ht_script_add */
    bool empty;      /* its file had no bytes, as a failed save or redirection leaves */
} ht_script;

/* These check the syntax alone, so that a later change can still mend the pipeline. They do the
 * work of the ht_pipeline functions of the same names in halotile.h. */
ht_script *ht_script_load(const char *path_or_name, GError **error);
ht_script *ht_script_parse(const char *text, GError **error);
bool ht_script_add(ht_script *script, const char *step, GError **error);
bool ht_script_set(ht_script *script, const char *assignment, GError **error);
bool ht_script_add_input(ht_script *script, const char *name, GError **error);
void ht_script_set_directory(ht_script *script, const char *directory);

/* ht_script_set, for a caller with its own word for the assignment. Messages give its place as
 * "KIND `STEP.KEY`". Returns the section that was changed, whose last key is the new one. */
const ht_section *ht_script_assign(ht_script *script, const char *assignment, const char *kind,
                                   GError **error);

ht_script *ht_script_copy(const ht_script *script);
void ht_script_free(ht_script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_script, ht_script_free)

/* Checks everything but the syntax. It changes the script in one way: a relative path in an added
 * step or an override is made absolute if the pipeline's folder would change its meaning. */
ht_recipe *ht_script_check(ht_script *script, ht_registry *registry, const ht_log *log,
                           GError **error);

/* The last part of that check: sets the recipe's `text` and `path`. */
void ht_script_record(const ht_script *script, ht_recipe *recipe);

typedef enum ht_role {
    HT_ROLE_STEP,
    HT_ROLE_PIPELINE,
    HT_ROLE_SOURCE,
    HT_ROLE_OUTPUT,
    HT_ROLE_TABLE
} ht_role;

/* What a section is for, as far as its name tells, which is never HT_ROLE_TABLE. `name` has been
 * through ht_name_fold. */
ht_role ht_section_role(const char *name);

/* Whether it is [table] or [table NAME]. With a `filter` or a `file`, such a section is a step. */
bool ht_section_is_table(const ht_section *section);

#endif
