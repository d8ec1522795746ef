/* Gathers statistics that do not fit in memory at once, such as a histogram for each of a million
 * cells. The summaries are split into parts, and each part is gathered in a sweep over its own
 * region of the image. The filter's `digest` reduces a part to a few numbers for each summary
 * before the next part begins. */
#ifndef HT_STATISTICS_PARTS_H
#define HT_STATISTICS_PARTS_H

#include "statistics/reducer.h"

typedef struct ht_parts ht_parts;

/* The request must have a digest. A part takes at most `allowance` bytes, unless even the smallest
 * possible part takes more. */
ht_parts *ht_parts_new(const ht_reduce *request, int threads, int64_t allowance);
void ht_parts_free(ht_parts *parts);

/* The memory that the largest part takes, and the memory that the result keeps afterwards. */
int64_t ht_parts_working_bytes(const ht_parts *parts);
int64_t ht_parts_lasting_bytes(const ht_parts *parts);

/* The image of the digest's entries, as ht_statistics.table describes it. */
ht_image ht_parts_table(const ht_parts *parts);

/* Returns the reducer of the next part, and sets the region to sweep. Returns NULL after the
 * last. */
ht_reducer *ht_parts_next(ht_parts *parts, ht_region *region);

/* Call this when that reducer has ended its sweeps. The digest's entries, if any, go to `table`. */
bool ht_parts_digest(ht_parts *parts, const ht_sink *table, GError **error);

/* The result belongs to `parts`. The caller sets its `table`. */
ht_statistics *ht_parts_result(ht_parts *parts);

#endif
