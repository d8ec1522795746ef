/* The grid of blocks on which a whole-image filter works. */
#ifndef HT_HOST_GRID_H
#define HT_HOST_GRID_H

#include "base/region.h"

/* An ht_grid, with what only the core needs of it. */
typedef struct ht_host_grid {
    ht_grid public; /* first, since that is what the filter hands back */
    ht_region whole;
    int threads; /* how many blocks fit the memory at once */
} ht_host_grid;

/* `memory` is for the blocks of all threads together. `tile` is a width and height that the user
 * insists on, or zeros. */
ht_host_grid ht_host_grid_choose(const ht_grid_request *request, int threads, int64_t memory,
                                 const int64_t tile[2]);

/* The samples of a block, which lie in one band and one time point. */
ht_region ht_host_grid_region(const ht_host_grid *grid, int64_t index);

/* The index of the block that starts where the region does. */
int64_t ht_host_grid_index(const ht_host_grid *grid, const ht_region *region);

#endif
