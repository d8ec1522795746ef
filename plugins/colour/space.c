/* Conversions between sRGB, linear light, Lab and CMYK. */
#include <math.h>
#include <stdint.h>

#include "../common/span.h"
#include "colour.h"

static const char source[] = {
#include "kernels/colour/space.cl.inc"
};

typedef enum space { LINEAR, SRGB, LAB } space;

/* The primaries of sRGB, and the white of D65. */
static const double xyz_from_rgb[3][3] = {
    {0.412453, 0.357580, 0.180423}, {0.212671, 0.715160, 0.072169}, {0.019334, 0.119193, 0.950227}};
static const double white_point[3] = {0.95047, 1, 1.08883};

ht_image *ht_space_pass(ht_step *step, ht_pass pass)
{
    pass.source = source;
    pass.policy = HT_OWN;
    pass.flags |= HT_LANES | HT_KEEP_ALPHA;
    return step->pass(step, &pass);
}

double ht_invert(const double matrix[3][3], double inverse[3][3])
{
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++) {
            const double *a = matrix[(column + 1) % 3], *b = matrix[(column + 2) % 3];
            inverse[row][column] =
                a[(row + 1) % 3] * b[(row + 2) % 3] - a[(row + 2) % 3] * b[(row + 1) % 3];
        }
    double determinant = 0;
    for (int i = 0; i < 3; i++)
        determinant += matrix[0][i] * inverse[i][0];
    for (int i = 0; determinant != 0 && i < 9; i++)
        inverse[i / 3][i % 3] /= determinant;
    return determinant;
}

/* Between sRGB and linear light, both with the image's white. */
static ht_image *transfer(ht_step *step, const ht_image *image, space to)
{
    double values[UINT8_MAX + 1];
    ht_pass pass = {.name = to == LINEAR ? "decode" : "encode",
                    .inputs = {image},
                    .defines = {{"COLOURS", image->colour == HT_RGB ? 3 : image->bands}},
                    .constants = {{"white", image->white}}};
    if (to == LINEAR && image->holds == HT_UINT8 && !image->premultiplied) {
        for (int i = 0; i <= UINT8_MAX; i++) {
            double v = i / image->white;
            values[i] = image->white * (v > 0.04045 ? pow((v + 0.055) / 1.055, 2.4) : v / 12.92);
        }
        pass.name = "tabled";
        pass.tables[0] = (ht_table){"values", HT_FLOAT64, UINT8_MAX + 1, values};
    }
    return ht_space_pass(step, pass);
}

/* A pass to or from Lab in `type`, whose L of 100 is `white` if that is an integer type. */
static ht_pass lab_pass(const char *name, const ht_image *image, ht_type type, double white,
                        double matrix[3][3])
{
    bool floats = type >= HT_FLOAT16;
    ht_span span = ht_type_span(type);
    double chroma = floats ? 1 : (span.high - span.low + 1) / 256;
    return (ht_pass){.name = name,
                     .flags = HT_NEW_MEANING,
                     .inputs = {image},
                     .constants = {{"lightness", floats ? 1 : white / 100},
                                   {"chroma", chroma},
                                   {"neutral", floats ? 0 : span.low + 128 * chroma},
                                   {"white", image->white}},
                     .tables = {{"matrix", HT_FLOAT64, 9, matrix}}};
}

/* From linear light to XYZ in which white is 1, 1, 1. */
static void fill_xyz_matrix(const ht_image *image, double matrix[3][3])
{
    for (int i = 0; i < 9; i++)
        matrix[i / 3][i % 3] = xyz_from_rgb[i / 3][i % 3] / white_point[i / 3] / image->white;
}

static ht_image *lab_from_linear(ht_step *step, const ht_image *image, ht_type type)
{
    double matrix[3][3];
    fill_xyz_matrix(image, matrix);
    ht_pass pass = lab_pass("to_lab", image, type, ht_type_span(type).high, matrix);
    pass.flags |= HT_ALL_BANDS;
    /* Integer Lab fills its type, also if the input has 12 bits of 16. */
    pass.type = type == image->type && type >= HT_FLOAT16 ? 0 : type;
    ht_image *result = ht_space_pass(step, pass);
    if (result)
        result->colour = HT_LAB;
    return result;
}

static ht_image *linear_from_lab(ht_step *step, const ht_image *image)
{
    double matrix[3][3], inverse[3][3];
    fill_xyz_matrix(image, matrix);
    ht_invert((const double(*)[3])matrix, inverse);
    ht_image *result =
        ht_space_pass(step, lab_pass("from_lab", image, image->type, image->white, inverse));
    if (result)
        result->colour = HT_RGB;
    return result;
}

static ht_image *srgb_from_cmyk(ht_step *step, const ht_image *image)
{
    ht_image *result = ht_space_pass(step, (ht_pass){.name = "from_cmyk",
                                                     .flags = HT_NEW_MEANING,
                                                     .inputs = {image},
                                                     .bands = image->bands - 1,
                                                     .constants = {{"white", image->white}}});
    if (!result)
        return NULL;
    result->colour = HT_RGB;
    result->alpha = image->alpha >= 0 ? image->alpha - 1 : -1;
    return result;
}

const ht_image *ht_as_rgb(ht_step *step, const ht_image *image)
{
    switch (image->colour) {
    case HT_PALETTE:
        return step->refuse(step, NULL,
                            "its input holds a palette's indices; set palette = rgb in [source]");
    case HT_CMYK: return srgb_from_cmyk(step, image);
    case HT_LAB:
        image = linear_from_lab(step, image);
        return image ? transfer(step, image, SRGB) : NULL;
    default: return image;
    }
}

static bool check_three_colours(ht_step *step, const ht_image *image)
{
    if (image->colour == HT_RGB || (ht_data_bands(image) == 3 && ht_data_band(image, 2) == 2))
        return true;
    return step->refuse(step, NULL,
                        "it needs red, green and blue, and its input has %d band%s; choose three "
                        "with bands",
                        image->bands, image->bands > 1 ? "s" : "");
}

const ht_image *ht_need_rgb(ht_step *step, const ht_image *image)
{
    image = ht_as_rgb(step, image);
    return image && check_three_colours(step, image) ? image : NULL;
}

static space source_space(ht_step *step, space to)
{
    const ht_arg *from = step->arg(step, "from");
    ht_colour colour = step->inputs[0]->colour;
    if (colour == HT_LAB || colour == HT_CMYK)
        return colour == HT_LAB ? LAB : SRGB;
    if (from->given)
        return (space)from->number;
    return to == SRGB ? LINEAR : SRGB;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    space to = (space)step->arg(step, "to")->number, from = source_space(step, to);
    bool as_floats = step->arg(step, "float")->number;
    if (as_floats && to != LAB)
        return step->refuse(step, "float", "float goes with to = lab; set type in [output]");
    if (image->foreign_profile && from != LAB && (from != to || image->colour == HT_CMYK))
        step->warn(step, "the file's colour profile is not sRGB, and is not applied");
    if (image->colour != HT_LAB)
        image = from == LAB || to == LAB ? ht_need_rgb(step, image) : ht_as_rgb(step, image);
    if (!image || (from == to && !as_floats))
        return image;
    if (from != LINEAR)
        image = from == LAB ? linear_from_lab(step, image) : transfer(step, image, LINEAR);
    if (!image || to == LINEAR)
        return image;
    return to == SRGB ? transfer(step, image, SRGB)
                      : lab_from_linear(step, image, as_floats ? HT_FLOAT32 : image->type);
}

static const ht_param params[] = {
    {.name = "to", .kind = HT_CHOICE, .choices = "linear, srgb, lab", .help = "the result's space"},
    {.name = "from",
     .kind = HT_CHOICE,
     .optional = true,
     .choices = "linear, srgb, lab",
     .help = "the space of an input that is not marked as Lab or CMYK; default: srgb, or linear "
             "with to = srgb"},
    {.name = "float",
     .kind = HT_FLAG,
     .preset = "no",
     .help = "makes Lab float32, in its own units, whatever the input's type"},
    {0},
};

const ht_filter ht_colorspace_filter = {
    .name = "colorspace",
    .summary = "Convert between sRGB, linear light and CIE Lab",
    .help = "Linear light keeps the input's white, and works on gray too. Lab is for D65, in the "
            "input's type. Floats have L from 0 to 100. Integers have L from 0 to the type's "
            "white, and a and b from -128 to 128 over its range, so that neutral is 128 in uint8: "
            "use float = yes to measure Lab. Colours that leave Lab are clipped to sRGB. CMYK is "
            "converted as (1 - C)(1 - K), with no profile.",
    .params = params,
    .build = build,
};
