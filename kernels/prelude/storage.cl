/* Loads and stores of a stage's operands and result, which lie in OpenCL images or in the arena,
 * the one buffer that holds a tile's data. The stage's record has a numbered place for each, which
 * gives its origin and strides. Place 0 is the result, and the operands follow. */

/* On a CPU an index as wide as a pointer folds into the address; on a GPU it costs registers. */
#if HT_SERIAL
typedef long ht_offset;
#else
typedef int ht_offset;
#endif

#define HT_MEMORY global uchar *restrict ht_arena, global const uchar *restrict ht_tables
#define HT_PARAMETERS                                                                              \
    global uchar *ht_arena, global const uchar *ht_tables, int *ht_record HT_IMAGE_PARAMETERS
#define HT_ARGUMENTS ht_arena, ht_tables, ht_record HT_IMAGE_ARGUMENTS
#define HT_POSITION int ht_x, int ht_y, int ht_z, int ht_band

#define HT_FIELD(name) ht_record[HT_RECORD_##name]
#define HT_PLACE(place, name)                                                                      \
    ht_record[HT_RECORD_PLACES + (place)*HT_PLACE_LENGTH + HT_PLACE_##name]
#define HT_PLANE(place, z, band)                                                                   \
    ((ht_offset)((z)-HT_PLACE(place, Z)) * HT_PLACE(place, Z_STEP) +                               \
     (ht_offset)(band)*HT_PLACE(place, BAND_STEP))
/* Time points lie one below another, so a step along t is a number of rows. A tile has several only
 * under HT_FRAMES. */
#define HT_ROWS_AWAY(place, dy, dt) ((dy) + (HT_FRAMES ? (dt)*HT_PLACE(place, T_ROWS) : 0))
#define HT_TOP(place)                                                                              \
    (HT_PLACE(place, Y) - HT_ROWS_AWAY(place, 0, HT_FIELD(T) - HT_PLACE(place, T)))
/* `stride` is the samples from one pixel to the next: 1, or the bands of an interleaved value. */
#define HT_ADDRESS(place, type, stride, x, y, z, band)                                             \
    ((global type *)(ht_arena + HT_PLACE(place, BASE)) + HT_PLANE(place, z, band) +                \
     ((ht_offset)(y)-HT_TOP(place)) * HT_PLACE(place, PITCH) +                                     \
     ((ht_offset)(x)-HT_PLACE(place, X)) * (stride))

/* ---- Conversions between a sample in memory and one that a pass can compute on ---- */

#define HT_GET_plain(at) (*(at))
#define HT_SET_plain(at, v) (*(at) = (v))
#define HT_GET_half(at) vload_half(0, at)
#define HT_SET_half(at, v) vstore_half_rte(v, 0, at)
/* A device without float64 still has to read and write float64 files, so it converts the bits. */
#define HT_GET_bits(at) ht_narrow_double(*(at))
#define HT_SET_bits(at, v) (*(at) = ht_widen_float(v))

#if !HT_HAS_DOUBLE
HT_INLINE float ht_narrow_double(ulong bits)
{
    int exponent = (int)(bits >> 52 & 0x7ff);
    ulong fraction = bits & 0xfffffffffffffUL;
    float size = exponent == 0x7ff ? (fraction ? NAN : INFINITY)
                                   : ldexp((float)(fraction | 1UL << 52), exponent - 1075);
    return bits >> 63 ? -size : size;
}

HT_INLINE ulong ht_widen_float(float value)
{
    int exponent;
    ulong sign = (ulong)(as_uint(value) >> 31) << 63;
    ulong fraction = (ulong)(as_uint(frexp(value, &exponent)) & 0x7fffff) << 29;
    if (!isfinite(value))
        return sign | (isnan(value) ? 0x7ff8UL : 0x7ff0UL) << 48;
    return value == 0 ? sign : sign | (ulong)(exponent + 1022) << 52 | fraction;
}
#endif

/* ---- Ways to load and store a vector of one band; core/codegen/stage.c chooses ---- */

#define HT_READ_together(type, format, stride, at) return HT_LOAD(type, at)
#define HT_READ_apart(type, format, stride, at)                                                    \
    HT_LANES_OF(type) samples;                                                                     \
    HT_EACH_LANE samples.lane[i] = HT_GET_##format(at + i * (stride));                             \
    return samples.all
#define HT_READ_shuffled(type, format, stride, at)                                                 \
    typedef HT_WIDE(type, LANES *stride) ht_pixels;                                                \
    ht_pixels pixels = HT_LOAD_WIDE(type, LANES * stride, at);                                     \
    return __builtin_shufflevector(pixels, pixels, HT_STEPS(stride))
#define HT_READ_halves(type, format, stride, at) return HT_VECTOR(vload_half)(0, at)

#define HT_WRITE_together(type, format, stride, at, v) HT_STORE(type, at, v)
#define HT_WRITE_apart(type, format, stride, at, v)                                                \
    HT_LANES_OF(type) samples = {v};                                                               \
    HT_EACH_LANE HT_SET_##format(at + i * (stride), samples.lane[i])
#define HT_WRITE_halves(type, format, stride, at, v) HT_JOIN(HT_VECTOR(vstore_half), _rte)(v, 0, at)

/* ---- These define the load, gather and store functions of one place ---- */

#define HT_OFFSETS int dx, int dy, int dz

#define HT_BUFFER_OPERAND(place, type, stored, format, way, stride)                                \
    HT_INLINE HT_VECTOR(type) HT_STAGE(load##place)(HT_PARAMETERS, HT_POSITION, HT_OFFSETS)        \
    {                                                                                              \
        global const stored *at = HT_ADDRESS(place, stored, stride, ht_x, ht_y, ht_z, ht_band) +   \
                                  (ht_offset)dz * HT_PLACE(place, Z_STEP) +                        \
                                  (ht_offset)dy * HT_PLACE(place, PITCH) +                         \
                                  (ht_offset)dx * (stride);                                        \
        HT_READ_##way(type, format, stride, at);                                                   \
    }                                                                                              \
    HT_INLINE HT_VECTOR(type)                                                                      \
        HT_STAGE(gather##place)(HT_PARAMETERS, whole x, whole y, int z, int band)                  \
    {                                                                                              \
        global const stored *plane =                                                               \
            (global const stored *)(ht_arena + HT_PLACE(place, BASE)) + HT_PLANE(place, z, band);  \
        whole index =                                                                              \
            (y - HT_TOP(place)) * HT_PLACE(place, PITCH) + (x - HT_PLACE(place, X)) * (stride);    \
        HT_LANES_OF(uint) at = {HT_CONVERT(uint, index)};                                          \
        HT_LANES_OF(type) samples;                                                                 \
        HT_EACH_LANE samples.lane[i] = HT_GET_##format(plane + at.lane[i]);                        \
        return samples.all;                                                                        \
    }

#define HT_BUFFER_RESULT(type, stored, format, way, stride)                                        \
    HT_INLINE void HT_STAGE(store)(HT_PARAMETERS, HT_POSITION, HT_VECTOR(type) value)              \
    {                                                                                              \
        global stored *at = HT_ADDRESS(0, stored, stride, ht_x, ht_y, ht_z, ht_band);              \
        HT_WRITE_##way(type, format, stride, at, value);                                           \
    }

#if HT_IMAGES
constant sampler_t ht_sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

#define HT_TEXEL_f float4
#define HT_TEXEL_i int4
#define HT_TEXEL_ui uint4

/* The texel that holds a sample. An OpenCL image has one channel, with the planes and bands one
 * below another. Interleaved bands lie side by side instead. */
#define HT_TEXEL(place, stride, x, y, z, band)                                                     \
    (int2)(((x)-HT_PLACE(place, X)) * (stride) + ((stride) > 1 ? (band) : 0),                      \
           (y)-HT_TOP(place) + HT_PLANE(place, z, (stride) > 1 ? 0 : (band)))

#define HT_IMAGE_OPERAND(place, type, kind, stride)                                                \
    HT_INLINE type HT_STAGE(load##place)(HT_PARAMETERS, HT_POSITION, HT_OFFSETS)                   \
    {                                                                                              \
        int2 at = HT_TEXEL(place, stride, ht_x, ht_y, ht_z, ht_band);                              \
        at += (int2)(dx * (stride), dy + dz * HT_PLACE(place, Z_STEP));                            \
        return (type)read_image##kind(ht_image##place, ht_sampler, at).x;                          \
    }                                                                                              \
    HT_INLINE type HT_STAGE(gather##place)(HT_PARAMETERS, HT_POSITION)                             \
    {                                                                                              \
        return HT_STAGE(load##place)(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, 0, 0, 0);            \
    }

#define HT_IMAGE_RESULT(type, kind)                                                                \
    HT_INLINE void HT_STAGE(store)(HT_PARAMETERS, HT_POSITION, type value)                         \
    {                                                                                              \
        write_image##kind(ht_image0, HT_TEXEL(0, 1, ht_x, ht_y, ht_z, ht_band),                    \
                          (HT_TEXEL_##kind)(value));                                               \
    }
#endif
