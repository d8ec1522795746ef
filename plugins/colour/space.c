/* Conversions between sRGB, linear light, Lab, CMYK and the space of a profile. */
#include <math.h>
#include <stdint.h>

#include "../common/span.h"
#include "space.h"

const char ht_space_source[] = {
#include "kernels/colour/space.cl.inc"
};

/* The choices of `to` and `from`, and then the space of the file's own profile. */
typedef enum space { LINEAR, SRGB, LAB, OWN } space;

/* The primaries of sRGB under each illuminant. For D50 they are adapted by Bradford's method, as in
 * ICC profiles. */
static const struct {
    double xyz_from_rgb[3][3], white[3];
} illuminants[] = {
    [HT_D50] = {{{0.4360413, 0.3851129, 0.1430458},
                 {0.2224845, 0.7169051, 0.0606104},
                 {0.0139202, 0.0970672, 0.7139126}},
                {0.9642000, 1.0000000, 0.8249000}},
    [HT_D65] = {{{0.412453, 0.357580, 0.180423},
                 {0.212671, 0.715160, 0.072169},
                 {0.019334, 0.119193, 0.950227}},
                {0.95047, 1, 1.08883}},
};

ht_image *ht_space_pass(ht_step *step, ht_pass pass)
{
    pass.source = ht_space_source;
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

/* ---- Passes ---- */

/* Marks a result, which may be NULL, as being in one of sRGB's own spaces. A profile that says
 * sRGB stays, since it is true again after a conversion back. */
static ht_image *mark(ht_image *result, ht_colour colour, bool linear)
{
    if (!result)
        return NULL;
    result->colour = colour;
    result->linear = linear;
    if (result->foreign_profile) {
        result->profile = NULL;
        result->profile_bytes = 0;
        result->foreign_profile = false;
    }
    return result;
}

/* Adds a pass whose result is gray if its input is, and else RGB. */
static ht_image *add_rgb_pass(ht_step *step, ht_pass pass, bool linear)
{
    const ht_image *image = pass.inputs[0];
    bool from_inks = image->colour == HT_CMYK;
    pass.flags |= from_inks ? HT_NEW_MEANING : HT_NEW_UNITS;
    pass.bands = from_inks ? image->bands - 1 : 0;
    ht_image *result = ht_space_pass(step, pass);
    if (result && from_inks)
        result->alpha = image->alpha >= 0 ? image->alpha - 1 : -1;
    return mark(result, image->colour == HT_GRAY ? HT_GRAY : HT_RGB, linear);
}

ht_image *ht_light_pass(ht_step *step, ht_pass pass)
{
    const ht_image *image = pass.inputs[0];
    if (image->colour == HT_GRAY && ht_is_too_coarse_for_light(image))
        pass.flags |= HT_WIDENS;
    return add_rgb_pass(step, pass, true);
}

static ht_pass transfer_pass(const char *name, const ht_image *image)
{
    return (ht_pass){.name = name,
                     .inputs = {image},
                     .defines = {ht_colours_define(image)},
                     .constants = {{"white", image->white}}};
}

static ht_image *linear_from_srgb(ht_step *step, const ht_image *image)
{
    double values[UINT8_MAX + 1];
    ht_pass pass = transfer_pass("decode", image);
    if (image->holds == HT_UINT8 && !image->premultiplied) {
        for (int i = 0; i <= UINT8_MAX; i++) {
            double v = i / image->white;
            values[i] = image->white * (v > 0.04045 ? pow((v + 0.055) / 1.055, 2.4) : v / 12.92);
        }
        pass.name = "tabled";
        pass.tables[0] = (ht_table){"values", HT_FLOAT64, UINT8_MAX + 1, values};
    }
    return ht_light_pass(step, pass);
}

/* The image may be NULL. What was widened to hold linear light gets its own type back. */
static ht_image *srgb_from_linear(ht_step *step, const ht_image *image)
{
    ht_image *result = image ? add_rgb_pass(step, transfer_pass("encode", image), false) : NULL;
    if (result && image->linear && ht_is_too_coarse_for_light(image))
        result->widened = false;
    return result;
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

/* The inverse of ht_light_from_xyz. */
static void xyz_from_light(ht_illuminant illuminant, double white, double matrix[3][3])
{
    for (int i = 0; i < 9; i++)
        matrix[i / 3][i % 3] = illuminants[illuminant].xyz_from_rgb[i / 3][i % 3] /
                               illuminants[illuminant].white[i / 3] / white;
}

void ht_light_from_xyz(ht_illuminant illuminant, double white, double matrix[3][3])
{
    double forward[3][3];
    xyz_from_light(illuminant, white, forward);
    ht_invert((const double(*)[3])forward, matrix);
}

static ht_image *lab_from_linear(ht_step *step, const ht_image *image, ht_illuminant illuminant,
                                 ht_type type)
{
    double matrix[3][3];
    xyz_from_light(illuminant, image->white, matrix);
    ht_pass pass = lab_pass("to_lab", image, type, ht_type_span(type).high, matrix);
    pass.flags |= HT_ALL_BANDS;
    /* Integer Lab fills its type, also if the input has 12 bits of 16. */
    pass.type = type == image->type && type >= HT_FLOAT16 ? 0 : type;
    return mark(ht_space_pass(step, pass), HT_LAB, false);
}

static ht_image *linear_from_lab(ht_step *step, const ht_image *image, ht_illuminant illuminant,
                                 bool clip)
{
    double matrix[3][3];
    ht_light_from_xyz(illuminant, image->white, matrix);
    ht_pass pass = lab_pass("from_lab", image, image->type, image->white, matrix);
    pass.defines[0] = (ht_named){"CLIP", clip};
    return mark(ht_space_pass(step, pass), HT_RGB, true);
}

/* ---- For other filters ---- */

/* The same as ht_as_srgb, but as if the image had no profile. */
static const ht_image *as_plain_srgb(ht_step *step, const ht_image *image)
{
    switch (image->colour) {
    case HT_PALETTE:
        return step->refuse(step, NULL,
                            "its input holds a palette's indices; set palette = rgb in [source]");
    case HT_CMYK: return add_rgb_pass(step, transfer_pass("from_cmyk", image), false);
    case HT_LAB: return srgb_from_linear(step, linear_from_lab(step, image, HT_D50, true));
    default: return image;
    }
}

const ht_image *ht_as_srgb(ht_step *step, const ht_image *image)
{
    return ht_has_own_colours(image) ? srgb_from_linear(step, ht_apply_profile(step, image, true))
                                     : as_plain_srgb(step, image);
}

const ht_image *ht_as_rgb(ht_step *step, const ht_image *image)
{
    return image->colour == HT_RGB || image->colour == HT_GRAY ? image : ht_as_srgb(step, image);
}

bool ht_check_colours(ht_step *step, const ht_image *image)
{
    if (image->colour != HT_GRAY || (ht_data_bands(image) == 3 && ht_data_band(image, 2) == 2))
        return true;
    return step->refuse(step, NULL,
                        "it needs red, green and blue, and its input has %d band%s; choose three "
                        "with bands",
                        image->bands, image->bands > 1 ? "s" : "");
}

const ht_image *ht_need_rgb(ht_step *step, const ht_image *image)
{
    return ht_check_colours(step, image) ? ht_as_srgb(step, image) : NULL;
}

/* ---- The filter ---- */

static space source_space(ht_step *step, space to)
{
    const ht_image *image = step->inputs[0];
    const ht_arg *from = step->arg(step, "from");
    bool heeds_profile = step->arg(step, "profile")->number && image->profile;
    if (image->colour == HT_LAB)
        return LAB;
    if (from->given && from->number != SRGB && image->colour != HT_CMYK)
        return (space)from->number;
    if (heeds_profile && ht_has_own_colours(image))
        return OWN;
    if (from->given || image->colour == HT_CMYK)
        return SRGB;
    bool is_picture = heeds_profile || step->arg(step, "expose")->number;
    return image->linear || (to == SRGB && !is_picture) ? LINEAR : SRGB;
}

static const ht_image *as_linear(ht_step *step, const ht_image *image, space from, space to)
{
    ht_illuminant illuminant = (ht_illuminant)step->arg(step, "illuminant")->number;
    switch (from) {
    case OWN: return ht_apply_profile(step, image, to != LAB);
    case LAB: return linear_from_lab(step, image, illuminant, to != LAB);
    case SRGB: return linear_from_srgb(step, image);
    default: return image;
    }
}

/* Floats of a high dynamic range are linear light, unless a profile says otherwise. */
static const ht_image *as_exposed(ht_step *step, const ht_image *image, space from, space to)
{
    bool is_hdr = false;
    image = ht_find_white(step, image, &is_hdr);
    if (is_hdr && from == SRGB && !step->inputs[0]->profile)
        from = LINEAR;
    image = image ? as_linear(step, image, from, to) : NULL;
    return image && is_hdr ? ht_tone_map(step, image) : image;
}

/* The same samples, which later steps and the output take for sRGB. */
static const ht_image *without_profile(ht_step *step, const ht_image *image)
{
    ht_pass copy = {.source = "return in(0, 0);",
                    .policy = HT_OWN,
                    .flags = HT_LANES | HT_SELECTS,
                    .inputs = {image}};
    return mark(step->pass(step, &copy), image->colour, image->linear);
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    space to = (space)step->arg(step, "to")->number, from = source_space(step, to);
    bool as_floats = step->arg(step, "float")->number;
    bool exposes = step->arg(step, "expose")->number && from != LAB && ht_needs_exposure(image);
    if (as_floats && to != LAB)
        return step->refuse(step, "float", "float goes with to = lab; set type in [output]");
    if ((from == LAB || to == LAB) && !ht_check_colours(step, image))
        return NULL;
    if (from != OWN && image->colour != HT_LAB)
        image = as_plain_srgb(step, image);
    if (image && image->foreign_profile && !step->arg(step, "profile")->number)
        image = without_profile(step, image);
    if (!image || (from == to && !as_floats && !exposes))
        return image;
    image = exposes ? as_exposed(step, image, from, to) : as_linear(step, image, from, to);
    if (!image || to == LINEAR)
        return image;
    if (to == SRGB)
        return srgb_from_linear(step, image);
    return lab_from_linear(step, image, (ht_illuminant)step->arg(step, "illuminant")->number,
                           as_floats ? HT_FLOAT32 : image->type);
}

static const ht_param params[] = {
    {.name = "to", .kind = HT_CHOICE, .choices = "linear, srgb, lab", .help = "the result's space"},
    {.name = "from",
     .kind = HT_CHOICE,
     .optional = true,
     .choices = "linear, srgb, lab",
     .help = "the space of an input that is not marked as Lab or CMYK; a profile outranks srgb. "
             "Default: the profile's, else srgb, or linear with to = srgb"},
    {.name = "float",
     .kind = HT_FLAG,
     .preset = "no",
     .help = "makes Lab float32, in its own units, whatever the input's type"},
    {.name = "profile",
     .kind = HT_FLAG,
     .preset = "yes",
     .help = "converts by the file's ICC profile; with no, the profile is dropped"},
    {.name = "illuminant",
     .kind = HT_CHOICE,
     .preset = "d50",
     .choices = "d50, d65",
     .help = "Lab's white: d50 as in TIFF and Photoshop, d65 as in scikit-image and libvips"},
    {.name = "expose",
     .kind = HT_FLAG,
     .preset = "no",
     .help = "finds a photograph's white from its samples, unless [source] gives one"},
    {0},
};

const ht_filter ht_colorspace_filter = {
    .name = "colorspace",
    .summary = "Convert colours to sRGB, linear light or CIE Lab",
    .help =
        "An ICC profile for RGB, gray or CMYK is applied as Little CMS does with the perceptual "
        "intent. Without one, CMYK becomes `(1 - C)(1 - K)`. Colours from Lab, and integers from a "
        "profile, are clipped to sRGB. Linear light keeps the input's white; gray of under 15 bits "
        "is widened to floats until it is converted back.\n\n"
        "Lab has the input's type, so set `float=yes` to measure it. In floats, L runs from 0 to "
        "100. In integers, L runs from 0 to white, and a and b from -128 to 128 over the type's "
        "range, so that neutral is 128 in uint8.\n\n"
        "With `expose`, integers get the least of 8, 10, 12, 14, 16 and 24 bits that holds them, "
        "and floats a white of 1, 255, 4095 or 65535. Floats that fit none are taken for HDR: "
        "their median becomes middle gray, and Reinhard's curve brings the highlights into range.",
    .params = params,
    .build = build,
};
