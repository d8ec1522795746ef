#ifndef HT_PLUGINS_GEOMETRY_H
#define HT_PLUGINS_GEOMETRY_H

#include <halotile/plugin.h>

extern const ht_filter ht_crop_filter, ht_pad_filter, ht_flip_filter, ht_rotate_filter,
    ht_resize_filter, ht_reslice_filter, ht_deskew_filter, ht_register_filter, ht_straighten_filter;

/* A result's size, and where it lies in the step's input, as in ht_pass. */
typedef struct ht_resampling {
    int64_t width, height;
    double map[6];
} ht_resampling;

/* The step's input on a grid whose pixels are the input's own: shifted, mirrored or turned. */
ht_image *ht_move(ht_step *step, const ht_resampling *grid, ht_border border);

/* ---- Grids at any angle ---- */

extern const char ht_affine_source[];

/* Gives a pass of ht_affine_source its first two tables. False after a refusal. */
bool ht_add_positions(ht_step *step, const ht_resampling *grid, ht_pass *pass);

/* The step's `fill` for each band, with NaN for nodata. It is packed as the input is. If it is not
 * given, it is 0 for a picture with no nodata value, and else nodata. NULL after a refusal. */
const double *ht_read_fill(ht_step *step);

/* Adds a point pass that gives its one input, or in places one of the table `values`. This adds
 * that table, and describes the result. */
ht_image *ht_fill_pass(ht_step *step, ht_pass pass, const double *values);

/* `image`, which lies on `grid`, with `values` wherever that is outside the step's input. */
ht_image *ht_fill_outside(ht_step *step, const ht_image *image, const ht_resampling *grid,
                          const double *values);

#define HT_FILL_HELP "a sample value, one for each band, or nodata"

/* ---- Sampling between pixels ---- */

typedef enum ht_kernel { HT_NEAREST, HT_LINEAR, HT_CUBIC, HT_LANCZOS, HT_AREA } ht_kernel;

static inline unsigned ht_kernel_flags(ht_kernel kernel)
{
    return kernel == HT_CUBIC || kernel == HT_LANCZOS ? HT_OVERSHOOTS : 0;
}

/* The step's `kernel`, whose choices are in the order above. False after a refusal. */
bool ht_choose_kernel(ht_step *step, ht_kernel *kernel);

/* `distance` is from an output's centre to a sample's, and `ratio` an output's size, in samples. */
double ht_kernel_weight(ht_kernel kernel, double distance, double ratio);

/* The distance at which weights end. */
double ht_kernel_support(ht_kernel kernel, double ratio);

/* The step's input turned anticlockwise, by its `expand` and `kernel`. `fill` is as from
 * ht_read_fill. Right angles only move pixels, unless `always_samples` is set, under which the
 * result's description does not depend on the angle. NULL after a refusal. */
const ht_image *ht_turn(ht_step *step, double degrees, const double *fill, bool always_samples);

/* From `from` samples to `to` outputs, of which number i starts at origin + i ratio. */
typedef struct ht_sampling {
    int64_t from, to;
    double origin, ratio;
    bool wraps; /* the samples go on beyond both ends */
} ht_sampling;

static inline ht_sampling ht_whole_sampling(int64_t from, int64_t to)
{
    return (ht_sampling){.from = from, .to = to, .ratio = (double)from / (double)to};
}

static inline bool ht_is_whole_sampling(ht_sampling axis)
{
    return axis.origin == 0 && axis.ratio == ht_whole_sampling(axis.from, axis.to).ratio;
}

/* Output i of an axis weighs `counts[i]` samples from `starts[i]` on. Tap k of it has the weight
 * `weights[k * size + i]`. */
typedef struct ht_axis_weights {
    int64_t size;
    int taps; /* the largest count */
    int halo;
    int32_t *starts, *counts;
    double *weights;
} ht_axis_weights;

/* For any kernel but HT_NEAREST. False after a refusal. */
bool ht_weigh_axis(ht_step *step, ht_kernel kernel, ht_sampling along, ht_axis_weights *axis);

/* The sample that HT_NEAREST takes for each output, or NULL after a refusal. */
int32_t *ht_pick_axis(ht_step *step, ht_sampling along);

/* `input` resampled along z or t, which is axis 2 or 3. NULL after a refusal. */
const ht_image *ht_resize_planes(ht_step *step, const ht_image *input, int axis, ht_sampling along,
                                 ht_kernel kernel);

/* ---- Ground units. Both return false after a refusal. ---- */

/* The pixels that the step's `bounds` touch. They lie inside the input, except that columns may run
 * on past the ends of a grid that goes round the globe. */
bool ht_grid_of_bounds(ht_step *step, ht_resampling *grid);

/* The axes x and y, and z if it has a third length, with pixels of the step's `resolution`. They
 * start at the input's first corner. */
bool ht_sampling_of_resolution(ht_step *step, ht_sampling axes[3]);

#endif
