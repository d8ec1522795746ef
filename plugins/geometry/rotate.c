#include <math.h>
#include <string.h>

#include "geometry.h"

/* Two fractions must add up within an int. */
#define FRACTION_BITS 30
/* Resolutions that differ by less than this fraction differ only in how they were rounded. */
#define SQUARE_TOLERANCE 1e-4

const char ht_affine_source[] = {
#include "kernels/geometry/affine.cl.inc"
};

bool ht_add_positions(ht_step *step, const ht_resampling *grid, ht_pass *pass)
{
    int64_t count = 2 * (grid->width + grid->height), at = 0;
    if (count > INT32_MAX)
        return step->refuse(step, NULL, "its result's sides may add up to %d pixels at most",
                            INT32_MAX / 2) != NULL;
    int32_t *integers = step->allocate(step, count, sizeof *integers);
    int32_t *fractions = step->allocate(step, count, sizeof *fractions);
    if (!integers || !fractions)
        return false;
    for (int rows = 0; rows < 2; rows++)
        for (const double *map = grid->map; map < grid->map + 6; map += 3)
            for (int64_t i = 0; i < (rows ? grid->height : grid->width); i++, at++) {
                double share = ((double)i + 0.5) * map[1 + rows] + (rows ? map[0] : 0);
                int64_t fixed = llrint(ldexp(share, FRACTION_BITS));
                integers[at] = (int32_t)(fixed >> FRACTION_BITS);
                fractions[at] = (int32_t)(fixed & ((1 << FRACTION_BITS) - 1));
            }
    pass->defines[0] = (ht_named){"FRACTION_BITS", FRACTION_BITS};
    pass->tables[0] = (ht_table){"integers", HT_INT32, count, integers};
    pass->tables[1] = (ht_table){"fractions", HT_INT32, count, fractions};
    return true;
}

/* `degrees` is less than a turn either way. The centres of both images coincide. The turn is of the
 * picture, whose pixels need not be square: they keep their shape, but for right angles, where they
 * turn with it. */
static ht_resampling turned_grid(const ht_image *input, double degrees, bool expand)
{
    double cosine = cos(degrees * (M_PI / 180)), sine = sin(degrees * (M_PI / 180));
    double aspect =
        fabs(input->aspect - 1) > SQUARE_TOLERANCE && input->aspect > 0 ? input->aspect : 1;
    if (fmod(degrees, 90) == 0) {
        cosine = rint(cosine) + 0.0;
        sine = rint(sine) + 0.0;
        aspect = 1;
    }
    double x_by_y = sine * aspect, y_by_x = sine / aspect;
    double from_x = (double)input->width, from_y = (double)input->height;
    double to_x = expand ? floor(from_x * fabs(cosine) + from_y * fabs(x_by_y) + 0.5) : from_x;
    double to_y = expand ? floor(from_x * fabs(y_by_x) + from_y * fabs(cosine) + 0.5) : from_y;
    return (ht_resampling){(int64_t)to_x,
                           (int64_t)to_y,
                           {(from_x - to_x * cosine + to_y * x_by_y) / 2, cosine, 0 - x_by_y,
                            (from_y - to_x * y_by_x - to_y * cosine) / 2, y_by_x, cosine}};
}

/* Up to this, a vector of pixels mostly comes from two rows. */
#define SLIGHT_SLOPE 0.2

static ht_image *sample(ht_step *step, const ht_resampling *grid, ht_kernel kernel)
{
    static const int reaches[] = {
        [HT_NEAREST] = 1, [HT_LINEAR] = 1, [HT_CUBIC] = 2, [HT_LANCZOS] = 3};
    bool selects = kernel == HT_NEAREST;
    ht_pass pass = {.name = selects ? "nearest" : "interpolate",
                    .source = ht_affine_source,
                    .kind = HT_RESAMPLE,
                    .policy = selects ? HT_OWN : HT_AVERAGE,
                    .flags = HT_LANES | (selects ? HT_SELECTS : ht_kernel_flags(kernel)),
                    .halo = {reaches[kernel], reaches[kernel]},
                    .border = HT_BORDER_NEAREST,
                    .defines = {[1] = {"TAPS", 2 * reaches[kernel]},
                                {"SLIGHT", grid->map[1] > 0 && fabs(grid->map[4]) < SLIGHT_SLOPE}},
                    .constants = {{"pi_squared", M_PI * M_PI}},
                    .width = grid->width,
                    .height = grid->height};
    memcpy(pass.map, grid->map, sizeof pass.map);
    return ht_add_positions(step, grid, &pass) ? step->pass(step, &pass) : NULL;
}

const ht_image *ht_turn(ht_step *step, double degrees, const double *fill, bool always_samples)
{
    const ht_image *input = step->inputs[0];
    degrees = fmod(degrees, 360);
    bool expand = step->arg(step, "expand")->number != 0;
    bool square = !always_samples && fmod(degrees, 90) == 0;
    ht_resampling grid = turned_grid(input, degrees, expand);
    if (square && (expand || input->width == input->height || fmod(degrees, 180) == 0))
        return ht_move(step, &grid, HT_BORDER_NEAREST);

    ht_kernel kernel = HT_NEAREST;
    if (square) {
        /* Sides of unlike parity would leave the result half a pixel off the input's grid. */
        grid.map[0] = floor(grid.map[0]);
        grid.map[3] = floor(grid.map[3]);
    } else if (!ht_choose_kernel(step, &kernel)) {
        return NULL;
    }
    const ht_image *turned = sample(step, &grid, kernel);
    return turned ? ht_fill_outside(step, turned, &grid, fill) : NULL;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE);
    const double *fill = ht_read_fill(step);
    return fill ? ht_turn(step, step->arg(step, "degrees")->number, fill, false) : NULL;
}

static const ht_param params[] = {
    {.name = "degrees", .help = "the angle, anticlockwise"},
    {.name = "expand",
     .kind = HT_FLAG,
     .preset = "yes",
     .help = "whether the result grows to hold the whole image, or keeps its size"},
    {.name = "fill",
     .kind = HT_TEXT,
     .optional = true,
     .help = HT_FILL_HELP "; by default nodata, but 0 for a photograph or micrograph that has no "
                          "nodata value or georeferencing"},
    {.name = "kernel",
     .kind = HT_CHOICE,
     .preset = "linear",
     .choices = "nearest, linear, cubic, lanczos",
     .help = "how to sample between pixels; classes and masks take nearest"},
    {0},
};

const ht_filter ht_rotate_filter = {
    .name = "rotate",
    .summary = "Turn the image about its centre",
    .help = "A multiple of 90 degrees moves pixels and changes none. Other angles work as in "
            "SciPy's `rotate`, but the image reaches to the outer edge of its outermost pixels, "
            "and `cubic` is Catmull-Rom, not a spline. Shapes stay true where pixels are not "
            "square. Georeferencing follows, so each pixel keeps its place on the ground.",
    .params = params,
    .build = build,
};
