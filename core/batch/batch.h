/* Many inputs through one recipe: first a checked list, and then its run. */
#ifndef HT_BATCH_BATCH_H
#define HT_BATCH_BATCH_H

#include "job/job.h"

typedef struct ht_batch_entry {
    char *input, *output;
    int64_t bytes; /* of the input, when it was listed */
    char *problem; /* NULL, or why it is bound to fail */
} ht_batch_entry;

typedef struct ht_batch {
    ht_job model; /* the engine, recipe and options of every job */
    ht_batch_options options;
    bool to_folder; /* if not, there is one entry at most, and the output was named in full */
    /* Of ht_batch_entry: this shard's, in an order that depends only on their names. */
    GPtrArray *entries;
} ht_batch;

/* Lists the files as ht_run_batch says, and refuses outputs that would collide or land on an input
 * of any shard. It writes nothing and calls no callback. */
ht_batch *ht_batch_new(const ht_job *model, const char *const *inputs, const char *output,
                       const ht_batch_options *options, GError **error);
void ht_batch_free(ht_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_batch, ht_batch_free)

/* Tells the `outcome` callback of every entry, as pending. */
void ht_batch_announce(const ht_batch *batch);

/* For a batch that several processes share. Either function may be NULL. */
typedef struct ht_dealer {
    /* The index of the entry to take next, or -1 for no more. It is called from any thread, one
     * call at a time, when there is room for a file, and not again after -1. */
    int64_t (*next)(void *user);
    /* In place of ht_job_run. With it, files run one at a time, on the caller's thread. */
    bool (*run)(void *user, const ht_job *job, GError **error);
    void *user;
} ht_dealer;

/* Runs what `dealer` deals; if that is NULL, announces and runs every entry. Each entry that was
 * taken gets an outcome, which says pending if the run stopped first. Fails if a file did; or with
 * the cause, if it was cancelled or no device is left. */
bool ht_batch_run(const ht_batch *batch, const ht_dealer *dealer, GError **error);

#endif
