/* Weighted sums and ratios of bands. */
#include "../common/span.h"
#include "colour.h"

static const char source[] = {
#include "kernels/colour/mix.cl.inc"
};

/* Sums of the bands of an image. Rows and columns leave alpha out. */
typedef struct mixture {
    int rows;
    const double *weights; /* `columns` in each row, for the first bands */
    int columns;
    const double *offsets; /* `offset_count` of them: none, one for all, or one for each row */
    int64_t offset_count;
    bool weighs_alpha; /* alpha is a column like any other */
    bool keeps_alpha;  /* alpha follows the rows */
    unsigned flags;
} mixture;

static ht_image *add_mixture(ht_step *step, const ht_image *image, mixture mix)
{
    int bands = mix.rows + (mix.keeps_alpha && image->alpha >= 0);
    int64_t count = (int64_t)bands * image->bands;
    double *weights = step->allocate(step, count, sizeof *weights);
    double *offsets = step->allocate(step, bands, sizeof *offsets);
    int *origins = step->allocate(step, bands, sizeof *origins);
    if (!weights || !offsets || !origins)
        return NULL;
    for (int64_t row = 0; row < mix.rows; row++) {
        double *own = weights + row * image->bands;
        double offset = mix.offset_count ? mix.offsets[row % mix.offset_count] : 0;
        for (int column = 0; column < mix.columns; column++)
            own[mix.weighs_alpha ? column : ht_data_band(image, column)] =
                mix.weights[row * mix.columns + column];
        if (image->premultiplied && bands > mix.rows)
            own[image->alpha] = offset / image->white;
        else
            offsets[row] = offset;
        origins[row] = -1;
    }
    if (bands > mix.rows) {
        weights[count - image->bands + image->alpha] = 1;
        origins[mix.rows] = image->alpha;
    }
    return step->pass(step, &(ht_pass){.name = "mix",
                                       .source = source,
                                       .policy = HT_OWN,
                                       .flags = HT_LANES | mix.flags,
                                       .inputs = {image},
                                       .bands = bands,
                                       .band_origins = origins,
                                       .tables = {{"weights", HT_FLOAT64, count, weights},
                                                  {"offsets", HT_FLOAT64, bands, offsets}}});
}

static const ht_image *build_gray(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    static const double luma[] = {0.2125, 0.7154, 0.0721};
    const ht_image *image = step->inputs[0];
    if (image->colour == HT_GRAY && ht_data_bands(image) == 1)
        return image;
    image = ht_need_rgb(step, image);
    mixture mix = {.rows = 1, .weights = luma, .columns = 3, .keeps_alpha = true};
    if (image && image->linear && ht_is_too_coarse_for_light(image))
        mix.flags = HT_WIDENS;
    return image ? add_mixture(step, image, mix) : NULL;
}

const ht_filter ht_gray_filter = {
    .name = "gray",
    .summary = "One gray band from red, green and blue",
    .help = "The weights are 0.2125, 0.7154 and 0.0721; use `mix` for others. Alpha is kept. Other "
            "colour spaces become sRGB first, and a gray image passes unchanged.",
    .build = build_gray,
};

static const ht_image *build_mix(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    const ht_arg *matrix = step->arg(step, "matrix"), *offset = step->arg(step, "offset");
    if (matrix->columns != image->bands && matrix->columns != ht_data_bands(image))
        return step->refuse(step, "matrix",
                            "a row of the matrix has %lld numbers and needs %d, one for each band; "
                            "a line break or '/' starts a row",
                            (long long)matrix->columns, ht_data_bands(image));
    if (offset->count != 1 && offset->count != matrix->rows)
        return step->refuse(step, "offset",
                            "offset has %lld numbers; give one, with a decimal point, or one for "
                            "each row of the matrix",
                            (long long)offset->count);
    bool whole = matrix->columns == image->bands;
    ht_image *result = add_mixture(step, image,
                                   (mixture){.rows = (int)matrix->rows,
                                             .weights = matrix->numbers,
                                             .columns = (int)matrix->columns,
                                             .offsets = offset->numbers,
                                             .offset_count = offset->count,
                                             .weighs_alpha = whole,
                                             .keeps_alpha = !whole,
                                             .flags = HT_NEW_MEANING | HT_WIDENS});
    if (result && image->colour == HT_RGB && matrix->rows == 3) {
        result->colour = HT_RGB;
        result->profile = image->profile;
        result->profile_bytes = image->profile_bytes;
        result->foreign_profile = image->foreign_profile;
        result->linear = image->linear;
    }
    return ht_mark_bands(step, result);
}

static const ht_param mix_params[] = {
    {.name = "matrix",
     .kind = HT_LIST,
     .help = "weights: a row for each band of the result, a column for each band of the input"},
    {.name = "offset",
     .kind = HT_LIST,
     .preset = "0",
     .help = "added to the sums, in the image's units; or one for each row"},
    HT_AS_PARAM,
    {0},
};

const ht_filter ht_mix_filter = {
    .name = "mix",
    .summary = "Weighted sums of the bands",
    .help = "Alpha is kept as the last band, unless the matrix has a column for it. A sum is "
            "invalid if a band with a weight other than 0 is. The result is widened to floats, "
            "unless it is a colour picture.",
    .params = mix_params,
    .build = build_mix,
};

/* Sets the two bands of ndi. */
static bool choose_pair(ht_step *step, int chosen[2])
{
    const ht_arg *bands = step->arg(step, "bands");
    const ht_image *images[] = {step->inputs[0], step->inputs[step->input_count - 1]};
    if (step->input_count == 2 && !bands->given) {
        if (ht_data_bands(images[0]) == 1 && ht_data_bands(images[1]) == 1)
            return true;
        return step->refuse(step, NULL, "an input has several bands; name one of each in bands");
    }
    if (bands->count != 2)
        return step->refuse(step, "bands", "bands needs two numbers, as 4, 3");
    for (int i = 0; i < 2; i++) {
        chosen[i] = ht_band_index(step, "bands", images[i], bands->numbers[i]);
        if (chosen[i] < 0)
            return false;
    }
    return true;
}

static const ht_image *build_ndi(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    int chosen[2] = {0, 0}, second = step->input_count - 1, alpha = step->inputs[0]->alpha;
    if (!choose_pair(step, chosen))
        return NULL;
    /* Near infrared is often marked as alpha by mistake. */
    if (alpha == chosen[0] || (!second && alpha == chosen[1]))
        alpha = -1;
    return step->pass(step, &(ht_pass){.name = "ndi",
                                       .policy = HT_OWN,
                                       .flags = HT_LANES | HT_NEW_MEANING | HT_MAKES_INVALID,
                                       .bands = 1,
                                       .band_origins = (const int[]){-1},
                                       .type = HT_FLOAT32,
                                       .defines = {{"SECOND", second}, {"ALPHA", alpha}},
                                       .tables = {{"chosen", HT_INT32, 2, chosen}}});
}

static const ht_param ndi_params[] = {
    {.name = "bands",
     .kind = HT_LIST,
     .preset = "4, 3",
     .help = "the numbers of bands a and b, from 1; with two inputs, one of each"},
    {0},
};

const ht_filter ht_ndi_filter = {
    .name = "ndi",
    .summary = "Normalised difference (a - b) / (a + b), such as NDVI, as float32",
    .help = "It takes a and b from two bands of one input, or from two inputs of one band each. "
            "The result is invalid where `a + b` is 0, and where the first input is transparent.",
    .inputs = "image, second",
    .max_inputs = 2,
    .params = ndi_params,
    .source = source,
    .build = build_ndi,
};

static const ht_image *estimate_pan(ht_step *step, const ht_image *image)
{
    const ht_arg *given = step->arg(step, "weights");
    int count = ht_data_bands(image);
    if (given->given && given->count != count)
        return step->refuse(step, "weights", "weights has %lld numbers and needs %d, one a band",
                            (long long)given->count, count);
    double *weights = step->allocate(step, count, sizeof *weights);
    if (!weights)
        return NULL;
    for (int i = 0; i < count; i++)
        weights[i] = given->given ? given->numbers[i] : 1.0 / count;
    return add_mixture(step, image, (mixture){.rows = 1, .weights = weights, .columns = count});
}

static const ht_image *build_pansharpen(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_MIXES_VALUES);
    bool pan_first = ht_data_bands(step->inputs[0]) < ht_data_bands(step->inputs[1]);
    const ht_image *image = step->inputs[pan_first], *pan = step->inputs[!pan_first];
    if (ht_data_bands(pan) != 1)
        return step->refuse(step, NULL,
                            "its inputs have %d and %d bands; give one with several, and a "
                            "panchromatic one with one",
                            step->inputs[0]->bands, step->inputs[1]->bands);
    if (image->premultiplied)
        return step->refuse(step, NULL, "its colours are multiplied by alpha; use data without it");
    const ht_image *estimate = estimate_pan(step, image);
    if (!estimate)
        return NULL;
    /* The result is on the scale of the panchromatic band, and counts are no reflectances. */
    ht_span scale = ht_type_span(pan->type);
    bool fits = ht_span_fits(scale, image->type) && !pan->widened &&
                scale.integers == ht_type_span(image->type).integers;
    return step->pass(step, &(ht_pass){.name = "brovey",
                                       .policy = HT_OWN,
                                       .flags = HT_LANES | HT_KEEP_ALPHA | (fits ? 0 : HT_WIDENS),
                                       .inputs = {image, pan, estimate},
                                       .bands = image->bands});
}

static const ht_param pansharpen_params[] = {
    {.name = "weights",
     .kind = HT_LIST,
     .optional = true,
     .help = "each band's weight in the panchromatic band; default: equal weights"},
    {0},
};

const ht_filter ht_pansharpen_filter = {
    .name = "pansharpen",
    .summary = "Give spectral bands the detail of a panchromatic band (weighted Brovey)",
    .help = "Each band is multiplied by pan over the weighted sum of the bands, as in GDAL. Where "
            "that sum is 0, so is the result. The inputs may come in either order. First bring the "
            "spectral bands to the finer grid, with `resize like=PAN kernel=cubic`.",
    .inputs = "image, pan",
    .min_inputs = 2,
    .params = pansharpen_params,
    .source = source,
    .build = build_pansharpen,
};
