/* These loops take views with any strides. The common case of a dense row is searched with
 * memchr. */
#include "formats/mask.h"

#include <string.h>

bool ht_mask_hides(const ht_view *mask)
{
    int64_t width = ht_extent(&mask->region, HT_X), step = mask->stride[HT_X];
    bool found = false;
    for (int64_t y = 0; y < ht_extent(&mask->region, HT_Y) && !found; y++) {
        const uint8_t *row = (const uint8_t *)mask->data + y * mask->stride[HT_Y];
        found = step == 1 && memchr(row, 0, width);
        for (int64_t x = 0; step != 1 && x < width; x++)
            found |= row[x * step] == 0;
    }
    return found;
}

static const uint8_t *pixel_at(const ht_view *view, int64_t x, int64_t y)
{
    return (const uint8_t *)view->data + x * view->stride[HT_X] + y * view->stride[HT_Y];
}

static bool is_nodata(const ht_image *image, const uint8_t *pixel, int64_t step)
{
    for (int band = 0; band < image->bands; band++)
        if (band != image->alpha && pixel[band * step] != image->nodata)
            return false;
    return true;
}

void ht_mask_derive(const ht_view *mask, const ht_masked_view *part, const ht_image *image,
                    bool as_alpha)
{
    uint8_t *to = mask->data;
    int64_t step = part->pixels.stride[HT_BAND];
    for (int64_t y = 0; y < ht_extent(&mask->region, HT_Y); y++)
        for (int64_t x = 0; x < ht_extent(&mask->region, HT_X); x++) {
            const uint8_t *pixel = pixel_at(&part->pixels, x, y);
            bool hidden = (part->mask.data && !*pixel_at(&part->mask, x, y)) ||
                          (image->has_nodata && is_nodata(image, pixel, step));
            *to++ = hidden ? 0 : as_alpha ? pixel[image->alpha * step] : UINT8_MAX;
        }
}
