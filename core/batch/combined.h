/* A batch whose output is one table, such as all.csv. It runs as a batch into the folder
 * all.csv.parts, with a table for each input, and so resumes like any other. Those parts are then
 * combined. Each of a pipeline's tables is treated so. */
#ifndef HT_BATCH_COMBINED_H
#define HT_BATCH_COMBINED_H

#include "batch/find.h"

/* Puts an array of ht_found in the order in which the user gave them, and names their parts. */
void ht_combined_name_parts(const ht_batch *batch, GPtrArray *found);

typedef struct ht_combined ht_combined;

/* Opens the tables, so that one which cannot be written stops the batch before any work.
 * `fingerprint` is from ht_fingerprint_begin. */
ht_combined *ht_combined_open(const ht_batch *batch, const GChecksum *fingerprint, GError **error);
void ht_combined_free(ht_combined *combined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_combined, ht_combined_free)

/* Whether the batch resumes and its tables are up to date, so that no input need be run. */
bool ht_combined_is_current(const ht_combined *combined);

/* Once every input has its parts: writes the tables. The parts are deleted unless it resumes. */
bool ht_combined_commit(ht_combined *combined, GError **error);

#endif
