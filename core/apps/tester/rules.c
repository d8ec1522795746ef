/* These are the rules of docs/pixels.md that the core cannot enforce, and that a filter's author
 * must follow. Each is tried on generated samples. */
#include "apps/tester/rules.h"

#include <math.h>

#include "apps/tester/compare.h"
#include "base/type.h"

#define TO_WIDEN "give the pass HT_WIDENS, or `widens = yes`"

/* Sharpening and tone curves keep their type, so they may clip up to this fraction of the
 * samples. */
#define MOST_CLIPPED (1.0 / 3)

bool ht_rule_type_fits(ht_trial *trial, ht_engine *engine G_GNUC_UNUSED, const ht_result *plain,
                       GError **error)
{
    const ht_type_facts *type = ht_facts(trial->watch.stored_type);
    if (type->is_float)
        return true;
    const float *samples = plain->buffer.data;
    double clipped = 0, fractions = 0, count = (double)plain->count;
    for (int64_t i = 0; i < plain->count; i++) {
        clipped += samples[i] < type->lowest - 0.5 || samples[i] > type->highest + 0.5;
        fractions += fabsf(samples[i] - rintf(samples[i])) > 0;
    }
    if (clipped > MOST_CLIPPED * count)
        return ht_fail(error, HT_FAILED, "%s would clip %.0f%% of the result; " TO_WIDEN,
                       type->name, 100 * clipped / count);
    if (ht_result_range(plain) <= 2 && fractions > count / 2)
        return ht_fail(error, HT_FAILED, "%s would round the result away; " TO_WIDEN, type->name);
    return true;
}

bool ht_rule_any_orientation(ht_trial *trial, ht_engine *engine, const ht_result *plain,
                             GError **error)
{
    g_auto(ht_result) found = {0};
    g_auto(ht_result) expected = *plain;
    expected.buffer = ht_buffer_turned(&plain->buffer);
    if (!ht_trial_run(trial, engine, HT_TURNED, &found, error))
        return false;
    return ht_result_compare(&expected, &found, false, error) ||
           ht_fail_within(error, "the result does not turn with the input");
}

bool ht_rule_any_scale(ht_trial *trial, ht_engine *engine, const ht_result *plain G_GNUC_UNUSED,
                       GError **error)
{
    g_auto(ht_result) expected = {0};
    g_auto(ht_result) found = {0};
    if (!ht_trial_run(trial, engine, HT_DIM, &expected, error) ||
        !ht_trial_run(trial, engine, HT_RESCALED, &found, error))
        return false;
    if (ht_result_compare(&expected, &found, false, NULL))
        return true;
    float *samples = expected.buffer.data;
    for (int64_t i = 0; i < expected.count; i++)
        samples[i] = (float)ht_trial_rescale(trial->inputs[0].type, samples[i]);
    return ht_result_compare(&expected, &found, false, error) ||
           ht_fail_within(error, "the result neither ignores a scale and offset nor follows them");
}
