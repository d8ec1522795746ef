/* A pipeline as it was written, which may still change. Every error is HT_REFUSED. */
#ifndef HT_PIPELINE_SCRIPT_H
#define HT_PIPELINE_SCRIPT_H

#include "pipeline/recipe.h"
#include "text/ini.h"

typedef struct ht_script {
    GPtrArray *sections;
    char *origin; /* its name in messages */
    char *path;   /* NULL, or the file that it was read from */
    char *folder; /* NULL: the working directory */
    int added;    /* steps from ht_script_add */
    bool empty;   /* it came from a file of no bytes, as a failed save or command leaves */
} ht_script;

/* These check the syntax alone, so that a later change can still mend the pipeline. */
ht_script *ht_script_load(const char *path_or_name, GError **error);
ht_script *ht_script_parse(const char *text, GError **error);
bool ht_script_add(ht_script *script, const char *step, GError **error);
bool ht_script_set(ht_script *script, const char *assignment, GError **error);

/* ht_script_set, for a caller with its own word for the assignment. Messages give its place as
 * "KIND `STEP.KEY`". Returns the section that was changed, whose last key is the new one. */
const ht_section *ht_script_assign(ht_script *script, const char *assignment, const char *kind,
                                   GError **error);

ht_script *ht_script_copy(const ht_script *script);
void ht_script_free(ht_script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_script, ht_script_free)

/* Checks everything else. It makes the paths that came from a command line absolute, where the
 * pipeline's folder would change their meaning. */
ht_recipe *ht_script_check(ht_script *script, ht_registry *registry, const ht_log *log,
                           GError **error);

/* The last part of that check: sets the recipe's `text` and `path`. */
void ht_script_record(const ht_script *script, ht_recipe *recipe);

typedef enum ht_role { HT_ROLE_STEP, HT_ROLE_PIPELINE, HT_ROLE_SOURCE, HT_ROLE_OUTPUT } ht_role;

/* What a section of this folded name is for. */
ht_role ht_section_role(const char *name);

#endif
