#include "point.h"

const char ht_tone_source[] = {
#include "kernels/tone/point.cl.inc"
};

ht_image *ht_tone_pass(ht_step *step, ht_pass pass)
{
    pass.source = ht_tone_source;
    pass.policy = HT_OWN;
    pass.flags |= HT_LANES | HT_KEEP_ALPHA;
    return step->pass(step, &pass);
}

ht_image *ht_tone_fitted_pass(ht_step *step, ht_pass pass)
{
    ht_image *result = ht_tone_pass(step, pass);
    if (result)
        result->widened = false;
    return result;
}

double *ht_band_numbers(ht_step *step, const char *param)
{
    const ht_arg *list = step->arg(step, param);
    const ht_image *image = step->inputs[0];
    bool skips_alpha = image->alpha >= 0 && list->count == image->bands - 1;
    if (list->count != 1 && list->count != image->bands && !skips_alpha) {
        step->refuse(step, param,
                     "%s has %lld numbers and the image has %d band%s; give one number, with a "
                     "decimal point, or one for each band",
                     param, (long long)list->count, image->bands, image->bands > 1 ? "s" : "");
        return NULL;
    }
    double *numbers = step->allocate(step, image->bands, sizeof *numbers);
    for (int band = 0; numbers && band < image->bands; band++)
        numbers[band] =
            list->numbers[list->count == 1 ? 0
                                           : band - (skips_alpha && band && band >= image->alpha)];
    return numbers;
}

bool ht_tabulate(ht_step *step, ht_pass *pass, double (*function)(double, const void *),
                 const void *data)
{
    ht_span from = ht_type_span(step->inputs[0]->holds);
    if (!ht_span_holder(from))
        return false;
    int count = (int)(from.high - from.low) + 1;
    double *values = step->allocate(step, count, sizeof *values);
    for (int i = 0; values && i < count; i++)
        values[i] = function(from.low + i, data);
    *pass = (ht_pass){.name = "table",
                      .flags = pass->flags,
                      .type = pass->type,
                      .holds = pass->holds,
                      .constants = {{"lowest", from.low}},
                      .tables = {{"values", HT_FLOAT64, count, values}}};
    return true;
}
