#include "straight.h"

static const char source[] = {
#include "kernels/common/straight.cl.inc"
};

const ht_image *ht_straight(ht_step *step, const ht_image *image)
{
    if (!image->premultiplied)
        return image;
    ht_image *result = step->pass(step, &(ht_pass){.source = source,
                                                   .policy = HT_OWN,
                                                   .flags = HT_LANES,
                                                   .inputs = {image},
                                                   .defines = {{"ALPHA", image->alpha}},
                                                   .constants = {{"white", image->white}}});
    if (result)
        result->premultiplied = false;
    return result;
}
