/* Turns the files, folders and URLs that a user names into the entries of a batch. */
#ifndef HT_BATCH_FIND_H
#define HT_BATCH_FIND_H

#include "batch/batch.h"

/* An entry, with what is known of it while the list is made. */
typedef struct ht_found {
    ht_batch_entry entry; /* It comes first, so a pointer to either serves for both. */
    char *absolute; /* the input's plain path, with no . or .. in it: see ht_input_plain_path */
    bool named;     /* the user named it; if not, it was found in a folder */
    int operand;    /* the index of the last of the user's inputs that led to it */
} ht_found;

ht_found *ht_found_new(const char *input, bool named);
void ht_found_free(ht_found *found);

/* Removes from an array of ht_found those that `drops` chooses, and keeps the order of the rest. */
void ht_found_drop(GPtrArray *found, bool (*drops)(void *user, const ht_found *one), void *user);

/* Gives each entry its companions, and removes those that are only part of another input. Fails if
 * none is left. */
bool ht_found_group(GPtrArray *found, const ht_source_options *options, const ht_log *log,
                    GError **error);

typedef struct ht_search {
    const char *const *inputs;
    const char *const *include; /* as in ht_batch_options */
    const char *output;         /* the folder of the outputs, or NULL to name none */
    const char *ending;         /* NULL, or the ending for all outputs, with its dot */
    const ht_log *log;
} ht_search;

/* Returns an array of ht_found, sorted and without repeats, and fails if it would be empty. Sets
 * *root to the deepest folder that holds all the inputs, for the caller to free. */
GPtrArray *ht_batch_find(const ht_search *asked, char **root, GError **error);

/* Whether the name stands for several inputs, as a folder or a plate does. */
bool ht_batch_is_several(const char *name);

#endif
