/* A sheet of a mosaic is placed by its georeferencing, and must lie on the first one's grid. A file
 * of a series follows the one before it, and must have the first one's size along the other axes.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "formats/crs.h"
#include "formats/join/joined.h"
#include "io/url.h"

enum { MOST_BANDS = 4096 };
/* A larger number in a name is a date or a time, whose steps are not even. */
enum { LARGEST_COUNTER = 99999 };

/* ---- Order ---- */

static int compare_parts(const void *one, const void *other)
{
    return strverscmp(((const ht_part *)one)->path, ((const ht_part *)other)->path);
}

/* If the paths are all alike but for one whole number, returns those numbers, and sets *at to where
 * that number starts. Otherwise it returns NULL. */
static int64_t *find_counter(char *const *paths, int64_t count, size_t *at)
{
    const char *first = paths[0], *last = paths[count - 1];
    for (*at = 0; first[*at] && first[*at] == last[*at];)
        ++*at;
    while (*at > 0 && g_ascii_isdigit(first[*at - 1]))
        --*at;
    const char *ending = first + *at + strspn(first + *at, G_CSET_DIGITS);
    g_autofree int64_t *numbers = g_new(int64_t, count);
    for (int64_t i = 0; i < count; i++) {
        const char *path = paths[i];
        if (strncmp(path, first, *at) != 0 || !g_ascii_isdigit(path[*at]))
            return NULL;
        char *rest = NULL;
        numbers[i] = g_ascii_strtoll(path + *at, &rest, 10);
        if (strcmp(rest, ending) != 0 || (i > 0 && numbers[i] <= numbers[i - 1]) ||
            (numbers[i] > LARGEST_COUNTER && path[*at] != '0'))
            return NULL;
    }
    return g_steal_pointer(&numbers);
}

/* A series has a gap if its names count in even steps, and fewer are missing than are there. So 1,
 * 2, 4 lacks one file, while 1, 2, 10 and 0, 15, 40 are no counters at all. */
static bool check_for_gaps(const ht_joined *self, GError **error)
{
    /* Each URL may have a signature of its own, which is no part of its name. */
    g_auto(GStrv) paths = g_new0(char *, self->count + 1);
    for (int64_t i = 0; i < self->count; i++)
        paths[i] = ht_path_public(self->parts[i].path);
    size_t at = 0;
    g_autofree int64_t *numbers = self->count > 2 ? find_counter(paths, self->count, &at) : NULL;
    if (!numbers)
        return true;
    int64_t step = INT64_MAX, gap = 0;
    for (int64_t i = 1; i < self->count; i++)
        step = MIN(step, numbers[i] - numbers[i - 1]);
    for (int64_t i = self->count - 1; i > 0; i--) {
        if ((numbers[i] - numbers[i - 1]) % step)
            return true;
        gap = numbers[i] - numbers[i - 1] > step ? i : gap;
    }
    int64_t missing = (numbers[self->count - 1] - numbers[0]) / step + 1 - self->count;
    if (!gap || missing >= self->count)
        return true;
    const char *before = paths[gap - 1];
    int digits = (int)strspn(before + at, G_CSET_DIGITS);
    return ht_fail(error, HT_FAILED,
                   "the series has a gap: %.*s%0*" PRId64 "%s is missing, after %s; supply it, or "
                   "set missing = skip to join the files that are there",
                   (int)at, before, digits, numbers[gap - 1] + step, before + at + digits, before);
}

bool ht_joined_order(ht_joined *self, bool skip_missing, GError **error)
{
    if (self->join == HT_JOIN_MOSAIC)
        return true;
    qsort(self->parts, self->count, sizeof *self->parts, compare_parts);
    return self->join == HT_JOIN_BANDS || skip_missing || check_for_gaps(self, error);
}

/* ---- One part ---- */

static bool same_palette(const ht_input *a, const ht_input *b)
{
    return a->image.colour != HT_PALETTE || (!a->palette && !b->palette) ||
           (a->palette && b->palette && a->bits == b->bits &&
            !memcmp(a->palette, b->palette, (3 * sizeof *a->palette) << a->bits));
}

static bool same_nodata_pixel(const ht_input *a, const ht_input *b)
{
    if (!a->nodata_pixel || !b->nodata_pixel)
        return a->nodata_pixel == b->nodata_pixel;
    return a->image.bands == b->image.bands &&
           !memcmp(a->nodata_pixel, b->nodata_pixel, a->image.bands * sizeof *a->nodata_pixel);
}

/* A file that states no unit goes with any. */
static bool same_length_unit(const ht_image *a, const ht_image *b)
{
    for (int band = 0; a->units && b->units && band < a->bands; band++) {
        double ours = a->units[band].metres, theirs = b->units[band].metres;
        /* The US survey foot is within this of the international one. */
        if (ours > 0 && theirs > 0 && fabs(ours / theirs - 1) > 1e-5)
            return false;
    }
    return true;
}

/* How the part differs from the first in what no conversion can mend, or NULL. */
static const char *difference(const ht_joined *self, const ht_input *part)
{
    const ht_input *first = self->input.first;
    const ht_image *a = &first->image, *b = &part->image;
    if (self->join != HT_JOIN_Z && a->depth != b->depth)
        return "the number of planes along z";
    if (self->join != HT_JOIN_T && a->frames != b->frames)
        return "the number of time points";
    if (first->orientation != part->orientation && !a->georeferenced)
        return "orientation";
    if (self->join == HT_JOIN_BANDS)
        return part->nodata_pixel ? "its NODATA_VALUES, which span its own bands; set `nodata`"
                                  : NULL;
    if (a->bands != b->bands)
        return "the number of bands";
    if (a->colour != b->colour || a->alpha != b->alpha || a->premultiplied != b->premultiplied)
        return "colour model or alpha";
    if (!same_length_unit(a, b))
        return "the unit of their heights; convert one kind first, with `linear`";
    if (!same_palette(first, part))
        return "palette; set palette = rgb to join their colours";
    return same_nodata_pixel(first, part) ? NULL : "NODATA_VALUES; set `nodata`";
}

/* Finds the part's offset on the first one's grid. Both must be georeferenced. */
static bool find_offset(const ht_joined *self, const char *path, const ht_image *image,
                        int64_t offset[2], GError **error)
{
    const ht_image *grid = &self->input.first->image;
    const char *first = self->parts[0].path;
    g_autoptr(GError) cause = NULL;
    if (!ht_crs_check_same(image, grid, &cause))
        return ht_fail(error, cause->code,
                       "%s and %s are in different coordinate systems (%s); set `crs` to reproject "
                       "them onto one grid",
                       path, first, cause->message);
    return ht_grid_offset(grid, image, offset) ||
           ht_fail(error, HT_REFUSED,
                   "%s does not lie on the grid of %s; set `resolution` or `crs` to resample them "
                   "onto one",
                   path, first);
}

static bool place_sheet(const ht_joined *self, ht_part *part, const ht_image *image, GError **error)
{
    int64_t offset[2] = {0};
    if (!image->georeferenced)
        return ht_fail(error, HT_REFUSED,
                       "%s has no georeferencing by which join = mosaic could place it%s",
                       part->path,
                       image->control_points ? "; set `crs` to warp it by its control points" : "");
    if (!find_offset(self, part->path, image, offset, error))
        return false;
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        part->region.start[axis] += offset[axis];
        part->region.end[axis] += offset[axis];
    }
    return true;
}

static bool place_in_series(const ht_joined *self, ht_part *part, const ht_image *image,
                            GError **error)
{
    const ht_image *first = &self->input.first->image;
    int64_t offset[2] = {0};
    bool placed = first->georeferenced && image->georeferenced;
    if (placed && !find_offset(self, part->path, image, offset, error))
        return false;
    if (image->width != first->width || image->height != first->height)
        return ht_fail(error, HT_REFUSED,
                       "%s is %" PRId64 " x %" PRId64 " and %s is %" PRId64 " x %" PRId64
                       ", but the files of a series must be of one size",
                       part->path, image->width, image->height, self->parts[0].path, first->width,
                       first->height);
    if (offset[HT_X] || offset[HT_Y])
        return ht_fail(
            error, HT_REFUSED,
            "%s and %s cover different ground; to lay them side by side, use join = mosaic",
            part->path, self->parts[0].path);
    ht_axis axis = ht_join_axis(self->join);
    int64_t start = part > self->parts ? part[-1].region.end[axis] : 0;
    part->region.start[axis] += start;
    part->region.end[axis] += start;
    return true;
}

bool ht_joined_place(ht_joined *self, int64_t index, const ht_input *part, GError **error)
{
    ht_part *own = &self->parts[index];
    own->region = ht_region_of(&part->image);
    const char *differs = index > 0 || self->count > 1 ? difference(self, part) : NULL;
    if (differs)
        return ht_fail(error, HT_REFUSED, "%s cannot be joined to %s, since they differ in %s",
                       own->path, self->parts[index ? 0 : 1].path, differs);
    if (self->patches)
        return ht_joined_place_in_patch(self, index, part, error);
    return self->join == HT_JOIN_MOSAIC ? place_sheet(self, own, &part->image, error)
                                        : place_in_series(self, own, &part->image, error);
}

/* ---- All of them ---- */

static int compare_left_edges(const void *one, const void *other)
{
    int64_t a = ((const ht_region *)one)->start[HT_X], b = ((const ht_region *)other)->start[HT_X];
    return (a > b) - (a < b);
}

/* Goes down the mosaic, from each row to the next at which a sheet that crosses it ends. */
static bool has_gaps(const ht_joined *self, const ht_region *whole)
{
    g_autofree ht_region *sheets = g_new(ht_region, self->count);
    for (int64_t i = 0; i < self->count; i++)
        sheets[i] = self->parts[i].region;
    qsort(sheets, self->count, sizeof *sheets, compare_left_edges);
    for (int64_t y = 0, next; y < whole->end[HT_Y]; y = next) {
        int64_t covered = 0;
        next = whole->end[HT_Y];
        for (const ht_region *sheet = sheets; sheet < sheets + self->count; sheet++) {
            if (y < sheet->start[HT_Y] || y >= sheet->end[HT_Y] || sheet->start[HT_X] > covered)
                continue;
            covered = MAX(covered, sheet->end[HT_X]);
            next = MIN(next, sheet->end[HT_Y]);
        }
        if (covered < whole->end[HT_X])
            return true;
    }
    return false;
}

bool ht_joined_frame(ht_joined *self, GError **error)
{
    if (self->patches)
        ht_joined_stack_patches(self);
    ht_region hull = {0};
    for (int64_t i = 0; i < self->count; i++)
        hull = ht_region_hull(&hull, &self->parts[i].region);
    for (int axis = 0; axis < HT_AXES; axis++) {
        int64_t most = axis == HT_BAND ? MOST_BANDS : INT32_MAX;
        if (ht_extent(&hull, axis) > most)
            return ht_fail(error, HT_REFUSED,
                           "%s and the files joined to it span %" PRId64
                           " %s, and the limit is %" PRId64,
                           self->parts[0].path, ht_extent(&hull, axis),
                           axis == HT_BAND ? "bands" : "pixels", most);
        for (int64_t i = 0; i < self->count; i++) {
            self->parts[i].region.start[axis] -= hull.start[axis];
            self->parts[i].region.end[axis] -= hull.start[axis];
        }
    }
    ht_image *image = &self->input.image;
    image->width = ht_extent(&hull, HT_X);
    image->height = ht_extent(&hull, HT_Y);
    image->depth = hull.end[HT_Z];
    image->frames = hull.end[HT_T];
    image->bands = (int)hull.end[HT_BAND];
    ht_map_compose(image->ground,
                   (double[]){(double)hull.start[HT_X], 1, 0, (double)hull.start[HT_Y], 0, 1});
    const ht_region whole = ht_region_of(image);
    self->has_gaps = self->join == HT_JOIN_MOSAIC && has_gaps(self, &whole);
    if (self->join == HT_JOIN_BANDS && self->count > 1 && image->colour == HT_PALETTE)
        image->colour = HT_GRAY;
    return true;
}
