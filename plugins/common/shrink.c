/* A large factor is reached in stages, so that no tile needs a huge part of the input. */
#include "shrink.h"

static const char source[] = {
#include "kernels/common/shrink.cl.inc"
};

enum { MOST_IN_A_STAGE = 8 };

int64_t ht_shrink_factor(int64_t side, int64_t most)
{
    int64_t factor = 1;
    while (side / factor > most)
        factor *= 2;
    return factor;
}

const ht_image *ht_shrink(ht_step *step, const ht_image *image, const int64_t factors[2])
{
    for (int64_t left_x = factors[0], left_y = factors[1]; image && left_x * left_y > 1;) {
        const int64_t across = left_x < MOST_IN_A_STAGE ? left_x : MOST_IN_A_STAGE;
        const int64_t down = left_y < MOST_IN_A_STAGE ? left_y : MOST_IN_A_STAGE;
        image = step->pass(
            step, &(ht_pass){.name = "shrink",
                             .source = source,
                             .kind = HT_RESAMPLE,
                             .policy = HT_OWN,
                             .flags = HT_LANES,
                             .inputs = {image},
                             .border = HT_BORDER_NEAREST,
                             .defines = {{"ACROSS", (double)across}, {"DOWN", (double)down}},
                             .width = image->width / across,
                             .height = image->height / down,
                             .map = {0, (double)across, 0, 0, 0, (double)down}});
        left_x /= across;
        left_y /= down;
    }
    return image;
}

const ht_image *ht_one_band(ht_step *step, const ht_image *image, int band)
{
    if (!image || image->bands == 1)
        return image;
    return step->pass(step, &(ht_pass){.name = "band",
                                       .source = source,
                                       .policy = HT_OWN,
                                       .flags = HT_LANES | HT_SELECTS,
                                       .inputs = {image},
                                       .defines = {{"CHOSEN", band}},
                                       .bands = 1,
                                       .band_origins = &band});
}

static const ht_image *add_planes(ht_step *step, const ht_image *image, ht_pass_kind fold)
{
    return step->pass(step, &(ht_pass){.name = "sum",
                                       .source = source,
                                       .kind = fold,
                                       .flags = HT_LANES,
                                       .inputs = {image},
                                       .states = 2});
}

const ht_image *ht_mean_of_slices(ht_step *step, const ht_image *image)
{
    if (!image || image->depth == 1)
        return image;
    const ht_image *sums = add_planes(step, image, HT_FOLD_Z);
    return sums ? step->pass(step, &(ht_pass){.name = "mean",
                                              .source = source,
                                              .policy = HT_OWN,
                                              .flags = HT_LANES,
                                              .inputs = {sums},
                                              .bands = image->bands})
                : NULL;
}

const ht_image *ht_mean_of_other_frames(ht_step *step, const ht_image *image)
{
    const ht_image *sums = image ? add_planes(step, image, HT_FOLD_T) : NULL;
    return sums ? step->pass(step, &(ht_pass){.name = "others",
                                              .source = source,
                                              .policy = HT_OWN,
                                              .flags = HT_LANES | HT_MAKES_INVALID,
                                              .inputs = {image, sums},
                                              .bands = image->bands})
                : NULL;
}
