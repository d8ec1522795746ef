/* Counts the stops below a sample, with a fraction for the way to the next, and mixes the colours
 * of the two around it. Evenly spaced stops are one segment that spans them all. */

global const scalar *segment = segments + 3 * SEGMENTS * (PER_PLANE ? t * depth + z : 0);
real sample = in_any(0, 0, 0, 0, 0), place = 0;
#pragma unroll 16
for (int each = 0; each < SEGMENTS; each++) {
    scalar low = segment[3 * each], high = segment[3 * each + 1], rate = segment[3 * each + 2];
    place += sample >= high ? splat(span) : sample > low ? (sample - low) * rate : splat(0);
}
whole stop = to_whole(place), at = stop + band * (int)stops;
real colour = fma(lookup(rises, at), place - to_real(stop), lookup(colours, at));
#if ALPHA >= 0
if (band == 3)
    colour *= in_any(0, 0, 0, 0, ALPHA) / white;
#endif
return is_valid(sample) ? colour : INVALID;
