/* The sky-view factor: how high the horizon stands around each pixel. */
#include "terrain.h"

/* The pixels that each direction looks at, as the kernel's tables have them. */
typedef struct rays {
    int64_t count;
    int32_t *ends, *offsets;
    double *spans;
} rays;

/* Halves go away from zero, even where a sine has missed one by its last bit. */
static int32_t nearest_pixel(double at)
{
    return (int32_t)lround(at * (1 + 1e-12));
}

static void add_ray(rays *all, double angle, const int radii[2], const ht_ground *by, double z)
{
    const int radius = (int)fmax(radii[0], radii[1]);
    const double across = cos(angle) * ((double)radii[0] / radius),
                 down = sin(angle) * ((double)radii[1] / radius);
    int32_t last_x = 0, last_y = 0;
    for (int along = 1; along <= radius; along++) {
        int32_t x = nearest_pixel(along * across), y = nearest_pixel(along * down);
        if (x == last_x && y == last_y)
            continue;
        double east = (x * by->east[0] + y * by->east[1]) / z;
        double north = (x * by->north[0] + y * by->north[1]) / z;
        int32_t *offset = &all->offsets[2 * all->count];
        double *span = &all->spans[3 * all->count++];
        offset[0] = last_x = x;
        offset[1] = last_y = y;
        span[0] = east * east;
        span[1] = north * north;
        span[2] = 1 / hypot(east, north);
    }
}

static const ht_image *build(ht_step *step)
{
    const int radii[] = {(int)step->arg(step, "radius")->number,
                         (int)step->arg(step, "radius")->number_y};
    int directions = (int)step->arg(step, "directions")->number;
    ht_ground by;
    if (!ht_find_ground(step, false, &by))
        return NULL;
    double z = ht_height_factor(step, &by);
    if (z <= 0)
        return step->refuse(step, "z", "z and exaggerate must be above 0");
    int64_t most = (int64_t)fmax(radii[0], radii[1]) * directions;
    rays all = {.ends = step->allocate(step, directions, sizeof *all.ends),
                .offsets = step->allocate(step, 2 * most, sizeof *all.offsets),
                .spans = step->allocate(step, 3 * most, sizeof *all.spans)};
    ht_pass pass = ht_surface_pass("skyview");
    if (!all.ends || !all.offsets || !all.spans)
        return NULL;
    for (int direction = 0; direction < directions; direction++) {
        add_ray(&all, 2 * M_PI * direction / directions, radii, &by, z);
        all.ends[direction] = (int32_t)all.count;
    }
    pass.policy = HT_SKIP;
    pass.halo.x = radii[0];
    pass.halo.y = radii[1];
    pass.cpu_block = (ht_size){4, 1};
    pass.gpu_block = (ht_size){1, 1};
    pass.constants[0] = (ht_named){"directions", directions};
    pass.tables[0] = (ht_table){"ends", HT_INT32, directions, all.ends};
    pass.tables[1] = (ht_table){"offsets", HT_INT32, 2 * all.count, all.offsets};
    pass.tables[2] = (ht_table){"spans", HT_FLOAT64, 3 * all.count, all.spans};
    return ht_ground_pass(step, &by, z, &pass);
}

static const ht_param params[] = {
    {.name = "radius",
     .quantity = HT_LENGTH,
     .kind = HT_INTEGER,
     .preset = "10",
     .min = 1,
     .max = 1024,
     .help = "how far to look for the horizon, in pixels"},
    {.name = "directions",
     .kind = HT_INTEGER,
     .preset = "16",
     .min = 2,
     .max = 360,
     .help = "how many ways to look, evenly spaced on the pixel grid"},
    HT_HEIGHT_PARAMS,
    HT_GROUND_PARAMS,
    {0},
};

const ht_filter ht_skyview_filter = {
    .name = "skyview",
    .summary = "The fraction of the sky that each place sees, from 0 to 1",
    .help = "This is the sky-view factor of Zaksek, Ostir and Kokalj (2011): one less the mean "
            "sine of the horizon's height, which is never below level. Each direction looks at the "
            "nearest pixel at every whole distance, and passes over invalid ones. Heights are "
            "extrapolated at the image's edge, unless it wraps there." HT_GROUND_HELP,
    .params = params,
    .build = build,
};
