/* The table of sample types, and conversions between one sample and a double. These take any type
 * and alignment, and so are too slow for loops over whole tiles. */
#include "base/type.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const ht_type_facts facts[] = {
    [HT_UINT8] = {"uint8", "uchar", 1, false, false, 0, UINT8_MAX},
    [HT_INT8] = {"int8", "char", 1, false, true, INT8_MIN, INT8_MAX},
    [HT_UINT16] = {"uint16", "ushort", 2, false, false, 0, UINT16_MAX},
    [HT_INT16] = {"int16", "short", 2, false, true, INT16_MIN, INT16_MAX},
    [HT_UINT32] = {"uint32", "uint", 4, false, false, 0, UINT32_MAX},
    [HT_INT32] = {"int32", "int", 4, false, true, INT32_MIN, INT32_MAX},
    /* The highest 64-bit integers that a double holds. */
    [HT_UINT64] = {"uint64", "ulong", 8, false, false, 0, 0x1.fffffffffffffp63},
    [HT_INT64] = {"int64", "long", 8, false, true, -0x1p63, 0x1.fffffffffffffp62},
    [HT_FLOAT16] = {"float16", "half", 2, true, true, -65504, 65504},
    [HT_FLOAT32] = {"float32", "float", 4, true, true, -FLT_MAX, FLT_MAX},
    [HT_FLOAT64] = {"float64", "double", 8, true, true, -DBL_MAX, DBL_MAX},
};

typedef union sample {
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
} sample;

const ht_type_facts *ht_facts(ht_type type)
{
    return &facts[type];
}

double ht_type_white(ht_type type)
{
    return facts[type].is_float ? 1 : facts[type].highest;
}

bool ht_type_contains(ht_type wide, ht_type narrow)
{
    const ht_type_facts *outer = &facts[wide], *inner = &facts[narrow];
    if (outer->is_float)
        return inner->is_float ? outer->bytes >= inner->bytes : outer->bytes > inner->bytes;
    return !inner->is_float && outer->lowest <= inner->lowest && outer->highest >= inner->highest;
}

static double half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

static uint16_t double_to_half(double value)
{
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double size = fabs(value);
    if (!isfinite(size))
        return (uint16_t)(sign | (isnan(size) ? 0x7e00 : 0x7c00));
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    /* A fraction that rounds up to 2048 carries into the exponent, as it should. */
    return (uint16_t)(sign | (((exponent + 14) << 10) + (int)rint(ldexp(size, 10 - exponent))));
}

double ht_sample_get(ht_type type, const void *at)
{
    sample s = {0};
    memcpy(&s, at, facts[type].bytes);
    switch (type) {
    case HT_UINT8: return s.u8;
    case HT_INT8: return s.i8;
    case HT_UINT16: return s.u16;
    case HT_INT16: return s.i16;
    case HT_UINT32: return s.u32;
    case HT_INT32: return s.i32;
    case HT_UINT64: return (double)s.u64;
    case HT_INT64: return (double)s.i64;
    case HT_FLOAT16: return half_to_double(s.u16);
    case HT_FLOAT32: return s.f32;
    default: return s.f64;
    }
}

void ht_sample_set(ht_type type, void *at, double value)
{
    const ht_type_facts *of = &facts[type];
    if (!of->is_float)
        value = isnan(value) ? 0 : rint(value);
    if (!of->is_float || isfinite(value))
        value = fmin(fmax(value, of->lowest), of->highest);
    sample s;
    switch (type) {
    case HT_UINT8: s.u8 = (uint8_t)value; break;
    case HT_INT8: s.i8 = (int8_t)value; break;
    case HT_UINT16: s.u16 = (uint16_t)value; break;
    case HT_INT16: s.i16 = (int16_t)value; break;
    case HT_UINT32: s.u32 = (uint32_t)value; break;
    case HT_INT32: s.i32 = (int32_t)value; break;
    case HT_UINT64: s.u64 = (uint64_t)value; break;
    case HT_INT64: s.i64 = (int64_t)value; break;
    case HT_FLOAT16: s.u16 = double_to_half(value); break;
    case HT_FLOAT32: s.f32 = (float)value; break;
    default: s.f64 = value;
    }
    memcpy(at, &s, of->bytes);
}

double ht_sample_round(ht_type type, double value)
{
    sample s;
    ht_sample_set(type, &s, value);
    return ht_sample_get(type, &s);
}

bool ht_nodata_magnitudes(ht_type type, double nodata, double range[2])
{
    /* No measurement is this large, and two digits are the fewest that programs print. */
    const double least = 1e30, tolerance = 0.06, size = fabs(nodata);
    if (!ht_facts(type)->is_float || !isfinite(size) || size < least)
        return false;
    range[0] = ht_sample_round(type, size * (1 - tolerance));
    /* The range stays finite in float32 if it can, for a device that has no float64. */
    double highest = size <= FLT_MAX ? FLT_MAX : ht_facts(type)->highest;
    range[1] = ht_sample_round(type, fmin(size * (1 + tolerance), highest));
    return true;
}

double ht_units_value(const ht_units *units, double sample)
{
    if (!units->curve || isnan(sample))
        return sample * units->scale + units->offset;
    return units->curve[(int)fmin(fmax(rint(sample), 0), units->curve_count - 1)];
}
