/* A fingerprint is a digest of everything that decides an output, and tells a resumed batch whether
 * that output is up to date. It is stored in the output itself, as the last line of the pipeline's
 * text, so that no crash can separate the two. */
#ifndef HT_BATCH_FINGERPRINT_H
#define HT_BATCH_FINGERPRINT_H

#include "pipeline/recipe.h"

/* Digests what all inputs have in common: the version, the parsed parameters and the plugins. */
GChecksum *ht_fingerprint_begin(const ht_recipe *recipe);

/* The text that the outputs of `input` carry: the pipeline, the origin and the fingerprint. The
 * caller frees it. Safe on several threads. */
char *ht_fingerprint_provenance(const GChecksum *begun, const ht_recipe *recipe, const char *input);

typedef enum ht_standing {
    HT_OUTPUT_ABSENT,
    HT_OUTPUT_CURRENT,
    /* The output is of this input, but has another fingerprint, has been cut short, or may have
     * lost pixels in a power cut. */
    HT_OUTPUT_STALE,
    HT_OUTPUT_OF_OTHER_INPUT,
    HT_OUTPUT_OF_UNKNOWN_INPUT, /* it has a fingerprint and no origin */
    HT_OUTPUT_FOREIGN           /* it has no fingerprint */
} ht_standing;

/* Compares the file `output` with the `provenance` that it would get now. */
ht_standing ht_fingerprint_check(const char *output, const char *provenance);

#endif
