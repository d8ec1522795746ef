/* Turns the files and folders that a user names into the entries of a batch. */
#ifndef HT_BATCH_FIND_H
#define HT_BATCH_FIND_H

#include "batch/batch.h"

/* An entry, with what is known of it while the list is made. */
typedef struct ht_found {
    ht_batch_entry entry;
    char *absolute; /* the input, with no . or .. in it */
    bool named;     /* the user named it; if not, it was found in a folder */
    int operand;    /* the index of the last of the user's inputs that led to it */
} ht_found;

ht_found *ht_found_new(const char *input, bool named);
void ht_found_free(ht_found *found);

/* Returns an array of ht_found, sorted and without repeats, whose outputs lie in the folder
 * `output`, unless that is NULL. `include` is as in ht_batch_options. */
GPtrArray *ht_batch_find(const char *const *inputs, const char *output, const char *const *include,
                         const ht_log *log, GError **error);

#endif
