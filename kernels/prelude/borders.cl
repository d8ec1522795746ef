/* Kernels that fill a stored value's samples beyond the image's edge, by its border rule. The host
 * writes one record for each side to fill. An axis that wraps has no such sides, because the value
 * is read or computed there as it is inside the image.
 *
 * A rule has two parts: ht_border_source says which sample it takes, and HT_BORDER_SAMPLE what it
 * makes of that sample. core/plan/halo.c must agree with the first, so that the sample is in
 * memory. */

/* Maps position `at` to the position inside an axis of `size` that the rule takes its sample from.
 * For -1, that is 0 under reflect and 1 under mirror. */
HT_INLINE int ht_border_source(int at, int size, int border)
{
    int mirror = border == HT_BORDER_MIRROR || border == HT_BORDER_EXTRAPOLATE;
    if (size == 1 || !(mirror || border == HT_BORDER_REFLECT))
        return at < 0 ? 0 : at < size ? at : size - 1;
    uint period = 2 * (uint)(size - mirror), folded = at < 0 ? -at - !mirror : at;
    if (folded >= period)
        folded %= period;
    return folded < (uint)size ? folded : period - !mirror - folded;
}

/* Returns the steps from `at` to the rule's source sample (.x) and to the edge sample (.y). */
HT_INLINE int2 ht_border_steps(int at, int size, int border)
{
    return (int2)(ht_border_source(at, size, border), at < 0 ? 0 : size - 1) - at;
}

/* The value of a border sample. Only floating-point values are extrapolated or invalid, so
 * `invalid` is 0 for integer types. */
#define HT_BORDER_SAMPLE(type, invalid, border, source, edge)                                      \
    ((border) == HT_BORDER_CONSTANT      ? (type)0                                                 \
     : (border) == HT_BORDER_INVALID     ? (type)(invalid)                                         \
     : (border) == HT_BORDER_EXTRAPOLATE ? (type)(2 * (edge) - (source))                           \
                                         : (type)(source))

#if HT_SERIAL
/* A CPU fills the sides one after another, and a later side extends the earlier ones into the
 * corners. The samples of one line are equally far from the edge, so the rule is worked out once
 * for each line. */
#define HT_BUFFER_BORDER(type, invalid)                                                            \
    static __attribute__((noinline)) void border_##type(HT_MEMORY, global const int *ht_record)    \
    {                                                                                              \
        int axis = HT_FIELD(AXIS), border = HT_FIELD(BORDER), bands = HT_FIELD(BANDS);             \
        int lines = axis ? HT_FIELD(ROWS) : HT_FIELD(COLUMNS);                                     \
        int count = axis ? HT_FIELD(COLUMNS) : HT_FIELD(ROWS);                                     \
        ht_offset along = axis == 0 ? 1                                                            \
                          : axis == 2                                                              \
                              ? HT_PLACE(0, Z_STEP)                                                \
                              : HT_PLACE(0, PITCH) * (axis == 1 ? 1 : HT_PLACE(0, T_ROWS));        \
        ht_offset apart = axis ? 1 : HT_PLACE(0, PITCH);                                           \
        int layers = HT_FIELD(PLANES) * bands;                                                     \
        for (int frame = 0; frame < (HT_FRAMES ? HT_FIELD(FRAMES) : 1); frame++)                   \
            for (int layer = 0; layer < layers; layer++)                                           \
                for (int line = 0; line < lines; line++) {                                         \
                    int x = HT_FIELD(X) + (axis ? 0 : line), y = HT_FIELD(Y) + (axis ? line : 0);  \
                    int z = HT_FIELD(Z) + layer / bands;                                           \
                    int at = axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : HT_FIELD(T) + frame;  \
                    int2 steps = ht_border_steps(at, ht_record[HT_RECORD_WIDTH + axis], border);   \
                    global type *to =                                                              \
                        HT_ADDRESS(0, type, 1, x, HT_ROWS_AWAY(0, y, frame), z, layer % bands);    \
                    global const type *source = to + steps.x * along,                              \
                                      *edge = to + steps.y * along;                                \
                    for (int i = 0; i < count; i++)                                                \
                        to[i * apart] = HT_BORDER_SAMPLE(type, invalid, border, source[i * apart], \
                                                         edge[i * apart]);                         \
                }                                                                                  \
    }
#else
/* A launch is costly on a GPU, so one launch fills all the sides of a value, with a work-item for
 * each sample. This macro finds the work-item's record and position. */
#define HT_BORDER_ITEM                                                                             \
    global const int *ht_record = (global const int *)ht_arena + ht_at;                            \
    int item = get_global_id(0);                                                                   \
    for (int count; item >= (count = HT_FIELD(COLUMNS) * HT_FIELD(ROWS) * HT_FIELD(PLANES) *       \
                                     HT_FIELD(FRAMES) * HT_FIELD(BANDS));                          \
         item -= count)                                                                            \
        if ((ht_record += HT_FIELD(LENGTH)) == (global const int *)ht_arena + ht_end)              \
            return;                                                                                \
    int row = item / HT_FIELD(COLUMNS), layer = row / HT_FIELD(ROWS);                              \
    int x = HT_FIELD(X) + item % HT_FIELD(COLUMNS), y = HT_FIELD(Y) + row % HT_FIELD(ROWS);        \
    int plane = layer / HT_FIELD(BANDS), band = layer % HT_FIELD(BANDS);                           \
    int frame = HT_FRAMES ? plane / HT_FIELD(PLANES) : 0;                                          \
    int z = HT_FIELD(Z) + plane - frame * HT_FIELD(PLANES)

/* Leaves the work-item's result in `samples[0]`. Other work-items are still writing the border, so
 * it reads only inside the image: the corners of the box between the source sample and the edge. It
 * then applies the rule along each axis in turn. */
#define HT_BORDER_AXES (3 + HT_FRAMES)
#define HT_TO_CORNER(i, axis) ((i) >> (axis)&1 ? steps[axis].y : steps[axis].x)
#define HT_BORDER_FIND(type, invalid, READ)                                                        \
    const int at[4] = {x, y, z, HT_FIELD(T) + frame}, border = HT_FIELD(BORDER);                   \
    int2 steps[4] = {0};                                                                           \
    type samples[1 << HT_BORDER_AXES];                                                             \
    HT_EACH(axis, HT_BORDER_AXES) {                                                                \
        steps[axis] = ht_border_steps(at[axis], ht_record[HT_RECORD_WIDTH + axis], border);        \
        steps[axis].x = HT_FIELD(WRAPS) >> axis & 1 ? 0 : steps[axis].x;                           \
        steps[axis].y = steps[axis].x ? steps[axis].y : 0;                                         \
    }                                                                                              \
    HT_EACH(i, 1 << HT_BORDER_AXES)                                                                \
        samples[i] = i && border != HT_BORDER_EXTRAPOLATE                                          \
                         ? 0                                                                       \
                         : READ(type, (x + HT_TO_CORNER(i, 0)), (y + HT_TO_CORNER(i, 1)),          \
                                (z + HT_TO_CORNER(i, 2)), (frame + HT_TO_CORNER(i, 3)));           \
    HT_EACH(axis, HT_BORDER_AXES)                                                                  \
        HT_EACH(i, 1 << (HT_BORDER_AXES - 1 - axis))                                               \
    samples[i] = !steps[axis].x                                                                    \
                     ? samples[2 * i]                                                              \
                     : HT_BORDER_SAMPLE(type, invalid, border, samples[2 * i], samples[2 * i + 1])

#define HT_IN_ARENA(type, x, y, z, dt) *HT_ADDRESS(0, type, 1, x, HT_ROWS_AWAY(0, y, dt), z, band)
#define HT_BUFFER_BORDER(type, invalid)                                                            \
    kernel void border_##type(int ht_at, int ht_end, HT_MEMORY)                                    \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        HT_BORDER_FIND(type, invalid, HT_IN_ARENA);                                                \
        HT_IN_ARENA(type, x, y, z, frame) = samples[0];                                            \
    }

/* A kernel cannot both read and write one OpenCL image, so take_TYPE writes the border to the
 * arena, and give_TYPE copies it into the image. */
#define HT_BORDER_TRANSIT(type) ((global type *)(ht_arena + HT_FIELD(SCRATCH)))[get_global_id(0)]
#define HT_IN_IMAGE(type, x, y, z, dt)                                                             \
    ht_texel_##type(image, HT_TEXEL(0, 1, x, HT_ROWS_AWAY(0, y, dt), z, band))

#define HT_IMAGE_BORDER(type, invalid, kind)                                                       \
    HT_INLINE type ht_texel_##type(read_only image2d_t image, int2 at)                             \
    {                                                                                              \
        return read_image##kind(image, ht_sampler, at).x;                                          \
    }                                                                                              \
    kernel void take_##type(int ht_at, int ht_end, HT_MEMORY, read_only image2d_t image)           \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        HT_BORDER_FIND(type, invalid, HT_IN_IMAGE);                                                \
        HT_BORDER_TRANSIT(type) = samples[0];                                                      \
    }                                                                                              \
    kernel void give_##type(int ht_at, int ht_end, HT_MEMORY, write_only image2d_t image)          \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        write_image##kind(image, HT_TEXEL(0, 1, x, HT_ROWS_AWAY(0, y, frame), z, band),            \
                          (HT_TEXEL_##kind)(HT_BORDER_TRANSIT(type)));                             \
    }
#endif
