/* Resizing along z or t, and `deskew`. */
#include <math.h>

#include "../common/window.h"
#include "geometry.h"

static const char source[] = {
#include "kernels/geometry/planes.cl.inc"
};

static ht_pass stack_pass(const char *name, const ht_image *input)
{
    ht_pass pass = {.name = name,
                    .source = source,
                    .kind = HT_RESAMPLE,
                    .policy = HT_AVERAGE,
                    .flags = HT_LANES,
                    .inputs = {input},
                    .border = HT_BORDER_NEAREST,
                    .width = input->width,
                    .height = input->height,
                    .depth = input->depth,
                    .frames = input->frames};
    for (int axis = 0; axis < HT_AXIS_COUNT; axis++)
        pass.stack_map[axis][1 + axis] = 1;
    return pass;
}

const ht_image *ht_resize_planes(ht_step *step, const ht_image *input, int axis, ht_sampling along,
                                 ht_kernel kernel)
{
    ht_pass pass = stack_pass(kernel == HT_NEAREST ? "nearest" : "weigh", input);
    *(axis == HT_ALONG_Z ? &pass.depth : &pass.frames) = along.to;
    pass.stack_map[axis][1 + axis] = along.ratio;
    pass.cpu_block = (ht_size){4, 1};
    pass.defines[0] = (ht_named){"IN_TIME", axis == HT_ALONG_T};
    if (kernel == HT_NEAREST) {
        pass.policy = HT_OWN;
        pass.flags |= HT_SELECTS;
        ht_set_halo(&pass, axis, !ht_is_whole_sampling(along));
        pass.tables[0] = (ht_table){"picks", HT_INT32, along.to, ht_pick_axis(step, along)};
        return step->pass(step, &pass);
    }
    ht_axis_weights weights;
    if (!ht_weigh_axis(step, kernel, along, &weights))
        return NULL;
    pass.flags |= ht_kernel_flags(kernel);
    ht_set_halo(&pass, axis, weights.halo);
    pass.tables[0] = (ht_table){"starts", HT_INT32, along.to, weights.starts};
    pass.tables[1] = (ht_table){"counts", HT_INT32, along.to, weights.counts};
    pass.tables[2] = (ht_table){"weights", HT_FLOAT64, weights.taps * along.to, weights.weights};
    pass.tables[3] = (ht_table){"size", HT_INT32, 1, &(int32_t){(int32_t)along.to}};
    return step->pass(step, &pass);
}

/* ---- deskew ---- */

/* A shift this close to a whole number of pixels differs from it only by rounding. */
#define ROUNDING 1e-6

/* Plane z moves by `first` + z `shift` pixels along the axis. */
static ht_image *shear(ht_step *step, int axis, double first, double shift, int64_t size)
{
    const ht_image *input = step->inputs[0];
    int32_t *wholes = step->allocate(step, input->depth, sizeof *wholes);
    double *fractions = step->allocate(step, input->depth, sizeof *fractions);
    if (!wholes || !fractions)
        return NULL;
    for (int64_t z = 0; z < input->depth; z++) {
        double moved = first + (double)z * shift;
        wholes[z] = (int32_t)floor(moved + (input->categorical ? 0.5 : ROUNDING));
        fractions[z] = input->categorical || moved - wholes[z] < ROUNDING ? 0 : moved - wholes[z];
    }
    ht_pass pass = stack_pass("shear", input);
    if (input->categorical) {
        pass.policy = HT_OWN;
        pass.flags |= HT_SELECTS;
    }
    pass.border = step->arg(step, "fill")->number != 0 ? HT_BORDER_INVALID : HT_BORDER_CONSTANT;
    *(axis == HT_ALONG_X ? &pass.width : &pass.height) = size;
    pass.stack_map[axis][0] = shift / 2 - first;
    pass.stack_map[axis][1 + HT_ALONG_Z] = -shift;
    ht_set_halo(&pass, axis, 1);
    pass.defines[0] = (ht_named){"DOWN", axis == HT_ALONG_Y};
    pass.tables[0] = (ht_table){"wholes", HT_INT32, input->depth, wholes};
    pass.tables[1] = (ht_table){"fractions", HT_FLOAT64, input->depth, fractions};
    return step->pass(step, &pass);
}

static const ht_image *build_deskew(ht_step *step)
{
    /* A fill of 0 is a physical value, which a packed file stores as another. */
    step->declare(step, step->arg(step, "fill")->number != 0 ? HT_ANY_SCALE : 0);
    const ht_image *input = step->inputs[0];
    const int axis = (int)step->arg(step, "axis")->number;
    const double degrees = step->arg(step, "angle")->number, angle = degrees * (M_PI / 180);
    if (fmod(degrees, 180) == 0)
        return step->refuse(step, "angle", "at an angle of %g, all the planes would lie in one",
                            degrees);
    if (!ht_require_planes(step, "angle", HT_ALONG_Z))
        return NULL;
    const double scan = step->spacing(step, HT_ALONG_Z, "angle"),
                 pixel = step->spacing(step, axis, "angle");
    if (!scan || !pixel)
        return NULL;
    const double shift =
        fmod(degrees, 90) == 0 ? 0 : (degrees < 0 ? -1 : 1) * scan * cos(angle) / pixel;
    const double travel = fabs(shift) * (double)(input->depth - 1);
    const double size = (double)ht_size_along(input, axis) + ceil(travel - ROUNDING);
    if (size > INT32_MAX)
        return step->refuse(step, "angle",
                            "each plane would move by %g pixels; check the voxel size", shift);
    step->chose(step, "shift", &shift, 1);
    ht_image *result = shear(step, axis, shift < 0 ? travel : 0, shift, (int64_t)size);
    if (result)
        result->voxel[HT_ALONG_Z] = scan * fabs(sin(angle));
    return result;
}

const ht_filter ht_deskew_filter = {
    .name = "deskew",
    .summary = "Undo the shear of an oblique light sheet",
    .help = "The file's step along z is taken to be how far the sample moves from plane to plane. "
            "Each plane is shifted by `step * cos(angle)` more than the one before, with linear "
            "interpolation, and the image grows to hold them all. The new step along z is `step * "
            "sin(angle)`. The planes stay parallel to the sheet: they are not turned towards the "
            "coverslip.",
    .params =
        (const ht_param[]){
            {.name = "angle",
             .min = -180,
             .max = 180,
             .help = "between the sheet and the direction of the scan, in degrees; if it is "
                     "negative, later planes move left or up"},
            {.name = "axis",
             .kind = HT_CHOICE,
             .preset = "x",
             .choices = "x, y",
             .help = "along which the sample moves in the picture"},
            {.name = "fill",
             .kind = HT_CHOICE,
             .preset = "0",
             .choices = "0, nodata",
             .help = "the voxels that no plane covers; later steps leave out nodata"},
            {0}},
    .build = build_deskew,
};
