/* How files that run side by side share the engine. There is a seat for each worker thread and
 * one to spare, each with an equal part of the memory. A small file takes one and a large file all,
 * since threads that have a file each never wait for one another, but need memory each. Safe on
 * several threads. */
#ifndef HT_BATCH_ADMISSION_H
#define HT_BATCH_ADMISSION_H

#include "job/job.h"

typedef struct ht_admission ht_admission;

/* One job's part. */
typedef struct ht_seating {
    int count; /* of seats; 0 once they are given back */
    bool alone;
    int setbacks; /* that the batch had met when it began */
    ht_lease share;
} ht_seating;

ht_admission *ht_admission_new(ht_engine *engine);
void ht_admission_free(ht_admission *seats);

/* How many there are, once the devices are open. */
int ht_admission_most(const ht_admission *seats);

/* Waits until a seat is free. */
void ht_admission_await(ht_admission *seats);

/* Waits for the seats that suit `job`, in turn, and sets its threads and memory. `files_left`
 * counts this one; 1 gives it the whole engine. */
ht_seating ht_admission_take(ht_admission *seats, ht_job *job, int64_t files_left);
/* A second call does nothing. */
void ht_admission_give_back(ht_admission *seats, ht_seating *seating);

/* Learns from a job that has ended. Returns whether any device is left. */
bool ht_admission_learn(ht_admission *seats, const ht_seating *seating, bool succeeded);

#endif
