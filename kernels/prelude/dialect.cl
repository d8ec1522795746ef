/* The kernel dialect that plugin.h describes: `real`, `in`, `put`, `lookup` and the rest. It relies
 * on macros that core/codegen/pass.c defines for each pass: `scalar` is the type that the pass
 * computes in, HT_PASS(name) makes a name private to the pass, and HT_INPUT_n reads input n. */

#define real HT_VECTOR(scalar)
#define whole HT_VECTOR(int)

#define splat(s) ((real)((scalar)(s)))
#define INVALID splat(NAN)
#define is_valid(v) ((v) == (v))
#define any_lane(condition) HT_ANY(condition)
#define lesser(a, b) HT_PASS(lesser)(a, b)
#define greater(a, b) HT_PASS(greater)(a, b)
#define to_whole(v) HT_CONVERT(int, v)
#define to_real(v) HT_CONVERT(scalar, v)

#if HT_POCL && __clang_major__ >= 14 && (defined(__SSE4_1__) || defined(__aarch64__))
#define nearest(v) __builtin_elementwise_roundeven(v)
#else
#define nearest(v) rint(v)
#endif

/* Gives `offset` unchanged, unless the pass is checked. checks.cl has the checked form. */
#define HT_WITHIN(kind, offset, low, high) HT_JOIN(HT_WITHIN_, HT_CHECKED)(kind, offset, low, high)
#define HT_WITHIN_0(kind, offset, low, high) (offset)

#define in(dx, dy) in_any(0, dx, dy, 0, ht_band)
#define in_from(n, dx, dy) in_any(n, dx, dy, 0, ht_band)
#define in_any(n, dx, dy, dz, b) ht_in(n, dx, dy, dz, 0, b)
#define ht_in(n, dx, dy, dz, dt, b)                                                                \
    HT_JOIN(HT_IN_, HT_MENDED)                                                                     \
    (HT_JOIN(HT_INPUT_, n), HT_WITHIN(READ_X, dx, -HT_HALO_X, HT_LAST_X + HT_HALO_X),              \
     HT_WITHIN(READ_Y, dy, -HT_HALO_Y, HT_LAST_Y + HT_HALO_Y),                                     \
     HT_WITHIN(READ_Z, dz, -HT_HALO_Z, HT_LAST_OF_RUN(2) + HT_HALO_Z),                             \
     HT_WITHIN(READ_T, dt, -HT_HALO_T, HT_LAST_OF_RUN(3) + HT_HALO_T),                             \
     HT_WITHIN(READ_BAND, b, 0, HT_JOIN(HT_LAST_BAND_, n)))
#define HT_IN_0(input, dx, dy, dz, dt, b) to_real(input(dx, dy, dz, dt, b))
#define HT_IN_1(input, dx, dy, dz, dt, b)                                                          \
    HT_PASS(mend)(to_real(input(dx, dy, dz, dt, b)), to_real(input(0, 0, 0, 0, b)), ht_flaw)

#define ht_voxel(xs, ys, zs, ts)                                                                   \
    HT_PASS(voxel)(HT_ARGUMENTS, (whole)(xs), (whole)(ys), (whole)(zs), (whole)(ts), ht_band)
#define ht_voxel_row(x, y, z, t) HT_PASS(voxel_row)(HT_ARGUMENTS, x, y, z, t, ht_band)
#define in_pixel(xs, ys) HT_PASS(pixel)(HT_ARGUMENTS, (whole)(xs), (whole)(ys), ht_z, ht_band)
#define in_row(x, y) HT_PASS(row)(HT_ARGUMENTS, x, y, ht_z, ht_band)
#define in_table(columns, row)                                                                     \
    to_real(HT_STAGE(gather1)(                                                                     \
        HT_ARGUMENTS, HT_CLAMP((whole)(columns), HT_PLACE(1, X), HT_FIELD(IN_LAST_X)),             \
        (whole)(clamp(row, HT_PLACE(1, Y), HT_FIELD(IN_LAST_Y))), ht_z, ht_band))

#define put(dx, dy, v) HT_PUT(dx, dy, ht_band, v)
#define put_band(b, v) HT_PUT(0, 0, b, v)
#define HT_PUT(dx, dy, b, v)                                                                       \
    (HT_JOIN(HT_COUNT_PUT_, HT_COUNTS_PUTS),                                                       \
     HT_STAGE(finish)(HT_ARGUMENTS, ht_x + HT_WITHIN(PUT_X, dx, 0, HT_LAST_X),                     \
                      ht_y + HT_WITHIN(PUT_Y, dy, 0, HT_LAST_Y), ht_z,                             \
                      HT_WITHIN(PUT_BAND, b, 0, BANDS - 1), HT_PASS(mark)(v, ht_flaw)))
#define HT_COUNT_PUT_0 (void)0

/* HT_RUN_AXIS is 2 for runs along z, 3 for t, and else negative. */
#define ht_planes (HT_RUN_AXIS == 2 ? HT_FIELD(PLANES) : HT_RUN_AXIS == 3 ? HT_FIELD(FRAMES) : 1)
#define HT_LAST_OF_RUN(axis) (HT_RUN_AXIS == (axis) ? ht_planes - 1 : 0)
#define ht_put_plane(k, v)                                                                         \
    do {                                                                                           \
        const real ht_sample = (v);                                                                \
        const int ht_plane = HT_WITHIN(PUT_PLANE, k, 0, ht_planes - 1);                            \
        HT_FIELD(T) += HT_RUN_AXIS == 3 ? ht_plane : 0;                                            \
        HT_STAGE(finish)                                                                           \
        (HT_ARGUMENTS, ht_x, ht_y, ht_z + (HT_RUN_AXIS == 2 ? ht_plane : 0), ht_band, ht_sample);  \
        HT_FIELD(T) -= HT_RUN_AXIS == 3 ? ht_plane : 0;                                            \
    } while (0)

#define lookup(table, w) HT_PASS(lookup_##table)(table, ht_length_##table, (whole)(w))
#define lanes_at(table, i) to_real(HT_PASS(entries_##table)(table + (i)))
#define wholes_at(table, i) to_whole(HT_PASS(entries_##table)(table + (i)))

#define HT_CLAMP(w, low, high) ((w) < (low) ? (whole)(low) : (w) > (high) ? (whole)(high) : (w))

/* In a short table, neighbouring pixels mostly take neighbouring entries. One shuffle then serves
 * every lane. In a long one that is so only now and then, and the test would cost more. */
#define HT_SHORT_TABLE 64
#if HT_POCL && defined(__AVX2__)
#define HT_IF_NEAR_8(type, table, length, at)                                                      \
    HT_IF_NEAR(type, table, length, at, __builtin_ia32_permvarsi256)
#else
#define HT_IF_NEAR_8(type, table, length, at)
#endif
#if HT_POCL && defined(__AVX512F__)
#define HT_IF_NEAR_16(type, table, length, at)                                                     \
    HT_IF_NEAR(type, table, length, at, __builtin_ia32_permvarsi512)
#else
#define HT_IF_NEAR_16(type, table, length, at)
#endif
#define HT_IF_NEAR_4(type, table, length, at)
#define HT_IF_NEAR_2(type, table, length, at)
#define HT_IF_NEAR_1(type, table, length, at)
#define HT_IF_NEAR(type, table, length, at, SHUFFLE)                                               \
    if (sizeof(type) == sizeof(int) && (length) >= LANES && (length) <= HT_SHORT_TABLE) {          \
        int first = (at).s0 < LANES / 2 ? 0 : (at).s0 - LANES / 2;                                 \
        first = first < (length)-LANES ? first : (length)-LANES;                                   \
        const union {                                                                              \
            whole bits;                                                                            \
            HT_VECTOR(type) all;                                                                   \
        } near = {SHUFFLE(HT_LOAD(int, (table) + first), (at)-first)};                             \
        if (!any_lane(((at)-first & -LANES) != 0))                                                 \
            return to_real(near.all);                                                              \
    }

#define HT_TABLE_FUNCTIONS(name, type)                                                             \
    HT_INLINE HT_VECTOR(type) HT_PASS(entries_##name)(global const type *at)                       \
    {                                                                                              \
        return HT_LOAD(type, at);                                                                  \
    }                                                                                              \
    HT_INLINE real HT_PASS(lookup_##name)(global const type *table, int length, whole index)       \
    {                                                                                              \
        HT_LANES_OF(int) at = {HT_CLAMP(index, 0, length - 1)};                                    \
        HT_JOIN(HT_IF_NEAR_, LANES)(type, table, length, at.all) HT_LANES_OF(type) entries;        \
        HT_EACH_LANE entries.lane[i] = table[at.lane[i]];                                          \
        return to_real(entries.all);                                                               \
    }

#define HT_TABLE(name, type, field)                                                                \
    global const type *const name = (global const type *)(ht_tables + ht_record[field]);           \
    const int ht_length_##name = ht_record[(field) + 1];
#define HT_CONSTANT(name, type, field, index)                                                      \
    const type name = ((global const type *)(ht_tables + ht_record[field]))[index];

/* The parameters and the named values that every body starts with. The macros above use only the
 * ht_ names, so a body may shadow `x`, `y` and the others. */
#define HT_BODY_PARAMETERS                                                                         \
    HT_PARAMETERS, HT_POSITION, HT_CARRIED ht_carried, real *ht_flaw, real *state, int first
#define HT_BODY_NAMES                                                                              \
    const int x = ht_x, y = ht_y, z = ht_z, t = HT_FIELD(T), band = ht_band;                       \
    const int width = HT_FIELD(WIDTH), height = HT_FIELD(HEIGHT), depth = HT_FIELD(DEPTH);         \
    const whole xs = x + (whole)(HT_STEPS(1));
/* Blocks count through bands, then planes along z, then time points. A run spans its own axis. */
#define HT_BLOCK_PLANES (HT_RUN_AXIS == 2 ? 1 : HT_FIELD(PLANES))
#define HT_BLOCK_FRAMES (HT_FRAMES && HT_RUN_AXIS != 3 ? HT_FIELD(FRAMES) : 1)
#define HT_BLOCK_INDEX                                                                             \
    (((((HT_FIELD(T) - HT_FIELD(START_T)) * HT_BLOCK_PLANES + ht_z - HT_FIELD(Z)) * HT_LAYERS +    \
       ht_band) *                                                                                  \
          HT_FIELD(ROWS) +                                                                         \
      (ht_y - HT_FIELD(Y)) / BLOCK_Y) *                                                            \
         HT_FIELD(COLUMNS) +                                                                       \
     (ht_x - HT_FIELD(X)) / BLOCK_X)
/* Moves the record to the time point of a layer of blocks, and gives the layer's number in that. */
#define HT_ENTER_FRAME(layer)                                                                      \
    (HT_FRAMES ? (HT_FIELD(T) = HT_FIELD(START_T) + (layer) / (HT_BLOCK_PLANES * HT_LAYERS),       \
                  (layer) % (HT_BLOCK_PLANES * HT_LAYERS))                                         \
               : (layer))
#define HT_FRONT_GUARD 64
#define HT_BODY_SCRATCH                                                                            \
    global uchar *const scratch =                                                                  \
        ht_arena + HT_FIELD(SCRATCH) + HT_GUARDED * HT_FRONT_GUARD +                               \
        (ht_offset)HT_BLOCK_SCRATCH * (HT_SHARES_SCRATCH ? 0 : HT_BLOCK_INDEX);

/* Wraps a body that returns its sample in a function that other passes of the stage can call. */
#define HT_SAMPLE_FUNCTION                                                                         \
    HT_INLINE real HT_PASS(sample)(HT_PARAMETERS, HT_POSITION, HT_CARRIED carried)                 \
    {                                                                                              \
        real flaw = 0;                                                                             \
        real made = HT_PASS(body)(HT_ARGUMENTS, ht_x, ht_y, ht_z, ht_band, carried, &flaw, 0, 0);  \
        return HT_PASS(mark)(made, &flaw);                                                         \
    }

/* Copies the record to private memory. The record lies in the arena, so without the copy the
 * compiler would load its fields again after every store. */
#define HT_READ_RECORD(from)                                                                       \
    int ht_record[HT_RECORD_SIZE];                                                                 \
    _Pragma("unroll") for (int ht_i = 0; ht_i < HT_RECORD_SIZE; ht_i++) ht_record[ht_i] =          \
        (from)[ht_i];

#define HT_KERNEL kernel void HT_STAGE(kernel)(int ht_at, int ht_end, HT_MEMORY HT_IMAGE_PARAMETERS)

/* The start of a raw pass's kernel, in which a work-group makes a block. */
#define HT_RAW_START                                                                               \
    HT_READ_RECORD((global const int *)ht_arena + ht_at)                                           \
    const int ht_x = HT_FIELD(X) + (int)get_group_id(0) * BLOCK_X;                                 \
    const int ht_y = HT_FIELD(Y) + (int)get_group_id(1) * BLOCK_Y;                                 \
    const int ht_layer = HT_ENTER_FRAME((int)get_group_id(2));                                     \
    const int ht_z = HT_FIELD(Z) + ht_layer / HT_LAYERS;                                           \
    const int ht_band = ht_layer % HT_LAYERS;                                                      \
    real *const ht_flaw = 0;
