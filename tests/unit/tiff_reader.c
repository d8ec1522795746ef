/* A source gives the same samples whatever the order of its blocks and the number of threads. */
#include <glib/gstdio.h>
#include <tiffio.h>
#include <unistd.h>

#include "formats/tiff/table.h"
#include "threads.h"

enum { WIDTH = 3001, HEIGHT = 5903, STRIP_ROWS = 2999, BANDS = 2, THREADS = 4 };

static uint8_t sample_at(int64_t x, int64_t y, int64_t band)
{
    return (uint8_t)(x / 5 * (y % 7) + y / 3 + band * 101);
}

static char *write_giant_strips(int compression)
{
    char *path = NULL;
    TIFF *tiff = TIFFFdOpen(g_file_open_tmp(NULL, &path, NULL), "test", "w");
    const int tags[][2] = {{TIFFTAG_IMAGEWIDTH, WIDTH},
                           {TIFFTAG_IMAGELENGTH, HEIGHT},
                           {TIFFTAG_BITSPERSAMPLE, 8},
                           {TIFFTAG_SAMPLESPERPIXEL, BANDS},
                           {TIFFTAG_PLANARCONFIG, PLANARCONFIG_SEPARATE},
                           {TIFFTAG_ROWSPERSTRIP, STRIP_ROWS},
                           {TIFFTAG_COMPRESSION, compression}};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
        g_assert_true(TIFFSetField(tiff, tags[i][0], tags[i][1]));
    uint8_t row[WIDTH];
    for (int band = 0; band < BANDS; band++) {
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++)
                row[x] = sample_at(x, y, band);
            g_assert_cmpint(TIFFWriteScanline(tiff, row, y, band), ==, 1);
        }
    }
    TIFFClose(tiff);
    return path;
}

static void check_block(void *numbered, void *user)
{
    const ht_source *source = user;
    int64_t number = GPOINTER_TO_INT(numbered) - 1, height = source->blocking.height;
    int64_t band = number % BANDS, top = number / BANDS * height;
    ht_region region = {{0, top, 0, 0, band}, {WIDTH, top + height, 1, 1, band + 1}};
    g_autofree uint8_t *samples = g_malloc(WIDTH * height);
    ht_view block = ht_view_dense(samples, HT_UINT8, &region, true);
    g_assert_true(source->read(source, &block, NULL));
    for (int64_t y = top; y < MIN(top + height, HEIGHT); y++)
        for (int64_t x = y % 11; x < WIDTH; x += 11)
            g_assert_cmpint(samples[(y - top) * WIDTH + x], ==, sample_at(x, y, band));
}

static void test_streams(const void *compression)
{
    g_autofree char *path = write_giant_strips(GPOINTER_TO_INT(compression));
    g_autoptr(ht_reader) reader =
        ht_tiff_format.open(&(ht_location){.path = path}, &(ht_source_options){0}, NULL, NULL);
    g_unlink(path);
    const ht_source *source = &reader->format->image(reader, 0)->pixels;
    g_assert_cmpint(source->blocking.access, ==, HT_ACCESS_STREAMED);
    g_assert_cmpint(source->blocking.width * source->blocking.height, <=, 1 << 20);
    int blocks = BANDS * (int)ht_ceil_div(HEIGHT, source->blocking.height);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (int number = 1; number <= blocks; number++)
        g_ptr_array_add(items, GINT_TO_POINTER(number));
    for (int number = blocks; number > 0; number -= 7)
        g_ptr_array_add(items, GINT_TO_POINTER(number));
    run_on_threads(THREADS, check_block, items, (void *)source);
}

static void test_change(void)
{
    g_autofree char *path = write_giant_strips(COMPRESSION_PACKBITS);
    g_autoptr(ht_reader) reader =
        ht_tiff_format.open(&(ht_location){.path = path}, &(ht_source_options){0}, NULL, NULL);
    g_assert_true(reader->format->unchanged(reader, NULL));
    g_assert_cmpint(truncate(path, 1000), ==, 0);
    g_assert_false(reader->format->unchanged(reader, NULL));
    g_unlink(path);
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_data_func("/tiff_reader/lzw", GINT_TO_POINTER(COMPRESSION_LZW), test_streams);
    g_test_add_data_func("/tiff_reader/deflate", GINT_TO_POINTER(COMPRESSION_ADOBE_DEFLATE),
                         test_streams);
    g_test_add_func("/tiff_reader/change", test_change);
    return g_test_run();
}
