/* A priority queue of the blocks that have work waiting. A solution does all of one block's work at
 * once, so that it touches few notes at a time even when they are on disk. */
#ifndef HT_PLUGINS_FLOW_AGENDA_H
#define HT_PLUGINS_FLOW_AGENDA_H

#include <halotile/plugin.h>

typedef struct ht_agenda {
    struct ht_agenda_item *heap; /* counted from 1 */
    int64_t *positions;          /* of each block in the heap, or 0 */
    int64_t count;
} ht_agenda;

/* False if the job has failed. */
bool ht_agenda_init(ht_agenda *agenda, ht_step *step, const ht_grid *grid);

/* A block that is listed already keeps the lower of the two keys. */
void ht_agenda_add(ht_agenda *agenda, int64_t block, int64_t key);

/* Removes the block with the lowest key and returns it, or -1 if there is none. */
int64_t ht_agenda_take(ht_agenda *agenda);

#endif
