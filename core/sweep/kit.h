/* All that one sweep needs on one device: its schedules, and their programs and tables. */
#ifndef HT_SWEEP_KIT_H
#define HT_SWEEP_KIT_H

#include "codegen/code.h"
#include "plan/tables.h"
#include "sweep/engine.h"

typedef struct ht_build {
    ht_code code;
    int group_limit;
    ht_tables tables;
    ht_program *program;
    ht_memory *constants;
    GError *error;
} ht_build;

typedef struct ht_kit {
    const ht_unit *unit;
    ht_schedule *schedules[HT_VARIANTS]; /* the clean one is NULL if no tile could gain from it */
    ht_build builds[HT_VARIANTS];
    GMutex locks[HT_VARIANTS];
} ht_kit;

ht_kit *ht_kit_new(const ht_sweep *sweep, const ht_unit *unit);
/* With `store`, its programs go to the cache on disk. */
void ht_kit_free(ht_kit *kit, bool store);

/* The variant that most tiles are expected to take. */
static inline ht_variant ht_kit_usual_variant(const ht_kit *kit)
{
    return kit->schedules[HT_CLEAN] ? HT_CLEAN : HT_GENERAL;
}

/* Builds the variant at its first use. Safe on several threads, each with its own queue. */
const ht_build *ht_kit_build(ht_kit *kit, ht_variant variant, ht_queue *queue, GError **error);

/* The kernel that runs a stage: its own, or that of all serial stages. */
ht_kernel *ht_kit_kernel(const ht_build *build, const ht_schedule *schedule, const ht_stage *stage,
                         ht_queue *queue, GError **error);

#endif
