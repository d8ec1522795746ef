/* How files that run side by side share the engine. There is a seat for each worker thread and
 * one to spare, each with an equal part of the memory. A small file takes one and a large file all,
 * since threads that have a file each never wait for one another, but need memory each. Safe on
 * several threads. */
#ifndef HT_BATCH_SEATS_H
#define HT_BATCH_SEATS_H

#include "run/job.h"

typedef struct ht_seats ht_seats;

/* One job's part. */
typedef struct ht_seating {
    int count; /* of seats; 0 once they are given back */
    bool alone;
    int setbacks; /* that the batch had met when it began */
    ht_share share;
} ht_seating;

ht_seats *ht_seats_new(ht_engine *engine);
void ht_seats_free(ht_seats *seats);

/* How many there are, once the devices are open. */
int ht_seats_most(const ht_seats *seats);

/* Waits until a seat is free. */
void ht_seats_await(ht_seats *seats);

/* Waits for the seats that suit `job`, in turn, and sets its threads and memory. `files_left`
 * counts this one; 1 gives it the whole engine. */
ht_seating ht_seats_take(ht_seats *seats, ht_job *job, int64_t files_left);
/* A second call does nothing. */
void ht_seats_give_back(ht_seats *seats, ht_seating *seating);

/* Learns from a job that has ended. Returns whether any device is left. */
bool ht_seats_learn(ht_seats *seats, const ht_seating *seating, bool succeeded);

#endif
