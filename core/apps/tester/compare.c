/* Results are compared either bit for bit, or within what different builds of a kernel may differ
 * by. */
#include "apps/tester/compare.h"

#include <inttypes.h>
#include <math.h>

/* The tolerance is a fraction of the range of values. A few samples may differ by more, as happens
 * when a value lies next to a threshold. */
#define TOLERANCE 1e-5
#define FRACTION_AT_THRESHOLDS 1e-3

double ht_result_range(const ht_result *result)
{
    const float *samples = result->buffer.data;
    float low = 0, high = 0;
    for (int64_t i = 0; i < result->count; i++)
        if (isfinite(samples[i])) {
            low = fminf(low, samples[i]);
            high = fmaxf(high, samples[i]);
        }
    return (double)high - low;
}

static bool agree(float a, float b, bool exactly, double tolerance)
{
    if (isnan(a) || isnan(b))
        return isnan(a) && isnan(b);
    return exactly ? a == b && !signbit(a) == !signbit(b) : a == b || fabsf(a - b) <= tolerance;
}

bool ht_result_compare(const ht_result *expected, const ht_result *found, bool exactly,
                       GError **error)
{
    const ht_buffer *shape = &expected->buffer;
    if (found->count != expected->count)
        return ht_fail(error, HT_FAILED, "the size of the result changes from one run to the next");
    const float *a = shape->data, *b = found->buffer.data;
    double tolerance = TOLERANCE * ht_result_range(expected);
    int64_t differing = 0, first = 0;
    for (int64_t i = 0; i < expected->count; i++)
        if (!agree(a[i], b[i], exactly, tolerance) && differing++ == 0)
            first = i;
    if ((double)differing <= (exactly ? 0 : FRACTION_AT_THRESHOLDS * (double)expected->count))
        return true;
    char was[G_ASCII_DTOSTR_BUF_SIZE], is[G_ASCII_DTOSTR_BUF_SIZE];
    int64_t pixel = first / shape->bands;
    return ht_fail(error, HT_FAILED,
                   "%" PRId64 " of %" PRId64 " samples differ; the first, at x = %" PRId64
                   ", y = %" PRId64 ", is %s for %s",
                   differing, expected->count, pixel % shape->width,
                   pixel / shape->width % shape->height,
                   g_ascii_formatd(is, sizeof is, "%.9g", b[first]),
                   g_ascii_formatd(was, sizeof was, "%.9g", a[first]));
}
