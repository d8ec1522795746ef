/* Parses a directory into a page, and mends the known mistakes of the programs that write TIFFs.
 * page_check.c decides whether the result can be read. */
#include "formats/tiff/container/page.h"

#include <string.h>

#include "base/type.h"
#include "formats/tiff/container/compression.h"

static uint16_t short_value(const ht_tiff_file *file, const ht_tiff_directory *directory, int tag,
                            int64_t index, int otherwise)
{
    int64_t value = ht_tiff_directory_integer(file, directory, tag, index, otherwise);
    return MIN(value, UINT16_MAX);
}

static bool has(const ht_tiff_directory *directory, int tag)
{
    return ht_tiff_directory_find(directory, tag).count > 0;
}

static ht_tiff_entry either(const ht_tiff_directory *directory, int tag, int other)
{
    return ht_tiff_directory_find(directory, has(directory, tag) ? tag : other);
}

static void parse_chunks(const ht_tiff_file *file, const ht_tiff_directory *directory,
                         ht_tiff_page *page)
{
    page->width = ht_tiff_directory_integer(file, directory, TIFFTAG_IMAGEWIDTH, 0, 0);
    page->height = ht_tiff_directory_integer(file, directory, TIFFTAG_IMAGELENGTH, 0, 0);
    page->tiled = has(directory, TIFFTAG_TILEWIDTH);
    int64_t depth = ht_tiff_directory_integer(file, directory, TIFFTAG_IMAGEDEPTH, 0, 1);
    int64_t tile_depth = ht_tiff_directory_integer(file, directory, TIFFTAG_TILEDEPTH, 0, 1);
    page->depth = MAX(depth, 1);
    page->chunk_depth = page->tiled && depth > 1 ? MAX(tile_depth, 1) : 1;
    page->offsets = either(directory, TIFFTAG_TILEOFFSETS, TIFFTAG_STRIPOFFSETS);
    page->byte_counts = either(directory, TIFFTAG_TILEBYTECOUNTS, TIFFTAG_STRIPBYTECOUNTS);
    /* Some scanners never go back to fill in the size of their only strip. */
    if (!page->tiled && page->byte_counts.count == 1 &&
        ht_tiff_directory_integer(file, directory, page->byte_counts.tag, 0, 1) == 0)
        page->byte_counts.count = 0;
    if (page->tiled) {
        page->chunk_width = ht_tiff_directory_integer(file, directory, TIFFTAG_TILEWIDTH, 0, 0);
        page->chunk_height = ht_tiff_directory_integer(file, directory, TIFFTAG_TILELENGTH, 0, 0);
    } else {
        int64_t rows = ht_tiff_directory_integer(file, directory, TIFFTAG_ROWSPERSTRIP, 0, 0);
        page->chunk_width = page->width;
        page->chunk_height = rows > 0 ? MIN(rows, page->height) : page->height;
    }
}

static bool is_by_bioformats(const ht_tiff_file *file, const ht_tiff_directory *directory)
{
    static const char maker[] = "OME Bio-Formats";
    ht_tiff_entry software = ht_tiff_directory_find(directory, TIFFTAG_SOFTWARE);
    char start[sizeof maker - 1];
    return software.count >= (int64_t)sizeof start &&
           ht_tiff_file_read(file, software.position, sizeof start, start, NULL) &&
           memcmp(start, maker, sizeof start) == 0;
}

/* Bio-Formats tags all colour JPEG as YCbCr, but leaves separate planes red, green and blue. */
static bool is_mistagged_rgb(const ht_tiff_file *file, const ht_tiff_directory *directory,
                             const ht_tiff_page *page)
{
    return page->photometric == PHOTOMETRIC_YCBCR && page->planar &&
           page->compression == COMPRESSION_JPEG && is_by_bioformats(file, directory);
}

/* libvips does not sign its files. The other programs that use this code do, and write no
 * orientation. */
static bool is_jpeg2000_by_libvips(const ht_tiff_directory *directory, const ht_tiff_page *page)
{
    return page->compression == HT_TIFF_LOSSY_JPEG2000 && page->samples == 3 &&
           has(directory, TIFFTAG_ORIENTATION) && !has(directory, TIFFTAG_SOFTWARE);
}

/* The tiles of libvips are YCbCr though they are tagged as RGB, and so are those that a converter
 * has copied from an Aperio slide. */
static ht_jpeg2000_ycbcr find_coded_ycbcr(const ht_tiff_file *file,
                                          const ht_tiff_directory *directory,
                                          const ht_tiff_page *page)
{
    if (page->photometric != PHOTOMETRIC_RGB && page->photometric != PHOTOMETRIC_YCBCR)
        return HT_YCBCR_NEVER;
    if (is_jpeg2000_by_libvips(directory, page))
        return HT_YCBCR_ALWAYS;
    if (page->photometric == PHOTOMETRIC_YCBCR)
        return HT_YCBCR_UNLESS_SHOWN;
    return page->compression == HT_TIFF_APERIO_YCBCR && !is_by_bioformats(file, directory)
               ? HT_YCBCR_UNLESS_SHOWN
               : HT_YCBCR_IF_SHOWN;
}

static void parse_samples(const ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_page *page)
{
    page->samples = short_value(file, directory, TIFFTAG_SAMPLESPERPIXEL, 0, 1);
    /* A tag that is there but unreadable must not pass for the default. */
    page->bits = short_value(file, directory, TIFFTAG_BITSPERSAMPLE, 0,
                             !has(directory, TIFFTAG_BITSPERSAMPLE));
    page->format = short_value(file, directory, TIFFTAG_SAMPLEFORMAT, 0,
                               has(directory, TIFFTAG_SAMPLEFORMAT) ? 0 : SAMPLEFORMAT_UINT);
    for (int i = 1; i < MIN(page->samples, 8); i++)
        page->mixed_samples |=
            short_value(file, directory, TIFFTAG_BITSPERSAMPLE, i, page->bits) != page->bits ||
            short_value(file, directory, TIFFTAG_SAMPLEFORMAT, i, page->format) != page->format;
    if (page->format == SAMPLEFORMAT_VOID)
        page->format = SAMPLEFORMAT_UINT;
    page->compression = short_value(file, directory, TIFFTAG_COMPRESSION, 0, COMPRESSION_NONE);
    page->predictor = ht_tiff_codec_of(page->compression)->predicts
                          ? short_value(file, directory, TIFFTAG_PREDICTOR, 0, PREDICTOR_NONE)
                          : PREDICTOR_NONE;
    page->photometric =
        short_value(file, directory, TIFFTAG_PHOTOMETRIC, 0, PHOTOMETRIC_MINISBLACK);
    page->planar = page->samples > 1 && short_value(file, directory, TIFFTAG_PLANARCONFIG, 0, 0) ==
                                            PLANARCONFIG_SEPARATE;
    if (is_mistagged_rgb(file, directory, page))
        page->photometric = PHOTOMETRIC_RGB;
    page->coded_ycbcr = find_coded_ycbcr(file, directory, page);
    page->reversed_bits =
        short_value(file, directory, TIFFTAG_FILLORDER, 0, 0) == FILLORDER_LSB2MSB;
    for (int i = 0; i < 2; i++) {
        int step = short_value(file, directory, TIFFTAG_YCBCRSUBSAMPLING, i, 2);
        page->subsampling[i] = ht_tiff_page_gives_ycbcr(page) ? MIN(step, UINT8_MAX) : 1;
    }
}

static void parse_purpose(const ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_page *page)
{
    int64_t flags = ht_tiff_directory_integer(file, directory, TIFFTAG_SUBFILETYPE, 0, 0);
    int old_kind = short_value(file, directory, TIFFTAG_OSUBFILETYPE, 0, 0);
    page->reduced = (flags & FILETYPE_REDUCEDIMAGE) || old_kind == OFILETYPE_REDUCEDIMAGE;
    page->is_mask = (flags & FILETYPE_MASK) || page->photometric == PHOTOMETRIC_MASK;
    page->numbered = (flags & FILETYPE_PAGE) || has(directory, TIFFTAG_PAGENUMBER);
    page->from_camera = has(directory, TIFFTAG_EXIFIFD) || has(directory, TIFFTAG_MAKE);
}

/* Zeiss counts a compressed strip's bytes as decoded. Its older files also put the depths of two
 * channels at an offset, though they would fit in its place. */
static void correct_zeiss(const ht_tiff_file *file, const ht_tiff_directory *directory,
                          ht_tiff_page *page)
{
    if (page->compression != COMPRESSION_NONE)
        page->byte_counts.count = 0;
    ht_tiff_entry depths = ht_tiff_directory_find(directory, TIFFTAG_BITSPERSAMPLE);
    if (depths.type != TIFF_SHORT || depths.count != 2 || !page->mixed_samples)
        return;
    ht_tiff_entry pointer = {.type = TIFF_LONG, .count = 1, .position = depths.position};
    uint64_t bits[2];
    if (ht_tiff_file_integers(file, &pointer, 0, 1, &depths.position, NULL) &&
        ht_tiff_file_integers(file, &depths, 0, 2, bits, NULL) && bits[0] == bits[1]) {
        page->bits = bits[0];
        page->mixed_samples = false;
    }
}

void ht_tiff_page_parse(const ht_tiff_file *file, const ht_tiff_directory *directory, bool zeiss,
                        ht_tiff_page *page)
{
    parse_chunks(file, directory, page);
    parse_samples(file, directory, page);
    parse_purpose(file, directory, page);
    if (zeiss)
        correct_zeiss(file, directory, page);
}

const char *ht_tiff_page_text(ht_tiff_file *file, const ht_tiff_page *page, int tag)
{
    g_auto(ht_tiff_directory) directory = {0};
    ht_tiff_tag text;
    bool loaded = ht_tiff_directory_read(file, page->directory, &directory, NULL) &&
                  ht_tiff_directory_load(file, &directory, tag, &text, NULL);
    return loaded && ht_tiff_type_bytes(text.type) == 1 ? text.data : NULL;
}

ht_type ht_tiff_page_type(const ht_tiff_page *page)
{
    static const ht_type types[][4] = {
        [SAMPLEFORMAT_UINT] = {HT_UINT8, HT_UINT16, HT_UINT32, HT_UINT64},
        [SAMPLEFORMAT_INT] = {HT_INT8, HT_INT16, HT_INT32, HT_INT64},
        [SAMPLEFORMAT_IEEEFP] = {HT_FLOAT16, HT_FLOAT16, HT_FLOAT32, HT_FLOAT64}};
    return types[page->format][(page->bits > 8) + (page->bits > 16) + (page->bits > 32)];
}

bool ht_tiff_pages_alike(const ht_tiff_page *a, const ht_tiff_page *b)
{
    return a->width == b->width && a->height == b->height && a->depth == b->depth &&
           a->samples == b->samples && a->bits == b->bits && a->format == b->format;
}

bool ht_tiff_page_gives_ycbcr(const ht_tiff_page *page)
{
    bool converts = page->compression == COMPRESSION_JPEG || ht_tiff_page_is_jpeg2000(page);
    return page->photometric == PHOTOMETRIC_YCBCR && page->samples >= 3 &&
           (!converts || page->planar);
}

int64_t ht_tiff_line_bytes(const ht_tiff_page *page)
{
    int group = page->subsampling[0] * page->subsampling[1];
    if (group > 1)
        return ht_ceil_div(page->chunk_width, page->subsampling[0]) * (group + 2);
    int bits =
        ht_tiff_page_is_jpeg2000(page) ? 8 * ht_facts(ht_tiff_page_type(page))->bytes : page->bits;
    return ht_ceil_div(page->chunk_width * ht_tiff_chunk_samples(page) * bits, 8);
}

int64_t ht_tiff_chunk_lines(const ht_tiff_page *page, int64_t chunk)
{
    int64_t rows = page->chunk_height * page->chunk_depth;
    if (!page->tiled)
        rows = MIN(rows, page->height - chunk % ht_tiff_chunks_down(page) * rows);
    return ht_ceil_div(rows, page->subsampling[1]);
}

int64_t ht_tiff_chunk_count(const ht_tiff_page *page)
{
    return ht_tiff_chunks_across(page) * ht_tiff_chunks_down(page) * ht_tiff_chunks_deep(page) *
           (page->planar ? page->samples : 1);
}

bool ht_tiff_page_extents(const ht_tiff_file *file, const ht_tiff_page *page, int64_t first,
                          int count, ht_tiff_extent *extents, GError **error)
{
    /* Old JPEG finds its own data, wherever the tags point. */
    if (page->compression == COMPRESSION_OJPEG) {
        for (int i = 0; i < count; i++)
            extents[i] = (ht_tiff_extent){0, file->size};
        return true;
    }
    /* Simple writers give no byte counts, or a wrong one for their only strip. */
    bool counted = page->byte_counts.count > 0 && (page->compression != COMPRESSION_NONE ||
                                                   page->tiled || ht_tiff_chunk_count(page) > 1);
    uint64_t offsets[HT_TIFF_EXTENTS], bytes[HT_TIFF_EXTENTS];
    if (!ht_tiff_file_integers(file, &page->offsets, first, count, offsets, error) ||
        (counted && !ht_tiff_file_integers(file, &page->byte_counts, first, count, bytes, error)))
        return false;
    for (int i = 0; i < count; i++) {
        uint64_t offset = MIN(offsets[i], UINT64_C(1) << 62);
        uint64_t rest = offset == 0 ? 0 : (uint64_t)MAX(file->size - (int64_t)offset, 1);
        extents[i] = (ht_tiff_extent){offset, counted ? bytes[i] : rest};
    }
    return true;
}
