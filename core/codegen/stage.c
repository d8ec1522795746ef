/* A stage is written as macro definitions followed by fixed text from kernels/prelude. In order:
 * its shape, the functions that load its operands and store its result, its point passes,
 * finish.cl, its head pass, and the loops of stage.cl. */
#include "codegen/stage.h"

#include <string.h>

#include "base/type.h"
#include "codegen/pass.h"
#include "plan/tiles/layout.h"
#include "plan/tiles/record.h"

#define MOST_SHUFFLED_BANDS 4

static const char finish_functions[] = {
#include "kernels/prelude/finish.cl.inc"
};
static const char stage_functions[] = {
#include "kernels/prelude/stage.cl.inc"
};

/* How a stored value is loaded and stored: the arguments of the macros in storage.cl. */
typedef struct addressing {
    const char *type, *stored, *format, *way;
    int stride;
} addressing;

const char *ht_image_kind(ht_type type)
{
    return ht_facts(type)->is_float ? "f" : ht_facts(type)->is_signed ? "i" : "ui";
}

ht_size ht_raw_group(const ht_stage *stage, int group_limit)
{
    ht_size group = ht_stage_pass(stage)->group;
    group = (ht_size){MAX(group.x, 1), MAX(group.y, 1)};
    while ((int64_t)group.x * group.y > group_limit)
        *(group.x > group.y ? &group.x : &group.y) /= 2;
    return group;
}

static addressing choose_addressing(const ht_schedule *schedule, const ht_stage *stage,
                                    const ht_value *value)
{
    const ht_profile *profile = schedule->style.profile;
    const char *name = ht_facts(value->type)->cl_name;
    int stride = value->interleaved ? value->node->image.bands : 1;
    if (value->type == HT_FLOAT16)
        return (addressing){"float", "half", "half", stride > 1 ? "apart" : "halves", stride};
    if (value->type == HT_FLOAT64 && !profile->has_double)
        return (addressing){"float", "ulong", "bits", "apart", stride};
    bool shuffles =
        stride <= MOST_SHUFFLED_BANDS && stage->lanes > 1 && !strcmp(profile->vendor, "pocl");
    return (addressing){name, name, "plain",
                        stride == 1 ? "together"
                        : shuffles  ? "shuffled"
                                    : "apart",
                        stride};
}

static void define_images(ht_scope *scope, const ht_stage *stage)
{
    g_autoptr(GString) parameters = g_string_new("");
    g_autoptr(GString) arguments = g_string_new("");
    for (guint place = 0; place <= stage->operands->len; place++)
        if ((place ? ht_stage_operand(stage, place - 1)->value : stage->result)->on_image) {
            g_string_append_printf(parameters, ", %s_only image2d_t ht_image%u",
                                   place ? "read" : "write", place);
            g_string_append_printf(arguments, ", ht_image%u", place);
        }
    ht_define_text(scope, "HT_IMAGE_PARAMETERS", "%s", parameters->str);
    ht_define_text(scope, "HT_IMAGE_ARGUMENTS", "%s", arguments->str);
}

static void write_operand(GString *text, guint place, const ht_value *value, const addressing *by)
{
    if (value->on_image)
        g_string_append_printf(text, "HT_IMAGE_OPERAND(%u, %s, %s, %d)\n", place, by->type,
                               ht_image_kind(value->type), by->stride);
    else
        g_string_append_printf(text, "HT_BUFFER_OPERAND(%u, %s, %s, %s, %s, %d)\n", place, by->type,
                               by->stored, by->format, by->way, by->stride);
}

/* Defines the shuffle masks that interleave a vector of each band into whole pixels. */
static void define_weave(ht_scope *scope, int lanes, int bands)
{
    g_autoptr(GString) pair = g_string_new("0");
    g_autoptr(GString) weave = g_string_new("0");
    for (int i = 1; i < 2 * lanes; i++)
        g_string_append_printf(pair, ", %d", i);
    for (int i = 1; i < bands * lanes; i++)
        g_string_append_printf(weave, ", %d", i % bands * lanes + i / bands);
    ht_define_text(scope, "HT_PAIR", "%s", pair->str);
    ht_define_text(scope, "HT_WEAVE", "%s", weave->str);
}

static void write_places(ht_scope *scope, const ht_schedule *schedule, const ht_stage *stage)
{
    define_images(scope, stage);
    for (guint i = 0; i < stage->operands->len; i++) {
        const ht_value *value = ht_stage_operand(stage, i)->value;
        addressing by = choose_addressing(schedule, stage, value);
        write_operand(scope->text, i + 1, value, &by);
    }
    addressing by = choose_addressing(schedule, stage, stage->result);
    ht_define_text(scope, "HT_RESULT", "%s", by.type);
    ht_define_number(scope, "HT_STRIDE", by.stride);
    if (!strcmp(by.way, "shuffled")) {
        define_weave(scope, stage->lanes, by.stride);
        by.way = "apart";
    }
    if (stage->result->on_image)
        g_string_append_printf(scope->text, "HT_IMAGE_RESULT(%s, %s)\n", by.type,
                               ht_image_kind(stage->result->type));
    else
        g_string_append_printf(scope->text, "HT_BUFFER_RESULT(%s, %s, %s, %s, %d)\n", by.type,
                               by.stored, by.format, by.way, by.stride);
    if (ht_stage_is_fold(stage))
        write_operand(scope->text, 0, stage->result, &by);
}

static void define_shape(ht_scope *scope, const ht_stage *stage, bool serial, int group_limit)
{
    const ht_pass *pass = ht_stage_pass(stage);
    ht_define_number(scope, "LANES", stage->lanes);
    ht_define_number(scope, "HT_SEVERAL", stage->lanes > 1);
    ht_define_text(scope, "HT_SUFFIX", "%.0d", stage->lanes > 1 ? stage->lanes : 0);
    ht_define_number(scope, "BLOCK_X", stage->block.x);
    ht_define_number(scope, "BLOCK_Y", stage->block.y);
    ht_define_number(scope, "HT_LAYERS", ht_stage_layers(stage));
    ht_define_number(scope, "HT_UNWEAVES",
                     stage->operands->len && ht_stage_operand(stage, 0)->value->interleaved);
    ht_define_number(scope, "HT_RECORD_SIZE", ht_stage_record_length(stage));
    int run = ht_pass_run_axis(pass);
    ht_define_number(scope, "HT_RUN_AXIS", run);
    ht_define_text(scope, "HT_SCRATCH_PLANES", "(ht_planes + %d)",
                   run < 0 ? 0 : 2 * ht_pass_halo(pass, run));
    ht_define_text(scope, "HT_BLOCK_SCRATCH", "(%d * HT_SCRATCH_PLANES)",
                   (int)ht_block_scratch(stage));
    ht_define_number(scope, "HT_SHARES_SCRATCH", serial && pass->kind != HT_RAW);
    ht_define_number(scope, "HT_WRAPS", stage->head ? stage->head->node->wraps : 0);
    ht_define_number(scope, "HT_HEADED", stage->head != NULL);
    ht_define_number(scope, "HT_RETURNS", stage->head && stage->head->node->body.returns);
    ht_define_text(scope, "HT_CARRIED", "HT_VECTOR(%s)",
                   stage->head ? ht_facts(stage->head->work)->cl_name : "int");
    if (ht_stage_is_fold(stage)) {
        ht_define_number(scope, "HT_STATES", pass->states);
        ht_define_number(scope, "HT_FOLDS_Z", pass->kind == HT_FOLD_Z);
    }
    if (pass->kind == HT_RAW) {
        ht_size group = ht_raw_group(stage, group_limit);
        ht_define_number(scope, "GROUP_X", group.x);
        ht_define_number(scope, "GROUP_Y", group.y);
    }
}

char *ht_write_stage(const ht_schedule *schedule, const ht_stage *stage, int group_limit)
{
    GString *text = g_string_sized_new(1 << 14);
    ht_scope outer = ht_scope_open(text);
    define_shape(&outer, stage, schedule->style.serial, group_limit);
    write_places(&outer, schedule, stage);

    guint points = stage->passes->len - (stage->head != NULL);
    int field = ht_stage_tables_at(stage);
    for (guint i = 0; i < points; i++) {
        ht_scope inner = ht_scope_open(text);
        ht_write_pass(&inner, schedule, stage, i, field);
        ht_scope_close(&inner);
        field += ht_pass_table_fields(&((const ht_value *)stage->passes->pdata[i])->node->pass);
    }
    if (points)
        ht_define_text(&outer, "HT_LAST", "HT_STAGE(pass%u_sample)", points - 1);
    g_string_append(text, finish_functions);
    if (stage->head)
        ht_write_pass(&outer, schedule, stage, points, field);
    /* PoCL 3.1 silently drops all the work of a kernel that prints from a function of its own. */
    ht_define_text(&outer, "HT_INLINING", "%s",
                   strstr(text->str, "printf") ? "always_inline" : "noinline");
    if (ht_stage_pass(stage)->kind != HT_RAW)
        g_string_append(text, stage_functions);
    ht_scope_close(&outer);
    return g_string_free(text, FALSE);
}
