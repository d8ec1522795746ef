/* What a formula's result is, from what its inputs are: a mask, classes, or lengths in their unit.
 */
#include <math.h>

#include "expr.h"

/* The first of the operands that become the node's value, or their count if none does. */
static int first_value(const ht_expr_node *node)
{
    ht_expr_kind kind = node->operation->kind;
    bool is_test = kind == HT_EXPR_TRUTH || kind == HT_EXPR_VALID || kind == HT_EXPR_SIGN;
    return is_test ? node->operation->operands : kind == HT_EXPR_CHOOSE;
}

static bool is_label(const ht_expr *expr, const ht_expr_node *node, const ht_step *step)
{
    ht_expr_kind kind = node->operation->kind;
    if (kind == HT_EXPR_SAMPLE)
        return step->inputs[node->input]->categorical;
    for (int i = first_value(node); i < node->operation->operands; i++)
        if (!expr->nodes[node->operands[i]].is_label)
            return false;
    return kind != HT_EXPR_POSITION;
}

static double lengths_of(const ht_expr *expr, const ht_expr_node *node)
{
    const ht_expr_node *a = &expr->nodes[node->operands[0]], *b = &expr->nodes[node->operands[1]];
    bool by_number = b->operation->kind == HT_EXPR_NUMBER;
    double most = 0;
    switch (node->operation->kind) {
    case HT_EXPR_ADD: return a->lengths + b->lengths;
    case HT_EXPR_SUBTRACT: return a->lengths - b->lengths;
    case HT_EXPR_NEGATE: return -a->lengths;
    case HT_EXPR_MULTIPLY:
        return by_number && a->lengths                              ? a->lengths * b->number
               : a->operation->kind == HT_EXPR_NUMBER && b->lengths ? b->lengths * a->number
                                                                    : NAN;
    case HT_EXPR_DIVIDE: return by_number && a->lengths ? a->lengths / b->number : NAN;
    case HT_EXPR_ABS:
    case HT_EXPR_ROUND:
    case HT_EXPR_MIN:
    case HT_EXPR_MAX:
    case HT_EXPR_CLAMP:
    case HT_EXPR_CHOOSE:
        for (int i = first_value(node); i < node->operation->operands; i++) {
            double own = expr->nodes[node->operands[i]].lengths;
            most = isnan(own) || fabs(own) > fabs(most) ? own : most;
        }
        return most;
    default: return NAN;
    }
}

/* Follows what the inputs' samples are, classes or lengths, into the node. */
static void follow_samples(const ht_expr *expr, ht_expr_node *node, const ht_step *step)
{
    if (node->operation->kind == HT_EXPR_SAMPLE) {
        const ht_image *input = step->inputs[node->input], *first = step->inputs[0];
        bool alike = input->bands == 1 && input->units->metres == first->units->metres;
        node->has_classes = input->classes;
        node->has_lengths = true;
        node->lengths = alike && first->units->metres > 0 ? 1 : NAN;
        return;
    }
    for (int i = first_value(node); i < node->operation->operands; i++) {
        node->has_classes |= expr->nodes[node->operands[i]].has_classes;
        node->has_lengths |= expr->nodes[node->operands[i]].has_lengths;
    }
    node->lengths = node->has_lengths ? lengths_of(expr, node) : 0;
}

ht_expr_meaning ht_expr_find_meaning(ht_expr *expr, const ht_step *step)
{
    ht_expr_meaning all = {.labels = true, .classes = true, .same_unit = expr->results == 1};
    for (ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++) {
        node->is_label = is_label(expr, node, step);
        follow_samples(expr, node, step);
        if (!node->is_result)
            continue;
        all.labels &= node->is_label;
        all.classes &= node->is_label && node->has_classes;
        all.same_unit &=
            node->has_lengths && (node->lengths == 0 || fabs(fabs(node->lengths) - 1) < 1e-9);
    }
    return all;
}
