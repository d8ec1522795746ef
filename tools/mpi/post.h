/* All messages between ranks. Safe on several threads.
 *
 * MPI's own waits spin, and would take a core from the work. So nothing here blocks in MPI: a
 * thread that waits asks now and then, and sleeps between. A thread of each rank, the clerk, takes
 * the notices that come unannounced, and watches for signals. */
#ifndef HT_MPI_POST_H
#define HT_MPI_POST_H

#include "io/comm.h"

typedef struct post post;

/* What rank 0 does with a notice. It is called for one at a time. */
typedef void post_handler(void *user, int from, const char *data, size_t bytes);

typedef enum post_topic { POST_WARNING, POST_DETAIL, POST_OUTCOME, POST_TOPICS } post_topic;

/* Between MPI_Init_thread, with at least MPI_THREAD_SERIALIZED, and MPI_Finalize. No other MPI call
 * may be made while it is open. `host` must outlive it. */
post *post_open(const char *host);
/* Waits for all ranks. Returns the signal that stopped one of them, or 0. */
int post_close(post *self);

ht_comm *post_comm(post *self);

/* Set a topic's handler on rank 0 before any rank can tell of it. */
void post_handle(post *self, post_topic topic, post_handler *handler, void *user);
void post_tell(post *self, post_topic topic, const void *data, size_t bytes);
/* Waits for all ranks, and on rank 0 until all that they have told has been handled. */
void post_drain(post *self);

/* 0, 1, 2 and so on: each number goes to one caller, on any rank. */
int64_t post_take_number(post *self);

/* Whether any rank has had a signal. */
bool post_is_stopped(post *self);

#endif
