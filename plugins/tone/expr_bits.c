/* Samples travel as floats, so an operation on bits is exact only on numbers that those hold. This
 * chooses the precision that does, and refuses what none would. */
#include <math.h>

#include "expr.h"

#define FLOAT_LIMIT 0x1p24
#define DOUBLE_LIMIT 0x1p53

static double largest_of(ht_span span)
{
    return fmax(fabs(span.low), fabs(span.high));
}

static bool check_number(ht_step *step, const ht_expr_node *user, int operand, double number)
{
    const char *name = user->operation->name;
    if (number != floor(number) || fabs(number) >= DOUBLE_LIMIT)
        return step->refuse(step, "expr", "%s takes whole numbers of up to 53 bits, not %.17g",
                            name, number);
    if (user->operation->kind >= HT_EXPR_SHIFT_LEFT && operand == 1 && number < 0)
        return step->refuse(step, "expr", "%s cannot shift by less than 0 places", name);
    return true;
}

static bool check_operands(const ht_expr *expr, ht_step *step, const ht_expr_node *node)
{
    for (int i = 0; i < node->operation->operands; i++) {
        const ht_expr_node *operand = &expr->nodes[node->operands[i]];
        const bool negated = operand->operation->kind == HT_EXPR_NEGATE;
        operand = negated ? &expr->nodes[operand->operands[0]] : operand;
        if (operand->operation->kind == HT_EXPR_NUMBER &&
            !check_number(step, node, i, negated ? -operand->number : operand->number))
            return false;
    }
    return true;
}

/* Whether a pass on the image works in float64. The description of its result tells, and a pass
 * whose result is not used never runs. */
static bool gets_double(ht_step *step, const ht_image *image)
{
    const ht_image *trial = step->pass(
        step, &(ht_pass){.source = "return in(0, 0);", .policy = HT_OWN, .inputs = {image}});
    return trial && trial->holds == HT_FLOAT64;
}

/* Integers of 64 bits are mostly small, so they are read once to see whether these are. */
static bool check_input(ht_step *step, int input)
{
    const ht_image *image = step->inputs[input];
    if (ht_float_type(image->holds) == HT_FLOAT64 && !gets_double(step, image))
        return step->refuse(
            step, "expr", "float32 would lose the lowest bits of %s; leave out precision = single",
            step->input_names[input]);
    if (image->holds != HT_UINT64 && image->holds != HT_INT64)
        return true;
    const ht_statistics *all = step->gather(step, &(ht_reduce){.input = image});
    for (int band = 0; all && band < all->bands; band++)
        if (fmax(-all->summaries[band]->min, all->summaries[band]->max) >= DOUBLE_LIMIT)
            return step->refuse(step, "expr",
                                "%s has samples of over 53 bits, whose lowest bits would be lost",
                                step->input_names[input]);
    return all != NULL;
}

/* The result of a comparison is 0 or 1 whatever it compares, so the trail ends there. */
static void follow_operands(ht_expr *expr)
{
    for (ht_expr_node *node = expr->nodes + expr->count - 1; node >= expr->nodes; node--) {
        const ht_expr_kind kind = node->operation->kind;
        node->feeds_bits |= ht_expr_is_on_bits(node);
        if (node->feeds_bits && kind != HT_EXPR_TRUTH && kind != HT_EXPR_VALID)
            for (int i = kind == HT_EXPR_CHOOSE; i < node->operation->operands; i++)
                expr->nodes[node->operands[i]].feeds_bits = true;
    }
}

/* ImageJ packs signed integers by an offset alone, and there the unpacked ones are meant. */
bool ht_expr_check_packing(ht_expr *expr, ht_step *step)
{
    follow_operands(expr);
    for (const ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++) {
        const ht_image *image = step->inputs[node->input];
        if (!node->feeds_bits || node->operation->kind != HT_EXPR_SAMPLE || image->stays_packed)
            continue;
        const ht_units *units = &image->units[node->band == HT_EXPR_EACH_BAND ? 0 : node->band];
        if (units->curve || units->scale != 1 || (units->offset != 0 && !units->integers_only))
            return step->refuse(step, "expr",
                                "%s has a scale or an offset, which would change its bits; set "
                                "unscale = no where its file is read",
                                step->input_names[node->input]);
    }
    return true;
}

bool ht_expr_check_bits(const ht_expr *expr, ht_step *step, bool *wide)
{
    bool checked[HT_MAX_INPUTS] = {0};
    for (const ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++) {
        if (!node->feeds_bits)
            continue;
        if (ht_expr_is_on_bits(node) && !check_operands(expr, step, node))
            return false;
        if (node->operation->kind == HT_EXPR_SAMPLE && !checked[node->input]) {
            checked[node->input] = true;
            if (!check_input(step, node->input))
                return false;
        }
        /* What comes of float32 samples alone has no bound, and gains nothing from float64. */
        const double largest = largest_of(node->span);
        *wide |= node->operation->kind != HT_EXPR_POSITION && node->span.integers &&
                 largest >= FLOAT_LIMIT && largest < 0x1p120;
    }
    return true;
}
