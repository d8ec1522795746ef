/* Writes the OpenCL program for a schedule. The source depends on no size of image or tile: sizes
 * reach kernels in records (see plan/tiles/record.h), so one build serves them all.
 *
 * Every kernel takes the offsets, in ints, at which its records start and end, then the arena, the
 * tables, and any OpenCL images among its stage's result and operands. A serial program, for a CPU,
 * has one kernel that carries out a run of records. In other programs, and for a raw stage in any,
 * each record needs a launch of its own kernel. */
#ifndef HT_CODEGEN_CODE_H
#define HT_CODEGEN_CODE_H

#include "plan/stages/schedule.h"

#define HT_RUN_KERNEL "run"
#define HT_STAGE_KERNEL "stage%d_kernel" /* %d is from `stage_codes` */
/* %s is the type's name in OpenCL C. The border of an OpenCL image takes two kernels: one writes it
 * to the arena, and the other copies it into the image. */
#define HT_BORDER_KERNEL "border_%s"
#define HT_TAKE_KERNEL "take_%s"
#define HT_GIVE_KERNEL "give_%s"

typedef struct ht_code {
    char *source;
    int *stage_codes; /* the CODE field of each stage's record; a border's is minus its type */
} ht_code;

/* No raw stage gets a work-group larger than `group_limit`. */
void ht_code_write(ht_code *code, const ht_schedule *schedule, int group_limit);
void ht_code_clear(ht_code *code);

/* Appends the start of any program: the macros that describe the device, and those for vectors. */
void ht_code_write_lanes(GString *text, const ht_style *style);

#endif
