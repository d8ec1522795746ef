/* The recipes that a preview compares: one for each value of the key that the user sweeps. */
#ifndef HT_APPS_PREVIEW_VARIANT_H
#define HT_APPS_PREVIEW_VARIANT_H

#include "pipeline/script.h"

typedef struct ht_variation {
    ht_recipe *recipe;
    char *section, *setting; /* NULL, or what is swept, as "gaussian" and "sigma = 2" */
} ht_variation;

/* An array that owns its ht_variation pointers; it has one if `sweep` is NULL. */
GPtrArray *ht_variations_new(const ht_script *script, const char *sweep, ht_registry *registry,
                             const ht_log *log, GError **error);

/* Whether each step, and after them each output, depends on the swept key. For the caller to free.
 */
bool *ht_variation_reach(const ht_variation *variation);

/* As its section is named, for the caller to free. */
char *ht_output_title(const ht_recipe_output *output);

#endif
