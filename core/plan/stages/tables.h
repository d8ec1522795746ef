/* The constants and tables of a schedule's passes, in one buffer. */
#ifndef HT_PLAN_STAGES_TABLES_H
#define HT_PLAN_STAGES_TABLES_H

#include "plan/stages/schedule.h"

typedef struct ht_tables {
    void *data;
    int64_t bytes;
    GArray *fields; /* of int32_t: the end of each stage's record, stage after stage */
} ht_tables;

int64_t ht_tables_bytes(const ht_schedule *schedule);

void ht_tables_pack(ht_tables *tables, const ht_schedule *schedule);
void ht_tables_clear(ht_tables *tables);

/* What a pass sees a table of this type as. Its constants are like a table of HT_FLOAT64. */
ht_type ht_table_type(const ht_value *pass, ht_type type);

#endif
