/* Comparing the results of two trials. */
#ifndef HT_APPS_TESTER_COMPARE_H
#define HT_APPS_TESTER_COMPARE_H

#include "apps/tester/trial.h"

/* From the least finite sample, or 0, to the greatest. */
double ht_result_range(const ht_result *result);

/* Fails with the first sample that differs: in any bit, or else by more than devices may. */
bool ht_result_compare(const ht_result *expected, const ht_result *found, bool exactly,
                       GError **error);

#endif
