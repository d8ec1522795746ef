/* `crop` and `pad`. */
#include <inttypes.h>
#include <string.h>

#include "../common/voxels.h"
#include "geometry.h"

static int64_t pixels_or(ht_step *step, const char *name, int64_t otherwise)
{
    const ht_arg *arg = step->arg(step, name);
    return arg->given ? (int64_t)arg->number : otherwise;
}

/* The step's `margin`, in columns and in rows. */
static ht_size margin_of(ht_step *step)
{
    const ht_arg *margin = step->arg(step, "margin");
    return (ht_size){(int)margin->number, (int)margin->number_y};
}

static ht_resampling window(int64_t x, int64_t y, int64_t width, int64_t height)
{
    return (ht_resampling){width, height, {(double)x, 1, 0, (double)y, 0, 1}};
}

/* ---- crop ---- */

/* Refuses any other key of the step beside this one. */
static bool stands_alone(ht_step *step, const char *key)
{
    static const char *const keys[] = {"x", "y", "width", "height", "margin", "bounds"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (strcmp(keys[i], key) != 0 && step->arg(step, keys[i])->given)
            return step->refuse(step, keys[i], "it has both %s and %s; leave one out", key,
                                keys[i]);
    return true;
}

static const ht_image *crop_bounds(ht_step *step)
{
    ht_resampling grid;
    if (!stands_alone(step, "bounds") || !ht_grid_of_bounds(step, &grid))
        return NULL;
    bool wraps = grid.map[0] < 0 || (int64_t)grid.map[0] + grid.width > step->inputs[0]->width;
    return ht_move(step, &grid, wraps ? HT_BORDER_WRAP : HT_BORDER_NEAREST);
}

static const ht_image *crop_margin(ht_step *step)
{
    const int64_t margin = margin_of(step).x, rows = margin_of(step).y;
    const ht_image *input = step->inputs[0];
    if (!stands_alone(step, "margin"))
        return NULL;
    ht_resampling grid = window(margin, rows, input->width - 2 * margin, input->height - 2 * rows);
    if (grid.width < 1 || grid.height < 1)
        return step->refuse(step, "margin",
                            "a margin of %" PRId64 " leaves nothing of %" PRId64 " x %" PRId64
                            " pixels; lower it",
                            margin, input->width, input->height);
    return ht_move(step, &grid, HT_BORDER_NEAREST);
}

/* The length of the crop along one axis, or 0 after a refusal. */
static int64_t crop_length(ht_step *step, const char *start_name, const char *length_name,
                           int64_t size, bool in_plane)
{
    const char *size_name = strcmp(length_name, "frames") == 0 ? "number of frames" : length_name;
    int64_t start = pixels_or(step, start_name, 0);
    int64_t length = pixels_or(step, length_name, size - start);
    if (start >= size)
        step->refuse(step, start_name,
                     "%s = %" PRId64 " is outside the image, whose %s is %" PRId64 "; lower it",
                     start_name, start, size_name, size);
    else if (start + length > size)
        step->refuse(step, length_name,
                     "%s + %s is %" PRId64 ", and the image's %s is %" PRId64 "; lower one%s",
                     start_name, length_name, start + length, size_name, size,
                     in_plane ? ", or pad the image first" : "");
    else
        return length;
    return 0;
}

static const ht_image *crop_in_plane(ht_step *step, bool crops_planes)
{
    const ht_image *input = step->inputs[0];
    if (step->arg(step, "margin")->given)
        return crop_margin(step);
    if (step->arg(step, "bounds")->given)
        return crop_bounds(step);
    int64_t width = crop_length(step, "x", "width", input->width, true);
    int64_t height = crop_length(step, "y", "height", input->height, true);
    if (crops_planes && width == input->width && height == input->height)
        return input;
    ht_resampling grid = window(pixels_or(step, "x", 0), pixels_or(step, "y", 0), width, height);
    return width && height ? ht_move(step, &grid, HT_BORDER_NEAREST) : NULL;
}

static const ht_image *build_crop(ht_step *step)
{
    static const char *const keys[HT_AXIS_COUNT][2] = {[HT_ALONG_Z] = {"z", "depth"},
                                                       {"t", "frames"}};
    step->declare(step, HT_ANY_SCALE | (step->arg(step, "margin")->given ? HT_ANY_ORIENTATION : 0));
    ht_axis_move axes[HT_AXIS_COUNT];
    ht_keep_axes(step->inputs[0], axes);
    bool crops_planes = false;
    for (int axis = HT_ALONG_Z; axis <= HT_ALONG_T; axis++) {
        const int64_t size = axes[axis].size;
        axes[axis].start = pixels_or(step, keys[axis][0], 0);
        if ((axes[axis].start > 0 || pixels_or(step, keys[axis][1], 1) > 1) &&
            !ht_require_planes(step, keys[axis][!axes[axis].start], axis))
            return NULL;
        axes[axis].size = crop_length(step, keys[axis][0], keys[axis][1], size, false);
        crops_planes |= axes[axis].size != size;
    }
    const ht_image *image = crop_in_plane(step, crops_planes);
    if (!image || !crops_planes)
        return image;
    axes[HT_ALONG_X].size = image->width;
    axes[HT_ALONG_Y].size = image->height;
    return ht_move_voxels(step, image, axes);
}

#define PIXELS(key, measure, least, text)                                                          \
    {                                                                                              \
        .name = (key), .kind = HT_INTEGER, .optional = true, .min = (least), .max = INT32_MAX,     \
        .quantity = HT_##measure, .help = (text)                                                   \
    }

static const ht_param crop_params[] = {
    PIXELS("x", LENGTH_X, 0, "the first column to keep, counted from 0 (the default)"),
    PIXELS("y", LENGTH_Y, 0, "the first row to keep, counted from 0 (the default)"),
    PIXELS("width", LENGTH_X, 1, "in pixels; by default up to the right edge"),
    PIXELS("height", LENGTH_Y, 1, "in pixels; by default down to the bottom"),
    PIXELS("margin", LENGTH, 0, "in place of the first four: pixels to take off every side"),
    {.name = "bounds",
     .kind = HT_LIST,
     .optional = true,
     .pairs = true,
     .help = "in place of the first four: XMIN YMIN XMAX YMAX, in the image's coordinate system"},
    PIXELS("z", LENGTH_Z, 0, "the first plane to keep, counted from 0 (the default)"),
    PIXELS("depth", LENGTH_Z, 1, "in planes; by default up to the last"),
    PIXELS("t", DURATION, 0, "the first frame to keep, counted from 0 (the default)"),
    PIXELS("frames", DURATION, 1, "how many frames to keep; by default up to the last"),
    {0},
};

const ht_filter ht_crop_filter = {
    .name = "crop",
    .summary = "Keep a rectangle of the image, or a range of its planes",
    .help = "A rectangle in pixels must lie inside the image, and so must a range of planes. Only "
            "what is kept is read. Georeferencing follows.\n\n"
            "`bounds` keeps every pixel that it touches and resamples nothing, so the result may "
            "be up to a pixel larger on each side. An edge within a hundredth of a pixel of a grid "
            "line counts as on it. A rotated grid keeps the rows and columns that the bounds span. "
            "Bounds that reach past the image are cut to it, with a warning, and bounds that miss "
            "it are refused. On a grid that goes round the globe they may cross its edge, as "
            "`170 -20 190 0` crosses the date line.",
    .params = crop_params,
    .build = build_crop,
};

/* ---- pad ---- */

static const ht_image *build_pad(ht_step *step)
{
    bool has_sides = step->arg(step, "left")->given || step->arg(step, "right")->given ||
                     step->arg(step, "top")->given || step->arg(step, "bottom")->given;
    step->declare(step, HT_ANY_SCALE | (has_sides ? 0 : HT_ANY_ORIENTATION));
    const ht_image *input = step->inputs[0];
    const ht_size usual = margin_of(step);
    int64_t left = pixels_or(step, "left", usual.x), top = pixels_or(step, "top", usual.y);
    ht_resampling grid =
        window(-left, -top, left + input->width + pixels_or(step, "right", usual.x),
               top + input->height + pixels_or(step, "bottom", usual.y));
    if (!step->arg(step, "fill")->given)
        return ht_move(step, &grid, step->border);
    const double *fill = ht_read_fill(step);
    const ht_image *padded = fill ? ht_move(step, &grid, HT_BORDER_NEAREST) : NULL;
    return padded ? ht_fill_outside(step, padded, &grid, fill) : NULL;
}

static const ht_param pad_params[] = {
    PIXELS("margin", LENGTH, 0,
           "pixels to add on each side that has no number of its own; default 0"),
    PIXELS("left", LENGTH_X, 0, "pixels to add on the left"),
    PIXELS("right", LENGTH_X, 0, "pixels to add on the right"),
    PIXELS("top", LENGTH_Y, 0, "pixels to add above"),
    PIXELS("bottom", LENGTH_Y, 0, "pixels to add below"),
    {.name = "fill", .kind = HT_TEXT, .optional = true, .help = HT_FILL_HELP},
    {0},
};

const ht_filter ht_pad_filter = {
    .name = "pad",
    .summary = "Add pixels around the image",
    .help =
        "Without `fill`, the new pixels follow the step's `border` rule. Georeferencing follows.",
    .params = pad_params,
    .build = build_pad,
};
