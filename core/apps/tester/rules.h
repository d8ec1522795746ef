/* Checks that a filter's result is what the filter declares. Each function takes the trial's result
 * for HT_SMALL as `plain`, needs no new OpenCL program, and fails with what the author should
 * change. */
#ifndef HT_APPS_TESTER_RULES_H
#define HT_APPS_TESTER_RULES_H

#include "apps/tester/trial.h"

/* Checks that the type that an output would have does not clip or round away the result. */
bool ht_rule_type_fits(ht_trial *trial, ht_engine *engine, const ht_result *plain, GError **error);

/* These check what HT_ANY_ORIENTATION and HT_ANY_SCALE promise. */
bool ht_rule_any_orientation(ht_trial *trial, ht_engine *engine, const ht_result *plain,
                             GError **error);
bool ht_rule_any_scale(ht_trial *trial, ht_engine *engine, const ht_result *plain, GError **error);

#endif
