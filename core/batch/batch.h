/* A batch runs many inputs through one recipe. ht_batch_new lists and checks them, and ht_batch_run
 * runs them, several at a time. */
#ifndef HT_BATCH_BATCH_H
#define HT_BATCH_BATCH_H

#include "job/job.h"
#include "pipeline/globs.h"

typedef struct ht_batch_entry {
    char *input, *output;
    int64_t bytes;         /* of the input, when it was listed */
    char *problem;         /* NULL, or why it is bound to fail */
    int64_t member;        /* with `split`, its index in the batch's `members` */
    GPtrArray *companions; /* NULL, or the other files that are read along with the input */
} ht_batch_entry;

void ht_batch_entry_clear(ht_batch_entry *entry);

typedef struct ht_batch {
    ht_job model; /* the engine, recipe, options and globs of every job */
    ht_batch_options options;
    bool to_folder; /* if not, there is one entry at most, and its output was named in full */
    /* This shard's ht_batch_entry pointers, in an order that depends only on the names. */
    GPtrArray *entries;
    /* NULL, or the paths of all the files that [source] joins. There is then one job. Without
     * `split` it has one entry, and with it an entry for each of this shard's members. */
    GPtrArray *members;
    GPtrArray *companions; /* of all the members, whose entries then have none */
    char *root;            /* NULL for a lone file, or the deepest folder that holds the inputs */
    /* NULL, or the output if that is one table for all inputs: see combined.h. The entries' outputs
     * are then its parts, which may always be replaced. */
    char *table;
    bool replaces_table;
} ht_batch;

/* Lists the files as ht_run_batch says, and refuses outputs that would collide or land on an input
 * of any shard. It writes nothing and calls no callback. */
ht_batch *ht_batch_new(const ht_job *model, const char *const *inputs, const char *output,
                       const ht_batch_options *options, GError **error);
void ht_batch_free(ht_batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_batch, ht_batch_free)

/* Calls the `outcome` callback for entry `outcome.index`, with the names and counts filled in. */
void ht_batch_tell(const ht_batch *batch, ht_outcome outcome);

/* Calls the `outcome` callback for every entry, as pending. */
void ht_batch_announce(const ht_batch *batch);

/* Lets several processes, such as MPI ranks, work on one batch. Either function may be NULL. */
typedef struct ht_batch_scheduler {
    /* Returns the index of the entry to run next, or -1 for no more. It is called when there is
     * room for a file, from any thread but one call at a time, and never again after -1. */
    int64_t (*next)(void *user);
    /* Replaces ht_job_run. Files then run one at a time, on the caller's thread. It is not used
     * if the outputs have `split`. */
    bool (*run)(void *user, const ht_job *job, GError **error);
    void *user;
} ht_batch_scheduler;

/* Runs the entries that `scheduler` chooses. If that is NULL, it announces and runs them all. Each
 * entry that was taken gets an outcome, which is still pending if the run stopped first. Fails if
 * any file did, if it was cancelled, or if no device is left. A batch that has `table` cannot take
 * a scheduler. */
bool ht_batch_run(const ht_batch *batch, const ht_batch_scheduler *scheduler, GError **error);

#endif
