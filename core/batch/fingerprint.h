/* A fingerprint is a digest of everything that decides an output, and tells a resumed batch whether
 * that output is up to date. It is stored in the output itself, as the last line of the pipeline's
 * text, so that no crash can separate the two. */
#ifndef HT_BATCH_FINGERPRINT_H
#define HT_BATCH_FINGERPRINT_H

#include "batch/batch.h"

/* Digests what all inputs have in common: the version, the parsed parameters and the plugins. */
GChecksum *ht_fingerprint_begin(const ht_recipe *recipe);

/* The text that the outputs of an entry carry: the pipeline, the origin and the fingerprint. In a
 * batch that joins its inputs, it is the same for all entries, and `entry` may be NULL. The caller
 * frees it. Safe on several threads. */
char *ht_fingerprint_provenance(const GChecksum *begun, const ht_batch *batch,
                                const ht_batch_entry *entry);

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

typedef enum ht_maker {
    HT_MADE_ELSEWHERE, /* or it is a URL, which is not looked into */
    HT_MADE_BY_HALOTILE,
    HT_MADE_BY_JOIN /* it is halotile's, and holds the whole of a joined image */
} ht_maker;

/* Who made the file. Unless `origin` is NULL, it sets *is_of_origin to whether the file is an
 * output of that input. */
ht_maker ht_fingerprint_maker(const char *path, const char *origin, bool *is_of_origin);

#endif
