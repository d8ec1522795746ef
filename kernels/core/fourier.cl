/* The kernels around a Fourier correlation: see core/plan/stages/fourier.h. `sample` is the type of
 * the input, and `scalar` that of the work. Offsets are in bytes, and all steps in samples. A GPU
 * has a work-group for each row, and a CPU a work-item for each plane. */

#define EACH(i, from, to, axis, by)                                                                \
    for (int i = (from) + (HT_SERIAL ? 0 : get_global_id(axis) * (by)); i < (to);                  \
         i += (HT_SERIAL ? 1 : get_global_size(axis)) * (by))
#define real HT_VECTOR(scalar)

/* Beside a sample this large, rounding would swamp all the ordinary ones of its tile. It is most
 * likely an undeclared nodata value, and is made to spoil its plane outright. */
#define HUGE_SAMPLE 1e15f
#define TAKE(v) ((v) > HUGE_SAMPLE || (v) < -HUGE_SAMPLE ? (v)*INFINITY : (v)*gain)

/* Fills planes with a box of samples over `divisor`, and with zeros around that. */
#define GATHER(name, type, memory)                                                                 \
    kernel void name(int from_at, int from_pitch, int from_step, int columns, int rows,            \
                     int planes, int divisor, int to_at, int pitch, int height, int step,          \
                     global uchar *arena, global const uchar *tables)                              \
    {                                                                                              \
        const int plane = get_global_id(2);                                                        \
        const scalar gain = (scalar)1 / divisor;                                                   \
        EACH(row, 0, height, 1, 1) {                                                               \
            global const type *from = (global const type *)(memory + from_at) +                    \
                                      plane * (long)from_step + row * from_pitch;                  \
            global scalar *to = (global scalar *)(arena + to_at) + plane * step + row * pitch;     \
            const int count = plane < planes && row < rows ? columns : 0;                          \
            EACH(x, 0, count / LANES * LANES, 0, LANES) {                                          \
                const real taken = HT_CONVERT(scalar, HT_LOAD(type, from + x));                    \
                HT_STORE(scalar, to + x, TAKE(taken));                                             \
            }                                                                                      \
            EACH(x, count / LANES * LANES, pitch, 0, 1)                                            \
                to[x] = x < count ? TAKE((scalar)from[x]) : 0;                                     \
        }                                                                                          \
    }

GATHER(gather, sample, arena)
GATHER(gather_weights, scalar, tables)

/* Complex numbers side by side, and how many planes are summed at once. */
#if LANES > 1
#define PAIRS real
#define PAIR_LANES LANES
#else
#define PAIRS HT_JOIN(scalar, 2)
#define PAIR_LANES 2
#endif
#define OUTPUTS (HT_SERIAL ? 4 : 8)

static void sum_planes(global PAIRS *planes, global const PAIRS *weights, long step, int taps,
                       int outputs)
{
    for (int z = 0; z < outputs; z += OUTPUTS) {
        PAIRS straight[OUTPUTS] = {0}, crossed[OUTPUTS] = {0}, window[OUTPUTS];
        const int last = outputs + taps - 2;
        HT_EACH(k, OUTPUTS - 1)
            window[k + 1] = planes[(z + k < last ? z + k : last) * step];
#pragma unroll 4
        for (int tap = 0; tap < taps; tap++) {
            const int newest = z + tap + OUTPUTS - 1;
            const PAIRS weight = weights[tap * step];
            PAIRS swapped;
            swapped.even = weight.odd;
            swapped.odd = weight.even;
            HT_EACH(k, OUTPUTS - 1)
                window[k] = window[k + 1];
            window[OUTPUTS - 1] = planes[(newest < last ? newest : last) * step];
            HT_EACH(k, OUTPUTS) {
                straight[k] = fma(window[k], weight, straight[k]);
                crossed[k] = fma(window[k], swapped, crossed[k]);
            }
        }
        HT_EACH(k, OUTPUTS) {
            PAIRS sum;
            sum.even = straight[k].even + straight[k].odd;
            sum.odd = crossed[k].odd - crossed[k].even;
            if (z + k < outputs)
                planes[(z + k) * step] = sum;
        }
    }
}

/* Replaces each plane by the sum of itself and the next ones, times the conjugates of the weights'
 * spectra. No later sum needs it by then. */
kernel void multiply(int at, int weights_at, int step, int taps, int outputs, global uchar *arena,
                     global const uchar *tables)
{
    const int count = step / PAIR_LANES;
    EACH(i, 0, count, 0, 1)
        sum_planes((global PAIRS *)(arena + at) + i, (global const PAIRS *)(arena + weights_at) + i,
                   count, taps, outputs);
}

/* Copies the results out. A sample that is not finite has spread over its whole plane, so one of
 * them shows whether the stage's own kernel must do the tile again: that has no columns until then.
 */
kernel void scatter(int from_at, int from_pitch, int from_step, int columns, int rows, int to_at,
                    int pitch, int step, int field, int blocks, global uchar *arena,
                    global const uchar *tables)
{
    const int plane = get_global_id(2);
    global const scalar *first = (global const scalar *)(arena + from_at) + plane * from_step;
    if (get_global_id(0) + get_global_id(1) == 0 && !(*first - *first == 0))
        atomic_xchg((global int *)arena + field, blocks);
    EACH(row, 0, rows, 1, 1) {
        global scalar *to = (global scalar *)(arena + to_at) + plane * step + row * pitch;
        EACH(x, 0, columns / LANES * LANES, 0, LANES)
            HT_STORE(scalar, to + x, HT_LOAD(scalar, first + row * from_pitch + x));
        EACH(x, columns / LANES * LANES, columns, 0, 1)
            to[x] = first[row * from_pitch + x];
    }
}
