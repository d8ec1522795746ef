/* The summaries form a grid: cells along x and y, planes if each has its own, and bands. A part is
 * a box of that grid, halved along one axis after another until it fits in memory. Regions in this
 * file count summaries, except for those that samples_of returns. */
#include "statistics/parts.h"

#include <string.h>

/* A part also measures a ring of cells around it, which is wasteful if it has few rows. So at this
 * many rows, its width is halved first. */
#define FEW_ROWS 8

struct ht_parts {
    ht_reduce request;
    ht_image input;
    int threads;
    int64_t grain[HT_AXES]; /* the samples of one summary */
    ht_region all;
    int64_t size[HT_AXES]; /* of a part */

    int64_t next;
    ht_region own, measured; /* the current part, and that with the cells around it */
    ht_reducer *reducer;

    ht_summary *summaries;
    const ht_summary **pointers;
    ht_statistics result;
};

static bool has_cells(const ht_parts *self)
{
    return self->request.cell.x > 0 || self->request.cell.y > 0;
}

static ht_region samples_of(const ht_parts *self, ht_region box)
{
    const ht_region whole = ht_region_of(&self->input);
    for (int axis = 0; axis < HT_AXES; axis++) {
        box.start[axis] *= self->grain[axis];
        box.end[axis] *= self->grain[axis];
    }
    return ht_region_intersect(&box, &whole);
}

/* Makes the request for a part that covers this region of the input. The request points to
 * `image`. */
static ht_reduce request_for(const ht_parts *self, const ht_region *region, ht_image *image)
{
    *image = self->input;
    image->width = ht_extent(region, HT_X);
    image->height = ht_extent(region, HT_Y);
    image->depth = ht_extent(region, HT_Z);
    image->frames = ht_extent(region, HT_T);
    image->bands = (int)ht_extent(region, HT_BAND);
    const ht_reduce *whole = &self->request;
    return (ht_reduce){.input = image,
                       .histogram = whole->histogram,
                       .per_plane = whole->per_plane,
                       .bins = whole->bins,
                       .cell = whole->cell};
}

int64_t ht_parts_working_bytes(const ht_parts *parts)
{
    ht_region box = {0};
    for (int axis = 0; axis < HT_AXES; axis++)
        box.end[axis] = parts->size[axis] + (axis <= HT_Y ? 2 : 0);
    ht_image image;
    ht_region region = samples_of(parts, box);
    ht_reduce request = request_for(parts, &region, &image);
    return ht_reducer_bytes(&request, parts->threads);
}

int64_t ht_parts_lasting_bytes(const ht_parts *parts)
{
    return has_cells(parts) ? 0
                            : ht_product(ht_region_samples(&parts->all),
                                         sizeof(ht_summary) + sizeof(ht_summary *));
}

/* Bands are split last, since each part of them has to read the whole image. */
static void choose_size(ht_parts *self, int64_t allowance)
{
    static const struct {
        ht_axis axis;
        int least;
    } order[] = {{HT_T, 1}, {HT_Z, 1}, {HT_Y, FEW_ROWS}, {HT_X, 1}, {HT_Y, 1}, {HT_BAND, 1}};
    memcpy(self->size, self->all.end, sizeof self->size);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        for (int64_t *side = &self->size[order[i].axis];
             *side > order[i].least && ht_parts_working_bytes(self) > allowance;)
            *side = ht_ceil_div(*side, 2);
}

ht_parts *ht_parts_new(const ht_reduce *request, int threads, int64_t allowance)
{
    const ht_image *input = request->input;
    ht_parts *self = g_new(ht_parts, 1);
    *self = (ht_parts){.request = *request,
                       .input = *input,
                       .threads = threads,
                       .grain = {request->cell.x > 0 ? request->cell.x : input->width,
                                 request->cell.y > 0 ? request->cell.y : input->height,
                                 request->per_plane ? 1 : input->depth,
                                 request->per_plane ? 1 : input->frames, 1},
                       .all = ht_region_of(input)};
    int64_t *counts = self->all.end;
    for (int axis = 0; axis < HT_AXES; axis++)
        counts[axis] = ht_ceil_div(counts[axis], self->grain[axis]);
    self->result = (ht_statistics){.planes = counts[HT_Z] * counts[HT_T],
                                   .rows = counts[HT_Y],
                                   .columns = counts[HT_X],
                                   .bands = input->bands};
    choose_size(self, allowance);
    return self;
}

void ht_parts_free(ht_parts *parts)
{
    ht_reducer_free(parts->reducer);
    g_free(parts->summaries);
    g_free(parts->pointers);
    g_free(parts);
}

ht_image ht_parts_table(const ht_parts *parts)
{
    const int64_t *counts = parts->all.end;
    return (ht_image){.width = counts[HT_X] * parts->request.entries,
                      .height = counts[HT_Y],
                      .depth = counts[HT_Z],
                      .frames = counts[HT_T],
                      .bands = parts->input.bands,
                      .holds = HT_FLOAT32,
                      .type = HT_FLOAT32,
                      .alpha = -1};
}

ht_statistics *ht_parts_result(ht_parts *parts)
{
    if (!parts->summaries && !has_cells(parts)) {
        int64_t count = ht_region_samples(&parts->all);
        parts->summaries = g_new0(ht_summary, count);
        parts->result.summaries = parts->pointers = g_new(const ht_summary *, count);
        for (int64_t i = 0; i < count; i++)
            parts->pointers[i] = &parts->summaries[i];
    }
    return &parts->result;
}

/* The order of summaries, from the axis that changes fastest. */
static const ht_axis summary_order[HT_AXES] = {HT_BAND, HT_X, HT_Y, HT_Z, HT_T};

ht_reducer *ht_parts_next(ht_parts *parts, ht_region *region)
{
    g_clear_pointer(&parts->reducer, ht_reducer_free);
    int64_t rest = parts->next++;
    ht_region own, wider;
    for (int i = 0; i < HT_AXES; i++) {
        ht_axis axis = summary_order[i];
        int64_t size = parts->size[axis], count = ht_ceil_div(parts->all.end[axis], size);
        own.start[axis] = rest % count * size;
        own.end[axis] = own.start[axis] + size;
        wider.start[axis] = own.start[axis] - (axis <= HT_Y);
        wider.end[axis] = own.end[axis] + (axis <= HT_Y);
        rest /= count;
    }
    if (rest > 0)
        return NULL;
    parts->own = ht_region_intersect(&own, &parts->all);
    parts->measured = ht_region_intersect(&wider, &parts->all);
    *region = samples_of(parts, parts->measured);
    ht_image image;
    ht_reduce request = request_for(parts, region, &image);
    parts->reducer = ht_reducer_new(&request);
    ht_reducer_move(parts->reducer, region);
    return parts->reducer;
}

/* The position of summary `number` of `box`. number_in is the inverse. */
static ht_region summary_at(const ht_region *box, int64_t number)
{
    ht_region one;
    for (int i = 0; i < HT_AXES; i++) {
        ht_axis axis = summary_order[i];
        one.start[axis] = box->start[axis] + number % ht_extent(box, axis);
        one.end[axis] = one.start[axis] + 1;
        number /= ht_extent(box, axis);
    }
    return one;
}

static int64_t number_in(const ht_region *box, const ht_region *one)
{
    int64_t number = 0;
    for (int i = HT_AXES - 1; i >= 0; i--) {
        ht_axis axis = summary_order[i];
        number = number * ht_extent(box, axis) + one->start[axis] - box->start[axis];
    }
    return number;
}

bool ht_parts_digest(ht_parts *parts, const ht_sink *table, GError **error)
{
    const ht_reduce *request = &parts->request;
    const ht_statistics *part = ht_reducer_result(parts->reducer);
    bool keeps_summaries = ht_parts_result(parts)->summaries != NULL;
    g_autofree float *entries = g_new(float, request->entries + 1);
    for (int64_t number = 0; number < ht_region_samples(&parts->own); number++) {
        ht_region one = summary_at(&parts->own, number);
        int64_t at = number_in(&parts->measured, &one), index = number_in(&parts->all, &one);
        memset(entries, 0, request->entries * sizeof *entries);
        request->digest(request->user, part, at, index, entries);
        if (keeps_summaries) {
            parts->summaries[index] = *part->summaries[at];
            parts->summaries[index].histogram = NULL;
        }
        one.start[HT_X] *= request->entries;
        one.end[HT_X] *= request->entries;
        ht_view view = ht_view_dense(entries, HT_FLOAT32, &one, true);
        if (request->entries && !table->put(table, &view, error))
            return false;
    }
    return true;
}
