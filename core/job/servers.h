/* The start of a job whose inputs lie on servers. */
#ifndef HT_JOB_SERVERS_H
#define HT_JOB_SERVERS_H

#include "job/job.h"

/* Asks for the headers of all the job's remote inputs at once, and opens the devices while the
 * answers are on their way. Until the array is freed, opening those inputs takes no further
 * request. This does nothing for local inputs, and leaves any failure for the job to find. */
GPtrArray *ht_job_ask_servers(const ht_job *job);

#endif
