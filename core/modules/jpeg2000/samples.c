/* Works a row at a time. Subsampled chroma is repeated and not interpolated, as in OpenSlide, so a
 * tile never depends on its neighbours. */
#include "modules/jpeg2000/samples.h"

#include <glib.h>
#include <string.h>

/* Returns which of a component's `count` samples covers a pixel. `origin` is the image's first
 * pixel on the codestream's grid, and `first` is the component's first sample. */
static int64_t sample_at(int64_t pixel, int64_t origin, int64_t step, int64_t first, int64_t count)
{
    int64_t index = (pixel + origin) / step - first;
    return CLAMP(index, 0, count - 1);
}

static void load_row(const opj_image_t *image, int component, int64_t y, int64_t width, int32_t *to)
{
    const opj_image_comp_t *own = &image->comps[component];
    const int32_t *row = own->data + sample_at(y, image->y0, own->dy, own->y0, own->h) * own->w;
    if (own->dx == 1) {
        memcpy(to, row, width * sizeof *to);
    } else if (own->dx == 2 && image->x0 == 0) {
        for (int64_t x = 0; x < width; x++)
            to[x] = row[x / 2];
    } else {
        for (int64_t x = 0; x < width; x++)
            to[x] = row[sample_at(x, image->x0, own->dx, own->x0, own->w)];
    }
}

/* The weights are JFIF's, to the digits that OpenSlide uses. `rows` has a row of each component in
 * turn. */
static void convert_row(const opj_image_comp_t *components, int64_t width, int32_t *rows)
{
    enum { BITS = 28, HALF = 1 << (BITS - 1), NUDGE = 256 };
    const double one = 1 << BITS;
    /* NUDGE and the 1 settle ties as OpenSlide does: upwards in green, and away from 0 in blue. */
    const int64_t red_cr = (int64_t)(1.402 * one), blue_cb = (int64_t)(1.772 * one) + 1;
    const int64_t green_cb = (int64_t)(0.34414 * one), green_cr = (int64_t)(0.71414 * one);
    const int64_t middle = components[1].sgnd ? 0 : INT64_C(1) << (components[1].prec - 1);
    const int64_t low = components[0].sgnd ? -(INT64_C(1) << (components[0].prec - 1)) : 0;
    const int64_t high = low + (INT64_C(1) << components[0].prec) - 1;
    for (int64_t x = 0; x < width; x++) {
        int64_t luma = rows[x], cb = rows[width + x] - middle, cr = rows[2 * width + x] - middle;
        int64_t red = luma + ((red_cr * cr + HALF) >> BITS);
        int64_t green = luma + ((HALF + NUDGE - green_cb * cb - green_cr * cr) >> BITS);
        int64_t blue = luma + ((blue_cb * cb + HALF) >> BITS);
        rows[x] = (int32_t)CLAMP(red, low, high);
        rows[width + x] = (int32_t)CLAMP(green, low, high);
        rows[2 * width + x] = (int32_t)CLAMP(blue, low, high);
    }
}

static void store_row(const ht_jpeg2000_block *block, const int32_t *rows, void *to)
{
    const int64_t width = block->width, step = block->components;
    for (int64_t i = 0; i < step; i++, rows += width) {
        if (block->sample_bytes == 1)
            for (int64_t x = 0; x < width; x++)
                ((uint8_t *)to)[x * step + i] = (uint8_t)rows[x];
        else if (block->sample_bytes == 2)
            for (int64_t x = 0; x < width; x++)
                ((uint16_t *)to)[x * step + i] = (uint16_t)rows[x];
        else
            for (int64_t x = 0; x < width; x++)
                ((int32_t *)to)[x * step + i] = rows[x];
    }
}

void ht_jpeg2000_store(const opj_image_t *image, bool ycbcr, const ht_jpeg2000_block *block)
{
    g_autofree int32_t *rows = g_new0(int32_t, block->width * block->components);
    for (int64_t y = 0; y < block->height; y++) {
        for (int i = 0; i < block->components; i++)
            load_row(image, i, y, block->width, rows + i * block->width);
        if (ycbcr)
            convert_row(image->comps, block->width, rows);
        store_row(block, rows, (uint8_t *)block->to + y * block->row_bytes);
    }
}
