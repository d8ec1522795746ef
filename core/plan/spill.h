/* The shape of a spill: an image that one sweep writes to a temporary file, in raw blocks, and that
 * later sweeps read. exec/spill.h has the file itself. */
#ifndef HT_PLAN_SPILL_H
#define HT_PLAN_SPILL_H

#include "plan/sweep.h"

/* The feed from which later sweeps read this node, once it is spilled. */
ht_feed ht_spill_feed(const ht_node *node);

/* The same for the ht_statistics.table of a request, which `table` describes. */
ht_feed ht_spill_table_feed(const ht_image *table, const ht_reduce *reduce);

/* The bytes of one pixel of a block, and of a whole block. */
int64_t ht_spill_pixel_bytes(const ht_feed *spill);
int64_t ht_spill_block_bytes(const ht_feed *spill);

/* The bytes of all the blocks that `region` touches. */
int64_t ht_spill_bytes(const ht_feed *spill, const ht_region *region);

#endif
