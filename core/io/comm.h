/* Processes that do one job together. Each runs all of the job's code, and takes its share of each
 * sweep. A NULL comm is one process alone.
 *
 * They keep in step by meetings. A rank that fails skips ahead to the job's last meeting, which
 * serves as whichever one the others come to next, so nobody is left waiting. Hence messages may be
 * exchanged only straight after a meeting, with no way out in between. One thread of a rank makes
 * these calls. */
#ifndef HT_IO_COMM_H
#define HT_IO_COMM_H

#include <stdatomic.h>

#include "base/error.h"
#include "io/shared.h"

/* Longer data is sent in several messages. */
enum { HT_MESSAGE_BYTES = 4 << 20 };

struct ht_comm {
    /* Set by whoever carries the messages, who zeroes the rest. */
    int rank, size;
    const char *host;
    void (*send)(ht_comm *comm, int to, const void *data, size_t bytes);
    GBytes *(*receive)(ht_comm *comm, int from);
    /* Sets `alarm` on every rank, soon, so that they stop their work. */
    void (*raise_alarm)(ht_comm *comm, int64_t meeting);
    _Atomic int64_t alarm; /* the number of a meeting that will fail */

    _Atomic int64_t meetings;
    GError *error; /* until it is cleared, every meeting fails with it at once */
    GMutex lock;   /* of `temp_files` */
    GSList *temp_files;
};

void ht_comm_clear(ht_comm *comm);

static inline bool ht_comm_is_root(const ht_comm *comm)
{
    return !comm || comm->rank == 0;
}

/* Safe on any thread. */
static inline bool ht_comm_is_alarmed(const ht_comm *comm)
{
    return comm && comm->alarm > comm->meetings;
}

/* Waits for all ranks. `error`, which a comm must have, may already hold this rank's failure. If
 * one has failed, or they differ in `subject` or `fact`, all get the same error in its place. */
bool ht_comm_meet(ht_comm *comm, const char *subject, int64_t fact, GError **error);

/* Meets, and leaves each rank with the merger of all their items. */
typedef void ht_merge(void *item, const void *other, size_t bytes);
bool ht_comm_merge(ht_comm *comm, void *items, int64_t count, size_t item_bytes, ht_merge *merge,
                   GError **error);
bool ht_comm_sum(ht_comm *comm, int64_t *numbers, int64_t count, GError **error);

/* Takes over rank 0's `bytes`, and returns them on every rank. The others give NULL. */
GBytes *ht_comm_broadcast(ht_comm *comm, GBytes *bytes);

/* The ranks form a tree under rank 0, in which each branch is a run of neighbours. Children count
 * from 0, nearest first. Both give -1 for none. */
int ht_comm_parent(const ht_comm *comm);
int ht_comm_child(const ht_comm *comm, int number);

/* Notes a temporary name, and removes all that were noted. Any thread of a rank that is about to be
 * killed can do so, for the rank that made a file may be dead already. */
void ht_comm_note_temp_file(ht_comm *comm, const char *path);
void ht_comm_remove_temp_files(ht_comm *comm);

#endif
