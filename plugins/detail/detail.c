#include "detail.h"

#include "../common/units.h"

static const char source[] = {
#include "kernels/detail/detail.cl.inc"
};

static ht_pass completed(ht_pass pass)
{
    pass.source = source;
    pass.flags |= HT_LANES | HT_KEEP_ALPHA;
    return pass;
}

const ht_image *ht_detail_pass(ht_step *step, ht_pass pass)
{
    pass = completed(pass);
    return step->pass(step, &pass);
}

const ht_image *ht_detail_pass_in_new_units(ht_step *step, ht_pass pass)
{
    return ht_pass_in_new_units(step, completed(pass));
}

HT_PLUGIN(&ht_convolve_filter, &ht_deconvolve_filter, &ht_dog_filter, &ht_log_filter,
          &ht_ridges_filter, &ht_sobel_filter, &ht_unsharp_filter);
