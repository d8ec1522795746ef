#include "job/buffer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/type.h"

enum { MOST_BANDS = 4096, BLOCK_WIDTH = 256, BLOCK_HEIGHT = 64, BLOCK_BYTES = 256 << 10 };

/* A buffer that has been checked, with its planes along z. */
typedef struct array {
    ht_view view;
    uintptr_t first, end; /* around all its bytes */
} array;

static bool check_shape(const ht_buffer *buffer, GError **error)
{
    if (buffer->type < HT_UINT8 || buffer->type > HT_FLOAT64)
        return ht_fail(error, HT_REFUSED, "its type, %d, is unknown", (int)buffer->type);
    if (MIN(buffer->width, buffer->height) < 1 || buffer->planes < 0 ||
        MAX(MAX(buffer->width, buffer->height), buffer->planes) > INT32_MAX)
        return ht_fail(error, HT_REFUSED, "its sides must be from 1 to %d", INT32_MAX);
    if (buffer->bands < 0 || buffer->bands > MOST_BANDS)
        return ht_fail(error, HT_REFUSED, "its bands must be from 1 to %d", MOST_BANDS);
    if (MAX(buffer->bands, 1) < (buffer->rgb ? 3 : 1) + buffer->alpha)
        return ht_fail(error, HT_REFUSED, "it has too few bands for `rgb` or `alpha`");
    return true;
}

static bool check_array(const ht_buffer *buffer, array *to, GError **error)
{
    if (!check_shape(buffer, error))
        return false;
    ht_view *view = &to->view;
    *view = (ht_view){
        buffer->data,
        buffer->type,
        {.end = {buffer->width, buffer->height, MAX(buffer->planes, 1), 1, MAX(buffer->bands, 1)}},
        {buffer->x_stride, buffer->y_stride, buffer->plane_stride, 0, buffer->band_stride}};

    static const ht_axis order[] = {HT_BAND, HT_X, HT_Y, HT_Z};
    int64_t dense = ht_facts(view->type)->bytes;
    to->first = (uintptr_t)buffer->data;
    to->end = to->first + dense;
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        int64_t *stride = &view->stride[order[i]], count = view->region.end[order[i]];
        *stride = *stride ? *stride : dense;
        if (fabs((double)*stride) * (double)count > 0x1p60)
            return ht_fail(error, HT_REFUSED, "it is larger than any memory; check its strides");
        dense = llabs(*stride) * count;
        *(*stride < 0 ? &to->first : &to->end) += (uintptr_t)(*stride * (count - 1));
    }
    return true;
}

static bool is_planar(const ht_view *view)
{
    return view->stride[HT_BAND] != ht_facts(view->type)->bytes;
}

/* Spreads the view's planes over z and t as the image has them. */
static void arrange_planes(ht_view *view, const ht_image *image)
{
    view->region = ht_region_of(image);
    view->stride[HT_T] = view->stride[HT_Z] * image->depth;
}

/* ---- Inputs ---- */

static bool read_block(const ht_source *source, const ht_view *block, GError **error G_GNUC_UNUSED)
{
    ht_view_copy(block, source->state);
    return true;
}

static int64_t depth_of(const ht_buffer *buffer, const ht_source_options *options)
{
    return options->slices               ? options->slices
           : strchr(options->order, 'T') ? 1
                                         : MAX(buffer->planes, 1);
}

/* A result's planes are always slice after slice within each frame, so an input's must be too. */
static bool check_axes(const ht_buffer *buffer, const ht_source_options *options, GError **error)
{
    int64_t planes = MAX(buffer->planes, 1), depth = depth_of(buffer, options);
    if (!strstr("TZ", options->order))
        return ht_fail(error, HT_REFUSED, "its axes can be z, t or tz; give channels as its bands");
    if (planes % depth != 0 || (planes != depth && !strchr(options->order, 'T')))
        return ht_fail(error, HT_REFUSED, "%" PRId64 " planes cannot be divided into slices = %d",
                       planes, options->slices);
    return true;
}

static ht_image describe_input(const ht_buffer *buffer, const ht_source_options *options)
{
    bool is_float = ht_facts(buffer->type)->is_float;
    int64_t planes = MAX(buffer->planes, 1), depth = depth_of(buffer, options);
    bool chosen = options->nodata_choice == HT_NODATA_VALUE;
    double nodata = chosen ? options->nodata : buffer->nodata;
    double stored = ht_sample_round(buffer->type, nodata);
    bool has_nodata = (chosen || (buffer->has_nodata && !options->nodata_choice)) &&
                      (is_float || stored == nodata);
    return (ht_image){.width = buffer->width,
                      .height = buffer->height,
                      .depth = depth,
                      .frames = planes / depth,
                      .bands = MAX(buffer->bands, 1),
                      .holds = buffer->type,
                      .may_be_invalid = has_nodata || is_float,
                      .type = buffer->type,
                      .white = options->white ? options->white : ht_type_white(buffer->type),
                      .colour = buffer->rgb ? HT_RGB : HT_GRAY,
                      .alpha = buffer->alpha ? buffer->bands - 1 : -1,
                      .has_nodata = has_nodata,
                      .nodata = stored};
}

/* The result reads through `view`. */
static ht_input as_input(const ht_buffer *buffer, const ht_source_options *options, ht_view *view)
{
    ht_image image = describe_input(buffer, options);
    arrange_planes(view, &image);
    int bytes = ht_facts(image.type)->bytes;
    ht_blocking blocking = {.width = MIN(BLOCK_WIDTH, image.width), .planar = is_planar(view)};
    int64_t rows = BLOCK_BYTES / (blocking.width * bytes * (blocking.planar ? 1 : image.bands));
    blocking.height = CLAMP(rows, 1, MIN(BLOCK_HEIGHT, image.height));
    return (ht_input){.image = image,
                      .bits = 8 * bytes,
                      .pixels = {view->region, image.type, blocking, read_block, view},
                      .orientation = 1};
}

/* A job whose inputs are in memory. */
typedef struct memory_job {
    ht_job job;
    array *arrays;
    ht_input *images;
} memory_job;

static void clear_job(memory_job *self)
{
    g_free(self->arrays);
    g_free(self->images);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(memory_job, clear_job)

static bool start(memory_job *self, const ht_job *job, const ht_buffer *inputs, int count,
                  GError **error)
{
    const ht_recipe *recipe = job->recipe;
    *self = (memory_job){*job, g_new(array, count), g_new0(ht_input, recipe->step_count)};
    self->job.input = "the input buffer";
    self->job.held = self->images;
    if (recipe->output_count > 1)
        return ht_fail(error, HT_REFUSED, "%s: a run into a buffer has one output; remove this one",
                       recipe->outputs[1].where);
    for (int i = 0, taken = 0; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        if (step->entry)
            continue;
        if (taken == count) {
            if (strcasestr(step->file, "{stem") || strcasestr(step->file, "{dir}"))
                return ht_fail(
                    error, HT_REFUSED,
                    "%s: step %s: a buffer has no {dir} or {stem}; name the file in full",
                    step->where, step->name);
            continue;
        }
        if (!check_array(&inputs[taken], &self->arrays[taken], error) ||
            !check_axes(&inputs[taken], &step->source, error))
            return ht_fail_within(error, "the input buffer");
        self->images[i] = as_input(&inputs[taken], &step->source, &self->arrays[taken].view);
        taken++;
    }
    return true;
}

/* ---- The output ---- */

bool ht_buffers_describe(const ht_job *job, const ht_buffer *inputs, int count, ht_buffer *result,
                         GError **error)
{
    g_auto(memory_job) self;
    ht_image image;
    if (!start(&self, job, inputs, count, error) || !ht_job_describe(&self.job, &image, error))
        return false;
    *result = (ht_buffer){.size = sizeof *result,
                          .type = image.type,
                          .width = image.width,
                          .height = image.height,
                          .planes = image.depth * image.frames,
                          .bands = image.bands,
                          .rgb = image.colour == HT_RGB,
                          .alpha = image.alpha == image.bands - 1,
                          .has_nodata = image.has_nodata,
                          .nodata = image.has_nodata ? image.nodata : 0};
    array dense;
    if (!check_array(result, &dense, error))
        return ht_fail_within(error, "the result");
    result->x_stride = dense.view.stride[HT_X];
    result->y_stride = dense.view.stride[HT_Y];
    result->plane_stride = dense.view.stride[HT_Z];
    result->band_stride = dense.view.stride[HT_BAND];
    return true;
}

static bool put_view(const ht_sink *sink, const ht_view *view, GError **error G_GNUC_UNUSED)
{
    ht_view_copy(sink->state, view);
    return true;
}

static bool check_output(const array *output, const ht_image *image, const array *inputs, int count,
                         GError **error)
{
    const int64_t *size = output->view.region.end, planes = image->depth * image->frames;
    if (size[HT_X] != image->width || size[HT_Y] != image->height || size[HT_Z] != planes ||
        size[HT_BAND] != image->bands)
        return ht_fail(error, HT_REFUSED,
                       "it must be %" PRId64 " x %" PRId64 ", with planes = %" PRId64
                       " and bands = %d; ht_plan_buffer fills these in",
                       image->width, image->height, planes, image->bands);
    for (int i = 0; i < count; i++) {
        if (!output->view.data || !inputs[i].view.data)
            return ht_fail(error, HT_REFUSED, "it and the input must have `data`");
        if (output->first < inputs[i].end && inputs[i].first < output->end)
            return ht_fail(error, HT_REFUSED, "it overlaps the input; give it memory of its own");
    }
    return true;
}

/* Where the buffer differs from `image`, the pipeline's own result, it overrides [output]. */
static void follow_buffer(ht_output_options *options, const ht_buffer *buffer,
                          const ht_image *image)
{
    bool same = buffer->type == image->type && buffer->has_nodata == image->has_nodata &&
                (!image->has_nodata || buffer->nodata == image->nodata ||
                 (isnan(buffer->nodata) && isnan(image->nodata)));
    if (buffer->type != image->type)
        options->type = buffer->type;
    if (same)
        return;
    options->nodata_choice = buffer->has_nodata ? HT_NODATA_VALUE : HT_NODATA_NONE;
    options->nodata = buffer->nodata;
}

bool ht_buffers_run(const ht_job *job, const ht_buffer *inputs, int count, const ht_buffer *output,
                    GError **error)
{
    g_auto(memory_job) self;
    ht_image image;
    array to;
    if (!start(&self, job, inputs, count, error) || !ht_job_describe(&self.job, &image, error))
        return false;
    if (!check_array(output, &to, error) || !check_output(&to, &image, self.arrays, count, error))
        return ht_fail_within(error, "the output buffer");
    arrange_planes(&to.view, &image);

    ht_recipe recipe = *job->recipe;
    ht_recipe_output end = recipe.outputs[0];
    follow_buffer(&end.options, output, &image);
    recipe.outputs = &end;
    ht_sink sink = {.blocking = {.width = 1, .height = 1, .planar = is_planar(&to.view)},
                    .put = put_view,
                    .state = &to.view};
    self.job.recipe = &recipe;
    self.job.sink = &sink;
    return ht_job_run(&self.job, error);
}
