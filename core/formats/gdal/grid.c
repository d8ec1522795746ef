/* The new grid is the one that gdalwarp chooses: the box around all the patches, with the smallest
 * pixel that it suggests for any of them, or with the user's. */
#include <math.h>
#include <string.h>

#include "base/lock.h"
#include "base/map.h"
#include "formats/crs.h"
#include "formats/gdal/warped.h"

/* PROBES points along each axis show how a patch lies on the new grid. */
enum { MOST_IDLE_MAPPINGS = 64, PROBES = 33 };

/* ---- Mappings ---- */

typedef struct idle_mapping {
    const ht_warped_patch *patch;
    ht_gdal_mapping *mapping;
} idle_mapping;

static int compare_patch(const void *idle, const void *patch)
{
    return ((const idle_mapping *)idle)->patch != patch;
}

static ht_gdal_mapping *take_mapping(ht_warped *self, const ht_warped_patch *patch, GError **error)
{
    g_mutex_lock(&self->lock);
    GList *link = g_queue_find_custom(&self->mappings, patch, compare_patch);
    g_autofree idle_mapping *idle = link ? link->data : NULL;
    if (link)
        g_queue_delete_link(&self->mappings, link);
    g_mutex_unlock(&self->lock);
    if (idle)
        return idle->mapping;
    ht_gdal_place place = patch->place;
    place.system = patch->is_affine ? NULL : place.system;
    ht_gdal_mapping *made = self->gdal->map(&place, self->grid.system, error);
    if (!made)
        ht_fail_within(error, "%s", patch->patch.path);
    return made;
}

static void drop_oldest_mapping(ht_warped *self)
{
    g_autofree idle_mapping *oldest = g_queue_pop_tail(&self->mappings);
    self->gdal->unmap(oldest->mapping);
}

static void leave_mapping(ht_warped *self, const ht_warped_patch *patch, ht_gdal_mapping *mapping)
{
    HT_HOLD(&self->lock);
    g_queue_push_head(&self->mappings,
                      g_memdup2(&(idle_mapping){patch, mapping}, sizeof(idle_mapping)));
    if (self->mappings.length > MOST_IDLE_MAPPINGS)
        drop_oldest_mapping(self);
}

void ht_warped_free_mappings(ht_warped *self)
{
    while (self->mappings.length)
        drop_oldest_mapping(self);
}

bool ht_warped_locate(ht_warped *self, const ht_warped_patch *patch, const ht_lattice *lattice,
                      double *x, double *y, GError **error)
{
    ht_gdal_mapping *mapping = take_mapping(self, patch, error);
    if (!mapping)
        return false;
    const double *ground = self->ground;
    for (int64_t j = 0; j < lattice->size[HT_Y]; j++) {
        double row = lattice->first[HT_Y] + (double)j * lattice->step[HT_Y];
        for (int64_t i = 0; i < lattice->size[HT_X]; i++) {
            double column = lattice->first[HT_X] + (double)i * lattice->step[HT_X];
            x[i] = ground[0] + column * ground[1] + row * ground[2];
            y[i] = ground[3] + column * ground[4] + row * ground[5];
        }
        self->gdal->locate(mapping, (int)lattice->size[HT_X], x, y);
        x += lattice->size[HT_X];
        y += lattice->size[HT_X];
    }
    leave_mapping(self, patch, mapping);
    return true;
}

/* ---- The grid ---- */

/* With `like`, an extent is only a hint, and a patch of the whole globe has none in UTM. */
static bool find_extent(ht_warped *self, ht_warped_patch *patch, bool is_needed, GError **error)
{
    const ht_image *image = &patch->patch.image;
    const double *ground = image->ground;
    if (patch->is_affine && ground[2] == 0 && ground[4] == 0) {
        const ht_region whole = ht_region_of(image);
        for (int axis = HT_X; axis <= HT_Y; axis++) {
            double span[2];
            ht_map_span(ground, &whole, axis, span);
            patch->extent[axis] = span[0];
            patch->extent[axis + 2] = span[1];
        }
        patch->side = fmin(fabs(ground[1]), fabs(ground[5]));
        return patch->has_extent = true;
    }
    ht_gdal_mapping *mapping = take_mapping(self, patch, error);
    if (!mapping)
        return false;
    patch->has_extent =
        self->gdal->suggest(mapping, patch->extent, &patch->side, is_needed ? error : NULL);
    leave_mapping(self, patch, mapping);
    return patch->has_extent || !is_needed || ht_fail_within(error, "%s", patch->patch.path);
}

static bool span_patches(ht_warped *self, GError **error)
{
    double box[4] = {INFINITY, INFINITY, -INFINITY, -INFINITY}, side = INFINITY;
    for (const ht_warped_patch *patch = self->patches; patch < self->patches + self->patch_count;
         patch++) {
        for (int i = 0; i < 4; i++)
            box[i] = i < 2 ? fmin(box[i], patch->extent[i]) : fmax(box[i], patch->extent[i]);
        side = fmin(side, patch->side);
    }
    const double *wanted = self->options->resolution;
    double unit = self->options->resolution_in_metres ? ht_wkt_unit_metres(self->grid.system) : 1;
    if (!(unit > 0))
        return ht_fail(
            error, HT_REFUSED,
            "%s: `resolution` is a length, but the new grid is not known to be in one; set "
            "`crs` to a projection, or give a bare number in the grid's own unit",
            self->patches->patch.path);
    double across = wanted[0] > 0 ? wanted[0] / unit : side;
    double down = wanted[1] > 0 ? wanted[1] / unit : across;
    double width = floor((box[2] - box[0]) / across + 0.5);
    double height = floor((box[3] - box[1]) / down + 0.5);
    if (!(fmin(width, height) >= 1 && fmax(width, height) <= INT32_MAX))
        return ht_fail(
            error, HT_REFUSED,
            "%s spans %g by %g units of the new coordinate system, so pixels of %g would "
            "make it %.0f x %.0f; give `resolution` in those units",
            self->patches->patch.path, box[2] - box[0], box[3] - box[1], across, width, height);
    memcpy(self->ground, (double[]){box[0], across, 0, box[3], 0, -down}, sizeof self->ground);
    self->grid.width = (int64_t)width;
    self->grid.height = (int64_t)height;
    return true;
}

/* ---- Each patch ---- */

/* The least x and y, and then the greatest. */
typedef struct box {
    double of[4];
} box;

static const box no_box = {{INFINITY, INFINITY, -INFINITY, -INFINITY}};

static void widen(box *self, double x, double y)
{
    *self = (box){
        {fmin(self->of[0], x), fmin(self->of[1], y), fmax(self->of[2], x), fmax(self->of[3], y)}};
}

static void clip(box *self, int64_t width, int64_t height)
{
    *self = (box){{fmax(self->of[0], 0), fmax(self->of[1], 0), fmin(self->of[2], (double)width),
                   fmin(self->of[3], (double)height)}};
}

static ht_lattice lattice_over(const box *area)
{
    return (ht_lattice){
        {area->of[0], area->of[1]},
        {(area->of[2] - area->of[0]) / (PROBES - 1), (area->of[3] - area->of[1]) / (PROBES - 1)},
        {PROBES, PROBES}};
}

static bool is_inside(const ht_warped_patch *patch, double x, double y)
{
    return x >= 0 && y >= 0 && x <= (double)patch->place.width && y <= (double)patch->place.height;
}

static box extent_in_pixels(const ht_warped *self, const ht_warped_patch *patch)
{
    const double *g = self->ground, area = g[1] * g[5] - g[2] * g[4];
    box result = no_box;
    for (int corner = 0; corner < 4; corner++) {
        double east = patch->extent[corner & 1 ? 2 : 0] - g[0];
        double north = patch->extent[corner & 2 ? 3 : 1] - g[3];
        widen(&result, (g[5] * east - g[2] * north) / area, (g[1] * north - g[4] * east) / area);
    }
    return result;
}

/* Finds the part of the new image that the patch covers. That is its extent, unless probes show
 * that GDAL has missed some of it, as it may where a projection tears the globe. */
static bool find_area(ht_warped *self, const ht_warped_patch *patch, box *area, GError **error)
{
    const box whole = {{0, 0, (double)self->grid.width, (double)self->grid.height}};
    const ht_lattice lattice = lattice_over(&whole);
    double x[PROBES * PROBES], y[PROBES * PROBES];
    *area = patch->has_extent ? extent_in_pixels(self, patch) : whole;
    if (!patch->is_affine && !ht_warped_locate(self, patch, &lattice, x, y, error))
        return false;
    for (int i = 0; !patch->is_affine && i < PROBES * PROBES; i++) {
        int across = i % PROBES, down = i / PROBES;
        double column = lattice.step[HT_X] * across, row = lattice.step[HT_Y] * down;
        if (is_inside(patch, x[i], y[i]) && (column < area->of[0] - 2 || column > area->of[2] + 2 ||
                                             row < area->of[1] - 2 || row > area->of[3] + 2))
            *area = whole;
    }
    clip(area, self->grid.width, self->grid.height);
    return true;
}

static int compare_numbers(const void *one, const void *other)
{
    double a = *(const double *)one, b = *(const double *)other;
    return (a > b) - (a < b);
}

/* The median over the probes of the new pixels for each old one along an axis, or NaN. */
static double typical_scale(const ht_warped_patch *patch, const ht_lattice *lattice,
                            const double *x, const double *y, ht_axis axis)
{
    const double *along = axis == HT_X ? x : y;
    double scales[PROBES * PROBES];
    int count = 0;
    for (int i = 0; i < PROBES * (PROBES - 1); i++) {
        if (i % PROBES == PROBES - 1 || !is_inside(patch, x[i], y[i]))
            continue;
        scales[count] = 1 / hypot((along[i + 1] - along[i]) / lattice->step[HT_X],
                                  (along[i + PROBES] - along[i]) / lattice->step[HT_Y]);
        count += isnormal(scales[count]) != 0;
    }
    qsort(scales, count, sizeof *scales, compare_numbers);
    return count ? scales[count / 2] : NAN;
}

/* gdalwarp takes the ratio of the boxes around a chunk in the new image and in the old one, and
 * rounds a ratio that is near 1/2, 1/3 and so on. Here the chunk is all that the patch covers.
 * Across the antimeridian or a pole those boxes mislead, and the scale between neighbours is taken.
 */
static bool find_scale(ht_warped *self, ht_warped_patch *patch, const box *area, GError **error)
{
    const ht_lattice lattice = lattice_over(area);
    double x[PROBES * PROBES], y[PROBES * PROBES];
    if (!ht_warped_locate(self, patch, &lattice, x, y, error))
        return false;
    box old = no_box;
    for (int i = 0; i < PROBES * PROBES; i++)
        widen(&old, x[i], y[i]);
    clip(&old, patch->place.width, patch->place.height);
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        double scale = (area->of[axis + 2] - area->of[axis]) / (old.of[axis + 2] - old.of[axis]);
        double typical = typical_scale(patch, &lattice, x, y, axis);
        if (scale > 1.5 * typical || scale < typical / 1.5)
            scale = typical;
        if (scale < 1 && fabs(1 / scale - rint(1 / scale)) < 0.05)
            scale = 1 / rint(1 / scale);
        patch->scale[axis] = isnormal(scale) && scale > 0 ? scale : 1;
    }
    return true;
}

/* Whether each new pixel is an old one, to within rounding, so that any kernel would copy it. */
static bool is_on_grid(const ht_warped *self, const ht_warped_patch *patch)
{
    const double *own = patch->patch.image.ground, *g = self->ground;
    double column = (own[0] - g[0]) / g[1], row = (own[3] - g[3]) / g[5];
    return patch->is_affine && own[1] == g[1] && own[5] == g[5] && !own[2] && !own[4] && !g[2] &&
           !g[4] && fabs(column - rint(column)) < 1e-6 && fabs(row - rint(row)) < 1e-6;
}

static bool choose_kernel(const ht_warped *self, ht_warped_patch *patch, GError **error)
{
    ht_warp_kernel kernel = self->options->kernel;
    bool has_classes = patch->patch.image.classes;
    if (has_classes && kernel > HT_WARP_NEAREST && kernel != HT_WARP_MODE)
        return ht_fail(
            error, HT_REFUSED,
            "%s is a map of classes, and that kernel would mix them into classes that do "
            "not exist; use kernel = nearest or mode%s",
            patch->patch.path,
            patch->patch.image.colour == HT_PALETTE ? ", or set palette = rgb" : "");
    patch->kernel = is_on_grid(self, patch) || (has_classes && !kernel) ? HT_WARP_NEAREST
                    : kernel                                            ? kernel
                                                                        : HT_WARP_LINEAR;
    return true;
}

/* Whether the centre of every new pixel is surely in the patch. */
static bool covers_all(const ht_warped *self, const ht_warped_patch *patch, const box *area)
{
    const double *own = patch->patch.image.ground, *g = self->ground;
    return patch->is_affine && !own[2] && !own[4] && !g[2] && !g[4] && area->of[0] < 0.49 &&
           area->of[1] < 0.49 && area->of[2] > (double)self->grid.width - 0.49 &&
           area->of[3] > (double)self->grid.height - 0.49;
}

/* Edges bend between the points that GDAL has tried, so the footprint has a margin. A patch by
 * itself is tried for every block. */
static bool place_patch(ht_warped *self, ht_warped_patch *patch, GError **error)
{
    box area;
    if (!choose_kernel(self, patch, error) || !find_area(self, patch, &area, error))
        return false;
    self->has_gaps |= !covers_all(self, patch, &area);
    patch->footprint = patch->patch.region;
    patch->scale[HT_X] = patch->scale[HT_Y] = 1;
    bool is_empty = !(area.of[0] < area.of[2] && area.of[1] < area.of[3]);
    if (is_empty && !patch->place.system && self->patch_count == 1)
        return ht_fail(error, HT_REFUSED,
                       "%s states no coordinate system, and in that of the main input it lies "
                       "elsewhere; give it one, as with gdal_edit.py -a_srs",
                       patch->patch.path);
    const int64_t size[2] = {self->grid.width, self->grid.height};
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        double margin =
            self->patch_count == 1 ? INFINITY : 4 + fabs(area.of[axis + 2] - area.of[axis]) / 50;
        patch->footprint.start[axis] =
            (int64_t)CLAMP(area.of[axis] - margin, 0, (double)size[axis]);
        patch->footprint.end[axis] =
            (int64_t)CLAMP(area.of[axis + 2] + margin, 0, (double)size[axis]);
    }
    return is_empty || patch->kernel == HT_WARP_NEAREST || find_scale(self, patch, &area, error);
}

bool ht_warped_choose_grid(ht_warped *self, const ht_image *like, GError **error)
{
    for (guint i = 0; i < self->patch_count; i++)
        if (!find_extent(self, &self->patches[i], !like, error))
            return false;
    if (like) {
        memcpy(self->ground, like->ground, sizeof self->ground);
        self->grid.width = like->width;
        self->grid.height = like->height;
    } else if (!span_patches(self, error)) {
        return false;
    }
    self->grid.ground = self->ground;
    for (guint i = 0; i < self->patch_count; i++)
        if (!place_patch(self, &self->patches[i], error))
            return false;
    return true;
}
