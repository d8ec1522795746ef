/* What a 3 x 3 window of heights says of the ground. */

#if LATITUDE_AXES == 2
#define SHRINKAGE                                                                                  \
    (row_angles[y] * lanes_at(column_angles, x) -                                                  \
     row_angles[height + y] * lanes_at(column_angles, width + x))
#elif LATITUDE_AXES == 1
#define SHRINKAGE row_angles[y]
#else
#define SHRINKAGE ((scalar)1)
#endif

/* Declares `east` and `north`, the rise for each unit of ground. Differences come before sums,
 * since they are exact between heights that are large and close. */
#define ALONG_X(dy) (in(1, dy) - in(-1, dy))
#define ALONG_Y(dx) (in(dx, 1) - in(dx, -1))
#define GRADIENT                                                                                   \
    real by_x = fma(ALONG_X(0), splat(2), ALONG_X(-1) + ALONG_X(1));                               \
    real by_y = fma(ALONG_Y(0), splat(2), ALONG_Y(-1) + ALONG_Y(1));                               \
    real east = (TURNED ? by_x * east_by_x + by_y * east_by_y : by_x * east_by_x) * (1 / SHRINKAGE); \
    real north = TURNED ? by_x * north_by_x + by_y * north_by_y : by_y * north_by_y
#define STEEPNESS fma(east, east, north *north)

#define EACH_NEIGHBOUR                                                                             \
    _Pragma("unroll") for (int i = 0; i < 9; i++) if (i != 4)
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
return atan(sqrt(STEEPNESS)) * radian;

//! [pass percent]
GRADIENT;
return sqrt(STEEPNESS) * 100;

//! [pass aspect]
GRADIENT;
real bearing = 180 + atan2(east, north) * radian;
return east == 0 && north == 0 ? INVALID : bearing > 0 && bearing < 360 ? bearing : splat(0);

//! [pass tpi]
real sum = 0;
EACH_NEIGHBOUR sum += in(0, 0) - NEIGHBOUR;
return sum * 0.125f;

//! [pass tri]
real sum = 0;
EACH_NEIGHBOUR sum = fma(in(0, 0) - NEIGHBOUR, in(0, 0) - NEIGHBOUR, sum);
return sqrt(sum);

//! [pass roughness]
real lowest = in(0, 0), highest = lowest;
EACH_NEIGHBOUR lowest = lesser(lowest, NEIGHBOUR), highest = greater(highest, NEIGHBOUR);
return highest - lowest;
