/* The expression language, from text to kernel source. Beside memory errors, it looks for text of
 * the user's in the source, and for a refusal that is missing or is not one line. */
#include <glib.h>

// NOLINTBEGIN(bugprone-suspicious-include): a plugin exports none of this.
#include "../../plugins/common/number.c"
#include "../../plugins/common/span.c"
#include "../../plugins/tone/expr_infer.c"
#include "../../plugins/tone/expr_operations.c"
#include "../../plugins/tone/expr_parse.c"
#include "../../plugins/tone/expr_source.c"

// NOLINTEND(bugprone-suspicious-include)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct host {
    ht_step step;
    GPtrArray *memory;
    char *refusal;
} host;

static void *allocate(ht_step *step, int64_t count, size_t size)
{
    void *memory = g_malloc0(MAX(count * size, 1));
    g_ptr_array_add(((host *)step)->memory, memory);
    return memory;
}

G_GNUC_PRINTF(3, 4)
static ht_image *refuse(ht_step *step, G_GNUC_UNUSED const char *param, const char *format, ...)
{
    host *self = (host *)step;
    va_list arguments;
    va_start(arguments, format);
    if (!self->refusal)
        self->refusal = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return NULL;
}

static void check_tree(const ht_expr *expr, const ht_step *step)
{
    g_assert_true(expr->nodes[expr->count - 1].is_result);
    int results = 0, start = 0;
    for (int i = 0; i < expr->count; i++) {
        const ht_expr_node *node = &expr->nodes[i];
        for (int k = 0; k < node->operation->operands; k++)
            g_assert_true(node->operands[k] >= start && node->operands[k] < i);
        g_assert_true(node->span.low <= node->span.high);
        g_assert_true(node->band >= HT_EXPR_EACH_BAND &&
                      node->band < step->inputs[node->input]->bands);
        results += node->is_result;
        start = node->is_result ? i + 1 : start;
    }
    g_assert_true(results == expr->results);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const ht_image scene = {.width = 9, .height = 7, .bands = 4, .holds = HT_UINT16};
    static const ht_image dark = {.width = 9, .height = 7, .bands = 1, .holds = HT_FLOAT32};
    static const ht_image *const inputs[] = {&scene, &dark};
    static const char *const names[] = {"source", "dark*/ \"\u00e9"};
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    host self = {
        {1 + size % 2, inputs, names, .allocate = allocate, .refuse = refuse}, memory, NULL};

    ht_expr expr;
    if (ht_expr_parse(&expr, &self.step, text)) {
        g_assert_null(self.refusal);
        ht_expr_infer(&expr, &self.step);
        check_tree(&expr, &self.step);
        const char *body = strchr(ht_expr_source(&expr, &self.step, ""), '\n');
        g_assert_null(strpbrk(body, "\"#*/\\"));
    } else {
        g_assert_true(self.refusal && !strchr(self.refusal, '\n'));
        g_assert_true(g_utf8_validate(self.refusal, -1, NULL) || !g_utf8_validate(text, -1, NULL));
    }
    g_free(self.refusal);
    return 0;
}
