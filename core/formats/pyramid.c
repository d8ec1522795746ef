/* Plain 8-bit and 16-bit images are averaged in integers. Anything with nodata, a mask, straight
 * alpha or another type is averaged in doubles, with a weight for each pixel. */
#include "formats/pyramid.h"

#include <math.h>
#include <string.h>

#include "base/type.h"

/* Inlined with a constant type, so that the common types pay for no dispatch. */
#define SPECIALISED static inline __attribute__((always_inline))

/* The four pixels under one of the next level. Past the image's edge they repeat the last. */
typedef struct square {
    const uint8_t *at[4];
} square;

static inline uint8_t *pixel_at(const ht_view *view, int64_t x, int64_t y)
{
    return (uint8_t *)view->data + x * view->stride[HT_X] + y * view->stride[HT_Y];
}

static inline square square_under(const ht_view *view, int64_t x, int64_t y)
{
    const uint8_t *first = pixel_at(view, 2 * x, 2 * y);
    int64_t right = 2 * x + 1 < ht_extent(&view->region, HT_X) ? view->stride[HT_X] : 0;
    int64_t down = 2 * y + 1 < ht_extent(&view->region, HT_Y) ? view->stride[HT_Y] : 0;
    return (square){{first, first + right, first + down, first + down + right}};
}

static void pick(const ht_view *to, const ht_view *from)
{
    ht_view sparse = *from;
    sparse.region = to->region;
    sparse.stride[HT_X] *= 2;
    sparse.stride[HT_Y] *= 2;
    ht_view_copy(to, &sparse);
}

SPECIALISED unsigned load_small(ht_type type, const uint8_t *at)
{
    uint16_t word = *at;
    if (type == HT_UINT16)
        memcpy(&word, at, sizeof word);
    return word;
}

SPECIALISED void store_small(ht_type type, uint8_t *at, uint16_t word)
{
    if (type == HT_UINT16)
        memcpy(at, &word, sizeof word);
    else
        *at = word;
}

/* Halves round to even. */
static inline unsigned quarter_of(unsigned sum)
{
    return (sum + 1 + (sum >> 2 & 1)) >> 2;
}

/* Does the start of a row of one band, in runs of a constant length that the compiler turns into
 * vector instructions. Returns how many pixels that was. */
SPECIALISED int64_t average_runs(ht_type type, const ht_view *to, const ht_view *from, int64_t y)
{
    enum { RUN = 16 };
    const int64_t bytes = type == HT_UINT16 ? 2 : 1;
    if (ht_extent(&to->region, HT_BAND) > 1 || to->stride[HT_X] != bytes ||
        from->stride[HT_X] != bytes)
        return 0;
    const square under = square_under(from, 0, y);
    const uint8_t *upper = under.at[0], *lower = under.at[2];
    const int64_t count = ht_extent(&from->region, HT_X) / 2 / RUN * RUN;
    for (int64_t x = 0; x < count; x += RUN) {
        uint8_t run[RUN * sizeof(uint16_t)];
        for (int64_t k = 0; k < RUN; k++) {
            const int64_t at = 2 * (x + k) * bytes;
            store_small(
                type, run + k * bytes,
                quarter_of(load_small(type, upper + at) + load_small(type, upper + at + bytes) +
                           load_small(type, lower + at) + load_small(type, lower + at + bytes)));
        }
        memcpy(pixel_at(to, x, y), run, RUN * bytes);
    }
    return count;
}

/* For uint8 and uint16 where every sample counts alike. */
SPECIALISED void average_small(ht_type type, ht_view to, ht_view from)
{
    for (int64_t y = 0; y < ht_extent(&to.region, HT_Y); y++)
        for (int64_t x = average_runs(type, &to, &from, y); x < ht_extent(&to.region, HT_X); x++) {
            square under = square_under(&from, x, y);
            uint8_t *result = pixel_at(&to, x, y);
            for (int64_t band = 0; band < ht_extent(&to.region, HT_BAND); band++) {
                int64_t at = band * from.stride[HT_BAND];
                unsigned sum =
                    load_small(type, under.at[0] + at) + load_small(type, under.at[1] + at) +
                    load_small(type, under.at[2] + at) + load_small(type, under.at[3] + at);
                store_small(type, result + band * to.stride[HT_BAND], quarter_of(sum));
            }
        }
}

SPECIALISED double load(ht_type type, const uint8_t *at)
{
    if (type == HT_UINT8 || type == HT_UINT16)
        return load_small(type, at);
    if (type == HT_INT16)
        return (int16_t)load_small(HT_UINT16, at);
    if (type != HT_FLOAT32)
        return ht_sample_get(type, at);
    float value;
    memcpy(&value, at, sizeof value);
    return value;
}

SPECIALISED void store(ht_type type, uint8_t *at, double value)
{
    float narrow = (float)value;
    if (type == HT_UINT8 || type == HT_UINT16)
        store_small(type, at, (uint16_t)rint(value));
    else if (type == HT_INT16)
        store_small(HT_UINT16, at, (int16_t)rint(value));
    else if (type == HT_FLOAT32)
        memcpy(at, &narrow, sizeof narrow);
    else
        ht_sample_set(type, at, value);
}

/* A valid mean must not be stored as nodata. This returns the nearest value on the mean's side. */
static double step_off(ht_type type, double nodata, double mean)
{
    double side = mean < nodata ? -INFINITY : INFINITY;
    switch (type) {
    case HT_FLOAT64: return nextafter(nodata, side);
    case HT_FLOAT32: return nextafterf((float)nodata, (float)side);
    case HT_FLOAT16: return nodata + copysign(fmax(fabs(nodata) * 0x1p-10, 0x1p-24), side);
    default: return nodata + copysign(1, side);
    }
}

/* `nodata` is NaN if there is none. The weights add up to 1 at most, so no sum overflows. */
SPECIALISED void average_sample(ht_type type, uint8_t *result, const square *under, int64_t offset,
                                const double *weights, double nodata)
{
    double sum = 0, total = 0;
    for (int i = 0; i < 4; i++) {
        double value = load(type, under->at[i] + offset);
        if (weights[i] > 0 && value != nodata && !isnan(value)) {
            sum += weights[i] * value;
            total += weights[i];
        }
    }
    if (total == 0) {
        memcpy(result, under->at[0] + offset, ht_facts(type)->bytes);
        return;
    }
    store(type, result, sum / total);
    if (load(type, result) == nodata)
        store(type, result, step_off(type, nodata, sum / total));
}

/* A pixel is valid if any under it is. */
static void weigh_by_mask(double *weights, uint8_t *result, const square *under)
{
    *result = 0;
    for (int i = 0; i < 4; i++) {
        *result |= *under->at[i];
        weights[i] = *under->at[i] ? weights[i] : 0;
    }
}

SPECIALISED void average(ht_type type, const ht_image *image, const ht_masked_view *to,
                         const ht_masked_view *from)
{
    double nodata = image->has_nodata ? ht_sample_round(type, image->nodata) : NAN;
    double opaque = ht_type_white(type);
    int alpha = image->premultiplied ? -1 : image->alpha;
    int64_t step = from->pixels.stride[HT_BAND];
    for (int64_t y = 0; y < ht_extent(&to->pixels.region, HT_Y); y++)
        for (int64_t x = 0; x < ht_extent(&to->pixels.region, HT_X); x++) {
            square under = square_under(&from->pixels, x, y);
            double weights[4] = {0.25, 0.25, 0.25, 0.25}, by_alpha[4];
            if (from->mask.data) {
                square valid = square_under(&from->mask, x, y);
                weigh_by_mask(weights, pixel_at(&to->mask, x, y), &valid);
            }
            for (int i = 0; alpha >= 0 && i < 4; i++)
                by_alpha[i] = weights[i] * load(type, under.at[i] + alpha * step) / opaque;
            uint8_t *result = pixel_at(&to->pixels, x, y);
            for (int band = 0; band < image->bands; band++)
                average_sample(type, result + band * to->pixels.stride[HT_BAND], &under,
                               band * step, alpha >= 0 && band != alpha ? by_alpha : weights,
                               nodata);
        }
}

void ht_pyramid_shrink(const ht_image *image, bool nearest, const ht_masked_view *to,
                       const ht_masked_view *from)
{
    bool alike =
        !image->has_nodata && !from->mask.data && (image->alpha < 0 || image->premultiplied);
    if (nearest) {
        pick(&to->pixels, &from->pixels);
        if (from->mask.data)
            pick(&to->mask, &from->mask);
    } else if (image->type == HT_UINT8 && alike) {
        average_small(HT_UINT8, to->pixels, from->pixels);
    } else if (image->type == HT_UINT16 && alike) {
        average_small(HT_UINT16, to->pixels, from->pixels);
    } else if (image->type == HT_UINT8) {
        average(HT_UINT8, image, to, from);
    } else if (image->type == HT_UINT16) {
        average(HT_UINT16, image, to, from);
    } else if (image->type == HT_INT16) {
        average(HT_INT16, image, to, from);
    } else if (image->type == HT_FLOAT32) {
        average(HT_FLOAT32, image, to, from);
    } else {
        average(image->type, image, to, from);
    }
}
