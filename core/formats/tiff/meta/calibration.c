/* A straight line becomes a scale and an offset. Any other of ImageJ's functions is evaluated once
 * for every possible sample, and becomes a table. */
#include "formats/tiff/meta/calibration.h"

#include <math.h>

#include "base/type.h"
#include "formats/tiff/meta/descriptions.h"
#include "text/units.h"

/* ---- Voxels ---- */

#define INCH 0.0254
/* Programs fill in 72, 96 or 300 dpi when they know nothing. No default is as fine as this. */
#define COARSEST_REAL_STEP (INCH / 1000)

/* Returns 0 if the resolution tags have no unit. */
static double resolution_unit_metres(const ht_tiff_tags *tags)
{
    double unit = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_RESOLUTIONUNIT), 0, RESUNIT_INCH);
    return unit == RESUNIT_INCH ? INCH : unit == RESUNIT_CENTIMETER ? 0.01 : 0;
}

static double step_from_resolution(const ht_tiff_tags *tags, int axis)
{
    double step = resolution_unit_metres(tags) /
                  ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION + axis), 0, 0);
    return step > 0 && step < COARSEST_REAL_STEP ? step : 0;
}

static void find_print_size(const ht_tiff_tags *tags, double metres[2])
{
    double across = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_XRESOLUTION), 0, 0);
    double down = ht_tiff_number(ht_tiff_find(tags, TIFFTAG_YRESOLUTION), 0, across);
    if (!(across > 0 && down > 0))
        return;
    metres[0] = resolution_unit_metres(tags) / across;
    metres[1] = resolution_unit_metres(tags) / down;
}

void ht_tiff_find_pixel_size(const ht_tiff_metadata *metadata, ht_input *input)
{
    ht_image *image = &input->image;
    const double coarser[] = {(double)input->full_width / (double)image->width,
                              (double)input->full_height / (double)image->height, 1};
    find_print_size(&metadata->tags, input->print_metres);
    for (int axis = 0; axis < 3; axis++) {
        double metres = ht_unit_metres(metadata->spacing_units[axis]);
        double step = metadata->spacing[axis] * metres;
        /* ImageJ takes a default resolution for a calibration in inches, and saves it as one. */
        if (metres == INCH && step >= COARSEST_REAL_STEP)
            step = 0;
        if (metadata->spacing[axis] == 0 && axis < 2)
            step = step_from_resolution(&metadata->tags, axis);
        image->voxel[axis] = isnormal(step) ? step * coarser[axis] : 0;
    }
}

/* ---- ImageJ's functions ---- */

/* ImageJ's functions, by the number in the description's `cf`. */
enum {
    LINE,
    QUADRATIC,
    CUBIC,
    QUARTIC,
    EXPONENTIAL,
    POWER,
    LOGARITHM,
    RODBARD,
    GAMMA_VARIATE,
    SHIFTED_LOGARITHM,
    INVERSE_RODBARD,
    DECAY,
    GAUSSIAN,
    RECOVERY,
    OPTICAL_DENSITY = 21
};

enum { COEFFICIENTS = 5 };

static double evaluate(int function, const double *coefficients, double x)
{
    double a = coefficients[0], b = coefficients[1], c = coefficients[2], d = coefficients[3];
    switch (function) {
    case EXPONENTIAL: return a * exp(b * x);
    case POWER: return a * pow(x, b);
    case LOGARITHM: return x == 0 ? -1000 * a : a * log(b * x);
    case RODBARD: return d + (a - d) / (1 + pow(x / c, b));
    case GAMMA_VARIATE: return x <= a ? 0 : b * pow(x - a, c) * exp((a - x) / d);
    case SHIFTED_LOGARITHM: return x <= c ? NAN : a + b * log(x - c);
    case INVERSE_RODBARD: return x < a || x >= d ? 0 : c * pow((x - a) / (d - x), 1 / b);
    case DECAY: return a * exp(-b * x) + c;
    case GAUSSIAN: return a + (b - a) * exp(-(x - c) * (x - c) / (2 * d * d));
    case RECOVERY: return a * (1 - exp(-b * x)) + c;
    case OPTICAL_DENSITY: return log10(UINT8_MAX / fmax(x, 0.5));
    default: break;
    }
    double sum = 0;
    for (int power = function - LINE + 1; power >= 0; power--)
        sum = sum * x + coefficients[power];
    return sum;
}

double ht_tiff_imagej_shift(ht_type type)
{
    return type == HT_INT16 ? -INT16_MIN : type == HT_UINT8 || type == HT_UINT16 ? 0 : NAN;
}

/* ImageJ calls an image with a gray LUT that darkens inverted, and measures density from white. */
static bool has_inverted_lut(const ht_tiff_metadata *metadata)
{
    const uint16_t *map = metadata->colour_map;
    return map ? map[0] > map[UINT8_MAX] : metadata->photometric == PHOTOMETRIC_MINISWHITE;
}

static float *tabulate(int function, const double *coefficients, bool clips, bool mirrored,
                       int count)
{
    float *curve = g_new(float, count);
    for (int sample = 0; sample < count; sample++) {
        double value = evaluate(function, coefficients, mirrored ? count - 1 - sample : sample);
        curve[sample] = (float)(clips && value < 0 ? 0 : value);
    }
    return curve;
}

/* Returns how many coefficients the description has, up to the first that is no number. */
static int read_coefficients(const char *description, double *coefficients)
{
    for (int i = 0; i < COEFFICIENTS; i++) {
        g_autofree char *text = ht_tiff_imagej_value(description, (char[]){'c', "01234"[i], '\0'});
        double value = text ? g_ascii_strtod(text, NULL) : NAN;
        if (!isfinite(value))
            return i;
        coefficients[i] = value;
    }
    return COEFFICIENTS;
}

bool ht_tiff_find_calibration(ht_tiff_file *file, const ht_tiff_metadata *metadata, ht_image *image,
                              GError **error)
{
    double shift = ht_tiff_imagej_shift(image->type), coefficients[COEFFICIENTS] = {0};
    if (!ht_tiff_is_imagej(metadata->description) || isnan(shift) || image->colour == HT_RGB)
        return true;
    g_autofree char *number = ht_tiff_imagej_value(metadata->description, "cf");
    g_autofree char *clip = ht_tiff_imagej_value(metadata->description, "zeroclip");
    int64_t function = number ? g_ascii_strtoll(number, NULL, 10) : LINE;
    bool clips = g_strcmp0(clip, "true") == 0;
    bool is_density = function == OPTICAL_DENSITY && image->type == HT_UINT8;
    if (!is_density && (function < LINE || function > RECOVERY ||
                        read_coefficients(metadata->description, coefficients) < 2))
        return true;

    ht_units units = {.scale = 1, .integers_only = true};
    int count = 1 << 8 * ht_facts(image->type)->bytes;
    double lowest = coefficients[0] + fmin(coefficients[1] * (count - 1), 0);
    if (function == LINE && coefficients[1] != 0 && (!clips || lowest >= 0)) {
        units.scale = coefficients[1];
        units.offset = coefficients[0] + coefficients[1] * shift;
    } else if (shift != 0) {
        return ht_fail(error, HT_REFUSED,
                       "a calibration curve cannot be applied to signed samples; save the file "
                       "again in ImageJ, which makes them unsigned");
    } else {
        units.curve_count = count;
        units.curve =
            ht_tiff_file_keep(file, tabulate((int)function, coefficients, clips,
                                             is_density && has_inverted_lut(metadata), count));
    }
    ht_units *all = ht_tiff_file_keep(file, g_new(ht_units, image->bands));
    for (int band = 0; band < image->bands; band++)
        all[band] = units;
    image->units = all;
    return true;
}
