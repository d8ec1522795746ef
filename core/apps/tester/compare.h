/* Compares the results of two runs of a filter under test. */
#ifndef HT_APPS_TESTER_COMPARE_H
#define HT_APPS_TESTER_COMPARE_H

#include "apps/tester/trial.h"

/* The span of the finite samples and 0. */
double ht_result_range(const ht_result *result);

/* Fails, naming the first sample that differs, unless the results agree: bit for bit if `exactly`,
 * and otherwise within a tolerance. */
bool ht_result_compare(const ht_result *expected, const ht_result *found, bool exactly,
                       GError **error);

#endif
