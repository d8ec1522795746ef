/* Counts the samples that an output's type clips, in order to warn if there are many. One
 * clipped label is an error, because it would merge two objects. */
#ifndef HT_JOB_SATURATION_H
#define HT_JOB_SATURATION_H

#include <stdatomic.h>

#include "formats/format.h"

/* It must not move once it is set up. */
typedef struct ht_saturation {
    ht_sink sink; /* it takes the flags of ht_output.saturated */
    _Atomic int64_t samples, saturated;
    _Atomic ht_type of_classes; /* the output's type if it holds labels or classes, and else 0 */
} ht_saturation;

void ht_saturation_init(ht_saturation *saturation);

/* Adds in the counts of the other MPI ranks. */
bool ht_saturation_merge(ht_saturation *saturation, ht_comm *comm, GError **error);

/* `request` is that of the output's writer. */
void ht_saturation_warn(const ht_saturation *saturation, const ht_write_request *request);

#endif
