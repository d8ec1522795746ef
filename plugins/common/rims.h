/* Joining the parts of blocks into objects. Only the parts on a block's rim can go on in another
 * block, so only those have a *place*: an index into the arrays of a solution. */
#ifndef HT_PLUGINS_RIMS_H
#define HT_PLUGINS_RIMS_H

#include "parts.h"

/* A block's note. */
typedef struct ht_rim {
    ht_runs runs;        /* those on the rim, with rim numbers for parts */
    uint32_t count;      /* of parts on the rim */
    int64_t first_place; /* rim part k has this place plus k, once the rims are joined */
    void *extra;         /* zeroed memory for the filter, aligned to 8 bytes */
} ht_rim;

/* Makes the note of a survey. Returns NULL if the job has failed. */
ht_rim *ht_note_rim(ht_block *block, const ht_parts *parts, int64_t extra_bytes);

typedef struct ht_objects {
    const ht_grid *grid;
    const ht_notes *notes;
    bool diagonal;
    int64_t places;
    int64_t *roots; /* for each place, the first place of the same object */
} ht_objects;

/* Runs `survey`, which calls ht_note_rim, and joins the rims. The result lasts until the image is
 * done. While the core only checks, there are no places. Returns false if the job has failed. */
bool ht_find_objects(ht_step *step, const ht_host_pass *survey, bool diagonal, ht_objects *objects);

/* A loop over places should go block by block through this, since the core then knows when to
 * give back memory. */
static inline ht_rim *ht_rim_of(const ht_objects *objects, int64_t block)
{
    return objects->notes->of(objects->notes, block, NULL);
}

/* The place of a run in a row that ht_visit_rim_pairs gave. */
static inline int64_t ht_place_of(const ht_row *row, uint32_t run)
{
    return ((const ht_rim *)row->of)->first_place + row->of->runs[run].part;
}

/* Visits each pair of neighbouring rows that lie in different blocks once. */
void ht_visit_rim_pairs(const ht_objects *objects, ht_pair_visitor *visit, void *user);

#endif
