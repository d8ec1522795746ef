/* Writes one stage, a group of fused passes, as OpenCL C. */
#ifndef HT_CODEGEN_STAGE_H
#define HT_CODEGEN_STAGE_H

#include "plan/stages/schedule.h"

/* The text names its functions through HT_STAGE(name), so two stages that do the same work have
 * equal texts. The caller frees it. */
char *ht_write_stage(const ht_schedule *schedule, const ht_stage *stage, int group_limit);

/* The work-group that a raw stage is written for. */
ht_size ht_raw_group(const ht_stage *stage, int group_limit);

/* The suffix of read_image and write_image for this type: "f", "i" or "ui". */
const char *ht_image_kind(ht_type type);

#endif
