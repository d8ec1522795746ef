#include "expr.h"

#include "tone.h"

static const char prelude[] = {
#include "kernels/tone/expr.cl.inc"
};

/* Returns 0 after a refusal. */
static int count_bands(ht_step *step, const ht_expr *expr)
{
    int bands = expr->results;
    for (const ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++) {
        int own = step->inputs[node->input]->bands;
        if (node->operation->kind != HT_EXPR_SAMPLE || node->band != HT_EXPR_EACH_BAND || own == 1)
            continue;
        if (bands > 1 && own != bands) {
            const char *name = step->input_names[node->input];
            step->refuse(step, "expr",
                         "%s has %d bands where the result has %d; name one, as in %s[1]", name,
                         own, bands, name);
            return 0;
        }
        bands = own;
    }
    return bands;
}

static bool inputs_fit(const ht_step *step, int bands)
{
    bool reached = bands == 1;
    for (int i = 0; i < step->input_count; i++) {
        if (step->inputs[i]->bands != bands && step->inputs[i]->bands != 1)
            return false;
        reached |= step->inputs[i]->bands == bands;
    }
    return reached;
}

/* Sets what the pass promises of its results, and its table of numbers. */
static void describe(ht_pass *pass, const ht_expr *expr, double *numbers)
{
    ht_span span = expr->nodes[expr->count - 1].span;
    int count = 0;
    for (const ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++) {
        if (node->operation->kind == HT_EXPR_NUMBER)
            numbers[count++] = node->number;
        if (node->is_result)
            span = ht_span_union(span, node->span);
        if (node->is_result && node->makes_invalid)
            pass->flags |= HT_MAKES_INVALID;
        if (node->is_result && node->may_overflow)
            pass->flags |= HT_MAKES_INFINITE;
    }
    pass->holds = ht_span_holder(span);
    if (count)
        pass->tables[0] = (ht_table){"numbers", HT_FLOAT64, count, numbers};
}

static bool uses_position(const ht_expr *expr)
{
    for (const ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++)
        if (node->operation->kind == HT_EXPR_POSITION)
            return true;
    return false;
}

static const ht_image *build(ht_step *step)
{
    ht_expr expr;
    if (!ht_expr_parse(&expr, step, step->arg(step, "expr")->text))
        return NULL;
    const unsigned traits = uses_position(&expr) ? 0 : HT_ANY_ORIENTATION;
    step->declare(step, traits | HT_ANY_SCALE);
    if (!ht_expr_check_packing(&expr, step))
        return NULL;
    step->declare(step, traits);
    ht_expr_infer(&expr, step);
    bool wide = false;
    if (!ht_expr_check_bits(&expr, step, &wide))
        return NULL;
    int bands = count_bands(step, &expr);
    double *numbers = step->allocate(step, expr.count, sizeof *numbers);
    const char *source = ht_expr_source(&expr, step, prelude);
    if (!bands || !numbers || !source)
        return NULL;

    const ht_image *first = step->inputs[0];
    bool has_alpha = first->alpha >= 0 && bands == first->bands;
    ht_pass pass = {.source = source,
                    .policy = HT_OWN,
                    .flags = HT_LANES | HT_NEW_MEANING |
                             (has_alpha && expr.results == 1 ? HT_KEEP_ALPHA : 0),
                    .bands = inputs_fit(step, bands) ? 0 : bands};
    describe(&pass, &expr, numbers);
    pass.holds = wide ? HT_FLOAT64 : pass.holds;
    ht_expr_meaning meaning = ht_expr_find_meaning(&expr, step);
    pass.flags |= meaning.same_unit ? HT_SAME_UNIT : 0;
    ht_image *result = step->pass(step, &pass);
    if (!result)
        return NULL;
    /* Alpha stays in its units, so white must too. */
    result->type = wide ? HT_FLOAT64 : HT_FLOAT32;
    for (int i = 0; i < step->input_count; i++)
        if (ht_float_type(step->inputs[i]->type) == HT_FLOAT64)
            result->type = HT_FLOAT64;
    result->widened = false;
    result->categorical = meaning.labels;
    result->classes = meaning.classes;
    result->white = result->alpha >= 0 ? result->white : 1;
    return result;
}

static const ht_param params[] = {
    {.name = "expr", .kind = HT_TEXT, .help = "the formula; commas separate bands"},
    {0},
};

const ht_filter ht_expr_filter = {
    .name = "expr",
    .summary = "A formula for each sample, as floats",
    .help =
        "Inputs go by their step's name, or by `a`, `b`, `c` in order. `a[3]` is band 3, and a "
        "bare `a` is each band in turn, except alpha. The result is float32, or float64 if an "
        "input is wider than 24 bits.\n\n"
        "The operators, from the tightest, are `^` or `**`; unary `-`, `!` and `~`; `* / %`; `+ "
        "-`; "
        "`<< >>`; `&`; `|`; `< <= > >=`; `== !=`; `&&`; `||`; and `?:`. True is 1, and `%` has the "
        "sign of the divisor. "
        "The values are `x`, `y`, `z` and `t` (from 0), `width`, `height`, `pi` and `nodata`.\n\n"
        "The functions are valid, where, abs, sign, min, max, clamp or clip, floor, ceil, trunc, "
        "round (half to even), sqrt, cbrt, pow, hypot, exp, log or ln, log2, log10, sin, cos, tan, "
        "asin, acos, atan, atan2, sinh, cosh, tanh, degrees, radians and xor.\n\n"
        "`& | ~ << >>` and xor work on the bits of whole numbers, as in Python, so `qa & 8 == 0` "
        "tests one bit. A number may be written as `0x1F` or `0b101`. They are exact up to 53 "
        "bits, and the result is float64 if they need over 24. A fraction, or a number that is too "
        "large to be exact, makes the sample invalid.\n\n"
        "A division by zero is invalid, and so is whatever is computed from an invalid sample. But "
        "`?:`, `&&` and `||` ignore an operand that they do not need, from left to right, and `a "
        "== nodata` means `!valid(a)`.",
    .inputs = "a, b, c...",
    .max_inputs = HT_MAX_INPUTS,
    .params = params,
    .build = build,
};
