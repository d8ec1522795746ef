/* A schedule is a sweep's passes, fused into stages for one device. A stage is what one kernel
 * does. A schedule holds for tiles of any size. */
#ifndef HT_PLAN_STAGES_SCHEDULE_H
#define HT_PLAN_STAGES_SCHEDULE_H

#include "plan/sweep.h"

enum { HT_MAX_LANES = 16 }; /* OpenCL has no wider vector */

/* The result of a pass, or a leaf. */
typedef struct ht_value {
    const ht_node *node;
    ht_type work; /* what its pass computes in */

    /* The rest is for a value that is stored, rather than handed on inside a stage. */
    bool stored;
    ht_type type;
    bool interleaved; /* the bands of a pixel lie together */
    bool on_image;    /* in an OpenCL image; else in the arena, a buffer */
    bool delivered;
    bool resident; /* it comes from a resident spill, or goes to one, and the host never sees it */
    bool in_arena; /* it must not be on an image */
    ht_border border; /* the rule that extends it, or 0 */
    unsigned wraps;   /* the axes along which it repeats instead: see periodic.h */
} ht_value;

typedef struct ht_operand {
    const ht_value *value;
    bool by_head; /* it is read with the head's halo or map */
} ht_operand;

/* What one kernel does: at most one pass with a window, map or block of its own, the head, and a
 * tree of point passes that takes each of the head's samples on to the stage's result. */
typedef struct ht_stage {
    const ht_value *result, *head; /* `head` may be NULL */
    GPtrArray *passes; /* of ht_value: the point passes, inputs first, and then the head */
    GArray *operands; /* of ht_operand: the stored values that they read, one of the head's first */
    int lanes;
    ht_size block; /* in pixels */
    /* Its one pass is done by Fourier transforms. Its kernel runs only if those meet a sample that
     * is infinite or huge, which would spoil the whole tile. Its last table has the weights. */
    bool by_fourier;
} ht_stage;

typedef struct ht_schedule {
    ht_style style;
    ht_graph *graph;
    ht_value *values; /* by node index */
    int value_count;
    ht_stage *stages;
    int stage_count;
    /* A bit for z and for t, if a pass reads other planes along it than the one that it makes. A
     * tile has several time points only if that is so of t. */
    unsigned crosses;
    bool has_fourier;               /* some stage is `by_fourier` */
    GPtrArray *leaves, *deliveries; /* of ht_value; the deliveries in the sweep's order */
} ht_schedule;

ht_schedule *ht_schedule_new(const ht_sweep *sweep, const ht_style *style, bool clean);
void ht_schedule_free(ht_schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_schedule, ht_schedule_free)

/* Whether the core puts the centre in place of the invalid samples that this pass reads. */
bool ht_pass_is_mended(const ht_node *node);

static inline const ht_value *ht_value_input(const ht_schedule *schedule, const ht_value *value,
                                             int input)
{
    return &schedule->values[ht_node_input(value->node, input)->index];
}

static inline const ht_operand *ht_stage_operand(const ht_stage *stage, guint index)
{
    return &g_array_index(stage->operands, ht_operand, index);
}

/* The head's pass; if there is no head, a pass with no halo, flags or scratch. */
const ht_pass *ht_stage_pass(const ht_stage *stage);

static inline bool ht_stage_is_fold(const ht_stage *stage)
{
    return ht_node_is_fold(stage->result->node);
}

#endif
