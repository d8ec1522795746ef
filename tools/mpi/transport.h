/* Carries all messages between ranks: those of the core's ht_comm, and notices. A notice is a
 * message that its receiver is not waiting for, such as a warning for rank 0. Safe on several
 * threads.
 *
 * MPI's own waits spin, and would take a core from the work. So nothing here blocks in MPI: a
 * thread that waits polls, and sleeps in between. Each rank has a listener thread, which receives
 * the notices and watches for signals. */
#ifndef HT_MPI_TRANSPORT_H
#define HT_MPI_TRANSPORT_H

#include "io/comm.h"

typedef struct transport transport;

/* Handles a notice on rank 0. Handlers are called one at a time. */
typedef void transport_handler(void *user, int from, const char *data, size_t bytes);

typedef enum transport_topic {
    TOPIC_WARNING,
    TOPIC_DETAIL,
    TOPIC_OUTCOME,
    TOPIC_COUNT
} transport_topic;

/* Open it after MPI_Init_thread, with at least MPI_THREAD_SERIALIZED, and close it before
 * MPI_Finalize. No other MPI call may be made in between. `host` must outlive it. */
transport *transport_open(const char *host);
/* Waits for all ranks. Returns the signal that stopped one of them, or 0. */
int transport_close(transport *self);

ht_comm *transport_comm(transport *self);

/* Set a topic's handler on rank 0 before any rank can send a notice on that topic. */
void transport_set_handler(transport *self, transport_topic topic, transport_handler *handler,
                           void *user);
void transport_notify(transport *self, transport_topic topic, const void *data, size_t bytes);
/* Waits for all ranks, and on rank 0 also until all their notices have been handled. */
void transport_drain(transport *self);

/* A counter for all ranks together: each of 0, 1, 2 and so on goes to exactly one caller. */
int64_t transport_next_number(transport *self);

/* Whether any rank has had a signal. */
bool transport_is_stopped(transport *self);

#endif
