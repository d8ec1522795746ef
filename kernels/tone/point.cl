/* Tone filters. An invalid sample passes through arithmetic by itself. */

#if MAY_BE_INVALID
#define AS_VALID(sample, result) (is_valid(sample) ? (result) : INVALID)
#else
#define AS_VALID(sample, result) (result)
#endif

/* Which of the gathered summaries is this plane's and band's. */
#define SUMMARY (t * strides[0] + z * strides[1] + band * strides[2])

/* Sets `piece` to the last of `starts` at or below the sample, or to the first. It may pass the
 * end, where `lookup` clamps it. */
#define FIND_PIECE(piece, sample)                                                                  \
    real place = 0;                                                                                \
    for (int stride = 1 << (31 - clz(((int)count - 1) | 1)); stride; stride >>= 1)                 \
        place =                                                                                    \
            sample >= lookup(starts, to_whole(place) + stride) ? place + splat(stride) : place;    \
    const whole piece = to_whole(place)

/* An invalid sample stays so. */
static inline real limited(real sample, scalar low, scalar high)
{
    return sample < low ? splat(low) : sample > high ? splat(high) : sample;
}

/* An invalid sample becomes 0, so that it can index a table. */
static inline real position(real sample, scalar low, scalar scale, scalar last)
{
    real place = (sample - low) * scale;
    return place > 0 ? (place < last ? place : splat(last)) : splat(0);
}

static inline real blend(real from, real to, real share)
{
    return fma(to - from, share, from);
}

//! [pass linear]
return fma(in(0, 0), splat(gains[band]), splat(offsets[band]));

//! [pass table]
real sample = in(0, 0);
return AS_VALID(sample, lookup(values, to_whole(sample - lowest)));

//! [pass gamma]
real sample = in(0, 0), power = white * exp2(exponent * log2(fabs(sample) / white));
return sample < 0 ? -power : power;

//! [pass curve]
real sample = in(0, 0);
FIND_PIECE(piece, sample);
real beyond = sample - lookup(starts, piece), slope = lookup(slopes, piece);
return AS_VALID(sample,
                fma(beyond > 0 && slope != 0 ? beyond : splat(0), slope, lookup(values, piece)));

//! [pass reclassify]
real sample = in(0, 0);
#if KEEP
real other = sample;
#elif ZERO
real other = AS_VALID(sample, splat(0));
#else
real other = INVALID;
#endif
FIND_PIECE(piece, sample);
return sample >= starts[0] && sample <= lookup(ends, piece) ? lookup(values, piece) : other;

//! [pass cast]
real sample = in(0, 0) * gain, clipped = limited(sample, lowest, highest);
#if INTEGER
return nearest(clipped);
#else
#if DIGITS < (REAL_BITS == 64 ? 53 : 24)
whole last_digit = max(ilogb(clipped), (whole)(DIGITS == 11 ? -14 : -126)) - (DIGITS - 1);
clipped = ldexp(nearest(ldexp(clipped, -last_digit)), last_digit);
#endif
return fabs(sample) < INFINITY ? clipped : sample;
#endif

//! [pass subtract]
return in(0, 0) - in_from(1, 0, 0);

//! [pass flatfield]
real signal = in(0, 0), light = in_from(1, 0, 0);
#if DARK
signal -= in_from(2, 0, 0);
#endif
return light == 0 ? signal : signal * (means[SUMMARY] / light);

//! [pass straighten]
real sample = in(0, 0), alpha = in_any(0, 0, 0, 0, ALPHA);
if (band == ALPHA)
    return sample;
sample = alpha > 0 ? sample *white / alpha : AS_VALID(sample, splat(0));
#if INTEGER
sample = nearest(limited(sample, lowest, highest));
#endif
return sample;

//! [pass clip]
return limited(in(0, 0), limits[2 * SUMMARY], limits[2 * SUMMARY + 1]);

//! [pass stretch]
scalar low = limits[2 * SUMMARY], high = limits[2 * SUMMARY + 1];
real sample = in(0, 0), between = (sample - low) * (scalar)255 / (high - low);
return sample <= low ? splat(0) : sample >= high ? splat(255) : between;

//! [pass equalize]
#if PAGED
#define ENTRY(at) in_table(at, 0)
#else
#define ENTRY(at) lookup(entries, (at) + SUMMARY * (SLOTS ? 2 * SLOTS : BINS))
#endif
real sample = in(0, 0);
real bin = position(sample, scales[2 * SUMMARY], scales[2 * SUMMARY + 1], BINS - 1);
#if SLOTS
real slot = 0;
for (int stride = 1 << (31 - clz(SLOTS - 1)); stride; stride >>= 1) {
    real next = lesser(slot + splat(stride), splat(SLOTS - 1));
    slot = ENTRY(to_whole(next)) <= bin ? next : slot;
}
return AS_VALID(sample, ENTRY(to_whole(slot) + SLOTS));
#else
return AS_VALID(sample, ENTRY(to_whole(bin)));
#endif

//! [pass threshold]
real sample = in(0, 0);
return AS_VALID(sample, sample > levels[SUMMARY] ? splat(255) : splat(0));

//! [pass bin]
real sample = in(0, 0);
real bin = position(sample, scales[2 * SUMMARY], scales[2 * SUMMARY + 1], bins - 1);
return AS_VALID(sample, to_real(to_whole(bin)));

/* After the strides of the ranges come those of the cells, a cell's size, the rows of cells, and
 * the curves in one such row. */
//! [pass clahe]
const int size = (int)bins + 1, cell = strides[6], last_row = strides[7] - 1;
const int past_centre = y % cell * 2 - cell; /* in half pixels */
const int row = y / cell - (past_centre < 0);
const real down =
    splat((scalar)(past_centre < 0 ? past_centre + 2 * cell : past_centre) / (scalar)(2 * cell));
const int top = clamp(row, 0, last_row), bottom = clamp(row + 1, 0, last_row);
#if PAGED
#define CURVE(row, at) in_table(at, row)
#else
const int plane = t * strides[3] + z * strides[4] + band * strides[5];
#define CURVE(row, at) lookup(entries, (plane + (row)*strides[8]) * size + (at))
#endif

real sample = in(0, 0), across = lanes_at(shares, x);
real place = position(sample, scales[2 * SUMMARY], scales[2 * SUMMARY + 1], bins);
whole bin = to_whole(place < bins - 1 ? place : splat(bins - 1));
whole left = wholes_at(lefts, x) + bin, right = wholes_at(rights, x) + bin;
#define LEVEL(edge)                                                                                \
    blend(blend(CURVE(top, left + edge), CURVE(top, right + edge), across),                        \
          blend(CURVE(bottom, left + edge), CURVE(bottom, right + edge), across), down)
#if STEPPED
return AS_VALID(sample, LEVEL(1));
#else
return AS_VALID(sample, blend(LEVEL(0), LEVEL(1), place - to_real(bin)));
#endif

//! [pass bleach]
const scalar level = backgrounds[band], factor = factors[band * *frames + t];
return factor == 1 ? in(0, 0) : fma(in(0, 0) - level, splat(factor), splat(level));
