/* Arithmetic on numbers and names, as in "ceil(3 * sigma) + 1". */
#ifndef HT_TEXT_FORMULA_H
#define HT_TEXT_FORMULA_H

#include "base/error.h"

/* Gives the value of a name, which is in lower case, or fails. */
typedef bool ht_formula_lookup(void *user, const char *name, double *value, GError **error);

/* It knows + - * /, brackets, and abs, ceil, floor and round. The result may not be finite. */
bool ht_formula_evaluate(const char *formula, ht_formula_lookup *lookup, void *user, double *result,
                         GError **error);

#endif
