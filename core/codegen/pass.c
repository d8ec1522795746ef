/* Defines the macros that the dialect needs for one pass: its type, its inputs, its checks and the
 * filter's own defines. Then it wraps the filter's body in a function, or for a raw pass in a
 * kernel. */
#include "codegen/pass.h"

#include <string.h>

#include "base/checks.h"
#include "base/type.h"
#include "plan/stages/tables.h"
#include "plan/tiles/record.h"

static const char pass_functions[] = {
#include "kernels/prelude/pass.cl.inc"
};
static const char check_functions[] = {
#include "kernels/prelude/checks.cl.inc"
};

/* An input that is not stored has no offsets, but a checked pass must still test them. */
#define OFFSETS_UNUSED "(void)(dx), (void)(dy), (void)(dz), (void)(dt), "
#define MOST_BACK_GUARD 4096
/* Ends the filter's #line directive, so that later build errors do not point at its file. */
#define OWN_LINES "#line 1 \"halotile\"\n"

_Static_assert(HT_RECORD_BORDER == HT_RECORD_AXIS + 1 && HT_RECORD_BANDS == HT_RECORD_AXIS + 2,
               "checks.cl keeps a fault in these three fields");

static void define_type(ht_scope *scope, ht_type work)
{
    const ht_type_facts *facts = ht_facts(work);
    g_autofree char *name = g_ascii_strup(facts->cl_name, -1);
    const char *limits = facts->bytes == 2 ? (facts->is_signed ? "SHRT" : "USHRT") : name;
    ht_define_text(scope, "scalar", "%s", facts->cl_name);
    ht_define_number(scope, "REAL_IS_INTEGER", !facts->is_float);
    ht_define_number(scope, "REAL_BITS", (int64_t)8 * facts->bytes);
    if (facts->is_float) {
        ht_define_text(scope, "REAL_LOWEST", "((scalar)-INFINITY)");
        ht_define_text(scope, "REAL_HIGHEST", "((scalar)INFINITY)");
    } else {
        ht_define_text(scope, "REAL_LOWEST", "((scalar)%s%s)", facts->is_signed ? limits : "0",
                       facts->is_signed ? "_MIN" : "");
        ht_define_text(scope, "REAL_HIGHEST", "((scalar)%s_MAX)", limits);
    }
}

static bool suits(const ht_define *define, const ht_profile *profile)
{
    return (!define->vendor || !g_ascii_strcasecmp(define->vendor, profile->vendor)) &&
           (!define->kind || !g_ascii_strcasecmp(define->kind, profile->gpu ? "gpu" : "cpu"));
}

static void define_own(ht_scope *scope, const ht_node *node, const ht_profile *profile)
{
    for (const ht_define *define = node->vendor_defines; define && define->name; define++)
        if (suits(define, profile)) {
            g_string_append_printf(scope->text, "#undef %s\n", define->name);
            ht_define_text(scope, define->name, "%s", define->value ? define->value : "1");
        }
    for (int i = 0; i < HT_MAX_NAMED && node->pass.defines[i].name; i++)
        ht_define_number(scope, node->pass.defines[i].name, (int64_t)node->pass.defines[i].value);
    /* A stage may have two passes from one source, so each gets its own functions. */
    for (const char *name = node->body.functions; *name; name = strchr(name, ' ') + 1) {
        g_autofree char *own = g_strndup(name, strcspn(name, " "));
        ht_define_text(scope, own, "HT_PASS(own_%s)", own);
    }
    for (const char *name = node->body.macros; *name; name = strchr(name, ' ') + 1)
        ht_scope_adopt(scope, name, strcspn(name, " "));
}

static void define_input(ht_scope *scope, const ht_stage *stage, int number, const ht_value *input)
{
    g_autofree char *macro = g_strdup_printf("HT_INPUT_%d(dx, dy, dz, dt, b)", number);
    const char *band = input->node->image.bands > 1 ? "b" : "0";
    guint index = 0;
    if (input->stored) {
        while (ht_stage_operand(stage, index)->value != input)
            index++;
        ht_define_text(scope, macro,
                       "HT_STAGE(load%u)(HT_ARGUMENTS, ht_x, ht_y, ht_z, %s, dx, HT_ROWS_AWAY(%u, "
                       "dy, dt), dz)",
                       index + 1, band, index + 1);
    } else if (input == stage->head) {
        ht_define_text(scope, macro, "(" OFFSETS_UNUSED "ht_carried)");
    } else {
        g_ptr_array_find(stage->passes, input, &index);
        ht_define_text(scope, macro,
                       "(" OFFSETS_UNUSED
                       "HT_STAGE(pass%u_sample)(HT_ARGUMENTS, ht_x, ht_y, ht_z, %s, ht_carried))",
                       index, band);
    }
}

/* How many samples a checked body must put in each call, or 0 if they are not counted. */
static int puts_due(const ht_stage *stage, const ht_node *node)
{
    const ht_pass *pass = &node->pass;
    if (!(pass->flags & HT_CHECKED) || node->body.returns || pass->kind != HT_WINDOW ||
        ht_pass_run_axis(pass) >= 0 || stage->block.x > stage->lanes || stage->block.y > 1)
        return 0;
    bool alpha_is_kept = pass->flags & HT_KEEP_ALPHA && pass->inputs[0]->alpha >= 0;
    return pass->flags & HT_ALL_BANDS ? node->image.bands - alpha_is_kept : 1;
}

static void write_checks(ht_scope *scope, const ht_stage *stage, const ht_node *node)
{
    const ht_pass *pass = &node->pass;
    ht_define_number(scope, "HT_CHECKED", (pass->flags & HT_CHECKED) != 0);
    ht_define_number(scope, "HT_GUARDED", (pass->flags & HT_GUARDED) != 0);
    ht_define_number(scope, "HT_COUNTS_PUTS", puts_due(stage, node) > 0);
    if (!(pass->flags & HT_CHECKED))
        return;
#define DEFINE_FAULT(name) ht_define_number(scope, "HT_FAULT_" #name, HT_FAULT_##name);
    HT_FAULTS(DEFINE_FAULT)
    ht_define_number(scope, "HT_CHECKED_PASS", ht_body_number(&node->body));
    ht_define_number(scope, "HT_HALO_X", pass->halo.x);
    ht_define_number(scope, "HT_HALO_Y", pass->halo.y);
    ht_define_number(scope, "HT_HALO_Z", pass->halo.z);
    ht_define_number(scope, "HT_HALO_T", pass->halo_t);
    bool one_sample = node->body.returns && pass->kind != HT_RAW;
    ht_define_number(scope, "HT_LAST_X", one_sample ? 0 : stage->block.x - stage->lanes);
    ht_define_number(scope, "HT_LAST_Y", one_sample ? 0 : stage->block.y - 1);
    for (int i = 0; i < node->input_count; i++) {
        g_autofree char *name = g_strdup_printf("HT_LAST_BAND_%d", i);
        /* An input of one band stands for any band, so no index is out of range. */
        int bands = pass->inputs[i]->bands;
        ht_define_number(scope, name, bands > 1 ? bands - 1 : INT32_MAX);
    }
    if (pass->scratch && pass->flags & HT_GUARDED) {
        int64_t pixels = (int64_t)stage->block.x * stage->block.y;
        int64_t own = (pass->scratch - HT_GUARD_BYTES) / HT_GUARD_FACTOR * pixels;
        ht_define_text(scope, "HT_OWN_SCRATCH", "(%d * HT_SCRATCH_PLANES)", (int)own);
        ht_define_text(scope, "HT_BACK_GUARD",
                       "min(%d, HT_BLOCK_SCRATCH - HT_OWN_SCRATCH - HT_FRONT_GUARD)",
                       MOST_BACK_GUARD);
    }
    g_string_append(scope->text, check_functions);
}

static void write_tables(GString *text, const ht_value *value, int field)
{
    const ht_pass *pass = &value->node->pass;
    for (int i = 0; i < HT_MAX_NAMED && pass->constants[i].name; i++)
        g_string_append_printf(text, "HT_CONSTANT(%s, %s, %d, %d)\n", pass->constants[i].name,
                               ht_facts(ht_table_type(value, HT_FLOAT64))->cl_name, field, i);
    field += pass->constants[0].name != NULL;
    for (int i = 0; i < HT_MAX_TABLES && pass->tables[i].name; i++, field += 2)
        g_string_append_printf(text, "HT_TABLE(%s, %s, %d)\n", pass->tables[i].name,
                               ht_facts(ht_table_type(value, pass->tables[i].type))->cl_name,
                               field);
}

/* Local memory may only be declared at a kernel's outermost level, so a raw body is not nested, and
 * cannot shadow the dialect's names. */
static void write_raw_body(GString *text, const ht_value *value, int field)
{
    const ht_pass *pass = &value->node->pass;
    bool guards = pass->scratch && pass->flags & HT_GUARDED;
    g_string_append_printf(text, "HT_KERNEL { HT_RAW_START\nHT_BODY_NAMES %s\n",
                           pass->scratch ? "HT_BODY_SCRATCH" : "");
    if (guards)
        g_string_append(text, "if (get_local_id(0) + get_local_id(1) == 0) HT_SET_GUARDS\n"
                              "barrier(CLK_GLOBAL_MEM_FENCE);\n");
    write_tables(text, value, field);
    g_string_append_printf(text, "%s%s}\n" OWN_LINES, value->node->body.text,
                           guards ? "HT_TEST_GUARDS " : "");
}

static void write_nested_body(GString *text, const ht_stage *stage, const ht_value *value,
                              int field)
{
    const ht_node *node = value->node;
    const ht_body *body = &node->body;
    int due = puts_due(stage, node);
    if (!body->returns && !ht_node_is_fold(node) && !ht_body_may_put(body))
        g_string_append_printf(text,
                               "%.*s\n#error the body gives no result; end it with `return`\n",
                               (int)strcspn(body->text, "\n"), body->text);
    if (due)
        g_string_append(text,
                        "HT_INLINE void HT_PASS(counted)(HT_BODY_PARAMETERS, int *ht_puts) {\n");
    else
        g_string_append_printf(text, "HT_INLINE %s HT_PASS(body)(HT_BODY_PARAMETERS) {\n",
                               body->returns ? "real" : "void");
    g_string_append_printf(text, "HT_BODY_NAMES %s {\n",
                           node->pass.scratch ? "HT_BODY_SCRATCH" : "");
    write_tables(text, value, field);
    bool may_fall_off = body->returns && node->pass.flags & HT_CHECKED;
    g_string_append_printf(text, "{\n%s}} %s}\n" OWN_LINES, body->text,
                           may_fall_off ? "HT_FALL_OFF " : "");
    if (due)
        g_string_append_printf(text, "HT_COUNTING_BODY(%d)\n", due);
    if (body->returns)
        g_string_append(text, "HT_SAMPLE_FUNCTION\n");
}

static void write_body(GString *text, const ht_stage *stage, const ht_value *value, int field)
{
    const ht_pass *pass = &value->node->pass;
    for (int i = 0; i < HT_MAX_TABLES && pass->tables[i].name; i++)
        g_string_append_printf(text, "HT_TABLE_FUNCTIONS(%s, %s)\n", pass->tables[i].name,
                               ht_facts(ht_table_type(value, pass->tables[i].type))->cl_name);
    g_string_append(text, value->node->body.shared);
    if (pass->kind == HT_RAW)
        write_raw_body(text, value, field);
    else
        write_nested_body(text, stage, value, field);
}

void ht_write_pass(ht_scope *scope, const ht_schedule *schedule, const ht_stage *stage, guint index,
                   int field)
{
    const ht_value *value = stage->passes->pdata[index];
    const ht_node *node = value->node;
    ht_define_text(scope, "HT_PASS(name)", "HT_STAGE(pass%u_##name)", index);
    define_type(scope, value->work);
    ht_define_number(scope, "BANDS", node->image.bands);
    ht_define_number(scope, "IN_BANDS", node->pass.inputs[0]->bands);
    ht_define_number(scope, "MAY_BE_INVALID", ht_node_reads_invalid(node));
    ht_define_number(scope, "HT_MENDED", ht_pass_is_mended(node));
    if (node->pass.kind == HT_RESAMPLE) {
        ht_define_number(scope, "HT_RESAMPLE_BORDER", node->pass.border);
        ht_define_number(scope, "HT_MAPS", node->maps);
    }
    for (int i = 0; i < node->input_count; i++)
        define_input(scope, stage, i, ht_value_input(schedule, value, i));
    write_checks(scope, stage, node);
    g_string_append(scope->text, pass_functions);
    define_own(scope, node, schedule->style.profile);
    write_body(scope->text, stage, value, field);
}
