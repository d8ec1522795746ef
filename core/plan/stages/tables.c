/* Lays each table out at an aligned offset, in the type that its pass sees, and pads it for the
 * samples that a block computes past the edge of a tile. */
#include "plan/stages/tables.h"

#include <string.h>

#include "base/type.h"
#include "plan/tiles/layout.h"

ht_type ht_table_type(const ht_value *pass, ht_type type)
{
    return type == HT_FLOAT64 && pass->work != HT_FLOAT64 ? HT_FLOAT32 : type;
}

/* Without `tables->data`, it only counts the bytes. */
static void add_table(ht_tables *tables, const ht_value *pass, const ht_table *table,
                      int64_t padding)
{
    ht_type type = ht_table_type(pass, table->type);
    int64_t bytes = ht_facts(type)->bytes, offset = tables->bytes;
    tables->bytes += ht_round_up((table->count + padding) * bytes, HT_ALIGNMENT);
    if (!tables->data)
        return;
    void *to = (char *)tables->data + offset;
    if (type == table->type)
        memcpy(to, table->data, table->count * bytes);
    else
        for (int64_t i = 0; i < table->count; i++)
            ((float *)to)[i] = (float)((const double *)table->data)[i];
    const int32_t fields[] = {(int32_t)offset, (int32_t)table->count};
    g_array_append_vals(tables->fields, fields, table->name ? 2 : 1);
}

static void add_pass(ht_tables *tables, const ht_stage *stage, const ht_value *value)
{
    const ht_pass *pass = &value->node->pass;
    double constants[HT_MAX_NAMED];
    int count = 0;
    for (; count < HT_MAX_NAMED && pass->constants[count].name; count++)
        constants[count] = pass->constants[count].value;
    if (count)
        add_table(tables, value, &(ht_table){NULL, HT_FLOAT64, count, constants}, 0);
    for (int i = 0; i < HT_MAX_TABLES && pass->tables[i].name; i++)
        add_table(tables, value, &pass->tables[i], MAX(stage->block.x, stage->block.y));
}

static void add_all(ht_tables *tables, const ht_schedule *schedule)
{
    tables->bytes = HT_ALIGNMENT; /* a buffer cannot be empty */
    for (const ht_stage *stage = schedule->stages; stage < schedule->stages + schedule->stage_count;
         stage++)
        for (guint i = 0; i < stage->passes->len; i++)
            add_pass(tables, stage, stage->passes->pdata[i]);
}

int64_t ht_tables_bytes(const ht_schedule *schedule)
{
    ht_tables tables = {0};
    add_all(&tables, schedule);
    return tables.bytes;
}

void ht_tables_pack(ht_tables *tables, const ht_schedule *schedule)
{
    *tables = (ht_tables){.data = g_malloc0(ht_tables_bytes(schedule)),
                          .fields = g_array_new(FALSE, FALSE, sizeof(int32_t))};
    add_all(tables, schedule);
}

void ht_tables_clear(ht_tables *tables)
{
    g_clear_pointer(&tables->data, g_free);
    g_clear_pointer(&tables->fields, g_array_unref);
}
