/* The origin of an image that is being written, as the TIFF writer needs to see it.
 *
 * The writer relies on every origin having TIFF's metadata, all of which concerns the target. Where
 * that is not so, it works with a stand-in for the origin. */
#ifndef HT_FORMATS_TIFF_CARRY_ORIGIN_H
#define HT_FORMATS_TIFF_CARRY_ORIGIN_H

#include "formats/tiff/meta/metadata.h"

/* Returns the targets, each with its origin or a stand-in. Whatever it allocates is added to
 * `memory`, an array that frees its elements with g_free. */
const ht_target *ht_tiff_adapt_targets(const ht_target *targets, int64_t count, GPtrArray *memory);

/* It is never NULL for a target that has been adapted. */
static inline const ht_tiff_metadata *ht_tiff_origin_metadata(const ht_target *target)
{
    return ht_tiff_metadata_of(target->origin);
}

/* Whether the source's byte order is not the output's, which is the host's. */
static inline bool ht_tiff_is_swapped(const ht_tiff_metadata *source)
{
    return source->big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
}

#endif
