/* The expression language: from text to a tree, and from the tree to kernel source. */
#ifndef HT_PLUGINS_EXPR_H
#define HT_PLUGINS_EXPR_H

#include "../common/span.h"

enum { HT_EXPR_MAX_NODES = 10000, HT_EXPR_MAX_DEPTH = 128, HT_EXPR_EACH_BAND = -1 };

/* Operations, grouped by what can be told of their results. */
typedef enum ht_expr_kind {
    HT_EXPR_NUMBER,
    HT_EXPR_SAMPLE,
    HT_EXPR_NODATA,
    HT_EXPR_POSITION,
    HT_EXPR_ADD,
    HT_EXPR_SUBTRACT,
    HT_EXPR_MULTIPLY,
    HT_EXPR_DIVIDE,
    HT_EXPR_REMAINDER,
    HT_EXPR_NEGATE,
    HT_EXPR_ABS,
    HT_EXPR_SQUARE,
    HT_EXPR_POWER,
    HT_EXPR_MIN,
    HT_EXPR_MAX,
    HT_EXPR_CLAMP,
    HT_EXPR_ROUND,
    HT_EXPR_SIGN,
    HT_EXPR_TRUTH,
    HT_EXPR_VALID,
    HT_EXPR_CHOOSE,
    HT_EXPR_ROOT,
    HT_EXPR_LOGARITHM,
    HT_EXPR_EXPONENTIAL,
    HT_EXPR_LENGTH,
    HT_EXPR_ARC,     /* bounded, of operands from -1 to 1 */
    HT_EXPR_BOUNDED, /* by 4 */
    HT_EXPR_WAVE,    /* by 1, of finite operands */
    HT_EXPR_UNBOUNDED,
    /* The operations on bits come last. */
    HT_EXPR_BIT_AND,
    HT_EXPR_BIT_OR, /* inclusive or not */
    HT_EXPR_BIT_NOT,
    HT_EXPR_SHIFT_LEFT,
    HT_EXPR_SHIFT_RIGHT
} ht_expr_kind;

typedef struct ht_expr_operation {
    const char *name; /* as users write it */
    int operands;
    ht_expr_kind kind;
    const char *code; /* in the kernel: a function or macro, or a value if it has no operands */
} ht_expr_operation;

typedef struct ht_expr_node {
    const ht_expr_operation *operation;
    int operands[3]; /* earlier nodes */
    double number;
    int input, band; /* of a sample */
    bool is_result;  /* it ends one of the expressions between commas */

    /* From ht_expr_infer. */
    ht_span span;
    bool may_overflow, makes_invalid;

    bool feeds_bits; /* from ht_expr_check_packing: it is an operation on bits, or leads to one */

    /* From ht_expr_find_meaning. */
    bool is_label; /* it takes a few set values, as a comparison does, which must not be averaged */
    bool has_classes; /* it takes its values from a map of classes */
    /* How many times it is a length in the first input's unit: 1 for `max(a, 0)` and `(a + b) / 2`,
     * 0 for a number or a difference, and NaN for anything else. */
    double lengths;
    bool has_lengths;
} ht_expr_node;

typedef struct ht_expr {
    ht_expr_node *nodes;
    int count, results;
} ht_expr;

/* Ends with an entry that has no name. */
extern const ht_expr_operation ht_expr_operations[];

/* All memory is the step's. These return false or NULL after a refusal. */
bool ht_expr_parse(ht_expr *expr, ht_step *step, const char *text);

/* Works out, for each node, what its values can be. */
void ht_expr_infer(ht_expr *expr, const ht_step *step);

static inline bool ht_expr_is_on_bits(const ht_expr_node *node)
{
    return node->operation->kind >= HT_EXPR_BIT_AND;
}

/* Refuses operations on the bits of packed samples. The step must have declared HT_ANY_SCALE. */
bool ht_expr_check_packing(ht_expr *expr, ht_step *step);

/* Refuses operations on bits that could not be exact. Sets *wide if they need the pass to work in
 * float64. It follows ht_expr_check_packing and ht_expr_infer. */
bool ht_expr_check_bits(const ht_expr *expr, ht_step *step, bool *wide);

typedef struct ht_expr_meaning {
    bool labels, classes; /* as ht_image's `categorical` and `classes` */
    bool same_unit;       /* the result is a length in the unit of the first input */
} ht_expr_meaning;

ht_expr_meaning ht_expr_find_meaning(ht_expr *expr, const ht_step *step);

/* `prelude` and then the body of a pass. Number n of the tree is `numbers[n]` there. */
const char *ht_expr_source(const ht_expr *expr, ht_step *step, const char *prelude);

#endif
