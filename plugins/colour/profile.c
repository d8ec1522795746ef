/* Applies an ICC profile on the device. Little CMS reads it: three curves and a matrix are applied
 * as they are, and any other kind is sampled into a lookup table. The intent is perceptual. */
#include <lcms2.h>
#include <math.h>
#include <string.h>

#include "space.h"

/* A curve is interpolated between this many steps, which fall on all values of 8 bits. */
enum { CURVE_STEPS = 16 * 255, CURVE_SIZE = CURVE_STEPS + 1 };
/* A table's nodes along each axis. Those of RGB lie at squares, since the samples may be linear. */
enum { RGB_NODES = 49, CMYK_NODES = 17 };

bool ht_has_own_colours(const ht_image *image)
{
    enum { SPACE_AT = 16, MAGIC_AT = 36, HEADER = 128 };
    if (!image->foreign_profile || image->colour == HT_LAB || image->colour == HT_PALETTE)
        return false;
    /* As in any viewer, a profile for another colour model does not count. A damaged one does. */
    const char *header = image->profile;
    const char *space = image->colour == HT_RGB    ? "RGB "
                        : image->colour == HT_CMYK ? "CMYK"
                                                   : "GRAY";
    return image->profile_bytes < HEADER || memcmp(header + MAGIC_AT, "acsp", 4) != 0 ||
           memcmp(header + SPACE_AT, space, 4) == 0;
}

static ht_image *refuse_profile(ht_step *step)
{
    return step->refuse(step, NULL,
                        "the file's colour profile is damaged; put `colorspace to=srgb from=srgb "
                        "profile=no` first, or add profile = no to such a step");
}

/* Converts `count` colours of the profile's space, with samples from 0 to 1, or to 100 for inks. */
static cmsCIELab *to_lab(ht_step *step, cmsHPROFILE profile, bool for_srgb, const double *samples,
                         int count)
{
    cmsCIELab *colours = step->allocate(step, count, sizeof *colours);
    if (!colours)
        return NULL;
    cmsColorSpaceSignature space = cmsGetColorSpace(profile);
    cmsUInt32Number format = space == cmsSigCmykData  ? TYPE_CMYK_DBL
                             : space == cmsSigRgbData ? TYPE_RGB_DBL
                                                      : TYPE_GRAY_DBL;
    cmsHPROFILE lab = cmsCreateLab2Profile(NULL);
    cmsHTRANSFORM transform =
        cmsCreateTransform(profile, format, lab, TYPE_Lab_DBL, INTENT_PERCEPTUAL,
                           cmsFLAGS_NOOPTIMIZE | (for_srgb ? cmsFLAGS_BLACKPOINTCOMPENSATION : 0));
    cmsCloseProfile(lab);
    if (!transform) {
        refuse_profile(step);
        return NULL;
    }
    cmsDoTransform(transform, samples, colours, (cmsUInt32Number)count);
    cmsDeleteTransform(transform);
    return colours;
}

/* Floats keep the colours that sRGB cannot show, as values outside 0 to white. */
static ht_named clip_define(const ht_image *image, bool for_srgb)
{
    return (ht_named){"CLIP", for_srgb && image->type < HT_FLOAT16};
}

/* ---- Curves, and a matrix ---- */

/* Above white, a curve goes on as the power that fits its last tenth. */
static ht_image *add_curves(ht_step *step, const ht_image *image, const double *curves, int count)
{
    double powers[3];
    for (ptrdiff_t i = 0; i < count; i++) {
        const double *top = &curves[i * CURVE_SIZE + CURVE_STEPS];
        double power = log(top[-CURVE_STEPS / 10] / *top) / log(0.9);
        powers[i] = isfinite(power) ? power : 1;
    }
    return ht_light_pass(
        step,
        (ht_pass){.name = "curves",
                  .inputs = {image},
                  .defines = {ht_colours_define(image), {"CURVES", count}, {"STEPS", CURVE_STEPS}},
                  .constants = {{"white", image->white}},
                  .tables = {{"curves", HT_FLOAT64, (int64_t)count * CURVE_SIZE, curves},
                             {"powers", HT_FLOAT64, count, powers}}});
}

static ht_image *apply_gray(ht_step *step, const ht_image *image, cmsHPROFILE profile)
{
    double *curve = step->allocate(step, CURVE_SIZE, sizeof *curve);
    for (int i = 0; curve && i < CURVE_SIZE; i++)
        curve[i] = (double)i / CURVE_STEPS;
    const cmsCIELab *colours = curve ? to_lab(step, profile, true, curve, CURVE_SIZE) : NULL;
    if (!colours)
        return NULL;
    for (int i = 0; i < CURVE_SIZE; i++) {
        cmsCIEXYZ light;
        cmsLab2XYZ(NULL, &light, &colours[i]);
        curve[i] = light.Y;
    }
    return add_curves(step, image, curve, 1);
}

typedef struct shaper {
    const cmsToneCurve *curves[3];
    const cmsCIEXYZ *primaries[3];
} shaper;

/* False unless curves and a matrix are all that there is to the profile. A black that is not 0
 * would need compensating. */
static bool read_shaper(cmsHPROFILE profile, shaper *into)
{
    static const cmsTagSignature tags[3][2] = {{cmsSigRedTRCTag, cmsSigRedColorantTag},
                                               {cmsSigGreenTRCTag, cmsSigGreenColorantTag},
                                               {cmsSigBlueTRCTag, cmsSigBlueColorantTag}};
    if (cmsIsTag(profile, cmsSigAToB0Tag) || cmsIsTag(profile, cmsSigDToB0Tag))
        return false;
    for (int i = 0; i < 3; i++) {
        into->curves[i] = cmsReadTag(profile, tags[i][0]);
        into->primaries[i] = cmsReadTag(profile, tags[i][1]);
        if (!into->curves[i] || !into->primaries[i] ||
            cmsEvalToneCurveFloat(into->curves[i], 0) != 0)
            return false;
    }
    return true;
}

static ht_image *apply_shaper(ht_step *step, const ht_image *image, const shaper *of, bool for_srgb)
{
    double *curves = step->allocate(step, 3, CURVE_SIZE * sizeof *curves);
    if (!curves)
        return NULL;
    for (int i = 0; i < 3 * CURVE_SIZE; i++)
        curves[i] = cmsEvalToneCurveFloat(of->curves[i / CURVE_SIZE],
                                          (float)(i % CURVE_SIZE) / CURVE_STEPS);
    double from_xyz[3][3], matrix[3][3];
    ht_light_from_xyz(HT_D50, 1, from_xyz);
    for (int i = 0; i < 9; i++) {
        const double *row = from_xyz[i / 3];
        const cmsCIEXYZ *primary = of->primaries[i % 3];
        matrix[i / 3][i % 3] =
            row[0] * primary->X / cmsD50X + row[1] * primary->Y + row[2] * primary->Z / cmsD50Z;
    }
    const ht_image *light = add_curves(step, image, curves, 3);
    return light ? ht_light_pass(step, (ht_pass){.name = "primaries",
                                                 .inputs = {light},
                                                 .defines = {clip_define(image, for_srgb)},
                                                 .constants = {{"white", image->white}},
                                                 .tables = {{"matrix", HT_FLOAT64, 9, matrix}}})
                 : NULL;
}

/* ---- A lookup table ---- */

/* The samples of each node. The first axis runs fastest. */
static double *list_nodes(ht_step *step, int axes, int nodes, int count)
{
    double *samples = step->allocate(step, count, axes * sizeof *samples), *next = samples;
    for (int i = 0; samples && i < count; i++)
        for (int axis = 0, rest = i; axis < axes; axis++, rest /= nodes) {
            double fraction = (double)(rest % nodes) / (nodes - 1);
            *next++ = axes == 4 ? 100 * fraction : fraction * fraction;
        }
    return samples;
}

/* The table holds the cube roots of X, Y and Z that Lab is made from. Like Lab, they change evenly
 * from node to node, and have no kink at the edge of sRGB. */
static ht_image *apply_table(ht_step *step, const ht_image *image, cmsHPROFILE profile,
                             bool for_srgb)
{
    int axes = image->colour == HT_CMYK ? 4 : 3, nodes = axes == 4 ? CMYK_NODES : RGB_NODES;
    int count = (int)pow(nodes, axes);
    const double *samples = list_nodes(step, axes, nodes, count);
    const cmsCIELab *colours = samples ? to_lab(step, profile, for_srgb, samples, count) : NULL;
    float(*roots)[3] = colours ? step->allocate(step, count, sizeof *roots) : NULL;
    if (!roots)
        return NULL;
    for (int i = 0; i < count; i++) {
        double of_y = (colours[i].L + 16) / 116;
        roots[i][0] = (float)(of_y + colours[i].a / 500);
        roots[i][1] = (float)of_y;
        roots[i][2] = (float)(of_y - colours[i].b / 200);
    }
    double matrix[3][3];
    ht_light_from_xyz(HT_D50, image->white, matrix);
    return ht_light_pass(
        step, (ht_pass){.name = "table",
                        .flags = HT_ALL_BANDS,
                        .inputs = {image},
                        .defines = {{"AXES", axes}, {"NODES", nodes}, clip_define(image, for_srgb)},
                        .constants = {{"white", image->white}},
                        .tables = {{"roots", HT_FLOAT32, 3 * (int64_t)count, roots},
                                   {"matrix", HT_FLOAT64, 9, matrix}}});
}

ht_image *ht_apply_profile(ht_step *step, const ht_image *image, bool for_srgb)
{
    cmsHPROFILE profile =
        cmsOpenProfileFromMem(image->profile, (cmsUInt32Number)image->profile_bytes);
    if (!profile)
        return refuse_profile(step);
    shaper parts;
    ht_image *result = image->colour == HT_GRAY ? apply_gray(step, image, profile)
                       : image->colour == HT_RGB && read_shaper(profile, &parts)
                           ? apply_shaper(step, image, &parts, for_srgb)
                           : apply_table(step, image, profile, for_srgb);
    cmsCloseProfile(profile);
    return result;
}
