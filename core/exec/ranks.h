/* Which part of a sweep a rank takes. */
#ifndef HT_EXEC_RANKS_H
#define HT_EXEC_RANKS_H

#include "io/comm.h"
#include "plan/sweep.h"

/* A slab of the sweep's domain, which may be empty. It does not depend on the rank's device or
 * tiles, and neighbouring ranks get neighbouring slabs. */
ht_region ht_share_of(const ht_sweep *sweep, const ht_comm *comm);

#endif
