/* Evaluates arithmetic on numbers and names, such as the radius "ceil(3 * sigma) + 1" in the header
 * of a .cl filter. */
#ifndef HT_TEXT_FORMULA_H
#define HT_TEXT_FORMULA_H

#include "base/error.h"

/* Gives the value of a name, which is in lower case, or fails. */
typedef bool ht_formula_lookup(void *user, const char *name, double *value, GError **error);

/* A formula may use + - * /, brackets, abs, ceil, floor and round. The result may be infinite or
 * NaN. */
bool ht_formula_evaluate(const char *formula, ht_formula_lookup *lookup, void *user, double *result,
                         GError **error);

#endif
