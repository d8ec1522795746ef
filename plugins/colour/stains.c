/* Colour deconvolution, after Ruifrok and Johnston (2001). */
#include <math.h>
#include <string.h>

#include "colour.h"

/* The least light that counts, which is also the unit of density. */
#define DARKEST 1e-6

typedef struct stain_set {
    int count;
    double vectors[3][3]; /* the optical density of each stain in red, green and blue */
} stain_set;

/* In the order of the choices of `stains`. */
static const stain_set sets[] = {
    {3, {{0.65, 0.70, 0.29}, {0.07, 0.99, 0.11}, {0.27, 0.57, 0.78}}},
    {2, {{0.644211, 0.716556, 0.266844}, {0.092789, 0.954111, 0.283111}}},
    {2, {{0.650, 0.704, 0.286}, {0.268, 0.570, 0.776}}},
    {2, {{0.650, 0.704, 0.286}, {0.268, 0.570, 0.776}}},
    {2, {{0.650, 0.704, 0.286}, {0.2743, 0.6796, 0.6803}}},
    {2, {{0.644211, 0.716556, 0.266844}, {0.175411, 0.972178, 0.154589}}},
    {2, {{0.46420921, 0.83008335, 0.30827187}, {0.94705542, 0.25373821, 0.19650764}}},
    {2, {{0.834750233, 0.513556283, 0.196330403}, {0.092789, 0.954111, 0.283111}}},
};

static bool choose_set(ht_step *step, stain_set *set)
{
    const ht_arg *stains = step->arg(step, "stains"), *vectors = step->arg(step, "vectors");
    *set = sets[(int)stains->number];
    if (!vectors->given)
        return true;
    if (stains->given)
        return step->refuse(step, "vectors", "give stains or vectors, not both");
    if (vectors->count != 6 && vectors->count != 9)
        return step->refuse(step, "vectors", "vectors needs two or three rows of three numbers");
    set->count = (int)vectors->count / 3;
    memcpy(set->vectors, vectors->numbers, (size_t)vectors->count * sizeof(double));
    return true;
}

/* Fills the matrix from the logarithm of light to amounts of stain. */
static bool unmix(ht_step *step, stain_set set, double matrix[3][3])
{
    double *a = set.vectors[0], *b = set.vectors[1], *c = set.vectors[2], inverse[3][3], volume = 1;
    if (set.count == 2 || (c[0] == 0 && c[1] == 0 && c[2] == 0))
        for (int i = 0; i < 3; i++)
            c[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    for (int i = 0; i < 3; i++)
        volume *= hypot(hypot(set.vectors[i][0], set.vectors[i][1]), set.vectors[i][2]);
    if (!(fabs(ht_invert((const double(*)[3])set.vectors, inverse)) > 1e-6 * volume))
        return step->refuse(step, "vectors",
                            "these stains cannot be told apart, since one is a mixture of the "
                            "others; measure each on a slide that has it alone");
    for (int i = 0; i < 9; i++)
        matrix[i / 3][i % 3] = inverse[i % 3][i / 3] / log(DARKEST);
    return true;
}

static bool read_background(ht_step *step, const ht_image *image, double background[3])
{
    const ht_arg *given = step->arg(step, "background");
    bool usable = !given->given || given->count == 1 || given->count == 3;
    for (int i = 0; usable && i < 3; i++) {
        background[i] = given->given ? given->numbers[i % given->count] : image->white;
        usable = background[i] > 0;
    }
    return usable ||
           step->refuse(step, "background", "background needs one or three numbers above 0");
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    /* Stains are measured in a scanner's own RGB, so the profile of an RGB image is not applied. */
    const ht_image *image = ht_as_rgb(step, step->inputs[0]);
    stain_set set;
    double matrix[3][3], background[3];
    if (!image || !ht_check_colours(step, image) || !choose_set(step, &set) ||
        !unmix(step, set, matrix) || !read_background(step, image, background))
        return NULL;
    return ht_space_pass(step,
                         (ht_pass){.name = "stains",
                                   .flags = HT_ALL_BANDS | HT_NEW_MEANING,
                                   .inputs = {image},
                                   .bands = 3 + (image->alpha >= 0),
                                   .band_origins = (const int[]){-1, -1, -1, image->alpha},
                                   .type = HT_FLOAT32,
                                   .defines = {{"ALPHA", image->alpha}},
                                   .constants = {{"darkest", DARKEST}, {"white", image->white}},
                                   .tables = {{"matrix", HT_FLOAT64, 9, matrix},
                                              {"background", HT_FLOAT64, 3, background}}});
}

static const ht_param params[] = {
    {.name = "stains",
     .kind = HT_CHOICE,
     .preset = "hed",
     .choices = "hed, he, hdab, hdx, hax, hpx, fgx, bex",
     .help = "which stains the slide has"},
    {.name = "vectors",
     .kind = HT_LIST,
     .optional = true,
     .help =
         "your own two or three stains: a row of optical densities in red, green and blue each"},
    {.name = "background",
     .kind = HT_LIST,
     .optional = true,
     .help = "the colour of bare glass, in the image's units; default: white"},
    {0},
};

const ht_filter ht_stains_filter = {
    .name = "stains",
    .summary = "Separate a brightfield image into the amounts of three stains, as float32",
    .help = "The set `hed` is haematoxylin, eosin and DAB. The others have two stains, and a third "
            "band for what neither explains: haematoxylin with eosin (`he`), DAB (`hdab` or "
            "`hdx`), AEC (`hax`) or PAS (`hpx`); Feulgen with light green (`fgx`); and methyl blue "
            "with eosin (`bex`).\n\n"
            "As in scikit-image, an amount is optical density divided by 6 and never negative, so "
            "a strong stain is about 0.2. RGB is taken as the scanner gave it; CMYK and Lab become "
            "sRGB first.",
    .params = params,
    .build = build,
};
