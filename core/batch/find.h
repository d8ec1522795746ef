/* From the files and folders that a user names to the entries of a batch. */
#ifndef HT_BATCH_FIND_H
#define HT_BATCH_FIND_H

#include "batch/batch.h"

/* An entry, with what is known of it while the list is made. */
typedef struct ht_found {
    ht_batch_entry entry;
    char *absolute; /* the input, with no . or .. in it */
    bool named;     /* by the user, and not found in a folder */
} ht_found;

ht_found *ht_found_new(const char *input, bool named);
void ht_found_free(ht_found *found);

/* An array of ht_found, sorted and without repeats, whose outputs lie in the folder `output`. */
GPtrArray *ht_batch_find(const char *const *inputs, const char *output, const char *const *include,
                         const ht_log *log, GError **error);

#endif
