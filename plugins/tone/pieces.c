/* curve and reclassify: functions that are given piece by piece. */
#include <math.h>
#include <stdlib.h>

#include "point.h"
#include "tone.h"

enum { MAX_PIECES = 1 << 16, LEAST_LEVELS = 16 };
enum { KEEP, NODATA, ZERO };

/* Columns of a list parameter, sorted by the first. */
typedef struct pieces {
    int count;
    double *starts, *ends, *values, *slopes;
    int others;
} pieces;

static int compare_first(const void *a, const void *b)
{
    const double *left = a, *right = b;
    return left[0] != right[0] ? (left[0] > right[0]) - (left[0] < right[0])
                               : (left[1] > right[1]) - (left[1] < right[1]);
}

static bool read_pieces(ht_step *step, const char *param, int columns, const char *form, pieces *to)
{
    const ht_arg *list = step->arg(step, param);
    if (list->count % columns || (list->rows > 1 && list->columns % columns))
        return step->refuse(step, param, "%s needs %d numbers for each entry: %s", param, columns,
                            form);
    int64_t count = list->count / columns;
    if (count > MAX_PIECES)
        return step->refuse(step, param, "%s has too many entries; the limit is %d", param,
                            MAX_PIECES);
    double *rows = step->allocate(step, list->count + 4 * count, sizeof *rows);
    if (!rows)
        return false;
    for (int64_t i = 0; i < list->count; i++)
        rows[i] = list->numbers[i];
    qsort(rows, count, columns * sizeof *rows, compare_first);
    double *rest = rows + list->count;
    *to = (pieces){(int)count, rest, rest + count, rest + 2 * count, rest + 3 * count, KEEP};
    for (int64_t i = 0; i < count; i++) {
        to->starts[i] = rows[i * columns];
        to->ends[i] = rows[i * columns + columns - 2];
        to->values[i] = rows[i * columns + columns - 1];
    }
    return true;
}

/* The last piece that starts at or below the sample, or else the first. */
static int find_piece(const pieces *all, double sample)
{
    int piece = 0;
    for (int stride = MAX_PIECES / 2; stride; stride /= 2)
        if (piece + stride < all->count && sample >= all->starts[piece + stride])
            piece += stride;
    return piece;
}

static ht_pass search_pass(const char *name, const pieces *all)
{
    return (ht_pass){.name = name,
                     .constants = {{"count", all->count}},
                     .defines = {{"KEEP", all->others == KEEP}, {"ZERO", all->others == ZERO}},
                     .tables = {{"starts", HT_FLOAT64, all->count, all->starts},
                                {"ends", HT_FLOAT64, all->count, all->ends},
                                {"values", HT_FLOAT64, all->count, all->values},
                                {"slopes", HT_FLOAT64, all->count, all->slopes}}};
}

/* ---- curve ---- */

static double on_curve(double sample, const void *data)
{
    const pieces *all = data;
    int piece = find_piece(all, sample);
    return all->values[piece] + fmax(sample - all->starts[piece], 0) * all->slopes[piece];
}

/* Whether the type would clip the curve, or round most of it away, as it would one from 0 to 1. */
static bool curve_fits(const pieces *all, ht_type type)
{
    ht_span span = ht_span_of(all->values[0]);
    bool has_fractions = false;
    for (int i = 0; i < all->count; i++) {
        span = ht_span_union(span, ht_span_of(all->values[i]));
        has_fractions |= all->slopes[i] != floor(all->slopes[i]) || !span.integers;
    }
    span.integers = !has_fractions || span.high - span.low >= LEAST_LEVELS;
    return ht_span_fits(span, type);
}

static const ht_image *build_curve(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    pieces all = {0};
    if (!read_pieces(step, "points", 2, "IN OUT", &all))
        return NULL;
    if (all.count < 2)
        return step->refuse(step, "points", "a curve needs two points or more, as in 0 0, 255 128");
    for (int i = 0; i + 1 < all.count; i++) {
        if (all.starts[i] == all.starts[i + 1])
            return step->refuse(step, "points",
                                "two points have the same input value; move one, or use "
                                "reclassify for a jump");
        all.slopes[i] = (all.values[i + 1] - all.values[i]) / (all.starts[i + 1] - all.starts[i]);
    }
    ht_pass pass = search_pass("curve", &all);
    bool fits = curve_fits(&all, step->inputs[0]->type);
    pass.flags = HT_NEW_UNITS | (fits ? 0 : HT_WIDENS);
    ht_tabulate(step, &pass, on_curve, &all);
    return (fits ? ht_tone_fitted_pass : ht_tone_pass)(step, pass);
}

static const ht_param curve_params[] = {
    {.name = "points",
     .kind = HT_LIST,
     .pairs = true,
     .help = "pairs IN OUT in the image's units, as 0 0, 64 128, 255 255"},
    {0},
};

const ht_filter ht_curve_filter = {
    .name = "curve",
    .summary = "A tone curve of straight lines between points",
    .help =
        "The curve is level before the first point and after the last, as in NumPy's `interp`. The "
        "points may come in any order. If the type cannot hold the curve, or would leave it fewer "
        "than 16 levels, the result is widened to floats, unless it is a colour picture.",
    .params = curve_params,
    .build = build_curve,
};

/* ---- reclassify ---- */

static double class_of(double sample, const void *data)
{
    const pieces *all = data;
    int piece = find_piece(all, sample);
    if (sample >= all->starts[piece] && sample <= all->ends[piece])
        return all->values[piece];
    return all->others == KEEP ? sample : all->others == ZERO ? 0 : NAN;
}

static bool check_ranges(ht_step *step, const pieces *all)
{
    for (int i = 0; i < all->count; i++) {
        if (all->starts[i] > all->ends[i])
            return step->refuse(step, "ranges",
                                "a range ends below its start; write LOW HIGH VALUE");
        if (i && (all->starts[i] < all->ends[i - 1] || all->starts[i] == all->starts[i - 1]))
            return step->refuse(step, "ranges",
                                "the two ranges that are number %d and %d from the lowest overlap; "
                                "start each where the last ends, or above",
                                i, i + 1);
    }
    return true;
}

/* Whether some sample can lie in no range. */
static bool has_gaps(const pieces *all, ht_span samples)
{
    double reached = samples.low;
    for (int i = 0; i < all->count; i++) {
        if (all->starts[i] > reached)
            return true;
        reached = fmax(reached, samples.integers ? floor(all->ends[i]) + 1 : all->ends[i]);
    }
    return reached < samples.high + samples.integers;
}

/* Two values make a mask, which may be blurred. More are classes, which may not. */
static bool has_three_values(const pieces *all)
{
    double first = all->others == ZERO ? 0 : all->values[0], second = first;
    for (int i = 0; i < all->count; i++) {
        if (second != first && all->values[i] != first && all->values[i] != second)
            return true;
        second = all->values[i] != first ? all->values[i] : second;
    }
    return false;
}

/* The input's type if it holds the span, and else the least that does. */
static ht_type type_for(ht_span span, ht_type type)
{
    if (ht_span_fits(span, type) && (type != HT_FLOAT16 || span.high - span.low <= 0x1p11))
        return type;
    for (ht_type wider = HT_UINT8; wider <= HT_INT32; wider++)
        if (ht_span_fits(span, wider))
            return wider;
    return span.integers || !ht_span_fits(span, HT_FLOAT32) ? HT_FLOAT64 : ht_float_type(type);
}

static const ht_image *build_reclassify(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION);
    const ht_image *image = step->inputs[0];
    pieces all = {0};
    if (!read_pieces(step, "ranges", 3, "LOW HIGH VALUE", &all) || !check_ranges(step, &all))
        return NULL;
    all.others = (int)step->arg(step, "others")->number;
    bool keeps = all.others == KEEP && has_gaps(&all, ht_type_span(image->holds));
    ht_span classes = ht_span_of(0);
    bool takes_nodata = all.others == ZERO && image->nodata == 0;
    for (int i = 0; i < all.count; i++) {
        classes = ht_span_union(classes, ht_span_of(all.values[i]));
        takes_nodata |= all.values[i] == image->nodata;
    }
    ht_type type =
        type_for(keeps ? ht_span_union(classes, ht_nominal_span(image)) : classes, image->type);
    ht_pass pass = search_pass("reclassify", &all);
    pass.flags = HT_NEW_MEANING | (all.others == NODATA ? HT_MAKES_INVALID : 0) |
                 (keeps ? HT_SAME_UNIT : 0) | (keeps && image->widened ? HT_WIDENS : 0);
    pass.type = type == image->type ? 0 : type;
    pass.holds =
        ht_span_holder(keeps ? ht_span_union(classes, ht_type_span(image->holds)) : classes);
    if (classes.integers && fmax(classes.high, -classes.low) > 0x1p24)
        pass.holds = HT_FLOAT64;
    ht_tabulate(step, &pass, class_of, &all);
    ht_image *result = (keeps ? ht_tone_pass : ht_tone_fitted_pass)(step, pass);
    if (result) {
        result->categorical = true;
        result->classes = keeps ? image->classes : has_three_values(&all);
        result->has_nodata = image->has_nodata && !takes_nodata;
    }
    return result;
}

static const ht_param reclassify_params[] = {
    {.name = "ranges",
     .kind = HT_LIST,
     .min = -INFINITY,
     .max = INFINITY,
     .help = "triples LOW HIGH VALUE in the image's units, as 0 100 1, 100 inf 2"},
    {.name = "others",
     .kind = HT_CHOICE,
     .preset = "keep",
     .choices = "keep, nodata, zero",
     .help = "what becomes of samples in no range"},
    {0},
};

const ht_filter ht_reclassify_filter = {
    .name = "reclassify",
    .summary = "Give each range of values a class",
    .help = "A range includes both its ends, but where two ranges meet, the value belongs to the "
            "upper one. The nodata value stays, unless a class takes it. The result has the "
            "input's type if that holds every class, and else the least that does.",
    .params = reclassify_params,
    .build = build_reclassify,
};
