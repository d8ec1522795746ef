/* A shorter way for a sweep that only moves one source's samples into memory, as when a filter
 * paints labels for a caller's buffer. Each block is made where it belongs, so it passes through
 * neither the block cache nor a workspace. */
#ifndef HT_EXEC_IN_PLACE_H
#define HT_EXEC_IN_PLACE_H

#include "exec/executor.h"

/* The source that such a sweep reads, or NULL if this sweep or its sink is not of that kind. */
const ht_source *ht_in_place_source(const ht_executor *executor, const ht_planned_sweep *planned,
                                    const ht_sink *sink);

/* Fills the sink's memory from that source. It counts as `share` of the job's progress. */
bool ht_in_place_run(const ht_executor *executor, const ht_source *source, const ht_sink *sink,
                     int threads, double share, GError **error);

#endif
