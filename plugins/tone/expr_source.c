/* Each node becomes a variable, so the source is flat however deep the tree is. Nothing that the
 * user typed is copied into it. */
#include <stdio.h>
#include <string.h>

#include "expr.h"

enum { BYTES_PER_NODE = 128 };

static char *write_value(char *to, const ht_expr_node *node, int *numbers)
{
    const ht_expr_operation *operation = node->operation;
    if (operation->kind == HT_EXPR_NUMBER)
        return to + sprintf(to, "splat(numbers[%d])", (*numbers)++);
    if (operation->kind == HT_EXPR_SAMPLE && node->band == HT_EXPR_EACH_BAND)
        return to + sprintf(to, "in_from(%d, 0, 0)", node->input);
    if (operation->kind == HT_EXPR_SAMPLE)
        return to + sprintf(to, "in_any(%d, 0, 0, 0, %d)", node->input, node->band);
    to = stpcpy(to, operation->code);
    for (int i = 0; i < operation->operands; i++)
        to += sprintf(to, "%sv%d", i ? ", " : "(", node->operands[i]);
    return stpcpy(to, operation->operands ? ")" : "");
}

const char *ht_expr_source(const ht_expr *expr, ht_step *step, const char *prelude)
{
    int64_t size = (int64_t)strlen(prelude) + (int64_t)(expr->count + 1) * BYTES_PER_NODE;
    char *source = step->allocate(step, size, 1);
    if (!source)
        return NULL;
    char *to = stpcpy(stpcpy(source, prelude), "//! [pass expr]\n");
    int band = 0, numbers = 0;
    for (int i = 0; i < expr->count; i++) {
        bool last_band = band == expr->results - 1;
        if (!last_band && (i == 0 || expr->nodes[i - 1].is_result))
            to += sprintf(to, "if (band == %d) {\n", band);
        to += sprintf(to, "const real v%d = ", i);
        to = stpcpy(write_value(to, &expr->nodes[i], &numbers), ";\n");
        if (expr->nodes[i].is_result) {
            to += sprintf(to, "return v%d;\n%s", i, last_band ? "" : "}\n");
            band++;
        }
    }
    return source;
}
