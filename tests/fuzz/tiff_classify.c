/* Gives ht_tiff_classify any list of pages. */
#include "formats/tiff/series/classify.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static ht_tiff_page page_from(const uint8_t *data, bool first)
{
    static const int64_t sides[16] = {0,   1,   2,   60,  64,   120,  128,       160,
                                      255, 256, 480, 640, 1024, 4096, INT32_MAX, INT64_MAX};
    return (ht_tiff_page){.width = sides[data[0] & 15],
                          .height = sides[data[0] >> 4],
                          .reduced = data[1] & 1,
                          .is_mask = data[1] & 2,
                          .numbered = data[1] & 4,
                          .from_camera = data[1] & 8,
                          .nested = !first && (data[1] & 16),
                          .tiled = data[1] & 32,
                          .samples = data[1] & 64 ? 3 : 1,
                          .bits = data[1] & 128 ? 16 : 1,
                          .format = SAMPLEFORMAT_UINT};
}

/* Every level and mask must hang from exactly one full page. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int64_t count = (int64_t)size / 2, full = 0, relatives = 0;
    if (count == 0)
        return 0;
    g_autofree ht_tiff_page *pages = g_new(ht_tiff_page, count);
    for (int64_t i = 0; i < count; i++)
        pages[i] = page_from(data + 2 * i, i == 0);
    ht_tiff_classify(pages, count, size % 2);
    for (const ht_tiff_page *page = pages; page < pages + count; page++) {
        relatives += page->role == HT_ROLE_LEVEL || page->role == HT_ROLE_MASK;
        if (page->role != HT_ROLE_PAGE)
            continue;
        full++;
        for (const ht_tiff_page *level = page; level; level = level->smaller) {
            const ht_tiff_page *mask = level->mask;
            g_assert_true(level == page || level->role == HT_ROLE_LEVEL);
            g_assert_true(level->width <= page->width && level->height <= page->height);
            g_assert_true(!mask || (mask->role == HT_ROLE_MASK && mask->width == level->width &&
                                    mask->height == level->height));
            relatives -= (level != page) + (mask != NULL);
        }
    }
    g_assert_true(full >= 1 && relatives == 0);
    return 0;
}
