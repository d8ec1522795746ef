/* How the ranks on one host share it. */
#ifndef HT_MPI_HOST_H
#define HT_MPI_HOST_H

#include <stdint.h>

typedef struct host {
    int seat, seats; /* this rank's number among those on the host, and how many they are */
    int threads;     /* its share of the processors on which it may run */
    int64_t memory;  /* 0, or its share of a limit on the memory of them all */
    /* If each rank is bound to one core and that leaves some idle: how many processors the ranks
     * have, and how many their launcher has. Otherwise 0. */
    int bound, offered;
} host;

/* All ranks call it together. */
host host_survey(void);

#endif
