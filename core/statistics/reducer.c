/* A thread tallies one band of one cell at a time, by itself, and adds that to the cell's totals
 * under a lock. So a thread's memory does not grow with the number of cells. */
#include "statistics/reducer.h"

#include <math.h>
#include <string.h>

#include "base/type.h"
#include "statistics/exact.h"
#include "statistics/tally.h"

enum {
    RANGE_BINS = 65536,
    LOCKS = 64,
    BINS_PER_LOCK = 2048, /* so that threads can add to one histogram side by side */
};

struct ht_reducer {
    ht_sink sink;
    layout layout;
    ht_reduce request; /* without its input */
    ht_region region;
    bool second_sweep;
    GMutex locks[LOCKS];
    GAsyncQueue *idle_tallies;

    /* For each summary. */
    extremes *seen;
    uint64_t *sums, *histograms;
    ht_summary *summaries;
    const ht_summary **pointers;
    float *entries;
    ht_statistics result;
};

static const extremes nothing_seen = {0, INFINITY, -INFINITY};

static layout lay_out(const ht_reduce *request)
{
    const ht_image *image = request->input;
    const ht_type_facts *holds = ht_facts(image->holds);
    layout it = {.cell_width = request->cell.x > 0 ? request->cell.x : image->width,
                 .cell_height = request->cell.y > 0 ? request->cell.y : image->height,
                 .planes = request->per_plane ? ht_product(image->depth, image->frames) : 1};
    it.columns = ht_ceil_div(image->width, it.cell_width);
    it.rows = ht_ceil_div(image->height, it.cell_height);
    it.summaries = ht_product(ht_product(it.planes, image->bands), ht_product(it.rows, it.columns));

    bool narrow = !holds->is_float && holds->bytes <= 2, promised = request->bins > 0;
    it.small = narrow || (promised && request->bins <= RANGE_BINS);
    if (request->histogram) {
        it.bins = promised ? request->bins : narrow ? 1 << 8 * holds->bytes : RANGE_BINS;
        it.low = narrow && !promised ? holds->lowest : 0;
        it.ranged = !narrow && !promised;
    }

    bool wide = image->holds == HT_FLOAT64;
    it.lowest_exponent = it.small ? BIAS : wide ? 1 : 1023 - 149;
    it.highest_exponent = it.small ? BIAS : wide ? EXPONENTS - 1 : 1023 + 127;
    it.limbs = (int)ht_ceil_div(it.highest_exponent - it.lowest_exponent + 53 + 64, 64);
    return it;
}

static size_t tally_bytes(const layout *layout)
{
    return sizeof(tally) + layout->bins * sizeof(uint32_t);
}

int64_t ht_reducer_bytes(const ht_reduce *request, int threads)
{
    layout it = lay_out(request);
    int64_t each = sizeof(extremes) + sizeof(ht_summary) + sizeof(ht_summary *) +
                   (3 * it.limbs + (int64_t)it.bins) * sizeof(uint64_t) +
                   request->entries * sizeof(float);
    int64_t bytes = sizeof(ht_reducer) + threads * tally_bytes(&it);
    return __builtin_add_overflow(bytes, ht_product(it.summaries, each), &bytes) ? INT64_MAX
                                                                                 : bytes;
}

static scale scale_of(const ht_reducer *reducer, int64_t index)
{
    const layout *layout = &reducer->layout;
    if (!reducer->second_sweep || reducer->seen[index].count == 0)
        return (scale){layout->low, 1, layout->bins, reducer->second_sweep};
    /* The extremes are divided first, since their difference may be too large for a double. */
    const extremes *seen = &reducer->seen[index];
    return (scale){seen->min, seen->max / RANGE_BINS - seen->min / RANGE_BINS, RANGE_BINS, true};
}

/* ---- Adding a tally to the totals, which empties it ---- */

static void restart(tally *tally)
{
    tally->seen = nothing_seen;
    tally->first_exponent = EXPONENTS;
    tally->last_exponent = 0;
}

static void add_sums(ht_reducer *reducer, tally *tally, int64_t index)
{
    const layout *layout = &reducer->layout;
    uint64_t *sums = reducer->sums + 3 * index * layout->limbs;
    g_mutex_lock(&reducer->locks[index % LOCKS]);
    add_extremes(&reducer->seen[index], tally->seen);
    for (int exponent = tally->first_exponent; exponent <= tally->last_exponent; exponent++) {
        __int128_t sum = tally->mantissas[exponent].sum;
        __uint128_t squares = tally->mantissas[exponent].squares;
        /* Only a filter that broke its promise about the type gets clamped. */
        int shift = CLAMP(exponent, layout->lowest_exponent, layout->highest_exponent) -
                    layout->lowest_exponent;
        ht_exact_add(sums, layout->limbs, ABS(sum), shift, sum < 0);
        ht_exact_add(sums + layout->limbs, 2 * layout->limbs, squares, 2 * shift, false);
        memset(&tally->mantissas[exponent], 0, sizeof tally->mantissas[exponent]);
    }
    g_mutex_unlock(&reducer->locks[index % LOCKS]);
}

static void add_bins(ht_reducer *reducer, tally *tally, int64_t index)
{
    scale scale = scale_of(reducer, index);
    int64_t first = reducer->second_sweep ? 0 : bin_of(scale, tally->seen.min);
    int64_t end = reducer->second_sweep ? scale.bins : bin_of(scale, tally->seen.max) + 1;
    uint64_t *histogram = reducer->histograms + index * scale.bins;
    for (int64_t part = first / BINS_PER_LOCK; part * BINS_PER_LOCK < end; part++) {
        GMutex *lock = &reducer->locks[(index + part + 1) % LOCKS];
        int64_t part_end = MIN(end, (part + 1) * BINS_PER_LOCK);
        g_mutex_lock(lock);
        for (int64_t bin = MAX(first, part * BINS_PER_LOCK); bin < part_end; bin++)
            histogram[bin] += tally->histogram[bin];
        g_mutex_unlock(lock);
    }
    memset(tally->histogram + first, 0, (end - first) * sizeof *tally->histogram);
}

static void add_tally(ht_reducer *reducer, tally *tally, int64_t index)
{
    if (tally->seen.count > 0)
        add_sums(reducer, tally, index);
    if (reducer->layout.ranged ? reducer->second_sweep
                               : reducer->layout.bins && tally->seen.count > 0)
        add_bins(reducer, tally, index);
    restart(tally);
}

/* ---- The sink ---- */

/* `cell_view` is one band of one plane, within one cell. */
static void put_cell(ht_reducer *reducer, tally *tally, const ht_view *cell_view, int64_t index)
{
    int64_t width = ht_extent(&cell_view->region, HT_X), pending = 0;
    scale scale = scale_of(reducer, index);
    bool counted = ht_tally_by_counting(tally, &reducer->layout, cell_view);
    for (int64_t y = 0; !counted && y < ht_extent(&cell_view->region, HT_Y); y++)
        for (int64_t x = 0; x < width; x += HT_TALLY_LIMIT) {
            row row = {(char *)cell_view->data + y * cell_view->stride[HT_Y] +
                           x * cell_view->stride[HT_X],
                       cell_view->stride[HT_X], MIN(width - x, HT_TALLY_LIMIT)};
            if (pending + row.count > HT_TALLY_LIMIT) {
                add_tally(reducer, tally, index);
                pending = 0;
            }
            ht_tally_row(tally, &reducer->layout, scale, cell_view->type, row);
            pending += row.count;
        }
    add_tally(reducer, tally, index);
}

static void put_plane(ht_reducer *reducer, tally *tally, const ht_view *view, int64_t z, int64_t t)
{
    const layout *layout = &reducer->layout;
    const ht_region *region = &view->region;
    int64_t plane = reducer->request.per_plane ? t * ht_extent(&reducer->region, HT_Z) + z : 0;
    int64_t width = layout->cell_width, height = layout->cell_height;
    for (int64_t y = region->start[HT_Y] / height * height; y < region->end[HT_Y]; y += height)
        for (int64_t x = region->start[HT_X] / width * width; x < region->end[HT_X]; x += width) {
            int64_t cell = (plane * layout->rows + y / height) * layout->columns + x / width;
            for (int64_t band = region->start[HT_BAND]; band < region->end[HT_BAND]; band++) {
                ht_region box = {{x, y, z, t, band},
                                 {x + width, y + height, z + 1, t + 1, band + 1}};
                ht_view cell_view = ht_view_part(view, &box);
                put_cell(reducer, tally, &cell_view, cell * reducer->result.bands + band);
            }
        }
}

static bool put(const ht_sink *sink, const ht_view *view, G_GNUC_UNUSED GError **error)
{
    ht_reducer *reducer = sink->state;
    tally *tally = g_async_queue_try_pop(reducer->idle_tallies);
    if (!tally)
        tally = g_malloc0(tally_bytes(&reducer->layout));
    restart(tally);
    ht_view own = ht_view_part(view, &reducer->region);
    for (int axis = 0; axis < HT_AXES; axis++) {
        own.region.start[axis] -= reducer->region.start[axis];
        own.region.end[axis] -= reducer->region.start[axis];
    }
    for (int64_t t = own.region.start[HT_T]; t < own.region.end[HT_T]; t++)
        for (int64_t z = own.region.start[HT_Z]; z < own.region.end[HT_Z]; z++)
            put_plane(reducer, tally, &own, z, t);
    g_async_queue_push_front(reducer->idle_tallies, tally);
    return true;
}

/* ---- The reducer ---- */

static void summarise(ht_reducer *reducer, int64_t index)
{
    const layout *layout = &reducer->layout;
    const extremes *seen = &reducer->seen[index];
    ht_summary *summary = &reducer->summaries[index];
    scale scale = scale_of(reducer, index);
    *summary =
        (ht_summary){.count = seen->count,
                     .bins = scale.bins,
                     .low = scale.low,
                     .step = scale.step,
                     .histogram = scale.bins ? reducer->histograms + index * scale.bins : NULL};
    if (seen->count == 0)
        return;
    summary->min = seen->min;
    summary->max = seen->max;
    const uint64_t *sums = reducer->sums + 3 * index * layout->limbs;
    ht_exact_moments(sums, sums + layout->limbs, layout->limbs, layout->lowest_exponent - BIAS,
                     seen->count, &summary->mean, &summary->deviation);
}

ht_reducer *ht_reducer_new(const ht_reduce *request)
{
    layout it = lay_out(request);
    ht_reducer *reducer = g_new0(ht_reducer, 1);
    reducer->sink = (ht_sink){.blocking = {.width = 1, .height = 1, .access = HT_ACCESS_DIRECT},
                              .put = put,
                              .state = reducer};
    reducer->layout = it;
    reducer->request = *request;
    reducer->request.input = NULL;
    reducer->region = ht_region_of(request->input);
    for (int i = 0; i < LOCKS; i++)
        g_mutex_init(&reducer->locks[i]);
    reducer->idle_tallies = g_async_queue_new_full(g_free);
    reducer->seen = g_new(extremes, it.summaries);
    reducer->sums = g_new0(uint64_t, ht_product(it.summaries, 3 * it.limbs));
    reducer->histograms = g_new0(uint64_t, ht_product(it.summaries, it.bins));
    reducer->summaries = g_new(ht_summary, it.summaries);
    reducer->pointers = g_new(const ht_summary *, it.summaries);
    reducer->entries = g_new0(float, ht_product(it.summaries, request->entries));
    for (int64_t i = 0; i < it.summaries; i++) {
        reducer->seen[i] = nothing_seen;
        reducer->pointers[i] = &reducer->summaries[i];
        summarise(reducer, i);
    }
    reducer->result = (ht_statistics){.planes = it.planes,
                                      .rows = it.rows,
                                      .columns = it.columns,
                                      .bands = request->input->bands,
                                      .summaries = reducer->pointers,
                                      .entries = reducer->entries};
    return reducer;
}

void ht_reducer_free(ht_reducer *reducer)
{
    if (!reducer)
        return;
    for (int i = 0; i < LOCKS; i++)
        g_mutex_clear(&reducer->locks[i]);
    g_async_queue_unref(reducer->idle_tallies);
    g_free(reducer->seen);
    g_free(reducer->sums);
    g_free(reducer->histograms);
    g_free(reducer->summaries);
    g_free(reducer->pointers);
    g_free(reducer->entries);
    g_free(reducer);
}

void ht_reducer_move(ht_reducer *reducer, const ht_region *region)
{
    reducer->region = *region;
}

const ht_sink *ht_reducer_sink(const ht_reducer *reducer)
{
    return &reducer->sink;
}

static void merge_extremes(void *item, const void *other, G_GNUC_UNUSED size_t bytes)
{
    add_extremes(item, *(const extremes *)other);
}

/* An item is a sum followed by a sum of squares. */
static void merge_sums(void *item, const void *other, size_t bytes)
{
    int limbs = (int)(bytes / sizeof(uint64_t) / 3);
    uint64_t *sum = item;
    const uint64_t *more = other;
    for (int i = 0; i < limbs; i++)
        ht_exact_add(sum, limbs, more[i], 64 * i, false);
    for (int i = 0; i < 2 * limbs; i++)
        ht_exact_add(sum + limbs, 2 * limbs, more[limbs + i], 64 * i, false);
}

static void merge_counts(void *item, const void *other, G_GNUC_UNUSED size_t bytes)
{
    *(uint64_t *)item += *(const uint64_t *)other;
}

int ht_reducer_totals(ht_reducer *reducer, ht_totals totals[HT_MOST_TOTALS])
{
    const layout *layout = &reducer->layout;
    int count = 0;
    if (!reducer->second_sweep) {
        totals[count++] =
            (ht_totals){reducer->seen, layout->summaries, sizeof(extremes), merge_extremes};
        totals[count++] = (ht_totals){reducer->sums, layout->summaries,
                                      3 * sizeof(uint64_t) * layout->limbs, merge_sums};
    }
    if (layout->ranged == reducer->second_sweep)
        totals[count++] = (ht_totals){reducer->histograms, layout->summaries * layout->bins,
                                      sizeof(uint64_t), merge_counts};
    return count;
}

int ht_reducer_sweeps(const ht_reduce *request)
{
    return lay_out(request).ranged ? 2 : 1;
}

bool ht_reducer_end_sweep(ht_reducer *reducer)
{
    if (reducer->layout.ranged && !reducer->second_sweep) {
        reducer->second_sweep = true;
        return true;
    }
    for (int64_t i = 0; i < reducer->layout.summaries; i++)
        summarise(reducer, i);
    const ht_reduce *request = &reducer->request;
    for (int64_t i = 0; request->digest && i < reducer->layout.summaries; i++)
        request->digest(request->user, &reducer->result, i, i,
                        request->entries ? reducer->entries + i * request->entries : NULL);
    return false;
}

const ht_statistics *ht_reducer_result(const ht_reducer *reducer)
{
    return &reducer->result;
}
