/* One table lists every scheme that has a name, including those that cannot be read, so that a
 * refusal can say what the file has. */
#include "formats/tiff/container/compression.h"

#include <tiffio.h>

#include "codec/jpeg2000.h"

static const ht_tiff_codec codecs[] = {
    {COMPRESSION_NONE, "none", .best_ratio = 1, .scheme = HT_COMPRESSION_NONE},
    {COMPRESSION_LZW, "lzw", .best_ratio = 4096, .scheme = HT_COMPRESSION_LZW, .predicts = true},
    {COMPRESSION_ADOBE_DEFLATE, "deflate", .best_ratio = 1040, .scheme = HT_COMPRESSION_DEFLATE,
     .predicts = true},
    {COMPRESSION_DEFLATE, "deflate", .best_ratio = 1040, .scheme = HT_COMPRESSION_DEFLATE,
     .predicts = true},
    {COMPRESSION_ZSTD, "zstd", .best_ratio = 32768, .scheme = HT_COMPRESSION_ZSTD,
     .predicts = true},
    {COMPRESSION_LZMA, "lzma", .best_ratio = 8192, .scheme = HT_COMPRESSION_LZMA, .predicts = true},
    {COMPRESSION_PACKBITS, "packbits", .best_ratio = 64, .scheme = HT_COMPRESSION_PACKBITS},
    {COMPRESSION_JPEG, "jpeg", .best_ratio = 65536, .by_rows = true},
    {COMPRESSION_CCITTFAX4, "g4", .best_ratio = 8, .by_rows = true, .fax = true},
    {COMPRESSION_CCITTFAX3, "g3", .best_ratio = 8, .by_rows = true, .fax = true},
    {COMPRESSION_CCITTRLE, "ccitt rle", .best_ratio = 8, .by_rows = true, .fax = true},
    {COMPRESSION_CCITTRLEW, "ccitt rle", .best_ratio = 8, .by_rows = true, .fax = true},
    {COMPRESSION_THUNDERSCAN, "thunderscan", .best_ratio = 64, .by_rows = true},
    {COMPRESSION_SGILOG, "sgilog", .best_ratio = 256, .by_rows = true},
    {COMPRESSION_SGILOG24, "sgilog", .best_ratio = 256, .by_rows = true},
    {COMPRESSION_OJPEG, .name = "old jpeg"},
    {COMPRESSION_WEBP, .name = "webp"},
    {COMPRESSION_LERC, .name = "lerc"},
    {COMPRESSION_JBIG, .name = "jbig"},
    {COMPRESSION_NEXT, .name = "next"},
    {COMPRESSION_PIXARLOG, .name = "pixarlog"},
    {COMPRESSION_JP2000, "jpeg 2000", .jpeg2000 = true},
    {HT_TIFF_APERIO_YCBCR, "jpeg 2000", .jpeg2000 = true},
    {HT_TIFF_LOSSY_JPEG2000, "jpeg 2000", .jpeg2000 = true},
    {HT_TIFF_APERIO_RGB, "jpeg 2000", .jpeg2000 = true},
    {22610, .name = "JPEG XR"},
    {34934, .name = "JPEG XR"},
    {50002, .name = "JPEG XL"},
    {52546, .name = "JPEG XL"},
    {34933, .name = "PNG"},
    {0, .name = "unknown"}};

const ht_tiff_codec *ht_tiff_codec_of(int compression)
{
    const ht_tiff_codec *codec = codecs;
    while (codec->compression != 0 && codec->compression != compression)
        codec++;
    return codec;
}

bool ht_tiff_codec_check(int compression, GError **error)
{
    const ht_tiff_codec *codec = ht_tiff_codec_of(compression);
    if (codec->jpeg2000)
        return ht_jpeg2000_check(error);
    if (codec->scheme || TIFFIsCODECConfigured(compression))
        return true;
    return ht_fail(error, HT_FAILED,
                   "%s compression (code %d) cannot be read; convert the file to another first",
                   codec->name, compression);
}

bool ht_tiff_page_is_jpeg2000(const ht_tiff_page *page)
{
    return ht_tiff_codec_of(page->compression)->jpeg2000;
}

bool ht_tiff_page_needs_libtiff(const ht_tiff_page *page)
{
    if (ht_tiff_page_is_jpeg2000(page))
        return false;
    /* What a predictor means on subsampled pixels is whatever libtiff does. */
    bool subsampled = page->subsampling[0] * page->subsampling[1] > 1;
    return !ht_tiff_codec_of(page->compression)->scheme ||
           (subsampled && page->predictor > PREDICTOR_NONE);
}

bool ht_tiff_page_streams(const ht_tiff_page *page)
{
    if (ht_tiff_page_is_jpeg2000(page))
        return false;
    return !ht_tiff_page_needs_libtiff(page) ||
           (!page->tiled && ht_tiff_codec_of(page->compression)->by_rows);
}

int64_t ht_tiff_codec_bytes(const ht_tiff_page *page, int64_t stored)
{
    enum { BUFFERS = 256 << 10, USUAL_WINDOW = 8 << 20 };
    if (page->compression == COMPRESSION_NONE)
        return 0;
    double decoded = (double)ht_tiff_line_bytes(page) * (double)ht_tiff_chunk_lines(page, 0);
    if (page->compression == COMPRESSION_ZSTD || page->compression == COMPRESSION_LZMA)
        return BUFFERS + (int64_t)MIN(decoded, USUAL_WINDOW);
    if (ht_tiff_page_is_jpeg2000(page)) {
        double samples = MIN(decoded, HT_TIFF_MAX_WHOLE_BYTES) / (page->bits > 8 ? 2 : 1);
        return (int64_t)ht_jpeg2000_bytes(samples, (double)stored);
    }
    if (!ht_tiff_page_needs_libtiff(page))
        return BUFFERS;
    if (page->compression == COMPRESSION_LERC) /* unwrapped, and then band by band */
        decoded *= 2;
    /* JPEG keeps rows of blocks, and a fax two rows of runs. The others keep a whole chunk. */
    int64_t rows = page->chunk_width * 16 * ht_tiff_chunk_samples(page);
    bool by_rows = ht_tiff_codec_of(page->compression)->by_rows;
    return BUFFERS + stored + (by_rows ? rows : (int64_t)MIN(decoded, HT_TIFF_MAX_WHOLE_BYTES));
}
