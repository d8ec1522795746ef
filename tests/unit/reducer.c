/* The reducer, against plain loops in long double. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/type.h"
#include "statistics/reducer.h"

typedef struct scenario {
    const char *name;
    ht_type type, holds;
    double lowest, highest;
    ht_reduce request;
} scenario;

static const scenario scenarios[] = {
    {"uint8", HT_UINT8, HT_UINT8, 0, 255, {.histogram = true, .cell = {130, 9}, .per_plane = true}},
    {"int8", HT_INT8, HT_INT8, -128, 127, {.histogram = true}},
    {"uint16", HT_UINT16, HT_UINT16, 0, 65535, {.histogram = true, .per_plane = true}},
    {"int16-in-floats", HT_FLOAT32, HT_INT16, -32768, 100, {.histogram = true}},
    {"int32", HT_INT32, HT_INT32, -2e9, 1e9, {.histogram = true}},
    {"promised-bins", HT_FLOAT32, HT_UINT32, 0, 99, {.histogram = true, .bins = 100}},
    {"many-bins", HT_UINT32, HT_UINT32, 0, 99999, {.histogram = true, .bins = 100000}},
    {"float32", HT_FLOAT32, HT_FLOAT32, -3, 1, {.histogram = true, .cell = {30, 40}}},
    {"float32-tiny", HT_FLOAT32, HT_FLOAT32, 0, 1e-42, {.cell = {7, 50}}},
    {"float32-huge", HT_FLOAT32, HT_FLOAT32, -FLT_MAX, 0, {.histogram = false}},
    {"float64-offset", HT_FLOAT64, HT_FLOAT64, 1e12, 1e12 + 1, {.histogram = false}},
    {"float64-huge", HT_FLOAT64, HT_FLOAT64, 0, DBL_MAX, {.histogram = true}},
    {"float64-tiny", HT_FLOAT64, HT_FLOAT64, -1e-310, 0, {.histogram = false}},
};

static ht_view random_view(const scenario *test, const ht_image *image)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    ht_region whole = ht_region_of(image);
    int64_t count = ht_region_samples(&whole), bytes = ht_facts(test->type)->bytes;
    char *data = g_malloc(count * bytes);
    for (int64_t i = 0; i < count; i++) {
        double value = test->lowest + g_rand_double(random) * (test->highest - test->lowest);
        value = ht_sample_round(test->holds, value);
        if (ht_facts(test->type)->is_float && i % 7 == 0)
            value = i % 2 ? NAN : -INFINITY;
        ht_sample_set(test->type, data + i * bytes, value);
    }
    return ht_view_dense(data, test->type, &whole, false);
}

typedef struct sweep {
    const ht_sink *sink;
    const ht_view *view;
    int64_t side;
    int next;
} sweep;

static void *put_tiles(void *data)
{
    sweep *work = data;
    int64_t side = work->side, columns = ht_ceil_div(work->view->region.end[HT_X], side);
    for (;;) {
        int tile = g_atomic_int_add(&work->next, 1);
        int64_t x = tile % columns * side, y = tile / columns * side;
        if (y >= work->view->region.end[HT_Y])
            return NULL;
        ht_view part =
            ht_view_part(work->view, &(ht_region){{x, y}, {x + side, y + side, 9, 9, 9}});
        g_assert_true(work->sink->put(work->sink, &part, NULL));
    }
}

static ht_reducer *reduce(const ht_reduce *request, const ht_view *view, int64_t side)
{
    ht_reducer *reducer = ht_reducer_new(request);
    do {
        g_assert_cmpint(ht_reducer_result(reducer)->summaries[0]->count, ==, 0);
        sweep work = {ht_reducer_sink(reducer), view, side, 0};
        GThread *threads[4];
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
            threads[i] = g_thread_new("sweep", put_tiles, &work);
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
            g_thread_join(threads[i]);
    } while (ht_reducer_end_sweep(reducer));
    return reducer;
}

/* The finite samples that belong to one summary. */
static GArray *samples_of(const ht_view *view, const ht_reduce *request, int64_t index)
{
    const ht_image *image = request->input;
    int64_t across = request->cell.x ? request->cell.x : image->width;
    int64_t down = request->cell.y ? request->cell.y : image->height;
    int64_t columns = ht_ceil_div(image->width, across), rows = ht_ceil_div(image->height, down);
    GArray *samples = g_array_new(false, false, sizeof(double));
    for (int64_t i = 0; i < ht_region_samples(&view->region); i++) {
        int64_t pixel = i / image->bands, row = pixel / image->width;
        int64_t plane = request->per_plane ? row / image->height : 0;
        int64_t cell =
            (plane * rows + row % image->height / down) * columns + pixel % image->width / across;
        double value = ht_sample_get(view->type, (char *)view->data + i * view->stride[HT_BAND]);
        if (cell * image->bands + i % image->bands == index && isfinite(value))
            g_array_append_val(samples, value);
    }
    return samples;
}

static void check_moments(const ht_summary *summary, const double *values, int64_t count)
{
    long double sum = 0, squares = 0;
    double min = INFINITY, max = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        sum += (long double)values[i] - values[0];
        min = fmin(min, values[i]);
        max = fmax(max, values[i]);
    }
    for (int64_t i = 0; i < count; i++)
        squares += powl((long double)values[i] - values[0] - sum / count, 2);
    double mean = (double)(values[0] + sum / count), deviation = (double)sqrtl(squares / count);
    g_assert_cmpint(summary->count, ==, count);
    g_assert_cmpfloat(summary->min, ==, min);
    g_assert_cmpfloat(summary->max, ==, max);
    g_assert_cmpfloat(fabs(summary->mean - mean), <=, 1e-15 * (fabs(mean) + deviation) + 1e-323);
    g_assert_cmpfloat(fabs(summary->deviation - deviation), <=, 1e-15 * deviation + 1e-323);
}

static void check_histogram(const ht_summary *summary, const double *values, int64_t count)
{
    g_autofree uint64_t *expected = g_new0(uint64_t, summary->bins);
    for (int64_t i = 0; i < count; i++) {
        int bin = 0;
        for (int leap = 1 << 20; leap > 0; leap /= 2)
            if (bin + leap < summary->bins &&
                values[i] >= summary->low + (bin + leap) * summary->step)
                bin += leap;
        expected[bin]++;
    }
    size_t bytes = summary->bins * sizeof *expected;
    g_assert_cmpmem(summary->histogram, bytes, expected, bytes);
    g_assert_cmpfloat(summary->low, <=, summary->min);
    g_assert_cmpfloat(summary->low + (summary->bins + 0.01L) * summary->step, >, summary->max);
}

static void test_scenario(const void *data)
{
    const scenario *test = data;
    ht_image image = {139, 13, .depth = 2, .frames = 2, .bands = 2, .holds = test->holds};
    ht_reduce request = test->request;
    request.input = &image;
    ht_view view = random_view(test, &image);
    g_autofree void *copy = g_malloc(ht_region_samples(&view.region) * sizeof(double));
    ht_view planar = ht_view_dense(copy, view.type, &view.region, true);
    ht_view_copy(&planar, &view);
    ht_reducer *whole = reduce(&request, &planar, 999), *tiled = reduce(&request, &view, 11);
    const ht_statistics *result = ht_reducer_result(tiled);
    g_assert_cmpint(result->planes, ==, request.per_plane ? 4 : 1);
    for (int64_t i = 0; i < result->planes * result->rows * result->columns * result->bands; i++) {
        const ht_summary *summary = result->summaries[i];
        g_autoptr(GArray) samples = samples_of(&view, &request, i);
        check_moments(summary, &g_array_index(samples, double, 0), samples->len);
        check_moments(ht_reducer_result(whole)->summaries[i], &g_array_index(samples, double, 0),
                      samples->len);
        g_assert_cmpint(summary->bins > 0, ==, request.histogram);
        if (request.histogram)
            check_histogram(summary, &g_array_index(samples, double, 0), samples->len);
        g_assert_cmpfloat(summary->mean, ==, ht_reducer_result(whole)->summaries[i]->mean);
        g_assert_cmpfloat(summary->deviation, ==,
                          ht_reducer_result(whole)->summaries[i]->deviation);
    }
    ht_reducer_free(whole);
    ht_reducer_free(tiled);
    g_free(view.data);
}

/* One value, more often than a tally can hold, beside a band with no valid sample. */
static void test_constant_and_empty(void)
{
    double pixel[2] = {-0x1.fffffffffffffp10, NAN};
    ht_image image = {2100, 2100, .depth = 1, .frames = 1, .bands = 2, .holds = HT_FLOAT64};
    ht_view view = {pixel, HT_FLOAT64, ht_region_of(&image), {[HT_BAND] = sizeof(double)}};
    ht_reducer *reducer = reduce(&(ht_reduce){.input = &image, .histogram = true}, &view, 2100);
    const ht_summary *const *summaries = ht_reducer_result(reducer)->summaries;
    g_assert_cmpfloat(summaries[0]->mean, ==, pixel[0]);
    g_assert_cmpfloat(summaries[0]->deviation, ==, 0);
    g_assert_cmpuint(summaries[0]->histogram[0], ==, image.width * image.height);
    g_assert_cmpint(summaries[1]->count, ==, 0);
    g_assert_cmpfloat(summaries[1]->max, ==, 0);
    ht_reducer_free(reducer);
}

static void test_memory(void)
{
    ht_image image = {INT32_MAX,   INT32_MAX,  .depth = 1,
                      .frames = 1, .bands = 1, .holds = HT_UINT16};
    ht_reduce request = {.input = &image, .histogram = true, .cell = {1 << 24, 1 << 24}};
    g_assert_cmpint(ht_reducer_bytes(&request, 1), >, INT64_C(128) * 128 * 65536 * 8);
    g_assert_cmpint(ht_reducer_bytes(&request, 2) - ht_reducer_bytes(&request, 1), <, 1 << 20);
    request.cell = (ht_size){1, 1};
    g_assert_cmpint(ht_reducer_bytes(&request, 1), ==, INT64_MAX);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        g_autofree char *path = g_strconcat("/reducer/", scenarios[i].name, NULL);
        g_test_add_data_func(path, &scenarios[i], test_scenario);
    }
    g_test_add_func("/reducer/constant-and-empty", test_constant_and_empty);
    g_test_add_func("/reducer/memory", test_memory);
    return g_test_run();
}
