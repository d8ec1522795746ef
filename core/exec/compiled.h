/* All that one sweep needs on one device: its schedules, and their programs and tables. */
#ifndef HT_EXEC_COMPILED_H
#define HT_EXEC_COMPILED_H

#include <stdatomic.h>

#include "codegen/code.h"
#include "exec/engine.h"
#include "plan/tables.h"

typedef struct ht_build {
    ht_code code;
    int group_limit;
    ht_tables tables;
    ht_program *program;
    ht_memory *constants;
    GError *error;
} ht_build;

typedef struct ht_compiled {
    ht_unit unit;
    GArray *key;                         /* of the sweep's deliveries */
    ht_schedule *schedules[HT_VARIANTS]; /* the clean one is NULL if no tile could gain from it */
    ht_build builds[HT_VARIANTS];
    GMutex locks[HT_VARIANTS];
    atomic_bool lost; /* its device has failed */

    ht_budget budget; /* what `tiling` was chosen for */
    ht_tiling tiling;
    bool fits;
} ht_compiled;

ht_compiled *ht_compiled_new(const ht_sweep *sweep, const ht_unit *unit);
void ht_compiled_free(ht_compiled *compiled);
/* After they have run: its programs go to the cache on disk. */
void ht_compiled_store(const ht_compiled *compiled);

/* Whether it is what ht_compiled_new would make, given that the graph and the stored nodes are the
 * same.
 */
bool ht_compiled_serves(const ht_compiled *compiled, const ht_sweep *sweep, const ht_unit *unit);

/* As ht_tiling_choose, which it calls only for a new budget. */
bool ht_compiled_tiling(ht_compiled *compiled, const ht_sweep *sweep, const ht_budget *budget,
                        ht_tiling *tiling);

/* The variant that most tiles are expected to take. */
static inline ht_variant ht_compiled_usual_variant(const ht_compiled *compiled)
{
    return compiled->schedules[HT_CLEAN] ? HT_CLEAN : HT_GENERAL;
}

/* Builds the variant at its first use. Safe on several threads, each with its own queue. */
const ht_build *ht_compiled_build(ht_compiled *compiled, ht_variant variant, ht_queue *queue,
                                  GError **error);

/* The kernel that runs a stage: its own, or that of all serial stages. */
ht_kernel *ht_compiled_kernel(const ht_build *build, const ht_schedule *schedule,
                              const ht_stage *stage, ht_queue *queue, GError **error);

#endif
