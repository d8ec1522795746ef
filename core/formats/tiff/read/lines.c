/* Chooses among the predictors and packings of core/codec by the page's tags. Subsampled YCbCr is
 * unpacked here, since only TIFF has that layout. */
#include "formats/tiff/read/lines.h"

#include "base/type.h"
#include "codec/packing.h"
#include "codec/predictor.h"
#include "formats/tiff/container/compression.h"

void ht_tiff_restore_lines(const ht_tiff_file *file, const ht_tiff_page *page, uint8_t *lines,
                           int64_t count, int64_t line_bytes, uint8_t *spare)
{
    if (page->bits % 8 != 0 || ht_tiff_page_is_jpeg2000(page))
        return;
    int bytes = page->bits / 8, step = ht_tiff_chunk_samples(page);
    int64_t samples = line_bytes / bytes;
    for (uint8_t *line = lines; count-- > 0; line += line_bytes) {
        if (page->predictor == PREDICTOR_FLOATINGPOINT) {
            ht_unpredict_float(line, samples, bytes, step, spare);
            continue;
        }
        ht_tiff_file_to_host(file, line, samples, bytes);
        if (page->predictor == PREDICTOR_HORIZONTAL)
            ht_unpredict_horizontal(line, samples, bytes, step);
    }
}

static bool is_subsampled(const ht_tiff_page *page)
{
    return page->subsampling[0] * page->subsampling[1] > 1;
}

bool ht_tiff_page_is_packed(const ht_tiff_page *page)
{
    if (ht_tiff_page_is_jpeg2000(page))
        return false;
    return page->bits != 8 * ht_facts(ht_tiff_page_type(page))->bytes || is_subsampled(page);
}

/* A group of pixels is stored as its lumas, row by row, then its two chromas. */
static void unpack_groups(const ht_tiff_page *page, const uint8_t *line, int row, int64_t first,
                          int64_t count, uint8_t *to)
{
    int64_t across = page->subsampling[0], lumas = across * page->subsampling[1];
    for (int64_t x = first; x < first + count; x++) {
        const uint8_t *group = line + (x >> (across / 2)) * (lumas + 2);
        *to++ = group[row * across + (x & (across - 1))];
        *to++ = group[lumas];
        *to++ = group[lumas + 1];
    }
}

void ht_tiff_unpack(const ht_tiff_page *page, const uint8_t *line, int row, int64_t first,
                    int64_t count, void *to)
{
    if (is_subsampled(page)) {
        unpack_groups(page, line, row, first, count, to);
        return;
    }
    /* Floats of 24 bits are in host order by now. GDAL stores such integers the other way round. */
    bool is_float = page->format == SAMPLEFORMAT_IEEEFP;
    ht_packing packing = {.bits = page->bits,
                          .is_signed = page->format == SAMPLEFORMAT_INT,
                          .is_float = is_float,
                          .lowest_first =
                              page->bits == 24 && is_float == (G_BYTE_ORDER == G_LITTLE_ENDIAN)};
    int step = ht_tiff_chunk_samples(page);
    ht_unpack_bits(packing, line, first * step, count * step, to);
}
