/* A digest of all that decides an output. It lies in the output itself, as the last line of the
 * pipeline's text, so that no fault can part the two. */
#ifndef HT_BATCH_FINGERPRINT_H
#define HT_BATCH_FINGERPRINT_H

#include "pipeline/recipe.h"

/* The part that all inputs share: the version, the resolved parameters and the plugins. */
GChecksum *ht_fingerprint_begin(const ht_recipe *recipe);

/* The text for the outputs of `input` to carry. Safe on several threads. */
char *ht_fingerprint_provenance(const GChecksum *begun, const ht_recipe *recipe, const char *input);

typedef enum ht_standing {
    HT_OUTPUT_ABSENT,
    HT_OUTPUT_CURRENT,
    /* It is of this input, but has another fingerprint, has been cut short, or may have lost pixels
     * in a power cut. */
    HT_OUTPUT_STALE,
    HT_OUTPUT_OF_OTHER_INPUT,
    HT_OUTPUT_OF_UNKNOWN_INPUT, /* it has a fingerprint and no origin */
    HT_OUTPUT_FOREIGN
} ht_standing;

ht_standing ht_fingerprint_check(const char *output, const char *provenance);

#endif
