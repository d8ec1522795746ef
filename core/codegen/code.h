/* A schedule as the source of one OpenCL program. It depends on no size of image or tile.
 *
 * Each kernel takes the ints at which its records start and end, the arena, the tables, and then
 * the images among its stage's result and operands. A serial program has one kernel, HT_RUN_KERNEL,
 * that carries out a run of records. Otherwise, and for a raw stage, each record has its own. */
#ifndef HT_CODEGEN_CODE_H
#define HT_CODEGEN_CODE_H

#include "plan/schedule.h"

#define HT_RUN_KERNEL "run"
#define HT_STAGE_KERNEL "stage%d_kernel" /* by code */
/* By the type's name in OpenCL C. An image's border is taken to the arena and given back. */
#define HT_BORDER_KERNEL "border_%s"
#define HT_TAKE_KERNEL "take_%s"
#define HT_GIVE_KERNEL "give_%s"

typedef struct ht_code {
    char *source;
    int *stage_codes; /* the CODE of each stage's record; that of a border is minus its type */
} ht_code;

/* No raw stage gets a work-group larger than `group_limit`. */
void ht_code_write(ht_code *code, const ht_schedule *schedule, int group_limit);
void ht_code_clear(ht_code *code);

#endif
