/* Replaces the built-in functions in which PoCL 3.1 lets one lane of a vector spoil another's
 * result. `enable_if` makes an overload win over the driver's own, so a body calls these by their
 * usual names. */

#if HT_POCL
#define HT_OVERLOAD static inline __attribute__((overloadable))
#define HT_OVERRIDE static inline __attribute__((overloadable, enable_if(1, "")))

/* If one lane holds an angle of 2^23 or more, or an infinite one, the results in the other lanes
 * are off by 0.01. So large and small angles are computed in separate calls. */
#define HT_MEND_WAVE(name, type)                                                                   \
    HT_OVERLOAD type ht_driver_##name(type v)                                                      \
    {                                                                                              \
        return name(v);                                                                            \
    }                                                                                              \
    HT_OVERRIDE type name(type v)                                                                  \
    {                                                                                              \
        type size = fabs(v), usual = ht_driver_##name(size >= 0x1p23f ? (type)0 : v);              \
        if (any(size >= 0x1p23f))                                                                  \
            return size >= 0x1p23f ? ht_driver_##name(v) : usual;                                  \
        return usual;                                                                              \
    }
#define HT_MEND_WAVES(type)                                                                        \
    HT_MEND_WAVE(sin, type)                                                                        \
    HT_MEND_WAVE(cos, type)                                                                        \
    HT_MEND_WAVE(tan, type)                                                                        \
    HT_MEND_WAVE(half_sin, type)                                                                   \
    HT_MEND_WAVE(half_cos, type)                                                                   \
    HT_MEND_WAVE(half_tan, type)                                                                   \
    HT_OVERRIDE type sincos(type v, private type *cosine)                                          \
    {                                                                                              \
        *cosine = cos(v);                                                                          \
        return sin(v);                                                                             \
    }
HT_MEND_WAVES(float2)
HT_MEND_WAVES(float4)
HT_MEND_WAVES(float8)
HT_MEND_WAVES(float16)

/* With AVX-512, these give wrong results or never return if another lane holds a zero or a NaN. The
 * forms with four lanes are right, so wider vectors are split. */
#if HT_HAS_DOUBLE
#define HT_BY_HALVES(name, type, second)                                                           \
    HT_OVERRIDE type name(type a, second b)                                                        \
    {                                                                                              \
        return (type)(name(a.lo, b.lo), name(a.hi, b.hi));                                         \
    }
#define HT_MEND_DOUBLES(lanes, half_lanes)                                                         \
    HT_BY_HALVES(pow, double##lanes, double##lanes)                                                \
    HT_BY_HALVES(powr, double##lanes, double##lanes)                                               \
    HT_BY_HALVES(pown, double##lanes, int##lanes)                                                  \
    HT_BY_HALVES(rootn, double##lanes, int##lanes)                                                 \
    HT_BY_HALVES(fmod, double##lanes, double##lanes)                                               \
    HT_BY_HALVES(remainder, double##lanes, double##lanes)                                          \
    HT_OVERRIDE double##lanes remquo(double##lanes a, double##lanes b,                             \
                                     private int##lanes *quotient)                                 \
    {                                                                                              \
        int##half_lanes low, high;                                                                 \
        double##lanes rest = (double##lanes)(remquo(a.lo, b.lo, &low), remquo(a.hi, b.hi, &high)); \
        *quotient = (int##lanes)(low, high);                                                       \
        return rest;                                                                               \
    }
HT_MEND_DOUBLES(8, 4)
HT_MEND_DOUBLES(16, 8)
#endif
#endif
