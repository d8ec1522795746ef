/* Interval arithmetic over the tree. A result that cannot be invalid needs no mask and spares later
 * steps their handling of holes; one of small integers gets their faster algorithms.
 *
 * As everywhere in a pipeline, sums and products of samples are taken not to overflow. Only what
 * a function makes of them may be infinite, and so lead to NaN. */
#include <float.h>
#include <math.h>

#include "expr.h"

static const ht_span ANYTHING = {-INFINITY, INFINITY, false}, POSITIVE = {0, INFINITY, false};

/* A float at or below `value`, where a device may flush the smallest to zero. */
static double float_below(double value)
{
    if (isnan(value) || value < -FLT_MAX)
        return -INFINITY;
    if (fabs(value) < FLT_MIN)
        return value < 0 ? -FLT_MIN : 0;
    float near = (float)fmin(value, FLT_MAX);
    return near > value ? nextafterf(near, -INFINITY) : near;
}

/* So that the span holds in either precision. */
static ht_span widened(ht_span span)
{
    return (ht_span){float_below(span.low), -float_below(-span.high), span.integers};
}

static bool holds_zero(ht_span span)
{
    return span.low <= 0 && span.high >= 0;
}

static double times(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b;
}

static ht_span product(ht_span a, ht_span b)
{
    double corners[] = {times(a.low, b.low), times(a.low, b.high), times(a.high, b.low),
                        times(a.high, b.high)};
    return (ht_span){fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3])),
                     fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3])),
                     a.integers && b.integers};
}

/* A device's division may be off by a few units in the last place. */
static ht_span quotient(ht_span a, ht_span b)
{
    if (holds_zero(b))
        return ANYTHING;
    return product(product(a, (ht_span){1 / b.high, 1 / b.low, false}),
                   (ht_span){1 - 1e-6, 1 + 1e-6, false});
}

static ht_span magnitude(ht_span a)
{
    return (ht_span){holds_zero(a) ? 0 : fmin(fabs(a.low), fabs(a.high)),
                     fmax(fabs(a.low), fabs(a.high)), a.integers};
}

static ht_span extreme(double (*pick)(double, double), ht_span a, ht_span b)
{
    return (ht_span){pick(a.low, b.low), pick(a.high, b.high), a.integers && b.integers};
}

/* The whole numbers that have no more bits than those of a or of b. */
static ht_span same_bits(ht_span a, ht_span b)
{
    const ht_span both = ht_span_union(a, b);
    const double limit = exp2(ceil(log2(fmax(both.high + 1, -both.low))));
    return (ht_span){both.low < 0 ? -limit : 0, limit - 1, true};
}

static ht_span common_bits(ht_span a, ht_span b)
{
    const double most = fmin(a.low < 0 ? INFINITY : a.high, b.low < 0 ? INFINITY : b.high);
    return a.low < 0 && b.low < 0 ? same_bits(a, b) : (ht_span){0, floor(most), true};
}

/* `way` is 1 to the left, and -1 to the right. */
static ht_span shifted(ht_span a, ht_span places, double way)
{
    const ht_span fewest = ht_span_of(exp2(way * fmax(places.low, 0)));
    const ht_span all = product(a, ht_span_union(fewest, ht_span_of(exp2(way * places.high))));
    return (ht_span){floor(all.low), floor(all.high), true};
}

/* Whether each value is a whole number that float32 holds, and so does any precision. */
static bool is_surely_exact(ht_span a)
{
    return a.integers && magnitude(a).high < 0x1p24;
}

static ht_span span_of(const ht_expr_node *node, const ht_step *step, ht_span a, ht_span b,
                       ht_span c)
{
    bool integers = a.integers && b.integers;
    switch (node->operation->kind) {
    case HT_EXPR_NUMBER: return ht_span_of(node->number);
    case HT_EXPR_SAMPLE: return ht_type_span(step->inputs[node->input]->holds);
    case HT_EXPR_NODATA: return ht_span_of(0);
    case HT_EXPR_POSITION: return (ht_span){0, INT32_MAX, true};
    case HT_EXPR_ADD: return (ht_span){a.low + b.low, a.high + b.high, integers};
    case HT_EXPR_SUBTRACT: return (ht_span){a.low - b.high, a.high - b.low, integers};
    case HT_EXPR_MULTIPLY: return product(a, b);
    case HT_EXPR_DIVIDE: return quotient(a, b);
    case HT_EXPR_REMAINDER: return (ht_span){fmin(b.low, 0), fmax(b.high, 0), integers};
    case HT_EXPR_NEGATE: return (ht_span){-a.high, -a.low, a.integers};
    case HT_EXPR_ABS: return magnitude(a);
    case HT_EXPR_SQUARE: return product(magnitude(a), magnitude(a));
    case HT_EXPR_POWER: return a.low > 0 || (a.low == 0 && b.low >= 0) ? POSITIVE : ANYTHING;
    case HT_EXPR_MIN: return extreme(fmin, a, b);
    case HT_EXPR_MAX: return extreme(fmax, a, b);
    case HT_EXPR_CLAMP: return extreme(fmin, extreme(fmax, a, b), c);
    case HT_EXPR_ROUND: return (ht_span){floor(a.low), ceil(a.high), true};
    case HT_EXPR_SIGN: return (ht_span){-1, 1, true};
    case HT_EXPR_TRUTH:
    case HT_EXPR_VALID: return (ht_span){0, 1, true};
    case HT_EXPR_CHOOSE: return ht_span_union(b, c);
    case HT_EXPR_ROOT:
    case HT_EXPR_LENGTH:
    case HT_EXPR_EXPONENTIAL: return POSITIVE;
    case HT_EXPR_WAVE: return (ht_span){-1, 1, false};
    case HT_EXPR_ARC:
    case HT_EXPR_BOUNDED: return (ht_span){-4, 4, false};
    case HT_EXPR_BIT_AND: return common_bits(a, b);
    case HT_EXPR_BIT_OR: return same_bits(a, b);
    case HT_EXPR_BIT_NOT: return (ht_span){-1 - a.high, -1 - a.low, true};
    case HT_EXPR_SHIFT_LEFT: return shifted(a, b, 1);
    case HT_EXPR_SHIFT_RIGHT: return shifted(a, b, -1);
    default: return ANYTHING;
    }
}

static bool leaves_domain(ht_expr_kind kind, const ht_expr_node *a, const ht_expr_node *b)
{
    switch (kind) {
    case HT_EXPR_NODATA: return true;
    case HT_EXPR_ADD:
    case HT_EXPR_SUBTRACT: return a->may_overflow && b->may_overflow;
    case HT_EXPR_MULTIPLY:
        return (a->may_overflow && holds_zero(b->span)) || (b->may_overflow && holds_zero(a->span));
    case HT_EXPR_DIVIDE: return holds_zero(b->span) || (a->may_overflow && b->may_overflow);
    case HT_EXPR_REMAINDER: return holds_zero(b->span) || a->may_overflow;
    case HT_EXPR_POWER: return a->span.low < 0 && !b->span.integers;
    case HT_EXPR_ROOT:
    case HT_EXPR_LOGARITHM: return a->span.low < 0;
    case HT_EXPR_ARC: return a->span.low < -1 || a->span.high > 1;
    case HT_EXPR_WAVE:
    case HT_EXPR_UNBOUNDED: return a->may_overflow;
    case HT_EXPR_BIT_AND:
    case HT_EXPR_BIT_OR: return !is_surely_exact(a->span) || !is_surely_exact(b->span);
    case HT_EXPR_BIT_NOT: return !is_surely_exact(a->span);
    case HT_EXPR_SHIFT_LEFT:
    case HT_EXPR_SHIFT_RIGHT:
        return !is_surely_exact(a->span) || !is_surely_exact(b->span) || b->span.low < 0 ||
               (kind == HT_EXPR_SHIFT_LEFT && !is_surely_exact(shifted(a->span, b->span, 1)));
    default: return false;
    }
}

static bool overflows(const ht_expr_node *node, const ht_expr_node *a, const ht_expr_node *b)
{
    switch (node->operation->kind) {
    case HT_EXPR_LOGARITHM: return holds_zero(a->span);
    case HT_EXPR_POWER: return b->span.low < 0 || b->span.high > 2;
    case HT_EXPR_NUMBER:
    case HT_EXPR_EXPONENTIAL:
    case HT_EXPR_UNBOUNDED: return true;
    default: return false;
    }
}

void ht_expr_infer(ht_expr *expr, const ht_step *step)
{
    for (ht_expr_node *node = expr->nodes; node < expr->nodes + expr->count; node++) {
        const ht_expr_node *a = &expr->nodes[node->operands[0]];
        const ht_expr_node *b = &expr->nodes[node->operands[1]];
        ht_expr_kind kind = node->operation->kind;
        node->span =
            widened(span_of(node, step, a->span, b->span, expr->nodes[node->operands[2]].span));
        node->makes_invalid = leaves_domain(kind, a, b);
        node->may_overflow = overflows(node, a, b);
        for (int i = 0; i < node->operation->operands && kind != HT_EXPR_VALID; i++) {
            node->makes_invalid |= expr->nodes[node->operands[i]].makes_invalid;
            node->may_overflow |= expr->nodes[node->operands[i]].may_overflow;
        }
        node->may_overflow &= isinf(node->span.low) || isinf(node->span.high);
    }
}
