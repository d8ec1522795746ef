#include "detail.h"

static const char source[] = {
#include "kernels/detail/detail.cl.inc"
};

const ht_image *ht_detail_pass(ht_step *step, ht_pass pass)
{
    pass.source = source;
    pass.flags |= HT_LANES | HT_KEEP_ALPHA;
    return step->pass(step, &pass);
}

HT_PLUGIN(&ht_convolve_filter, &ht_deconvolve_filter, &ht_dog_filter, &ht_log_filter,
          &ht_ridges_filter, &ht_sobel_filter, &ht_unsharp_filter);
