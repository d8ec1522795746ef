/* Writing one file from several MPI ranks. This header is all that a format sees of MPI.
 *
 * A NULL `comm` is one process alone, for which every call does the obvious thing. Each call that
 * takes an `error` is collective: all ranks make it, in the same order, on one thread. It fails on
 * all of them if any rank has failed since the last such call. */
#ifndef HT_IO_SHARED_H
#define HT_IO_SHARED_H

#include "base/error.h"
#include "base/region.h"

typedef struct ht_comm ht_comm;

/* Whether this rank does the work that is done only once, such as writing a file's header. */
bool ht_shared_is_root(const ht_comm *comm);

/* How many of `bytes` fall to each rank, if all write the same amount. */
int64_t ht_shared_portion(const ht_comm *comm, int64_t bytes);

/* Waits for all ranks, and fails unless they all give the same `subject` and `fact`. */
bool ht_shared_agree(ht_comm *comm, const char *subject, int64_t fact, GError **error);

/* Replaces each number by its sum over all ranks. */
bool ht_shared_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error);

/* Opens on the other ranks the file `hidden` that the root has made in `folder`, and checks that
 * the file system keeps what each of them writes. The root passes its descriptor in *fd, and the
 * others pass a NULL name. Even after a failure, the caller closes *fd unless it is negative. */
bool ht_shared_open(ht_comm *comm, const char *folder, const char *hidden, int *fd, GError **error);

/* Lets each rank see what the others have written to a file that they opened together. */
bool ht_file_exchange(ht_comm *comm, int fd, GError **error);

/* ---- Blocks that no one rank has all of ---- */

/* One rank's part of a block that must be encoded whole. Its data is the size of the whole block,
 * with zeros for the samples that the rank lacks. */
typedef struct ht_fragment {
    /* These say which block it is, and only the format reads them. */
    int64_t image, level, is_mask, position[HT_AXES];
    int64_t samples; /* that are present */
    int64_t bytes;   /* of the data */
} ht_fragment;

/* The unfinished blocks that a format holds on one rank. A function that fails sets the error that
 * was given to ht_shared_join_fragments. */
typedef struct ht_fragment_store {
    /* Returns this rank's data for the same block, which is all zero if it had none, or NULL. */
    void *(*find)(void *user, const ht_fragment *fragment);
    /* Says that the fragment was merged into that data. The format writes the block if it is now
     * whole. */
    void (*merged)(void *user, const ht_fragment *fragment);
    /* Gives up one unfinished block, whose data need last only until the next call. Returns NULL
     * when none is left. */
    const void *(*take)(void *user, ht_fragment *fragment);
    void *user;
} ht_fragment_store;

/* Passes unfinished blocks from rank to rank, towards the root, until one rank has all of each. */
bool ht_shared_join_fragments(ht_comm *comm, const ht_fragment_store *store, GError **error);

#endif
