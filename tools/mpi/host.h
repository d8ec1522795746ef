/* Divides a host's processors and memory among the ranks that run on it. */
#ifndef HT_MPI_HOST_H
#define HT_MPI_HOST_H

#include <stdint.h>

typedef struct host {
    int local_rank, local_size; /* this rank's number on the host, and the count of ranks there */
    int threads;                /* its part of the processors on which it may run */
    int64_t memory;             /* 0, or its part of a memory limit that covers them all */
    /* If each rank is bound to one core and that leaves some idle: how many processors the ranks
     * have, and how many their launcher has. Otherwise 0. */
    int bound, offered;
} host;

/* All ranks call it together. */
host host_survey(void);

#endif
