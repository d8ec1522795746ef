/* A tile's geometry reaches kernels as records of ints at the start of the arena, one for each
 * thing to do, so that one program serves every image and tile. */
#ifndef HT_PLAN_TILES_RECORD_H
#define HT_PLAN_TILES_RECORD_H

#include "plan/tiles/footprint.h"
#include "plan/tiles/layout.h"

/* The head of a record. For a stage, it covers COLUMNS by ROWS blocks in PLANES planes of FRAMES
 * time points, from X, Y, Z and START_T on, and a CPU takes STRIP columns at a time. A kernel moves
 * T through those time points in its own copy. For a border, it is that many samples to fill, which
 * lie outside along AXIS. Fields that start with IN_ describe the input of a resample pass. */
// clang-format off
#define HT_RECORD_FIELDS(F)                                                                        \
    F(CODE) F(LENGTH) F(X) F(Y) F(Z) F(T) F(START_T) F(COLUMNS) F(ROWS) F(PLANES) F(FRAMES)        \
    F(WIDTH) F(HEIGHT) F(DEPTH) F(DURATION) F(SCRATCH) F(FIRST)                                    \
    F(IN_WIDTH) F(IN_HEIGHT) F(IN_DEPTH) F(IN_DURATION)                                            \
    F(IN_LAST_X) F(IN_LAST_Y) F(IN_LAST_Z) F(IN_LAST_T) F(IN_Z_ROWS) F(IN_T_ROWS)                  \
    F(AXIS) F(BORDER) F(BANDS) F(WRAPS) F(STRIP) F(PLACES)
// clang-format on

/* At PLACES follow the places of the result and of each operand. BASE is in bytes; X, Y, Z and T
 * are the position of the sample there; the steps are in samples, or for an image in rows. T_ROWS
 * is the rows from one time point to the next. */
#define HT_PLACE_FIELDS(F)                                                                         \
    F(BASE) F(X) F(Y) F(Z) F(T) F(PITCH) F(BAND_STEP) F(Z_STEP) F(T_ROWS) F(LENGTH)

#define HT_RECORD_ENUMERATOR(name) HT_RECORD_##name,
#define HT_PLACE_ENUMERATOR(name) HT_PLACE_##name,
enum { HT_RECORD_FIELDS(HT_RECORD_ENUMERATOR) };
enum { HT_PLACE_FIELDS(HT_PLACE_ENUMERATOR) };

/* Last come, for each pass, the offset of its constants and each table's offset and length. */
static inline int ht_pass_table_fields(const ht_pass *pass)
{
    int fields = pass->constants[0].name != NULL;
    for (int i = 0; i < HT_MAX_TABLES && pass->tables[i].name; i++)
        fields += 2;
    return fields;
}

static inline int ht_stage_tables_at(const ht_stage *stage)
{
    return HT_RECORD_PLACES + (1 + (int)stage->operands->len) * HT_PLACE_LENGTH;
}

static inline int ht_stage_record_length(const ht_stage *stage)
{
    int length = ht_stage_tables_at(stage);
    for (guint i = 0; i < stage->passes->len; i++)
        length += ht_pass_table_fields(&((const ht_value *)stage->passes->pdata[i])->node->pass);
    return length;
}

enum { HT_BORDER_RECORD_LENGTH = HT_RECORD_PLACES + HT_PLACE_LENGTH };

/* One record: a stage to run, or else a side of a value's border to fill. */
typedef struct ht_task {
    int32_t at, end; /* in ints from the start of the records */
    const ht_stage *stage;
    const ht_value *value;
    int64_t items[3]; /* blocks or samples across and down, and layers of them */
} ht_task;

typedef struct ht_tile_plan {
    const ht_schedule *schedule;
    const ht_layout *layout;
    const ht_footprint *footprints;
    const int *stage_codes;
    const int32_t *table_fields;
    bool first; /* of a fold's planes */
} ht_tile_plan;

/* Writes a tile's records, and makes `tasks` the list of them. */
void ht_records_write(const ht_tile_plan *plan, int32_t *records, GArray *tasks);

#endif
