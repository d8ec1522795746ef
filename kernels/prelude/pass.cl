/* The functions behind the dialect that depend on a pass's type. Each pass has a copy of this
 * file. */

/* A GPU has one instruction for fmin; a CPU has one for the comparison, and several for fmin. */
#if HT_GPU && !REAL_IS_INTEGER
#define HT_EXTREME(a, compare, b, function) function(a, b)
#elif MAY_BE_INVALID
#define HT_EXTREME(a, compare, b, function) (a compare b || b != b ? a : b)
#else
#define HT_EXTREME(a, compare, b, function) (a compare b ? a : b)
#endif

HT_INLINE real HT_PASS(lesser)(real a, real b)
{
    return HT_EXTREME(a, <, b, fmin);
}

HT_INLINE real HT_PASS(greater)(real a, real b)
{
    return HT_EXTREME(a, >, b, fmax);
}
#undef HT_EXTREME

#if HT_MENDED
/* For the policy HT_CENTRE: replaces an invalid sample by the window's centre. `flaw` becomes
 * invalid in each lane whose centre is invalid. */
HT_INLINE real HT_PASS(mend)(real sample, real centre, real *flaw)
{
    *flaw = is_valid(centre) ? *flaw : centre;
    return is_valid(sample) ? sample : centre;
}
#endif

/* Makes the result invalid in the lanes where `flaw` is. */
HT_INLINE real HT_PASS(mark)(real result, real *flaw)
{
#if HT_MENDED
    return is_valid(*flaw) ? result : *flaw;
#else
    return result;
#endif
}

#ifdef HT_RESAMPLE_BORDER
/* Reads one pixel for each lane of a resampling pass, and applies the border rule. Positions are
 * clamped to the part of the input that is in memory, because lanes past the tile's end can ask for
 * any position. */
HT_INLINE real HT_PASS(pixel)(HT_PARAMETERS, whole x, whole y, int z, int band)
{
    int width = HT_FIELD(IN_WIDTH), height = HT_FIELD(IN_HEIGHT);
    /* Along an axis that wraps, every position is in memory. */
    whole column_inside = HT_WRAPS & 1 ? (whole)(0) : x, row_inside = HT_WRAPS & 2 ? (whole)(0) : y;
    whole outside =
        column_inside < 0 || column_inside >= width || row_inside < 0 || row_inside >= height;
#if HT_RESAMPLE_BORDER == HT_BORDER_REFLECT || HT_RESAMPLE_BORDER == HT_BORDER_MIRROR
    if (any_lane(outside)) {
        HT_LANES_OF(int) column = {x}, row = {y};
        for (int i = 0; i < LANES; i++) {
            column.lane[i] = ht_border_source(column.lane[i], width, HT_RESAMPLE_BORDER);
            row.lane[i] = ht_border_source(row.lane[i], height, HT_RESAMPLE_BORDER);
        }
        x = HT_WRAPS & 1 ? x : column.all;
        y = HT_WRAPS & 2 ? y : row.all;
    }
#endif
    x = HT_CLAMP(x, HT_PLACE(1, X), HT_FIELD(IN_LAST_X));
    y = HT_CLAMP(y, HT_PLACE(1, Y), HT_FIELD(IN_LAST_Y));
    real sample = to_real(HT_STAGE(gather1)(HT_ARGUMENTS, x, y, z, band));
#if HT_RESAMPLE_BORDER == HT_BORDER_CONSTANT
    sample = to_real(outside) != splat(0) ? splat(0) : sample;
#elif HT_RESAMPLE_BORDER == HT_BORDER_INVALID
    sample = to_real(outside) != splat(0) ? INVALID : sample;
#endif
    return sample;
}

HT_INLINE real HT_PASS(row)(HT_PARAMETERS, int x, int y, int z, int band)
{
    x = clamp(x, HT_PLACE(1, X), HT_FIELD(IN_LAST_X));
    y = clamp(y, HT_PLACE(1, Y), HT_FIELD(IN_LAST_Y));
    return to_real(HT_STAGE(load1)(HT_ARGUMENTS, x, y, z, band, 0, 0, 0));
}

/* Applies the border rule along one axis, keeps to the part that is in memory, and notes in
 * `outside` the lanes that lay beyond the edge. */
HT_INLINE whole HT_PASS(inside)(HT_PARAMETERS, whole at, int axis, whole *outside)
{
    const int size = ht_record[HT_RECORD_IN_WIDTH + axis];
    const int low = ht_record[HT_RECORD_PLACES + HT_PLACE_LENGTH + HT_PLACE_X + axis];
    const int high = ht_record[HT_RECORD_IN_LAST_X + axis];
    if (!(HT_WRAPS >> axis & 1)) {
        const whole beyond = at < 0 || at >= size;
        *outside |= beyond;
#if HT_RESAMPLE_BORDER == HT_BORDER_REFLECT || HT_RESAMPLE_BORDER == HT_BORDER_MIRROR
        HT_LANES_OF(int) each = {at};
        for (int i = 0; i < LANES && any_lane(beyond); i++)
            each.lane[i] = ht_border_source(each.lane[i], size, HT_RESAMPLE_BORDER);
        at = each.all;
#endif
    }
    return HT_CLAMP(at, low, high);
}

/* Planes lie one below another, so a voxel is a pixel of the first one, some rows further down. */
#define HT_VOXEL_ROW(y, z, t)                                                                      \
    ((y) + ((z)-HT_PLACE(1, Z)) * HT_FIELD(IN_Z_ROWS) +                                            \
     (HT_MAPS >> 3 ? (t)-HT_PLACE(1, T) : (t)*0) * HT_FIELD(IN_T_ROWS))

HT_INLINE real HT_PASS(voxel)(HT_PARAMETERS, whole x, whole y, whole z, whole t, int band)
{
    whole at[4] = {x, y, z, t}, outside = 0;
    HT_EACH(axis, 4)
        if (HT_MAPS >> axis & 1)
            at[axis] = HT_PASS(inside)(HT_ARGUMENTS, at[axis], axis, &outside);
    const whole row = HT_VOXEL_ROW(at[1], at[2], at[3]);
    real sample = to_real(HT_STAGE(gather1)(HT_ARGUMENTS, at[0], row, HT_PLACE(1, Z), band));
#if HT_RESAMPLE_BORDER == HT_BORDER_CONSTANT
    sample = to_real(outside) != splat(0) ? splat(0) : sample;
#elif HT_RESAMPLE_BORDER == HT_BORDER_INVALID
    sample = to_real(outside) != splat(0) ? INVALID : sample;
#endif
    return sample;
}

HT_INLINE real HT_PASS(voxel_row)(HT_PARAMETERS, int x, int y, int z, int t, int band)
{
    x = clamp(x, HT_PLACE(1, X), HT_FIELD(IN_LAST_X));
    y = clamp(y, HT_PLACE(1, Y), HT_FIELD(IN_LAST_Y));
    z = clamp(z, HT_PLACE(1, Z), HT_FIELD(IN_LAST_Z));
    t = clamp(t, HT_PLACE(1, T), HT_FIELD(IN_LAST_T));
    return to_real(
        HT_STAGE(load1)(HT_ARGUMENTS, x, HT_VOXEL_ROW(y, z, t), HT_PLACE(1, Z), band, 0, 0, 0));
}
#undef HT_VOXEL_ROW
#endif
