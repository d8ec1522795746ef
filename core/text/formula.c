/* A recursive-descent parser that evaluates as it reads. After the first error no symbol matches,
 * so the recursion unwinds without further checks. */
#include "text/formula.h"

#include <math.h>
#include <string.h>

#include "text/words.h"

/* This also bounds the depth of recursion. */
enum { LONGEST_FORMULA = 500 };

typedef struct reader {
    const char *at;
    ht_formula_lookup *lookup;
    void *user;
    GError *error;
} reader;

static double read_sum(reader *self);

static bool take(reader *self, char symbol)
{
    self->at += strspn(self->at, " \t\n");
    if (self->error || *self->at != symbol)
        return false;
    self->at++;
    return true;
}

static double expected(reader *self, const char *what)
{
    g_autofree char *shown = ht_text_excerpt(*self->at ? self->at : "the end");
    if (!self->error)
        ht_fail(&self->error, HT_REFUSED, "%s is needed before '%s'", what, shown);
    return 0;
}

static double read_bracket(reader *self)
{
    double value = read_sum(self);
    return take(self, ')') ? value : expected(self, "a ')'");
}

static double read_name(reader *self, size_t length)
{
    static const struct {
        const char *name;
        double (*apply)(double);
    } functions[] = {{"abs", fabs}, {"ceil", ceil}, {"floor", floor}, {"round", round}};
    g_autofree char *name = g_ascii_strdown(self->at, (gssize)length);
    self->at += length;
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        if (g_str_equal(name, functions[i].name) && take(self, '('))
            return functions[i].apply(read_bracket(self));
    double value = 0;
    if (!self->error)
        self->lookup(self->user, name, &value, &self->error);
    return value;
}

static double read_factor(reader *self)
{
    if (take(self, '-'))
        return -read_factor(self);
    if (take(self, '('))
        return read_bracket(self);
    size_t length = ht_identifier_length(self->at);
    if (length)
        return read_name(self, length);
    char *end = NULL;
    double value = g_ascii_strtod(self->at, &end);
    if (end == self->at)
        return expected(self, "a number or a name");
    self->at = end;
    return value;
}

static double read_product(reader *self)
{
    double value = read_factor(self);
    for (bool times; (times = take(self, '*')) || take(self, '/');)
        value = times ? value * read_factor(self) : value / read_factor(self);
    return value;
}

static double read_sum(reader *self)
{
    double value = read_product(self);
    for (bool plus; (plus = take(self, '+')) || take(self, '-');)
        value += plus ? read_product(self) : -read_product(self);
    return value;
}

bool ht_formula_evaluate(const char *formula, ht_formula_lookup *lookup, void *user, double *result,
                         GError **error)
{
    if (strlen(formula) > LONGEST_FORMULA)
        return ht_fail(error, HT_REFUSED, "it is over the limit of %d bytes", LONGEST_FORMULA);
    reader self = {.at = formula, .lookup = lookup, .user = user};
    *result = read_sum(&self);
    if (*self.at)
        expected(&self, "one of + - * /");
    if (self.error)
        g_propagate_error(error, self.error);
    return !self.error;
}
