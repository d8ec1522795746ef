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

#if MESH_FIELDS
/* The fields of ht_mesh_node, in plugins/terrain/mesh.h. */
#define COLUMN_U 0
#define ROW_U 1
#define ROW_V 2
#define NORTH_U 3
#define NORTH_V 4

/* Interpolates the nodes around each lane's pixel. The lanes mostly lie in one cell, so a loop over
 * their cells is much quicker than a gather, and gives a lane the same bits beside any others. */
static inline void interpolate(global const scalar *mesh, int columns, int rows, scalar first_x,
                               scalar last_x, real each_x, scalar at_y, real *pixel)
{
    int row = clamp((int)at_y, 0, rows - 1), last = clamp((int)last_x, 0, columns - 1);
    scalar down = at_y - row;
    HT_EACH(k, MESH_FIELDS)
        pixel[k] = 0;
    for (int column = clamp((int)first_x, 0, last); column <= last; column++) {
        global const scalar *above = mesh + (row * (columns + 1) + column) * MESH_FIELDS;
        global const scalar *below = above + (columns + 1) * MESH_FIELDS;
        real across = each_x - (scalar)column;
        HT_EACH(k, MESH_FIELDS) {
            int next = k + MESH_FIELDS;
            scalar left = fma(down, below[k] - above[k], above[k]);
            scalar right = fma(down, below[next] - above[next], above[next]);
            pixel[k] = across >= 0 ? fma(across, splat(right - left), splat(left)) : pixel[k];
        }
    }
}

#define MEASURE(pixel, dx)                                                                         \
    interpolate(mesh, (int)cells_x, (int)cells_y, (scalar)(x + (dx)) * per_pixel_x,                \
                (scalar)(x + (dx) + LANES - 1) * per_pixel_x, to_real(xs + (dx)) * per_pixel_x,    \
                (scalar)y * per_pixel_y, pixel)

/* On the very pole any direction will do for north. */
#define TO_EAST_AND_NORTH                                                                          \
    real pixel[MESH_FIELDS];                                                                       \
    MEASURE(pixel, 0);                                                                             \
    real rise_u = by_x / pixel[COLUMN_U], rise_v = (by_y - rise_u * pixel[ROW_U]) / pixel[ROW_V];  \
    real north_u = pixel[NORTH_U], north_v = pixel[NORTH_V];                                       \
    north_v = north_u * north_u + north_v * north_v < FLT_MIN ? splat(1) : north_v;                \
    real gain = height_factor / sqrt(north_u * north_u + north_v * north_v);                       \
    real east = (rise_u * north_v - rise_v * north_u) * gain;                                      \
    real north = (rise_u * north_u + rise_v * north_v) * gain
#else
#define TO_EAST_AND_NORTH                                                                          \
    real east =                                                                                    \
        (TURNED ? by_x * east_by_x + by_y * east_by_y : by_x * east_by_x) * (1 / SHRINKAGE(0));    \
    real north = TURNED ? by_x * north_by_x + by_y * north_by_y : by_y * north_by_y
#endif

/* Declares `east` and `north`, the rise for each unit of ground. Differences come before sums,
 * since they are exact between heights that are large and close. */
#define ALONG_X(dy) (in(1, dy) - in(-1, dy))
#define ALONG_Y(dx) (in(dx, 1) - in(dx, -1))
#define GRADIENT                                                                                   \
    real by_x = fma(ALONG_X(0), splat(2), ALONG_X(-1) + ALONG_X(1));                               \
    real by_y = fma(ALONG_Y(0), splat(2), ALONG_Y(-1) + ALONG_Y(1));                               \
    TO_EAST_AND_NORTH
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

#define EACH_NEIGHBOUR                                                                             \
    HT_EACH(i, 9)                                                                                  \
        if (i != 4)
#define NEIGHBOUR in(i % 3 - 1, i / 3 - 1)

//! [pass hillshade]
GRADIENT;
real lit = light_up - fma(east, splat(light_east), north *light_north);
return fma(greater(lit, splat(0)) / sqrt(1 + STEEPNESS), splat(254), splat(1));

//! [pass multishade]
/* Each light counts by the square of the rise towards it. Those add up to twice the steepness. */
GRADIENT;
real rises[] = {-(east + north) * diagonal, -east, (north - east) * diagonal, north}, sum = 0;
HT_EACH(i, 4)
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
#if MESH_FIELDS
real pixels[BLOCK_X / LANES][MESH_FIELDS];
HT_EACH(k, BLOCK_X / LANES)
    MEASURE(pixels[k], k *LANES);
#endif
for (int direction = 0, i = 0; direction < (int)directions; direction++) {
    HT_EACH(k, BLOCK_X / LANES)
        horizons[k] = 0;
    for (; i < ends[direction]; i++)
        HT_EACH(k, BLOCK_X / LANES) {
            real rise = in(k * LANES + offsets[2 * i], offsets[2 * i + 1]) - centres[k];
#if MESH_FIELDS
            scalar dx = offsets[2 * i], dy = offsets[2 * i + 1];
            real u = pixels[k][COLUMN_U] * dx + pixels[k][ROW_U] * dy, v = pixels[k][ROW_V] * dy;
            rise *= height_factor / sqrt(u * u + v * v);
#elif LATITUDE_AXES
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
