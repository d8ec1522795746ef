/* How much of the machine this process may use. A container, a batch scheduler or the shell may
 * allow it far less than the machine has. Safe on several threads. */
#ifndef HT_BASE_MACHINE_H
#define HT_BASE_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* The limits that this process shares with the others of its container or job on this host. */
typedef struct ht_allowance {
    int processors;       /* INT_MAX if nothing limits them */
    int64_t pixel_memory; /* what pixels may take if the `memory` option is not set */
    bool limits_memory;   /* `pixel_memory` follows from a limit, not the machine's size */
} ht_allowance;

/* The limits are read at the first call, and never again. */
const ht_allowance *ht_machine_allowance(void);

/* How many processors the calling thread and those that it starts can keep busy. */
int ht_machine_processors(void);

#endif
