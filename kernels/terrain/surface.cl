/* What a window of heights says of the ground. */

/* How much shorter an eastward step is than on the equator: the cosine of the latitude. */
#if LATITUDE_AXES == 2
#define SHRINKAGE(dx)                                                                              \
    (row_angles[y] * lanes_at(column_angles, x + (dx)) -                                           \
     row_angles[height + y] * lanes_at(column_angles, width + x + (dx)))
#elif LATITUDE_AXES == 1
#define SHRINKAGE(dx) row_angles[y]
#else
#define SHRINKAGE(dx) ((scalar)1)
#endif

/* Declares `east` and `north`, the rise for each unit of ground. Differences come before sums,
 * since they are exact between heights that are large and close. */
#define ALONG_X(dy) (in(1, dy) - in(-1, dy))
#define ALONG_Y(dx) (in(dx, 1) - in(dx, -1))
#define GRADIENT                                                                                   \
    real by_x = fma(ALONG_X(0), splat(2), ALONG_X(-1) + ALONG_X(1));                               \
    real by_y = fma(ALONG_Y(0), splat(2), ALONG_Y(-1) + ALONG_Y(1));                               \
    real east =                                                                                    \
        (TURNED ? by_x * east_by_x + by_y * east_by_y : by_x * east_by_x) * (1 / SHRINKAGE(0));    \
    real north = TURNED ? by_x * north_by_x + by_y * north_by_y : by_y * north_by_y
#define STEEPNESS fma(east, east, north *north)

/* The angle in degrees whose tangent is rise / run, where neither is negative. */
static inline real angle_of(real rise, real run, scalar radian)
{
#if REAL_BITS == 32
    /* A library's atan costs more than all the rest. Measured from the nearest multiple of 45
     * degrees, the tangent is below 0.4143, where nine terms of its series are enough. */
    real low = rise > run ? run : rise, high = rise > run ? rise : run;
    real turn = low > 0.41421356f * high ? splat(45) : splat(0);
    real tangent = (turn > 0 ? low - high : low) / (turn > 0 ? high + low : high), sum = 0;
#pragma unroll
    for (int n = 17; n > 0; n -= 2)
        sum = fma(sum, -tangent * tangent, splat(1.0f / n));
    real angle = fma(sum * tangent, splat(radian), turn);
    return rise > run ? 90 - angle : angle;
#else
    return atan2(rise, run) * radian;
#endif
}

#define EACH_NEIGHBOUR _Pragma("unroll") for (int i = 0; i < 9; i++) if (i != 4)
#define NEIGHBOUR in(i % 3 - 1, i / 3 - 1)

//! [pass hillshade]
GRADIENT;
real lit = light_up - fma(east, splat(light_east), north *light_north);
return fma(greater(lit, splat(0)) / sqrt(1 + STEEPNESS), splat(254), splat(1));

//! [pass multishade]
/* Each light counts by the square of the rise towards it. Those add up to twice the steepness. */
GRADIENT;
real rises[] = {-(east + north) * diagonal, -east, (north - east) * diagonal, north}, sum = 0;
#pragma unroll
for (int i = 0; i < 4; i++)
    sum += rises[i] * rises[i] * greater(light_up - rises[i] * light_level, splat(0));
real steepness = STEEPNESS;
real lit = steepness > FLT_MIN ? sum / (2 * steepness * sqrt(1 + steepness)) : splat(light_up);
return fma(lit, splat(254), splat(1));

//! [pass slope]
GRADIENT;
return angle_of(sqrt(STEEPNESS), splat(1), radian);

//! [pass percent]
GRADIENT;
return sqrt(STEEPNESS) * 100;

//! [pass aspect]
GRADIENT;
real bearing = angle_of(greater(east, -east), greater(north, -north), radian);
bearing = north > 0 ? 180 - bearing : bearing;
bearing = east > 0 ? 360 - bearing : bearing;
return east == 0 && north == 0 ? INVALID : bearing == 360 ? splat(0) : bearing;

//! [pass tpi]
real sum = 0;
EACH_NEIGHBOUR
    sum += in(0, 0) - NEIGHBOUR;
return sum * 0.125f;

//! [pass tri]
real sum = 0;
EACH_NEIGHBOUR
    sum = fma(in(0, 0) - NEIGHBOUR, in(0, 0) - NEIGHBOUR, sum);
return sqrt(sum);

//! [pass roughness]
real lowest = in(0, 0), highest = lowest;
EACH_NEIGHBOUR
    lowest = lesser(lowest, NEIGHBOUR), highest = greater(highest, NEIGHBOUR);
return highest - lowest;

//! [pass skyview]
/* Direction d looks at the pixels from ends[d - 1] up to ends[d]. Each has two `offsets`, and three
 * `spans`: its squared distance east and north, and the inverse of its distance. */
real centres[BLOCK_X / LANES], horizons[BLOCK_X / LANES], hidden[BLOCK_X / LANES];
HT_EACH(k, BLOCK_X / LANES)
    centres[k] = in(k * LANES, 0), hidden[k] = 0;
for (int direction = 0, i = 0; direction < (int)directions; direction++) {
    HT_EACH(k, BLOCK_X / LANES)
        horizons[k] = 0;
    for (; i < ends[direction]; i++)
        HT_EACH(k, BLOCK_X / LANES) {
            real rise = in(k * LANES + offsets[2 * i], offsets[2 * i + 1]) - centres[k];
#if LATITUDE_AXES
            rise *= 1 / sqrt(spans[3 * i] * SHRINKAGE(k * LANES) * SHRINKAGE(k * LANES) +
                             spans[3 * i + 1]);
#else
            rise *= spans[3 * i + 2];
#endif
            horizons[k] = rise > horizons[k] ? rise : horizons[k];
        }
    HT_EACH(k, BLOCK_X / LANES)
        hidden[k] += horizons[k] / sqrt(1 + horizons[k] * horizons[k]);
}
HT_EACH(k, BLOCK_X / LANES)
    put(k *LANES, 0, 1 - hidden[k] / directions);
