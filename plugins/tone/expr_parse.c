/* A recursive descent. Each rule adds its operands' nodes and then its own, and returns the index
 * of that, or FAILED after a refusal. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/number.h"
#include "expr.h"

enum { FAILED = -1, ANY = -1, LONGEST_NAME = 40, EXCERPT = 16, LETTERS = 26 };

static const char BLANKS[] = " \t\r\n";

typedef struct parser {
    ht_step *step;
    ht_expr *expr;
    const char *text, *at;
    const char *after_digits; /* the end of the latest number that has no point */
    int depth, room;
    bool compared; /* what is being parsed follows a comparison, with no bracket between */
} parser;

/* ---- Characters, whatever the locale ---- */

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool in_word(char c)
{
    return (lower(c) >= 'a' && lower(c) <= 'z') || c == '_' || is_digit(c);
}

static bool continues_character(char c)
{
    return ((unsigned char)c & 0xC0) == 0x80;
}

static int word_length(const char *at)
{
    int length = 0;
    while (in_word(at[length]))
        length++;
    return length;
}

/* The length of `name` if the text goes on with it, and not with a longer word; else 0. */
static int match(const char *at, const char *name)
{
    int length = 0;
    for (; name[length]; length++)
        if (lower(at[length]) != lower(name[length]))
            return 0;
    return length && in_word(name[length - 1]) && in_word(at[length]) ? 0 : length;
}

static const char *next(parser *self)
{
    return self->at += strspn(self->at, BLANKS);
}

static bool take(parser *self, const char *token)
{
    int length = match(next(self), token);
    self->at += length;
    return length > 0;
}

/* ---- Refusals ---- */

static void describe_place(const parser *self, const char *at, char *place, size_t size)
{
    if (!*at) {
        snprintf(place, size, "at the end of expr");
        return;
    }
    int line = 1, column = 1, shown = 0;
    for (const char *each = self->text; each < at; each++) {
        line += *each == '\n';
        column = *each == '\n' ? 1 : column + !continues_character(*each);
    }
    while ((unsigned char)at[shown] >= ' ' &&
           (shown < EXCERPT || (shown < EXCERPT + 3 && continues_character(at[shown]))))
        shown++;
    if (strchr(self->text, '\n'))
        snprintf(place, size, "at character %d of line %d of expr ('%.*s')", column, line, shown,
                 at);
    else
        snprintf(place, size, "at character %d of expr ('%.*s')", column, shown, at);
}

__attribute__((format(printf, 3, 4))) static int fail(parser *self, const char *at,
                                                      const char *format, ...)
{
    char place[128], cause[512];
    describe_place(self, at, place, sizeof place);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    self->step->refuse(self->step, "expr", "%s: %s", place, cause);
    return FAILED;
}

/* For what stands where an operator or `wanted` should. */
static int fail_expecting(parser *self, const char *wanted)
{
    static const char *const habits[][2] = {
        {"=", "=="}, {"and", "&&"}, {"or", "||"}, {"xor", "xor(A, B)"}, {"if", "TEST ? YES : NO"}};
    const char *at = next(self);
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (match(at, habits[i][0]))
            return fail(self, at, "'%s' is no operator; write %s", habits[i][0], habits[i][1]);
    return fail(self, at, "an operator or %s is missing", wanted);
}

/* The fewest insertions, deletions and changes that turn a word into a name. */
static int distance(const char *word, int length, const char *name)
{
    int row[LONGEST_NAME + 1];
    for (int i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        int diagonal = row[0]++;
        for (int i = 1; i <= length; i++) {
            int changed = diagonal + (lower(word[i - 1]) != lower(*name));
            int moved = 1 + (row[i] < row[i - 1] ? row[i] : row[i - 1]);
            diagonal = row[i];
            row[i] = changed < moved ? changed : moved;
        }
    }
    return row[length];
}

static int fail_unknown(parser *self, const char *word, bool function)
{
    const ht_step *step = self->step;
    int length = word_length(word) < LONGEST_NAME ? word_length(word) : LONGEST_NAME;
    if (!function && length == 1)
        return fail(self, word,
                    "unknown name '%c'; the step has %d input%s, from 'a' on; list more under "
                    "`input`, or write a[2] for band 2",
                    *word, step->input_count, step->input_count > 1 ? "s" : "");
    if (!function && length > 1 && length <= 4 && lower(*word) == 'b' &&
        (int)strspn(word + 1, "0123456789") == length - 1 && step->input_count == 1)
        return fail(self, word, "unknown name '%.*s'; did you mean 'a[%ld]'?", length, word,
                    strtol(word + 1, NULL, 10));

    const char *best = function ? "abs" : step->input_names[0];
    for (int i = 1; !function && i < step->input_count; i++)
        if (distance(word, length, step->input_names[i]) < distance(word, length, best))
            best = step->input_names[i];
    for (const ht_expr_operation *each = ht_expr_operations; each->name; each++)
        if (in_word(*each->name) && (each->operands > 0) == function &&
            distance(word, length, each->name) < distance(word, length, best))
            best = each->name;
    if (!function && 2 * distance(word, length, best) > length)
        return fail(self, word,
                    "unknown name '%.*s'; use an input, such as '%s', or list it under `input`",
                    length, word, step->input_names[0]);
    return fail(self, word, "unknown %s '%.*s'; did you mean '%s'?", function ? "function" : "name",
                length, word, best);
}

/* ---- Nodes ---- */

/* `name` is an operator, or text that starts with a word. */
static const ht_expr_operation *find(const char *name, int operands)
{
    for (const ht_expr_operation *each = ht_expr_operations; each->name; each++)
        if ((in_word(*name) ? match(name, each->name) : !strcmp(name, each->name)) &&
            (operands == ANY ? each->operands > 0 : each->operands == operands))
            return each;
    return NULL;
}

static int add(parser *self, ht_expr_node node)
{
    if (node.operands[0] == FAILED || node.operands[1] == FAILED || node.operands[2] == FAILED)
        return FAILED;
    if (self->expr->count == self->room)
        return fail(self, next(self),
                    "the limit is %d numbers, names and operations; use two steps",
                    HT_EXPR_MAX_NODES);
    self->expr->nodes[self->expr->count] = node;
    return self->expr->count++;
}

static int add_unary(parser *self, const char *name, int operand)
{
    return add(self, (ht_expr_node){.operation = find(name, 1), .operands = {operand}});
}

static int add_number(parser *self, double number)
{
    return add(self, (ht_expr_node){.operation = find(" number", 0), .number = number});
}

static bool is_kind(const parser *self, int node, ht_expr_kind kind)
{
    return node != FAILED && self->expr->nodes[node].operation->kind == kind;
}

static int add_binary(parser *self, const ht_expr_operation *operation, int left, int right)
{
    if (left == FAILED || right == FAILED)
        return FAILED;
    /* pow is several times slower than these, and on some devices less exact. */
    bool fixed_power = operation->kind == HT_EXPR_POWER && is_kind(self, right, HT_EXPR_NUMBER);
    double exponent = self->expr->nodes[right].number;
    if (fixed_power && (exponent == 2 || exponent == 0.5))
        return add_unary(self, exponent == 2 ? " square" : "sqrt", left);

    /* Taken literally, `a == nodata` would always be invalid, which nobody means. */
    bool equal = !strcmp(operation->name, "=="), unequal = !strcmp(operation->name, "!=");
    bool on_left = is_kind(self, left, HT_EXPR_NODATA);
    if ((equal || unequal) && (on_left || is_kind(self, right, HT_EXPR_NODATA))) {
        int valid = add_unary(self, "valid", on_left ? right : left);
        return equal ? add_unary(self, "!", valid) : valid;
    }
    return add(self, (ht_expr_node){.operation = operation, .operands = {left, right}});
}

/* ---- The grammar ---- */

// NOLINTBEGIN(misc-no-recursion): `nested` bounds the depth.
static int parse_choice(parser *self);
static int parse_unary(parser *self);

static int nested(parser *self, int (*rule)(parser *))
{
    if (self->depth == HT_EXPR_MAX_DEPTH)
        return fail(self, next(self), "the limit is %d levels of nesting; use two steps",
                    HT_EXPR_MAX_DEPTH);
    self->depth++;
    int node = rule(self);
    self->depth--;
    return node;
}

static int parse_number(parser *self)
{
    const char *start = self->at;
    double number = 0;
    if (start[0] == '0' && lower(start[1]) == 'b' && (start[2] == '0' || start[2] == '1')) {
        for (self->at += 2; *self->at == '0' || *self->at == '1'; self->at++)
            number = 2 * number + (*self->at - '0');
        return isfinite(number) ? add_number(self, number)
                                : fail(self, start, "the number is too large");
    }
    if (!ht_take_number(&self->at, &number) || !isfinite(number))
        return fail(self, start, "the number is too large");
    if (self->at == start + strspn(start, "0123456789"))
        self->after_digits = self->at;
    return add_number(self, number);
}

static bool at_decimal_comma(const parser *self)
{
    return self->at == self->after_digits && self->at[0] == ',' && is_digit(self->at[1]);
}

static int fail_decimal_comma(parser *self, const char *at, const char *other)
{
    return fail(self, at,
                "write a decimal point, not a decimal comma; or, to start another %s, put a "
                "blank after the comma",
                other);
}

static int parse_sample(parser *self, int input)
{
    int bands = self->step->inputs[input]->bands;
    long band = HT_EXPR_EACH_BAND;
    if (take(self, "[")) {
        const char *start = next(self);
        self->at += strspn(start, "0123456789");
        if (self->at == start || !take(self, "]"))
            return fail(self, start, "a band is a whole number in brackets, as in a[1]");
        band = strtol(start, NULL, 10) - 1;
        if (band < 0 || band >= bands)
            return fail(self, start, "%s has %d band%s, and they count from 1",
                        self->step->input_names[input], bands, bands > 1 ? "s" : "");
    }
    return add(self, (ht_expr_node){.operation = find(" sample", 0),
                                    .input = input,
                                    .band = bands > 1 ? (int)band : HT_EXPR_EACH_BAND});
}

static int parse_call(parser *self)
{
    const char *name = self->at;
    const ht_expr_operation *function = find(name, ANY);
    if (!function)
        return fail_unknown(self, name, true);
    self->at += word_length(name);
    take(self, "(");
    bool any_count = function->kind == HT_EXPR_MIN || function->kind == HT_EXPR_MAX;
    ht_expr_node node = {.operation = function};
    const char *doubtful = NULL; /* max(a, 0,5) has two arguments or three */
    int count = 0;
    do {
        if (any_count && count == 2) {
            if (doubtful)
                return fail_decimal_comma(self, doubtful, "argument");
            node.operands[0] = add(self, node);
            count = 1;
        }
        int operand = node.operands[0] == FAILED ? FAILED : nested(self, parse_choice);
        if (operand == FAILED)
            return FAILED;
        if (count < function->operands)
            node.operands[count] = operand;
        count++;
        doubtful = at_decimal_comma(self) ? self->at : doubtful;
    } while (take(self, ","));
    if (!take(self, ")"))
        return fail_expecting(self, "')'");
    if (count != function->operands)
        return fail(self, name, "%s takes %d argument%s%s, not %d", function->name,
                    function->operands, function->operands > 1 ? "s" : "",
                    any_count ? " or more" : "", count);
    return count == 2 ? add_binary(self, function, node.operands[0], node.operands[1])
                      : add(self, node);
}

/* A step's name may hold any character, so the longest that fits is taken. Returns -1 for none. */
static int take_input(parser *self)
{
    int input = -1, longest = 0, letter = lower(*self->at) - 'a';
    for (int i = 0; i < self->step->input_count; i++) {
        int length = match(self->at, self->step->input_names[i]);
        if (length > longest) {
            input = i;
            longest = length;
        }
    }
    if (input < 0 && word_length(self->at) == 1 && letter >= 0 && letter < LETTERS &&
        letter < self->step->input_count) {
        self->at++;
        return letter;
    }
    self->at += longest;
    return input;
}

static int parse_name(parser *self)
{
    const char *word = self->at;
    int input = take_input(self);
    if (input >= 0)
        return parse_sample(self, input);
    if (!in_word(*word))
        return fail(self, word, "a number, a name or '(' is missing");
    const ht_expr_operation *value = find(word, 0), *function = find(word, ANY);
    if (!value && function)
        return fail(self, word, "%s is a function; write %s(...)", function->name, function->name);
    if (!value)
        return fail_unknown(self, word, false);
    self->at += word_length(word);
    const ht_image *image = self->step->inputs[0];
    double number = match(word, "width")    ? (double)image->width
                    : match(word, "height") ? (double)image->height
                                            : M_PI;
    return add(self, (ht_expr_node){.operation = value, .number = number});
}

static int parse_primary(parser *self)
{
    if (take(self, "(")) {
        int inner = nested(self, parse_choice);
        return inner == FAILED || take(self, ")") ? inner : fail_expecting(self, "')'");
    }
    const char *at = self->at, *after = at + word_length(at);
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1])))
        return parse_number(self);
    if (after > at && after[strspn(after, BLANKS)] == '(')
        return parse_call(self);
    return parse_name(self);
}

/* Text from a word processor has a typographer's signs. */
static bool take_operator(parser *self, const char *name)
{
    static const char *const forms[][2] = {{"-", "\u2212"}, {"-", "\u2013"},  {"*", "\u00d7"},
                                           {"/", "\u00f7"}, {"<=", "\u2264"}, {">=", "\u2265"},
                                           {"!=", "\u2260"}};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (!strcmp(name, forms[i][0]) && take(self, forms[i][1]))
            return true;
    return take(self, name);
}

/* A power binds more tightly than a sign on its left, and groups to the right. */
static int parse_unary(parser *self)
{
    if (take_operator(self, "-"))
        return add_unary(self, "-", nested(self, parse_unary));
    if (take(self, "!"))
        return add_unary(self, "!", nested(self, parse_unary));
    if (take(self, "~"))
        return add_unary(self, "~", nested(self, parse_unary));
    if (take(self, "+"))
        return nested(self, parse_unary);
    int base = parse_primary(self);
    if (base == FAILED || !(take(self, "^") || take(self, "**")))
        return base;
    return add_binary(self, find("pow", 2), base, nested(self, parse_unary));
}

/* From the loosest. Bits bind more tightly than comparisons, as in Python and unlike in C. */
enum { EITHER, BOTH, EQUALITY, ORDERING, BIT_OR, BIT_AND, SHIFTS, SUMS, PRODUCTS, LEVELS };

static const ht_expr_operation *take_binary(parser *self, int level)
{
    static const char *const levels[LEVELS][5] = {
        {"||"}, {"&&"},       {"==", "!="}, {"<=", ">=", "<", ">"}, {"|"},
        {"&"},  {"<<", ">>"}, {"+", "-"},   {"*", "/", "%"}};
    if (level > BOTH && (match(next(self), "&&") || match(self->at, "||")))
        return NULL;
    for (const char *const *name = levels[level]; *name; name++)
        if (take_operator(self, *name))
            return find(*name, 2);
    return NULL;
}

static bool at_comparison(parser self)
{
    return take_binary(&self, EQUALITY) || take_binary(&self, ORDERING);
}

static int parse_binary(parser *self, int level)
{
    if (level == LEVELS)
        return parse_unary(self);
    const bool compared = self->compared;
    self->compared &= level > EQUALITY;
    int left = parse_binary(self, level + 1);
    for (int count = 0; left != FAILED; count++) {
        const char *at = next(self);
        const ht_expr_operation *operation = take_binary(self, level);
        if (!operation)
            break;
        if (level == ORDERING && count)
            return fail(self, at, "comparisons do not chain; write 1 < a && a < 5");
        self->compared |= level == EQUALITY || level == ORDERING;
        left = add_binary(self, operation, left, parse_binary(self, level + 1));
        /* Nobody who writes `a == 1 & b == 2` means `a == (1 & b) == 2`. */
        if (left != FAILED && (level == BIT_OR || level == BIT_AND) && compared &&
            at_comparison(*self))
            return fail(self, at, "'%s' works on bits; to join two comparisons, write %s%s",
                        operation->name, operation->name, operation->name);
    }
    self->compared = level == EQUALITY ? compared : self->compared;
    return left;
}

static int parse_choice(parser *self)
{
    int test = parse_binary(self, 0);
    if (test == FAILED || !take(self, "?"))
        return test;
    int yes = nested(self, parse_choice);
    if (yes == FAILED)
        return FAILED;
    if (!take(self, ":"))
        return fail_expecting(self, "':'");
    int no = nested(self, parse_choice);
    return add(self, (ht_expr_node){.operation = find("where", 3), .operands = {test, yes, no}});
}
// NOLINTEND(misc-no-recursion)

static int parse_list(parser *self)
{
    do {
        int result = parse_choice(self);
        if (result == FAILED)
            return FAILED;
        self->expr->nodes[result].is_result = true;
        self->expr->results++;
        if (at_decimal_comma(self))
            return fail_decimal_comma(self, self->at, "band");
    } while (take(self, ",") && *next(self));
    if (*self->at == ')')
        return fail(self, self->at, "no '(' goes with this ')'");
    return *self->at ? fail_expecting(self, "a comma") : 0;
}

bool ht_expr_parse(ht_expr *expr, ht_step *step, const char *text)
{
    /* No text makes more nodes than it has characters. */
    int room = (int)strnlen(text, HT_EXPR_MAX_NODES);
    *expr = (ht_expr){.nodes = step->allocate(step, room, sizeof *expr->nodes)};
    if (!expr->nodes)
        return false;
    parser self = {.step = step, .expr = expr, .text = text, .at = text, .room = room};
    return parse_list(&self) != FAILED;
}
