/* Puts a program together: macros that describe the device, the prelude of kernels/prelude, a
 * border kernel for each type that needs one, and the stages. Stages whose text is equal are
 * written once. */
#include "codegen/code.h"

#include <string.h>

#include "base/hash.h"
#include "base/type.h"
#include "codegen/stage.h"
#include "plan/tiles/record.h"

static const char lanes[] = {
#include "kernels/prelude/lanes.cl.inc"
};
static const char maths[] = {
#include "kernels/prelude/maths.cl.inc"
};
static const char storage[] = {
#include "kernels/prelude/storage.cl.inc"
};
static const char borders[] = {
#include "kernels/prelude/borders.cl.inc"
};
static const char dialect[] = {
#include "kernels/prelude/dialect.cl.inc"
};

typedef struct number {
    const char *name;
    int value;
} number;

#define NAMED(name) {#name, name},
#define RECORD_FIELD(name) NAMED(HT_RECORD_##name)
#define PLACE_FIELD(name) NAMED(HT_PLACE_##name)
#define BORDER(name) NAMED(HT_BORDER_##name)
#define BORDERS(F) F(REFLECT) F(MIRROR) F(NEAREST) F(CONSTANT) F(EXTRAPOLATE) F(INVALID)

void ht_code_write_lanes(GString *text, const ht_style *style)
{
    const ht_profile *profile = style->profile;
    const number numbers[] = {{"HT_GPU", profile->gpu},
                              {"HT_CPU", !profile->gpu},
                              {"HT_NVIDIA", !strcmp(profile->vendor, "nvidia")},
                              {"HT_AMD", !strcmp(profile->vendor, "amd")},
                              {"HT_INTEL", !strcmp(profile->vendor, "intel")},
                              {"HT_APPLE", !strcmp(profile->vendor, "apple")},
                              {"HT_POCL", !strcmp(profile->vendor, "pocl")},
                              {"HT_MESA", !strcmp(profile->vendor, "mesa")},
                              {"HT_HAS_DOUBLE", profile->has_double},
                              {"HT_SERIAL", style->serial},
                              {"HT_IMAGES", style->images},
                              HT_RECORD_FIELDS(RECORD_FIELD) HT_PLACE_FIELDS(PLACE_FIELD)
                                  BORDERS(BORDER)};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        g_string_append_printf(text, "#define %s %d\n", numbers[i].name, numbers[i].value);
    g_string_append(text, lanes);
}

static void write_prelude(GString *text, const ht_schedule *schedule)
{
    ht_code_write_lanes(text, &schedule->style);
    g_string_append_printf(text, "#define HT_FRAMES %u\n", schedule->crosses >> HT_T & 1);
    g_string_append(text, maths);
    g_string_append(text, storage);
    g_string_append(text, borders);
    g_string_append(text, dialect);
}

static void write_borders(GString *text, GString *cases, const ht_schedule *schedule)
{
    unsigned written[2] = {0}; /* a bit for each type, in buffers and in images */
    for (int i = 0; i < schedule->value_count; i++) {
        const ht_value *value = &schedule->values[i];
        if (!value->border || written[value->on_image] >> value->type & 1)
            continue;
        written[value->on_image] |= 1U << value->type;
        const char *type = ht_facts(value->type)->cl_name;
        const char *invalid = ht_facts(value->type)->is_float ? "NAN" : "0";
        if (value->on_image)
            g_string_append_printf(text, "HT_IMAGE_BORDER(%s, %s, %s)\n", type, invalid,
                                   ht_image_kind(value->type));
        else
            g_string_append_printf(text, "HT_BUFFER_BORDER(%s, %s)\n", type, invalid);
        g_string_append_printf(
            cases, "case %d: " HT_BORDER_KERNEL "(ht_arena, ht_tables, record); break;\n",
            -(int)value->type, type);
    }
}

static void write_stages(ht_code *code, GString *text, GString *cases, const ht_schedule *schedule,
                         int group_limit)
{
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(ht_hash_long_text, g_str_equal, g_free, NULL);
    for (int i = 0; i < schedule->stage_count; i++) {
        g_autofree char *stage = ht_write_stage(schedule, &schedule->stages[i], group_limit);
        int number = GPOINTER_TO_INT(g_hash_table_lookup(known, stage));
        if (!number) {
            number = (int)g_hash_table_size(known) + 1;
            g_string_append_printf(text, "#define HT_STAGE(name) stage%d_##name\n", number);
            g_string_append(text, stage);
            g_string_append(text, "#undef HT_STAGE\n");
            if (ht_stage_pass(&schedule->stages[i])->kind != HT_RAW)
                g_string_append_printf(
                    cases, "case %d: stage%d_run(ht_arena, ht_tables, record); break;\n", number,
                    number);
            g_hash_table_insert(known, g_steal_pointer(&stage), GINT_TO_POINTER(number));
        }
        code->stage_codes[i] = number;
    }
}

void ht_code_write(ht_code *code, const ht_schedule *schedule, int group_limit)
{
    GString *text = g_string_sized_new(1 << 16);
    g_autoptr(GString) cases = g_string_new("");
    code->stage_codes = g_new(int, schedule->stage_count);
    write_prelude(text, schedule);
    write_borders(text, cases, schedule);
    write_stages(code, text, cases, schedule, group_limit);
    if (schedule->style.serial)
        g_string_append_printf(text,
                               "kernel void " HT_RUN_KERNEL "(int at, int end, HT_MEMORY) {\n"
                               "while (at < end) {\n"
                               "global const int *record = (global const int *)ht_arena + at;\n"
                               "switch (record[HT_RECORD_CODE]) {\n%s}\n"
                               "at += record[HT_RECORD_LENGTH];\n"
                               "}}\n",
                               cases->str);
    code->source = g_string_free(text, FALSE);
}

void ht_code_clear(ht_code *code)
{
    g_clear_pointer(&code->source, g_free);
    g_clear_pointer(&code->stage_codes, g_free);
}
