/* A communicator: the MPI ranks that do one job together. Each rank runs all of the job's code. A
 * NULL communicator is one process alone.
 *
 * The library does not link MPI. tools/mpi supplies point-to-point messages, and the collective
 * operations here are built from those, so that they can carry a failure. Outside core/io, only
 * exec/ranks.c and tools/mpi include this header.
 *
 * The ranks keep in step by barriers. A rank that fails skips ahead to the job's last barrier,
 * which pairs with whichever barrier the others come to next, so no rank is left waiting. Hence
 * ranks may exchange messages only straight after a barrier, with no early return in between. One
 * thread of each rank makes these calls. */
#ifndef HT_IO_COMM_H
#define HT_IO_COMM_H

#include <stdatomic.h>

#include "base/error.h"
#include "io/shared.h"

/* Longer data is sent in several messages. */
enum { HT_MESSAGE_BYTES = 4 << 20 };

struct ht_comm {
    /* The transport sets these, and zeroes the rest. */
    int rank, size;
    const char *host;
    void (*send)(ht_comm *comm, int to, const void *data, size_t bytes);
    GBytes *(*receive)(ht_comm *comm, int from);
    /* Asks the transport to set `alarm` on every rank soon, so that they stop their work. */
    void (*raise_alarm)(ht_comm *comm, int64_t barrier);
    _Atomic int64_t alarm; /* the number of a barrier that is going to fail */

    _Atomic int64_t barriers;
    GError *error; /* until it is cleared, every barrier fails with it at once */
    GMutex lock;   /* guards `temp_files` */
    GSList *temp_files;
};

void ht_comm_clear(ht_comm *comm);

/* The root is rank 0. */
static inline bool ht_comm_is_root(const ht_comm *comm)
{
    return !comm || comm->rank == 0;
}

/* Whether a rank has failed since the last barrier. It is safe on any thread. */
static inline bool ht_comm_is_alarmed(const ht_comm *comm)
{
    return comm && comm->alarm > comm->barriers;
}

/* A barrier that also checks that the ranks agree. *error may already hold this rank's failure. If
 * any rank has failed, or the ranks differ in `subject` or `fact`, they all get the same error in
 * its place. `error` may be NULL only if `comm` is. */
bool ht_comm_barrier(ht_comm *comm, const char *subject, int64_t fact, GError **error);

/* Combines `other` into `item`. */
typedef void ht_reduction(void *item, const void *other, size_t bytes);

/* A barrier and then an all-reduce: each item becomes the combination of that item on all ranks. */
bool ht_comm_all_reduce(ht_comm *comm, void *items, int64_t count, size_t item_bytes,
                        ht_reduction *reduce, GError **error);
bool ht_comm_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error);

/* Takes over the root's `bytes`, and returns them on every rank. The other ranks pass NULL. */
GBytes *ht_comm_broadcast(ht_comm *comm, GBytes *bytes);

/* The ranks form a binomial tree under the root, in which each branch is a run of neighbouring
 * ranks. Children count from 0, nearest first. Both functions return -1 if there is none. */
int ht_comm_parent(const ht_comm *comm);
int ht_comm_child(const ht_comm *comm, int number);

/* These note the name of a temporary file, and remove all the files that were noted. Any thread of
 * a rank that is about to be killed can remove them, since the rank that made a file may be dead
 * already. */
void ht_comm_note_temp_file(ht_comm *comm, const char *path);
void ht_comm_remove_temp_files(ht_comm *comm);

#endif
