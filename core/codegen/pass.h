/* Writes one pass of a stage as OpenCL C. */
#ifndef HT_CODEGEN_PASS_H
#define HT_CODEGEN_PASS_H

#include "codegen/text.h"
#include "plan/stages/schedule.h"

/* Writes pass `index` of the stage, with its macros in `scope`. Its tables' entries in the record
 * start at `field`. */
void ht_write_pass(ht_scope *scope, const ht_schedule *schedule, const ht_stage *stage, guint index,
                   int field);

#endif
