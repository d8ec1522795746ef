/* Resampling across planes. Output plane i weighs counts[i] planes from starts[i] on, and tap k of
 * it has the weight weights[k * size + i]. */

#define HERE (IN_TIME ? t : z)
#define FROM_PLANE(column, plane)                                                                  \
    ht_voxel_row(column, y, IN_TIME ? z : (plane), IN_TIME ? (plane) : t)

//! [pass nearest]
return FROM_PLANE(x, picks[HERE]);

//! [pass weigh]
/* Adding in batches keeps the rounding error of a long sum small. */
#define BATCH 256
real totals[BLOCK_X / LANES] = {0};
for (int start = 0; start < counts[HERE]; start += BATCH) {
    real sums[BLOCK_X / LANES] = {0};
    for (int k = start; k < start + BATCH && k < counts[HERE]; k++)
        HT_EACH(i, BLOCK_X / LANES)
            sums[i] = fma(FROM_PLANE(x + i * LANES, starts[HERE] + k),
                          splat(weights[k * *size + HERE]), sums[i]);
    HT_EACH(i, BLOCK_X / LANES)
        totals[i] += sums[i];
}
HT_EACH(i, BLOCK_X / LANES)
    put(i *LANES, 0, totals[i]);

/* Plane z moves right or DOWN by wholes[z] + fractions[z] pixels. */
//! [pass shear]
#define BEHIND(pixels) (DOWN ? in_pixel(xs, y - (pixels)) : in_pixel(xs - (pixels), y))
const real near = BEHIND(wholes[z]);
#if !REAL_IS_INTEGER
if (fractions[z] != 0)
    return fma(BEHIND(wholes[z] + 1), splat(fractions[z]), near *(1 - fractions[z]));
#endif
return near;
