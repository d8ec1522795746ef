/* Extending a value beyond the image's edge. Each side has a record. Along an axis that wraps
 * there is nothing to extend, since the value is read or computed out there. */

/* The position inside an axis of `size` that the border rule takes position `at` from. */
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

/* Along one axis, counted from `at`: the sample that the rule names, and the one on the edge. */
HT_INLINE int2 ht_border_steps(int at, int size, int border)
{
    return (int2)(ht_border_source(at, size, border), at < 0 ? 0 : size - 1) - at;
}

/* Only floating-point values are extrapolated or invalid; `invalid` is 0 for the others. */
#define HT_BORDER_SAMPLE(type, invalid, border, source, edge)                                      \
    ((border) == HT_BORDER_CONSTANT      ? (type)0                                                 \
     : (border) == HT_BORDER_INVALID     ? (type)(invalid)                                         \
     : (border) == HT_BORDER_EXTRAPOLATE ? (type)(2 * (edge) - (source))                           \
                                         : (type)(source))

#if HT_SERIAL
/* One side after another, each extending those before it, by lines that lie equally far out. */
#define HT_BUFFER_BORDER(type, invalid)                                                            \
    static __attribute__((noinline)) void border_##type(HT_MEMORY, global const int *ht_record)    \
    {                                                                                              \
        int axis = HT_FIELD(AXIS), border = HT_FIELD(BORDER), bands = HT_FIELD(BANDS);             \
        int lines = axis ? HT_FIELD(ROWS) : HT_FIELD(COLUMNS);                                     \
        int count = axis ? HT_FIELD(COLUMNS) : HT_FIELD(ROWS);                                     \
        ht_offset along = axis == 0 ? 1 : axis == 1 ? HT_PLACE(0, PITCH) : HT_PLACE(0, Z_STEP);    \
        ht_offset apart = axis ? 1 : HT_PLACE(0, PITCH);                                           \
        for (int layer = 0; layer < HT_FIELD(PLANES) * bands; layer++)                             \
            for (int line = 0; line < lines; line++) {                                             \
                int x = HT_FIELD(X) + (axis ? 0 : line), y = HT_FIELD(Y) + (axis ? line : 0);      \
                int z = HT_FIELD(Z) + layer / bands, at = axis == 0 ? x : axis == 1 ? y : z;       \
                int2 steps = ht_border_steps(at, ht_record[HT_RECORD_WIDTH + axis], border);       \
                global type *to = HT_ADDRESS(0, type, 1, x, y, z, layer % bands);                  \
                global const type *source = to + steps.x * along, *edge = to + steps.y * along;    \
                for (int i = 0; i < count; i++)                                                    \
                    to[i * apart] = HT_BORDER_SAMPLE(type, invalid, border, source[i * apart],     \
                                                     edge[i * apart]);                             \
            }                                                                                      \
    }
#else
/* Launches are dear, so one has an item for each sample of all the value's sides. */
#define HT_BORDER_ITEM                                                                             \
    global const int *ht_record = (global const int *)ht_arena + ht_at;                            \
    int item = get_global_id(0);                                                                   \
    for (int count; item >= (count = HT_FIELD(COLUMNS) * HT_FIELD(ROWS) * HT_FIELD(PLANES) *       \
                                     HT_FIELD(BANDS));                                             \
         item -= count)                                                                            \
        if ((ht_record += HT_FIELD(LENGTH)) == (global const int *)ht_arena + ht_end)              \
            return;                                                                                \
    int row = item / HT_FIELD(COLUMNS), layer = row / HT_FIELD(ROWS);                              \
    int x = HT_FIELD(X) + item % HT_FIELD(COLUMNS), y = HT_FIELD(Y) + row % HT_FIELD(ROWS);        \
    int z = HT_FIELD(Z) + layer / HT_FIELD(BANDS), band = layer % HT_FIELD(BANDS)

/* Makes `samples[0]` the item's, from samples inside the image alone: those at the corners of a box
 * between the named sample and the edge, folded along x, y and z in turn. */
#define HT_BORDER_FIND(type, invalid, READ)                                                        \
    const int at[3] = {x, y, z}, border = HT_FIELD(BORDER);                                        \
    int2 steps[3];                                                                                 \
    type samples[8];                                                                               \
    HT_EACH(axis, 3) {                                                                             \
        steps[axis] = ht_border_steps(at[axis], ht_record[HT_RECORD_WIDTH + axis], border);        \
        steps[axis].x = HT_FIELD(WRAPS) >> axis & 1 ? 0 : steps[axis].x;                           \
        steps[axis].y = steps[axis].x ? steps[axis].y : 0;                                         \
    }                                                                                              \
    HT_EACH(i, 8)                                                                                  \
        samples[i] = i && border != HT_BORDER_EXTRAPOLATE                                          \
                         ? 0                                                                       \
                         : READ(type, (x + (i & 1 ? steps[0].y : steps[0].x)),                     \
                                (y + (i & 2 ? steps[1].y : steps[1].x)),                           \
                                (z + (i & 4 ? steps[2].y : steps[2].x)));                          \
    HT_EACH(axis, 3)                                                                               \
        HT_EACH(i, 4 >> axis)                                                                      \
    samples[i] = !steps[axis].x                                                                    \
                     ? samples[2 * i]                                                              \
                     : HT_BORDER_SAMPLE(type, invalid, border, samples[2 * i], samples[2 * i + 1])

#define HT_IN_ARENA(type, x, y, z) *HT_ADDRESS(0, type, 1, x, y, z, band)
#define HT_BUFFER_BORDER(type, invalid)                                                            \
    kernel void border_##type(int ht_at, int ht_end, HT_MEMORY)                                    \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        HT_BORDER_FIND(type, invalid, HT_IN_ARENA);                                                \
        HT_IN_ARENA(type, x, y, z) = samples[0];                                                   \
    }

/* No kernel may both read and write an image, so its border passes through the arena. */
#define HT_BORDER_TRANSIT(type) ((global type *)(ht_arena + HT_FIELD(SCRATCH)))[get_global_id(0)]
#define HT_IN_IMAGE(type, x, y, z) ht_texel_##type(image, HT_TEXEL(0, 1, x, y, z, band))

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
        write_image##kind(image, HT_TEXEL(0, 1, x, y, z, band),                                    \
                          (HT_TEXEL_##kind)(HT_BORDER_TRANSIT(type)));                             \
    }
#endif
