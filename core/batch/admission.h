/* Admission control decides how many files of a batch run at once, and with what.
 *
 * The engine's threads and memory are divided into equal tokens, about one for each worker thread.
 * A job must acquire tokens before it runs. A small file takes one, since threads that each have
 * their own file never wait for one another. A large file takes several or all, since every file
 * that is open needs its own memory. Safe on several threads. */
#ifndef HT_BATCH_ADMISSION_H
#define HT_BATCH_ADMISSION_H

#include "job/job.h"

typedef struct ht_admission ht_admission;

/* What one job has been granted. */
typedef struct ht_grant {
    int tokens; /* 0 once they are released */
    bool alone; /* it got all the tokens */
    int epoch;  /* how many device failures had been counted when the job began */
    ht_lease lease;
} ht_grant;

ht_admission *ht_admission_new(ht_engine *engine);
void ht_admission_free(ht_admission *self);

/* How many tokens there are, once the devices are open. */
int ht_admission_capacity(const ht_admission *self);

/* Waits until a token is free and no job is queued for one, but takes none. */
void ht_admission_await(ht_admission *self);

/* Waits for the tokens that suit `job`, first come first served, and sets its threads and memory.
 * `files_left` includes this file. The last few files get more tokens each, and with 1 the job gets
 * the whole engine. */
ht_grant ht_admission_acquire(ht_admission *self, ht_job *job, int64_t files_left);
/* A second call does nothing. */
void ht_admission_release(ht_admission *self, ht_grant *grant);

/* Records how a job has ended. The first success lets files run side by side, and a device that
 * keeps failing is given up. Returns whether any device is left. */
bool ht_admission_record(ht_admission *self, const ht_grant *grant, bool succeeded);

#endif
