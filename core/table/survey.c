/* A block's runs are sorted by label, so that each label is measured in one go with one set of
 * sums. Neither time nor memory then depends on how large or how scattered the labels are. */
#include "table/survey.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "table/outline.h"
#include "table/record.h"
#include "table/shape.h"

enum { BUFFER_BYTES = 64 << 10, STRIDE = 16, AHEAD = 16, CACHE_LINE = 64 };
enum { MOST_RECORD_BYTES = (HT_MAX_HOST_INPUTS + 2) * HT_MOST_PART_BYTES };

typedef struct measurer {
    ht_block *block;
    const ht_table_survey *survey;
    int64_t time, plane, band;
    bool takes_shape;
    ht_sums sums;
    ht_sum_bins *bins;
    uint8_t *records, *end; /* that the sorter has yet to get */
} measurer;

static measurer measurer_of(ht_block *block)
{
    const ht_table_survey *survey = block->user;
    const ht_image *image = block->grid->image;
    const int64_t planes = image->depth / block->grid->size[2];
    measurer self = {block,
                     survey,
                     .time = block->volume / planes % image->frames,
                     .plane = block->volume % planes,
                     .band = block->volume / planes / image->frames,
                     .records = g_malloc(BUFFER_BYTES + MOST_RECORD_BYTES)};
    self.takes_shape = survey->takes_shape && self.band == 0;
    self.end = self.records;
    return self;
}

static void measurer_clear(measurer *self)
{
    g_free(self->records);
    g_free(self->bins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(measurer, measurer_clear)

/* ---- Records ---- */

static bool hand_over(measurer *self)
{
    g_autoptr(GError) error = NULL;
    const int64_t bytes = self->end - self->records;
    self->end = self->records;
    return !bytes || ht_sorter_add(self->survey->sorter, self->records, bytes, &error) ||
           self->block->fail(self->block, "%s", error->message);
}

/* The record's parts have been written after room for its head, up to `end`. */
static bool close_record(measurer *self, uint32_t label, uint8_t *end)
{
    const ht_table_rows by = self->survey->by;
    const uint64_t key = by == HT_BY_LABEL   ? (uint64_t)label << 32 | self->time
                         : by == HT_BY_PLANE ? (uint64_t)self->time << 32 | self->plane
                                             : 0;
    const ht_record_head head = {key, self->survey->page, (uint32_t)(end - self->end)};
    memcpy(self->end, &head, sizeof head);
    self->end = end;
    return end - self->records < BUFFER_BYTES || hand_over(self);
}

static void put_outline(const ht_outline *outline, uint8_t **at)
{
    ht_record_put(at, HT_PART_OUTLINE);
    for (int i = 0; i < HT_OUTLINE_KINDS; i++)
        ht_record_put(at, outline->counts[i]);
}

static void put_shape(const measurer *self, const ht_span *spans, int64_t count, uint8_t **at)
{
    const ht_block *block = self->block;
    const int axes = self->survey->axes;
    const int64_t reach = HT_OUTLINE_REACH;
    const uint32_t row = (uint32_t)block->row, plane = (uint32_t)block->plane;
    ht_shape shape = {0};
    ht_outline outline = {0};
    for (const ht_span *span = spans; span < spans + count; span++) {
        const uint32_t z = axes == 3 ? span->offset / plane : 0, within = span->offset - z * plane;
        const int64_t y = within / row, x = within % row;
        ht_shape_add_run(&shape, axes, (int64_t[]){block->x + x, block->y + y, block->z + z},
                         span->length);
        const int64_t left = MAX(x, reach), right = MIN(x + span->length, block->width - reach);
        if (axes == 2 && y >= reach && y < block->height - reach && left < right)
            ht_outline_add(&outline, (const uint32_t *)block->in[0] + y * row + left, row,
                           right - left);
    }
    ht_record_put(at, HT_PART_SHAPE);
    ht_shape_put(&shape, axes, at);
    if (axes == 2)
        put_outline(&outline, at);
}

static bool measure(measurer *self, uint32_t label, const ht_span *spans, int64_t count)
{
    const ht_table_survey *survey = self->survey;
    uint8_t *at = self->end + sizeof(ht_record_head);
    if (self->takes_shape)
        put_shape(self, spans, count, &at);
    for (int i = 0; i < survey->measured_count; i++) {
        if (survey->measured[i].form >= HT_ANY_FLOATS && !self->bins)
            self->bins = g_new0(ht_sum_bins, 1);
        ht_sums_add(&self->sums, self->block->in[i + (survey->by == HT_BY_LABEL)],
                    survey->measured[i].form, spans, count, self->bins);
        ht_record_put(&at, HT_PART_SUMS + survey->measured[i].first_band + self->band);
        ht_sums_put(&self->sums, &at);
    }
    return close_record(self, label, at);
}

/* ---- Runs ---- */

/* Where a run of one label starts. Its length is found again later, to keep the sorting light. */
typedef struct run {
    uint32_t label, offset;
} run;

/* How many of the next STRIDE labels equal `label`, up to the first that does not. */
static inline uint32_t count_equal(const uint32_t *labels, uint32_t label)
{
#ifdef __SSE2__
    const __m128i wanted = _mm_set1_epi32((int)label), *at = (const __m128i *)labels;
    const __m128i low = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_loadu_si128(at), wanted),
                                        _mm_cmpeq_epi32(_mm_loadu_si128(at + 1), wanted));
    const __m128i high = _mm_packs_epi32(_mm_cmpeq_epi32(_mm_loadu_si128(at + 2), wanted),
                                         _mm_cmpeq_epi32(_mm_loadu_si128(at + 3), wanted));
    return __builtin_ctz(~_mm_movemask_epi8(_mm_packs_epi16(low, high)));
#else
    uint32_t count = 0;
    while (count < STRIDE && labels[count] == label)
        count++;
    return count;
#endif
}

/* It reads a little past `most`, as a block allows. */
static inline uint32_t run_length(const uint32_t *labels, int64_t most)
{
    most = MIN(most, HT_LONGEST_RUN);
    uint32_t length = 0, last;
    while ((last = count_equal(labels + length, *labels)) == STRIDE && length + STRIDE < most)
        length += STRIDE;
    return (uint32_t)MIN(length + last, most);
}

static int64_t find_runs(const ht_block *block, run *runs)
{
    const uint32_t *labels = block->in[0];
    int64_t count = 0;
    for (int64_t z = 0; z < block->depth; z++)
        for (int64_t y = 0; y < block->height; y++) {
            const int64_t start = z * block->plane + y * block->row, end = start + block->width;
            for (int64_t at = start; at < end; at += run_length(labels + at, end - at))
                if (labels[at])
                    runs[count++] = (run){labels[at], (uint32_t)at};
        }
    return count;
}

/* A radix sort, which swaps the two arrays as it goes. */
static void sort_runs(run **runs, run **spare, int64_t count)
{
    uint32_t varying = 0;
    for (int64_t i = 1; i < count; i++)
        varying |= (*runs)[i].label ^ (*runs)[0].label;
    for (int shift = 0; shift < 32; shift += 8) {
        if (!(varying >> shift & 255))
            continue;
        run *from = *runs, *to = *spare;
        uint32_t starts[257] = {0};
        for (int64_t i = 0; i < count; i++)
            starts[(from[i].label >> shift & 255) + 1]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (int64_t i = 0; i < count; i++)
            to[starts[from[i].label >> shift & 255]++] = from[i];
        *runs = to;
        *spare = from;
    }
}

/* A block is larger than the processor's cache, and an object's runs lie a row apart. Unless this
 * is inlined early, GCC finds that it has no effect and drops it. */
__attribute__((always_inline)) static inline void prefetch(const measurer *self, uint32_t offset)
{
    const ht_table_survey *survey = self->survey;
    for (int i = 0; i <= survey->measured_count; i++) {
        const int64_t bytes = i ? ht_sample_form_bytes(survey->measured[i - 1].form) : 4;
        const char *at = (const char *)self->block->in[i] + offset * bytes;
        __builtin_prefetch(at);
        __builtin_prefetch(at + CACHE_LINE);
    }
}

static bool measure_labels(measurer *self)
{
    const ht_block *block = self->block;
    const uint32_t *labels = block->in[0];
    run *runs = block->scratch;
    const int64_t count = find_runs(block, runs);
    run *spare = runs + count;
    sort_runs(&runs, &spare, count);
    ht_span *spans = (void *)spare;
    for (int64_t first = 0, next = 0; first < count; first = next) {
        for (; next < count && runs[next].label == runs[first].label; next++) {
            const uint32_t offset = runs[next].offset, x = offset % (uint32_t)block->row;
            if (next + AHEAD < count)
                prefetch(self, runs[next + AHEAD].offset);
            spans[next - first] = (ht_span){offset, run_length(labels + offset, block->width - x)};
        }
        if (!measure(self, runs[first].label, spans, next - first))
            return false;
    }
    return !self->takes_shape || self->survey->axes != 2 || ht_outline_note_rim(self->block);
}

static bool measure_all(measurer *self)
{
    const ht_block *block = self->block;
    ht_span *spans = block->scratch;
    int64_t count = 0;
    for (int64_t z = 0; z < block->depth; z++)
        for (int64_t y = 0; y < block->height; y++)
            for (int64_t x = 0; x < block->width; x += HT_LONGEST_RUN)
                spans[count++] = (ht_span){(uint32_t)(z * block->plane + y * block->row + x),
                                           (uint32_t)MIN(block->width - x, HT_LONGEST_RUN)};
    return measure(self, 0, spans, count);
}

bool ht_table_survey_block(ht_block *block)
{
    g_auto(measurer) self = measurer_of(block);
    return (self.survey->by == HT_BY_LABEL ? measure_labels(&self) : measure_all(&self)) &&
           hand_over(&self);
}

static bool record_outline(void *user, uint32_t label, const ht_outline *outline)
{
    measurer *self = user;
    uint8_t *at = self->end + sizeof(ht_record_head);
    put_outline(outline, &at);
    return close_record(self, label, at);
}

bool ht_table_survey_rim(ht_block *block)
{
    g_auto(measurer) self = measurer_of(block);
    return !self.takes_shape ||
           (ht_outline_of_rim(block, self.survey->rims, record_outline, &self) && hand_over(&self));
}
