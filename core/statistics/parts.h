/* Gathers statistics that are too many for memory: one box of summaries after another, each in a
 * sweep of its own part of the image. The filter digests each box before the next is begun. */
#ifndef HT_STATISTICS_PARTS_H
#define HT_STATISTICS_PARTS_H

#include "statistics/reducer.h"

typedef struct ht_parts ht_parts;

/* For a request with a digest. A part takes at most `allowance` bytes, unless the smallest takes
 * more. */
ht_parts *ht_parts_new(const ht_reduce *request, int threads, int64_t allowance);
void ht_parts_free(ht_parts *parts);

/* The memory that the largest part takes, and that which the result keeps. */
int64_t ht_parts_working_bytes(const ht_parts *parts);
int64_t ht_parts_lasting_bytes(const ht_parts *parts);

/* The image of the digest's entries, as ht_statistics.table describes it. */
ht_image ht_parts_table(const ht_parts *parts);

/* The reducer of the next part, with the region to sweep; NULL after the last. */
ht_reducer *ht_parts_next(ht_parts *parts, ht_region *region);

/* Call when that reducer has ended its sweeps. The entries, if there are any, go to `table`. */
bool ht_parts_digest(ht_parts *parts, const ht_sink *table, GError **error);

/* It belongs to `parts`. Its `table` is for the caller to set. */
ht_statistics *ht_parts_result(ht_parts *parts);

#endif
