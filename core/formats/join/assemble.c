/* Each part that a view touches is fetched straight into its place in that view, so a mosaic costs
 * no more copying than one file does. Where a sheet lies over earlier ones, what they gave is set
 * aside first, and put back wherever the new sheet turns out to be invalid. */
#include <math.h>
#include <string.h>

#include "base/holes.h"
#include "formats/join/joined.h"

enum { MOST_OVERLAPS = 8 };

/* Memory for a view of `region`, for the caller to free. */
static bool new_view(ht_view *view, ht_type type, const ht_region *region, GError **error)
{
    void *data = g_try_malloc_n(ht_region_samples(region), ht_facts(type)->bytes);
    *view = ht_view_dense(data, type, region, true);
    return data || ht_fail(error, HT_FAILED, "out of memory for a tile; lower the `memory` option");
}

static void free_view(ht_view *view)
{
    g_free(view->data);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_view, free_view)

/* The view with its region in the part's own coordinates. */
static ht_view in_part(ht_view view, const ht_part *part)
{
    for (int axis = 0; axis < HT_AXES; axis++) {
        view.region.start[axis] -= part->region.start[axis];
        view.region.end[axis] -= part->region.start[axis];
    }
    return view;
}

/* Makes `mask` a new view with the part's mask in `region`. A file may have one mask for all its
 * planes, so they are fetched one by one. */
static bool fetch_mask(const ht_joined *self, int64_t index, ht_region region,
                       const ht_fetcher *parts, ht_view *mask, GError **error)
{
    const ht_source *source = self->samples[index].mask;
    region.start[HT_BAND] = 0;
    region.end[HT_BAND] = 1;
    if (!new_view(mask, HT_UINT8, &region, error))
        return false;
    for (int64_t t = region.start[HT_T]; t < region.end[HT_T]; t++)
        for (int64_t z = region.start[HT_Z]; z < region.end[HT_Z]; z++) {
            const ht_region plane = {{0, 0, z, t, 0}, {INT64_MAX, INT64_MAX, z + 1, t + 1, 1}};
            ht_view own = in_part(ht_view_part(mask, &plane), &self->parts[index]);
            for (int axis = HT_Z; axis <= HT_BAND; axis++) {
                own.region.start[axis] = source->whole.end[axis] > 1 ? own.region.start[axis] : 0;
                own.region.end[axis] = own.region.start[axis] + 1;
            }
            if (!parts->fetch(parts->cache, source, &own, error))
                return false;
        }
    return true;
}

static bool touches(const ht_region *a, const ht_region *b)
{
    for (int axis = 0; axis < HT_AXES; axis++)
        if (a->start[axis] >= b->end[axis] || b->start[axis] >= a->end[axis])
            return false;
    return true;
}

/* The indices of the parts that touch the region, in order. */
static GArray *parts_in(const ht_joined *self, const ht_region *region)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (int64_t first = 0; first < self->count; first += HT_PARTS_IN_A_HULL) {
        if (!touches(&self->hulls[first / HT_PARTS_IN_A_HULL], region))
            continue;
        for (int64_t i = first; i < MIN(first + HT_PARTS_IN_A_HULL, self->count); i++)
            if (touches(&self->parts[i].region, region))
                g_array_append_val(found, i);
    }
    return found;
}

/* ---- Pixels ---- */

static void fill_with_blank(const ht_joined *self, const ht_view *view)
{
    for (int64_t band = view->region.start[HT_BAND]; band < view->region.end[HT_BAND]; band++)
        for (int64_t t = view->region.start[HT_T]; t < view->region.end[HT_T]; t++) {
            const int64_t *start = view->region.start;
            ht_sample_set(
                view->type,
                ht_view_at(view, (int64_t[]){start[HT_X], start[HT_Y], start[HT_Z], t, band}),
                self->blank[band]);
        }
    for (int64_t t = view->region.start[HT_T]; t < view->region.end[HT_T]; t++) {
        ht_region frame = view->region;
        frame.end[HT_T] = (frame.start[HT_T] = t) + 1;
        ht_view own = ht_view_part(view, &frame);
        ht_view_spread(&own, &frame);
    }
}

/* `view` lies inside the part. */
static bool fetch_part(const ht_joined *self, int64_t index, const ht_view *view,
                       const ht_fetcher *parts, GError **error)
{
    const ht_part_samples *part = &self->samples[index];
    g_auto(ht_view) stored = {0}, mask = {0};
    if (part->converts && !new_view(&stored, part->pixels->type, &view->region, error))
        return false;
    ht_view own = in_part(part->converts ? stored : *view, &self->parts[index]);
    if (!parts->fetch(parts->cache, part->pixels, &own, error))
        return false;
    if (!part->converts)
        return true;
    bool hides = part->mask && self->blank_is_invalid;
    return (!hides || fetch_mask(self, index, view->region, parts, &mask, error)) &&
           ht_joined_convert(self, index, view, &stored, hides ? &mask : NULL, error);
}

/* Whether a whole pixel is invalid: it is transparent, or has the values that mean no data. */
static bool is_hidden(const ht_input *input, const ht_view *view, const char *pixel)
{
    const int64_t stride = view->stride[HT_BAND];
    if (input->image.alpha >= 0 &&
        ht_sample_get(view->type, pixel + input->image.alpha * stride) == 0)
        return true;
    for (int band = 0; input->nodata_pixel && band < input->image.bands; band++)
        if (ht_sample_get(view->type, pixel + band * stride) != input->nodata_pixel[band])
            return false;
    return input->nodata_pixel != NULL;
}

/* Puts back the samples of `under` wherever those of `view` are invalid. `mask` may be NULL. */
static void restore(const ht_joined *self, const ht_view *view, const ht_view *under,
                    const ht_view *mask)
{
    const ht_image *image = &self->input.image;
    const ht_hole_rule holes = ht_hole_rule_of(image->type, image->has_nodata, image->nodata,
                                               self->as_given.nodata_choice);
    const int bytes = ht_facts(view->type)->bytes;
    int64_t at[HT_AXES];
    memcpy(at, under->region.start, sizeof at);
    do {
        char *pixel = ht_view_at(view, at);
        const char *old = ht_view_at(under, at), *shown = mask ? ht_view_at(mask, at) : NULL;
        for (int64_t x = 0; x < ht_extent(&under->region, HT_X); x++) {
            bool hidden = (shown && !shown[x]) || is_hidden(&self->input, view, pixel);
            for (int band = 0; band < image->bands; band++) {
                char *sample = pixel + band * view->stride[HT_BAND];
                if (hidden ||
                    (band != image->alpha && ht_is_hole(&holes, ht_sample_get(view->type, sample))))
                    memcpy(sample, old + band * under->stride[HT_BAND], bytes);
            }
            pixel += view->stride[HT_X];
            old += under->stride[HT_X];
        }
    } while (ht_next_row(at, &under->region, false));
}

/* Fetches a sheet that lies over earlier ones within these regions, which may overlap too. */
static bool lay_over(const ht_joined *self, int64_t index, const ht_view *view,
                     const ht_region *overlaps, int count, const ht_fetcher *parts, GError **error)
{
    if (count == 0)
        return fetch_part(self, index, view, parts, error);
    g_auto(ht_view) under = {0}, mask = {0};
    bool has_mask = self->samples[index].mask && !self->blank_is_invalid;
    if (!new_view(&under, view->type, overlaps, error) ||
        (has_mask && !fetch_mask(self, index, *overlaps, parts, &mask, error)))
        return false;
    ht_view_copy(&under, view);
    if (!lay_over(self, index, view, overlaps + 1, count - 1, parts, error))
        return false;
    restore(self, view, &under, has_mask ? &mask : NULL);
    return true;
}

/* Finds what the sheets before found[last] cover of `own`, and returns how many regions that is.
 * Thin margins stay apart, since the box around two of them is the whole sheet. */
static int find_overlaps(const ht_joined *self, const GArray *found, guint last,
                         const ht_region *own, ht_region overlaps[MOST_OVERLAPS])
{
    ht_region hull = {0};
    int64_t count = 0, samples = 0;
    for (guint i = 0; i < last && self->join == HT_JOIN_MOSAIC; i++) {
        const ht_region both =
            ht_region_intersect(own, &self->parts[g_array_index(found, int64_t, i)].region);
        if (ht_region_is_empty(&both))
            continue;
        overlaps[count++ % MOST_OVERLAPS] = both;
        hull = ht_region_hull(&hull, &both);
        samples += ht_region_samples(&both);
    }
    if (count <= MOST_OVERLAPS && samples <= ht_region_samples(&hull))
        return (int)count;
    overlaps[0] = hull;
    return 1;
}

/* Whether the parts cover each sample of the region once. */
static bool is_tiled(const ht_joined *self, const GArray *found, const ht_region *region)
{
    int64_t covered = 0;
    for (guint i = 0; i < found->len; i++) {
        ht_region overlaps[MOST_OVERLAPS];
        const ht_region own =
            ht_region_intersect(region, &self->parts[g_array_index(found, int64_t, i)].region);
        if (find_overlaps(self, found, i, &own, overlaps))
            return false;
        covered += ht_region_samples(&own);
    }
    return covered == ht_region_samples(region);
}

bool ht_joined_assemble(const ht_source *source, const ht_view *view, const ht_fetcher *parts,
                        GError **error)
{
    const ht_joined *self = source->state;
    g_autoptr(GArray) found = parts_in(self, &view->region);
    if (!is_tiled(self, found, &view->region))
        fill_with_blank(self, view);
    for (guint i = 0; i < found->len; i++) {
        int64_t index = g_array_index(found, int64_t, i);
        const ht_view own = ht_view_part(view, &self->parts[index].region);
        ht_region overlaps[MOST_OVERLAPS];
        int count = find_overlaps(self, found, i, &own.region, overlaps);
        if (!lay_over(self, index, &own, overlaps, count, parts, error))
            return false;
    }
    return true;
}

/* ---- The mask ---- */

/* Joins one part's mask, which is NULL if it has none, into the view of the part's region. A pixel
 * is valid if any sheet has it, but only if all of its bands are there. */
static void join_mask(const ht_view *view, const ht_view *mask, bool needs_all)
{
    int64_t at[HT_AXES];
    memcpy(at, view->region.start, sizeof at);
    do {
        uint8_t *to = (uint8_t *)ht_view_at(view, at);
        const uint8_t *from = mask ? (const uint8_t *)ht_view_at(mask, at) : NULL;
        for (int64_t x = 0; x < ht_extent(&view->region, HT_X); x++, to += view->stride[HT_X]) {
            uint8_t own = from ? from[x] : UINT8_MAX;
            *to = needs_all ? MIN(*to, own) : MAX(*to, own);
        }
    } while (ht_next_row(at, &view->region, false));
}

bool ht_joined_assemble_mask(const ht_source *source, const ht_view *view, const ht_fetcher *parts,
                             GError **error)
{
    const ht_joined *self = source->state;
    bool needs_all = self->join == HT_JOIN_BANDS;
    uint8_t start = needs_all ? UINT8_MAX : 0;
    ht_view_copy(view, &(ht_view){&start, HT_UINT8, .region = view->region});
    ht_region all_bands = view->region;
    all_bands.end[HT_BAND] = self->input.image.bands;
    g_autoptr(GArray) found = parts_in(self, &all_bands);
    for (guint i = 0; i < found->len; i++) {
        int64_t index = g_array_index(found, int64_t, i);
        ht_region region = self->parts[index].region;
        region.start[HT_BAND] = 0;
        ht_view own = ht_view_part(view, &region);
        g_auto(ht_view) mask = {0};
        bool has_mask = self->samples[index].mask != NULL;
        if (has_mask && !fetch_mask(self, index, own.region, parts, &mask, error))
            return false;
        join_mask(&own, has_mask ? &mask : NULL, needs_all);
    }
    return true;
}

/* ---- Read-ahead ---- */

void ht_joined_expect(const ht_source *source, const ht_region *region, const ht_fetcher *parts)
{
    const ht_joined *self = source->state;
    bool is_mask = source->assemble == ht_joined_assemble_mask;
    ht_region wanted = *region;
    wanted.end[HT_BAND] = is_mask ? self->input.image.bands : wanted.end[HT_BAND];
    g_autoptr(GArray) found = parts_in(self, &wanted);
    for (guint i = 0; i < found->len; i++) {
        int64_t index = g_array_index(found, int64_t, i);
        const ht_part_samples *samples = &self->samples[index];
        ht_region own = in_part((ht_view){.region = wanted}, &self->parts[index]).region;
        if (!is_mask)
            parts->expect(parts->cache, samples->pixels, &own);
        if (samples->mask && (is_mask || self->blank_is_invalid))
            parts->expect(parts->cache, samples->mask, &own);
    }
}
