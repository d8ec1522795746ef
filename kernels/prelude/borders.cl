/* Extending a value beyond the image's edge, one axis at a time. */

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

/* Where a border's sample comes from, counted from itself along the axis: the sample that the rule
 * names, and the one on the edge. */
HT_INLINE int2 ht_border_steps(global const int *ht_record, int x, int y, int z)
{
    int at = HT_FIELD(AXIS) == 0 ? x : HT_FIELD(AXIS) == 1 ? y : z, size = HT_FIELD(WIDTH);
    return (int2)(ht_border_source(at, size, HT_FIELD(BORDER)), at < 0 ? 0 : size - 1) - at;
}

/* Only floating-point values are extrapolated or invalid; `invalid` is 0 for the others. */
#define HT_BORDER_SAMPLE(type, invalid, border, source, edge)                                      \
    ((border) == HT_BORDER_CONSTANT      ? (type)0                                                 \
     : (border) == HT_BORDER_INVALID     ? (type)(invalid)                                         \
     : (border) == HT_BORDER_EXTRAPOLATE ? (type)(2 * (edge) - (source))                           \
                                         : (type)(source))

#define HT_BORDER_ITEM                                                                             \
    global const int *ht_record = (global const int *)ht_arena + ht_at;                            \
    int column = get_global_id(0), row = get_global_id(1), layer = get_global_id(2);               \
    if (column >= HT_FIELD(COLUMNS) || row >= HT_FIELD(ROWS))                                      \
        return;                                                                                    \
    int x = HT_FIELD(X) + column, y = HT_FIELD(Y) + row;                                           \
    int z = HT_FIELD(Z) + layer / HT_FIELD(BANDS), band = layer % HT_FIELD(BANDS)

/* Fills `count` samples, `apart` from each other, that lie equally far out. */
#define HT_BORDER_LINE(type, invalid)                                                              \
    HT_INLINE void ht_line_##type(global uchar *ht_arena, global const int *ht_record, int x,      \
                                  int y, int z, int band, int count, ht_offset apart)              \
    {                                                                                              \
        int axis = HT_FIELD(AXIS), border = HT_FIELD(BORDER);                                      \
        ht_offset along = axis == 0 ? 1 : axis == 1 ? HT_PLACE(0, PITCH) : HT_PLACE(0, Z_STEP);    \
        int2 steps = ht_border_steps(ht_record, x, y, z);                                          \
        global type *to = HT_ADDRESS(0, type, 1, x, y, z, band);                                   \
        global const type *source = to + steps.x * along, *edge = to + steps.y * along;            \
        for (int i = 0; i < count; i++)                                                            \
            to[i * apart] =                                                                        \
                HT_BORDER_SAMPLE(type, invalid, border, source[i * apart], edge[i * apart]);       \
    }

#if HT_SERIAL
#define HT_BUFFER_BORDER(type, invalid)                                                            \
    HT_BORDER_LINE(type, invalid)                                                                  \
    static __attribute__((noinline)) void border_##type(HT_MEMORY, global const int *ht_record)    \
    {                                                                                              \
        int x = HT_FIELD(X), y = HT_FIELD(Y), columns = HT_FIELD(COLUMNS), rows = HT_FIELD(ROWS);  \
        int across = HT_FIELD(AXIS) == 0;                                                          \
        for (int layer = 0; layer < HT_FIELD(PLANES) * HT_FIELD(BANDS); layer++)                   \
            for (int i = 0; i < (across ? columns : rows); i++)                                    \
                ht_line_##type(ht_arena, ht_record, across ? x + i : x, across ? y : y + i,        \
                               HT_FIELD(Z) + layer / HT_FIELD(BANDS), layer % HT_FIELD(BANDS),     \
                               across ? rows : columns, across ? HT_PLACE(0, PITCH) : 1);          \
    }
#else
#define HT_BUFFER_BORDER(type, invalid)                                                            \
    HT_BORDER_LINE(type, invalid)                                                                  \
    kernel void border_##type(int ht_at, int ht_end, HT_MEMORY)                                    \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        ht_line_##type(ht_arena, ht_record, x, y, z, band, 1, 0);                                  \
    }
#endif

/* No kernel may both read and write an image, so its border passes through the arena. */
#define HT_BORDER_TRANSIT(type)                                                                    \
    *((global type *)(ht_arena + HT_FIELD(SCRATCH)) +                                              \
      (layer * HT_FIELD(ROWS) + row) * HT_FIELD(COLUMNS) + column)

#define HT_IMAGE_BORDER(type, invalid, kind)                                                       \
    kernel void take_##type(int ht_at, int ht_end, HT_MEMORY, read_only image2d_t image)           \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        int axis = HT_FIELD(AXIS);                                                                 \
        int2 along = (int2)(axis == 0, axis == 2 ? HT_PLACE(0, Z_STEP) : axis);                    \
        int2 at = HT_TEXEL(0, 1, x, y, z, band), steps = ht_border_steps(ht_record, x, y, z);      \
        HT_BORDER_TRANSIT(type) =                                                                  \
            HT_BORDER_SAMPLE(type, invalid, HT_FIELD(BORDER),                                      \
                             read_image##kind(image, ht_sampler, at + steps.x * along).x,          \
                             read_image##kind(image, ht_sampler, at + steps.y * along).x);         \
    }                                                                                              \
    kernel void give_##type(int ht_at, int ht_end, HT_MEMORY, write_only image2d_t image)          \
    {                                                                                              \
        HT_BORDER_ITEM;                                                                            \
        write_image##kind(image, HT_TEXEL(0, 1, x, y, z, band),                                    \
                          (HT_TEXEL_##kind)(HT_BORDER_TRANSIT(type)));                             \
    }
