/* For each patch that a block touches, this projects the block's pixels into the patch, fetches the
 * window of old samples around them, and has GDAL resample one band after another. The work is in
 * floats, with NaN for invalid samples. A later patch covers an earlier one where it is valid. */
#include <math.h>
#include <string.h>

#include "base/holes.h"
#include "base/lock.h"
#include "formats/gdal/warped.h"

/* A part of a block is halved while its window has over WINDOW_SAMPLES, down to one pixel. */
enum {
    BLOCK_SIDE = 256,
    BLOCK_SAMPLES = 1 << 19,
    WINDOW_SAMPLES = 1 << 20,
    MOST_SAMPLES = 1 << 24
};

/* One patch on its way into one block. */
typedef struct task {
    ht_warped *warped;
    const ht_warped_patch *patch;
    const ht_view *block;
    ht_lattice lattice; /* over the block, with one more row and column */
    double *x, *y;
} task;

/* Whether colours are multiplied by alpha for the time being, so that faint ones count for less. */
static bool weighs_by_alpha(const ht_warped *self, const ht_warped_patch *patch)
{
    const ht_image *image = &self->old->image;
    return image->alpha >= patch->patch.region.start[HT_BAND] &&
           image->alpha < patch->patch.region.end[HT_BAND] && !image->premultiplied &&
           patch->kernel != HT_WARP_NEAREST && patch->kernel != HT_WARP_MODE;
}

/* ---- The window ---- */

typedef struct window {
    ht_view samples; /* as stored */
    ht_view shown;   /* its data is NULL, or one band of uint8 that is 0 where a pixel is invalid */
    int alpha;       /* counted from its first band, or -1 */
} window;

static void clear_window(window *self)
{
    ht_view_release(&self->samples);
    ht_view_release(&self->shown);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(window, clear_window)

static int64_t index_of(const task *self, int64_t x, int64_t y)
{
    const int64_t *start = self->block->region.start;
    return (y - start[HT_Y]) * self->lattice.size[HT_X] + x - start[HT_X];
}

/* The pixels of the patch that `part` of the block needs, in the patch's own coordinates. */
static ht_region find_window(const task *self, const ht_region *part)
{
    static const double radii[] = {
        [HT_WARP_LINEAR] = 1, [HT_WARP_CUBIC] = 2, [HT_WARP_LANCZOS] = 3, [HT_WARP_MODE] = 0};
    const int corners = ht_warp_uses_corners(self->patch->kernel);
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int64_t y = part->start[HT_Y]; y < part->end[HT_Y] + corners; y++) {
        int64_t first = index_of(self, part->start[HT_X], y);
        for (int64_t i = first; i < first + ht_extent(part, HT_X) + corners; i++) {
            low[HT_X] = self->x[i] < low[HT_X] ? self->x[i] : low[HT_X];
            low[HT_Y] = self->y[i] < low[HT_Y] ? self->y[i] : low[HT_Y];
            high[HT_X] = self->x[i] > high[HT_X] ? self->x[i] : high[HT_X];
            high[HT_Y] = self->y[i] > high[HT_Y] ? self->y[i] : high[HT_Y];
        }
    }
    ht_region found = *part;
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        double margin = ceil(radii[self->patch->kernel] / fmin(self->patch->scale[axis], 1)) + 2;
        double size = (double)ht_extent(&self->patch->patch.region, axis);
        found.start[axis] = (int64_t)CLAMP(floor(low[axis]) - margin, 0, size);
        found.end[axis] = (int64_t)CLAMP(ceil(high[axis]) + margin, 0, size);
    }
    return found;
}

/* A file may have one mask for all its planes. */
static bool fetch_mask(const ht_warped *self, ht_view mask, GError **error)
{
    const ht_source *source = self->old->mask;
    for (int axis = HT_Z; axis <= HT_T; axis++)
        if (source->whole.end[axis] == 1)
            mask.region.end[axis] = (mask.region.start[axis] = 0) + 1;
    return ht_cache_fetch(self->cache, source, &mask, error);
}

/* Hides the pixels that are transparent, or in which every band has its value for no data. */
static void hide_pixels(const window *self, const double *nodata_pixel)
{
    const ht_view *samples = &self->samples;
    int64_t width = ht_extent(&samples->region, HT_X);
    g_autofree double *row = g_new(double, width);
    g_autofree bool *differs = g_new(bool, width);
    for (int64_t y = 0; y < ht_extent(&samples->region, HT_Y); y++) {
        uint8_t *shown = (uint8_t *)ht_row_of(&self->shown, y, 0);
        memset(differs, !nodata_pixel, width);
        for (int band = 0; band < ht_extent(&samples->region, HT_BAND); band++) {
            if (!nodata_pixel && band != self->alpha)
                continue;
            ht_row_load(row, samples->type, ht_row_of(samples, y, band), samples->stride[HT_X],
                        width);
            for (int64_t x = 0; x < width; x++) {
                differs[x] |= nodata_pixel && row[x] != nodata_pixel[band];
                shown[x] = band == self->alpha && row[x] == 0 ? 0 : shown[x];
            }
        }
        for (int64_t x = 0; x < width; x++)
            shown[x] = differs[x] ? shown[x] : 0;
    }
}

/* A server can then send the window's blocks all at once. */
static void expect_window(const ht_warped *self, const ht_region *region)
{
    static GMutex lock;
    if (!self->old->pixels.expect)
        return;
    HT_HOLD(&lock);
    ht_cache_expect(self->cache, &self->old->pixels, region);
    ht_cache_announce(self->cache);
}

static bool fetch_window(const task *self, ht_region region, window *into, GError **error)
{
    const ht_input *old = self->warped->old;
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        region.start[axis] += self->patch->patch.region.start[axis];
        region.end[axis] += self->patch->patch.region.start[axis];
    }
    bool has_alpha =
        old->image.alpha >= region.start[HT_BAND] && old->image.alpha < region.end[HT_BAND];
    expect_window(self->warped, &region);
    into->alpha = has_alpha ? old->image.alpha - (int)region.start[HT_BAND] : -1;
    if (!ht_view_allocate(&into->samples, old->pixels.type, &region, error) ||
        !ht_cache_fetch(self->warped->cache, &old->pixels, &into->samples, error))
        return false;
    if (!old->mask && !has_alpha && !old->nodata_pixel)
        return true;
    region.end[HT_BAND] = (region.start[HT_BAND] = 0) + 1;
    if (!ht_view_allocate(&into->shown, HT_UINT8, &region, error))
        return false;
    memset(into->shown.data, UINT8_MAX, ht_region_samples(&region));
    if (old->mask && !fetch_mask(self->warped, into->shown, error))
        return false;
    hide_pixels(into, old->nodata_pixel);
    return true;
}

/* Fills `plane` with one band of the window. Returns whether any of it is invalid. */
static bool load_band(const task *self, const window *from, int band, const ht_view *plane)
{
    const ht_image *image = &self->warped->old->image;
    const ht_view *samples = &from->samples;
    const ht_hole_rule holes =
        ht_hole_rule_of(samples->type, image->has_nodata && band != from->alpha, image->nodata,
                        self->warped->options->nodata_choice);
    const bool weighs = weighs_by_alpha(self->warped, self->patch) && band != from->alpha;
    const int64_t width = ht_extent(&plane->region, HT_X), step = samples->stride[HT_X];
    g_autofree double *row = g_new(double, 2 * width);
    double *alpha = row + width;
    bool has_invalid = false;
    for (int64_t y = 0; y < ht_extent(&plane->region, HT_Y); y++) {
        const char *shown = from->shown.data ? ht_row_of(&from->shown, y, 0) : NULL;
        ht_row_load(row, samples->type, ht_row_of(samples, y, band), step, width);
        if (weighs)
            ht_row_load(alpha, samples->type, ht_row_of(samples, y, from->alpha), step, width);
        for (int64_t x = 0; x < width; x++) {
            bool is_invalid = (shown && !shown[x]) || ht_is_hole(&holes, row[x]);
            row[x] = is_invalid ? NAN : weighs ? row[x] * alpha[x] : row[x];
            has_invalid |= is_invalid;
        }
        ht_row_store(ht_row_of(plane, y, 0), plane->type, plane->stride[HT_X], row, width);
    }
    return has_invalid;
}

/* ---- One patch ---- */

/* Lays the valid samples of `result` over `part` of the block. Both have the same region. */
static void lay_over(const ht_view *part, const ht_view *result, int alpha)
{
    const int64_t width = ht_extent(&part->region, HT_X);
    g_autofree double *own = g_new(double, 3 * width);
    double *under = own + width, *weights = under + width;
    for (int64_t y = 0; y < ht_extent(&part->region, HT_Y); y++) {
        if (alpha >= 0)
            ht_row_load(weights, result->type, ht_row_of(result, y, alpha), result->stride[HT_X],
                        width);
        for (int band = 0; band < ht_extent(&part->region, HT_BAND); band++) {
            char *to = ht_row_of(part, y, band);
            ht_row_load(own, result->type, ht_row_of(result, y, band), result->stride[HT_X], width);
            ht_row_load(under, part->type, to, part->stride[HT_X], width);
            for (int64_t x = 0; alpha >= 0 && x < width; x++)
                own[x] = !(weights[x] > 0) ? NAN : band == alpha ? own[x] : own[x] / weights[x];
            for (int64_t x = 0; x < width; x++)
                own[x] = isnan(own[x]) ? under[x] : own[x];
            ht_row_store(to, part->type, part->stride[HT_X], own, width);
        }
    }
}

static bool resample_window(const task *self, const ht_region *part, const ht_region *needed,
                            GError **error)
{
    g_auto(window) from = {0};
    g_auto(ht_view) plane = {0}, result = {0};
    ht_region one_band = *needed;
    one_band.end[HT_BAND] = one_band.start[HT_BAND] + 1;
    if (!fetch_window(self, *needed, &from, error) ||
        !ht_view_allocate(&plane, self->block->type, &one_band, error) ||
        !ht_view_allocate(&result, self->block->type, part, error))
        return false;
    ht_view_invalidate(&result);
    int64_t first = index_of(self, part->start[HT_X], part->start[HT_Y]);
    ht_gdal_resampling job = {.kernel = self->patch->kernel,
                              .scale = {self->patch->scale[HT_X], self->patch->scale[HT_Y]},
                              .from = plane,
                              .to = result,
                              .x = self->x + first,
                              .y = self->y + first,
                              .stride = self->lattice.size[HT_X]};
    for (int band = 0; band < ht_extent(part, HT_BAND); band++) {
        job.has_invalid = load_band(self, &from, band, &plane);
        job.to.data = ht_row_of(&result, 0, band);
        if (!self->warped->gdal->resample(&job, error))
            return ht_fail_within(error, "%s", self->patch->patch.path);
    }
    const ht_view place = ht_view_part(self->block, part);
    lay_over(&place, &result, weighs_by_alpha(self->warped, self->patch) ? from.alpha : -1);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves a block */
static bool resample_part(const task *self, const ht_region *part, GError **error)
{
    const ht_region needed = find_window(self, part);
    if (ht_region_is_empty(&needed))
        return true;
    ht_axis axis = ht_extent(part, HT_X) > ht_extent(part, HT_Y) ? HT_X : HT_Y;
    if (ht_region_samples(&needed) > WINDOW_SAMPLES && ht_extent(part, axis) > 1) {
        ht_region first = *part, second = *part;
        first.end[axis] = second.start[axis] = part->start[axis] + ht_extent(part, axis) / 2;
        return resample_part(self, &first, error) && resample_part(self, &second, error);
    }
    if (ht_region_samples(&needed) > MOST_SAMPLES)
        return ht_fail(error, HT_FAILED,
                       "%s: one new pixel takes in too many old ones; read a pyramid level with "
                       "`level`, or set a finer `resolution` and then use `resize`",
                       self->patch->patch.path);
    return resample_window(self, part, &needed, error);
}

static bool add_patch(ht_warped *self, const ht_warped_patch *patch, const ht_view *block,
                      GError **error)
{
    const ht_region *region = &block->region, part = ht_region_intersect(region, &patch->footprint);
    if (ht_region_is_empty(&part))
        return true;
    double offset = ht_warp_uses_corners(patch->kernel) ? 0 : 0.5;
    const ht_lattice lattice = {
        {(double)region->start[HT_X] + offset, (double)region->start[HT_Y] + offset},
        {1, 1},
        {ht_extent(region, HT_X) + 1, ht_extent(region, HT_Y) + 1}};
    int64_t points = lattice.size[HT_X] * lattice.size[HT_Y];
    g_autofree double *positions = g_new(double, 2 * points);
    const task own = {self, patch, block, lattice, positions, positions + points};
    return ht_warped_locate(self, patch, &lattice, own.x, own.y, error) &&
           resample_part(&own, &part, error);
}

/* ---- The sources ---- */

static bool read_resampled(const ht_source *source, const ht_view *block, GError **error)
{
    ht_warped *self = source->state;
    ht_view_invalidate(block);
    const ht_view inside = ht_view_part(block, &source->whole);
    for (guint i = 0; i < self->patch_count; i++)
        if (!add_patch(self, &self->patches[i], &inside, error))
            return false;
    return true;
}

/* With a mask, two sources want each block, and the cache saves computing it twice. */
static bool get_resampled(const ht_warped *self, ht_region region, ht_view *view, GError **error)
{
    region.end[HT_BAND] = self->input.image.bands;
    region = ht_region_intersect(&region, &self->resampled.whole);
    return ht_view_allocate(view, self->resampled.type, &region, error) &&
           (self->input.mask ? ht_cache_fetch(self->cache, &self->resampled, view, error)
                             : read_resampled(&self->resampled, view, error));
}

/* Rounds as gdalwarp does, which also steps a valid sample off the nodata value. */
static void round_row(const ht_input *input, int band, double *row, int64_t width)
{
    const ht_image *image = &input->image;
    const ht_type_facts *facts = ht_facts(image->type);
    const double highest = fmin(facts->highest, ldexp(1, input->bits - facts->is_signed) - 1);
    const double nodata = image->has_nodata && band != image->alpha ? image->nodata : NAN;
    for (int64_t x = 0; x < width; x++) {
        double whole = floor(row[x] + 0.5);
        whole = CLAMP(whole, facts->lowest, highest);
        row[x] = whole != nodata ? whole : whole == facts->lowest ? whole + 1 : whole - 1;
    }
}

static bool read_pixels(const ht_source *source, const ht_view *block, GError **error)
{
    const ht_input *input = &((const ht_warped *)source->state)->input;
    const ht_image *image = &input->image;
    g_auto(ht_view) floats = {0};
    if (!get_resampled(source->state, block->region, &floats, error))
        return false;
    const int64_t width = ht_extent(&floats.region, HT_X);
    g_autofree double *row = g_new(double, width);
    for (int band = 0; band < image->bands; band++) {
        double blank = input->nodata_pixel               ? input->nodata_pixel[band]
                       : band == image->alpha            ? 0
                       : image->has_nodata               ? image->nodata
                       : ht_facts(block->type)->is_float ? NAN
                                                         : 0;
        for (int64_t y = 0; y < ht_extent(&floats.region, HT_Y); y++) {
            ht_row_load(row, floats.type, ht_row_of(&floats, y, band), floats.stride[HT_X], width);
            if (!ht_facts(block->type)->is_float)
                round_row(input, band, row, width);
            for (int64_t x = 0; x < width; x++)
                row[x] = isnan(row[x]) ? blank : row[x];
            ht_row_store(ht_row_of(block, y, band), block->type, block->stride[HT_X], row, width);
        }
    }
    return true;
}

/* A pixel is valid only if all of its bands are. */
static bool read_mask(const ht_source *source, const ht_view *block, GError **error)
{
    g_auto(ht_view) floats = {0};
    if (!get_resampled(source->state, block->region, &floats, error))
        return false;
    const int64_t width = ht_extent(&floats.region, HT_X);
    g_autofree double *row = g_new(double, width);
    memset(block->data, UINT8_MAX, ht_region_samples(&block->region));
    for (int band = 0; band < ht_extent(&floats.region, HT_BAND); band++)
        for (int64_t y = 0; y < ht_extent(&floats.region, HT_Y); y++) {
            uint8_t *shown = (uint8_t *)ht_row_of(block, y, 0);
            ht_row_load(row, floats.type, ht_row_of(&floats, y, band), floats.stride[HT_X], width);
            for (int64_t x = 0; x < width; x++)
                shown[x] = isnan(row[x]) ? 0 : shown[x];
        }
    return true;
}

/* A thread holds the positions, the block twice, and a window as stored and twice in floats. */
static ht_blocking choose_blocking(const ht_warped *self, ht_type work)
{
    const ht_image *image = &self->input.image;
    int64_t side = BLOCK_SIDE;
    while (side * side * image->bands > BLOCK_SAMPLES && side > 16)
        side /= 2;
    const double *scale = self->patches->scale, samples = (double)(side * side * image->bands);
    double window_samples = fmin(2 * samples / fmin(scale[HT_X] * scale[HT_Y], 1), WINDOW_SAMPLES);
    double bytes = (2 * samples + 3 * window_samples) * ht_facts(work)->bytes;
    return (ht_blocking){.width = MIN(side, image->width),
                         .height = MIN(side, image->height),
                         .access = HT_ACCESS_DECODED,
                         .thread_bytes = (int64_t)bytes +
                                         2 * side * side * (int64_t)sizeof(double) +
                                         self->old->pixels.blocking.thread_bytes};
}

void ht_warped_serve(ht_warped *self, bool with_mask)
{
    const ht_image *image = &self->input.image;
    const ht_type work = ht_type_needs_double(image->type) ? HT_FLOAT64 : HT_FLOAT32;
    const ht_blocking blocking = choose_blocking(self, work);
    ht_region whole = ht_region_of(image);
    self->resampled = (ht_source){whole, work, blocking, read_resampled, .state = self};
    self->input.pixels = (ht_source){whole, image->type, blocking, read_pixels, .state = self};
    whole.end[HT_BAND] = 1;
    self->mask = (ht_source){whole, HT_UINT8, blocking, read_mask, .state = self};
    self->mask.blocking.thread_bytes = 0;
    self->input.mask = with_mask ? &self->mask : NULL;
}
