#include "formats/tiff/lerc.h"

#include <Lerc_c_api.h>
#include <math.h>
#include <tiffio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/type.h"
#include "formats/tiff/samples.h"

enum { LERC_FLOAT = 6, LERC_DOUBLE = 7 };

/* What lerc_getBlobInfo gives, in its order. A pixel's samples are either the `depth` of one band,
 * or one from each band. There is no mask, one for all bands, or one for each. */
enum { FORMAT, TYPE, DEPTH, COLUMNS, ROWS, BANDS, VALID, BYTES, MASKS, FACTS };

/* The bytes that were put at `to`, or 0 if they are damaged. */
static size_t unwrap(int wrapping, const void *stored, size_t stored_bytes, void *to, size_t room)
{
    if (wrapping == LERC_ADD_COMPRESSION_ZSTD) {
        size_t bytes = ZSTD_decompress(to, room, stored, stored_bytes);
        return ZSTD_isError(bytes) ? 0 : bytes;
    }
    uLongf bytes = room;
    return uncompress(to, &bytes, stored, stored_bytes) == Z_OK ? bytes : 0;
}

static bool fits(const unsigned *facts, const ht_tiff_page *page, int64_t rows)
{
    return facts[TYPE] == (page->bits == 32 ? LERC_FLOAT : LERC_DOUBLE) &&
           facts[COLUMNS] == page->chunk_width && facts[ROWS] == rows &&
           MIN(facts[DEPTH], facts[BANDS]) == 1 &&
           MAX(facts[DEPTH], facts[BANDS]) == page->samples &&
           (facts[MASKS] <= 1 || facts[MASKS] == facts[BANDS]);
}

static void fill_masked(const ht_tiff_page *page, const uint8_t *valid, int64_t masks,
                        int64_t pixels, uint8_t *to)
{
    ht_type type = ht_tiff_page_type(page);
    for (int64_t pixel = 0; pixel < pixels; pixel++)
        for (int64_t band = 0; band < page->samples; band++, to += page->bits / 8)
            if (!valid[(masks > 1 ? band * pixels : 0) + pixel])
                ht_sample_set(type, to, NAN);
}

static bool decode_blob(const ht_tiff_page *page, const uint8_t *blob, size_t blob_bytes,
                        int64_t rows, uint8_t *to)
{
    unsigned facts[FACTS] = {0};
    if (lerc_getBlobInfo(blob, blob_bytes, facts, NULL, FACTS, 0) != 0 || !fits(facts, page, rows))
        return false;
    int bytes = page->bits / 8;
    int64_t pixels = page->chunk_width * rows;
    g_autofree uint8_t *valid = g_malloc_n(facts[MASKS], pixels);
    g_autofree uint8_t *bands = facts[BANDS] > 1 ? g_malloc0_n(facts[BANDS], pixels * bytes) : NULL;
    if (lerc_decode(blob, blob_bytes, (int)facts[MASKS], valid, (int)facts[DEPTH],
                    (int)facts[COLUMNS], (int)facts[ROWS], (int)facts[BANDS], facts[TYPE],
                    bands ? bands : to) != 0)
        return false;
    for (int64_t band = 0; bands && band < page->samples; band++)
        ht_tiff_copy_samples(to + band * bytes, page->samples, bands + band * pixels * bytes, 1,
                             pixels, bytes);
    if (valid)
        fill_masked(page, valid, facts[MASKS], pixels, to);
    return true;
}

bool ht_tiff_lerc_decode(const ht_tiff_page *page, int wrapping, const void *stored,
                         int64_t stored_bytes, int64_t rows, void *to, GError **error)
{
    enum { HEADER_BYTES = 256 }; /* of a band, at most */
    g_autofree uint8_t *blob = NULL;
    size_t bytes = stored_bytes;
    if (wrapping != LERC_ADD_COMPRESSION_NONE) {
        size_t room =
            ht_tiff_line_bytes(page) * rows * 3 / 2 + (size_t)HEADER_BYTES * page->samples;
        blob = g_malloc(room);
        bytes = unwrap(wrapping, stored, stored_bytes, blob, room);
    }
    return (bytes > 0 && decode_blob(page, blob ? blob : stored, bytes, rows, to)) ||
           ht_fail(error, HT_FAILED, "the lerc data is truncated or damaged");
}
