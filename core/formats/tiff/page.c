#include "formats/tiff/page.h"

#include <inttypes.h>
#include <string.h>

#include "formats/tiff/codec.h"
#include "formats/tiff/library.h"

enum { MAX_CHUNKS = 1 << 26 };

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

/* Bio-Formats tags all colour JPEG as YCbCr, but leaves separate planes red, green and blue. */
static bool is_mistagged_rgb(const ht_tiff_file *file, const ht_tiff_directory *directory,
                             const ht_tiff_page *page)
{
    static const char maker[] = "OME Bio-Formats";
    ht_tiff_entry software = ht_tiff_directory_find(directory, TIFFTAG_SOFTWARE);
    char start[sizeof maker - 1];
    return page->photometric == PHOTOMETRIC_YCBCR && page->planar &&
           page->compression == COMPRESSION_JPEG && software.count >= (int64_t)sizeof start &&
           ht_tiff_file_read(file, software.position, sizeof start, start, NULL) &&
           memcmp(start, maker, sizeof start) == 0;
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
    return page->photometric == PHOTOMETRIC_YCBCR && page->samples >= 3 &&
           (page->compression != COMPRESSION_JPEG || page->planar);
}

int64_t ht_tiff_line_bytes(const ht_tiff_page *page)
{
    int group = page->subsampling[0] * page->subsampling[1];
    if (group > 1)
        return ht_ceil_div(page->chunk_width, page->subsampling[0]) * (group + 2);
    return ht_ceil_div(page->chunk_width * ht_tiff_chunk_samples(page) * page->bits, 8);
}

int64_t ht_tiff_chunk_lines(const ht_tiff_page *page, int64_t chunk)
{
    int64_t rows = page->chunk_height * page->chunk_depth;
    if (!page->tiled)
        rows = MIN(rows, page->height - chunk % ht_tiff_chunks_down(page) * rows);
    return ht_ceil_div(rows, page->subsampling[1]);
}

static int64_t chunk_count(const ht_tiff_page *page)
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
    bool counted = page->byte_counts.count > 0 &&
                   (page->compression != COMPRESSION_NONE || page->tiled || chunk_count(page) > 1);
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

static bool check_samples(const ht_tiff_page *page, GError **error)
{
    int bits = page->bits;
    bool is_float = page->format == SAMPLEFORMAT_IEEEFP;
    if (page->format == SAMPLEFORMAT_COMPLEXINT || page->format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return ht_fail(error, HT_FAILED,
                       "complex samples cannot be read; convert them to real bands first");
    if (page->samples > HT_TIFF_MAX_BANDS)
        return ht_fail(error, HT_FAILED, "%d bands are over the limit of 4,096", page->samples);
    if (page->samples == 0 || bits == 0 || page->format == 0 || page->format > SAMPLEFORMAT_IEEEFP)
        return ht_fail(error, HT_FAILED, "the file is damaged: it has no valid kind of sample");
    if (page->mixed_samples)
        return ht_fail(error, HT_FAILED, "bands of different depths or types cannot be read");
    if (bits > 64 || (is_float && bits != 16 && bits != 24 && bits != 32 && bits != 64))
        return ht_fail(error, HT_FAILED, "%s of %d bits cannot be read",
                       is_float ? "floats" : "integers", bits);
    bool whole_words = bits == 8 || bits == 16 || bits == 32 || bits == 64;
    if (page->predictor > PREDICTOR_FLOATINGPOINT ||
        (page->predictor == PREDICTOR_HORIZONTAL && !whole_words) ||
        (page->predictor == PREDICTOR_FLOATINGPOINT && !is_float))
        return ht_fail(error, HT_FAILED, "predictor %d cannot be read on these %d-bit samples",
                       page->predictor, bits);
    return true;
}

static bool check_ycbcr(const ht_tiff_page *page, GError **error)
{
    if (page->photometric == PHOTOMETRIC_YCBCR && page->samples > 3 && !page->planar &&
        (ht_tiff_page_needs_library(page) || page->subsampling[0] * page->subsampling[1] > 1))
        return ht_fail(
            error, HT_FAILED, "YCbCr with further bands cannot be read %s%s; convert to RGB",
            ht_tiff_page_needs_library(page) ? "as " : "when subsampled",
            ht_tiff_page_needs_library(page) ? ht_tiff_codec_of(page->compression)->name : "");
    if (!ht_tiff_page_gives_ycbcr(page))
        return true;
    if (ht_tiff_page_type(page) != HT_UINT8 || page->bits != 8)
        return ht_fail(error, HT_FAILED, "YCbCr can be read only with unsigned 8-bit samples");
    for (int i = 0; i < 2; i++) {
        int step = page->subsampling[i];
        if (step != 1 && (page->planar || (step != 2 && step != 4)))
            return ht_fail(error, HT_FAILED, "%sYCbCr subsampled %d x %d cannot be read",
                           page->planar ? "planar " : "", page->subsampling[0],
                           page->subsampling[1]);
    }
    return true;
}

static bool check_volume(const ht_tiff_page *page, GError **error)
{
    if (page->depth == 1)
        return true;
    if (ht_tiff_page_needs_library(page) || page->subsampling[0] * page->subsampling[1] > 1)
        return ht_fail(
            error, HT_FAILED,
            "a volume in one page (ImageDepth) cannot be read as %s; save a page a plane",
            ht_tiff_page_needs_library(page) ? ht_tiff_codec_of(page->compression)->name
                                             : "subsampled YCbCr");
    if (MAX(page->depth, page->chunk_depth) > HT_TIFF_MAX_DIRECTORIES)
        return ht_fail(error, HT_FAILED, "the volume is over the limit of 1,048,576 planes");
    double tile_bytes = (double)page->chunk_width * (double)page->chunk_height *
                        (double)page->chunk_depth * ht_tiff_chunk_samples(page) * page->bits / 8;
    return page->chunk_depth == 1 || tile_bytes <= HT_TIFF_MAX_WHOLE_BYTES ||
           ht_fail(error, HT_FAILED, "a tile of the volume is over the limit of 1 GiB");
}

static bool check_size(const ht_tiff_page *page, GError **error)
{
    if (MIN(page->width, page->height) < 1 || MIN(page->chunk_width, page->chunk_height) < 1)
        return ht_fail(error, HT_FAILED,
                       "the file is damaged: the image or its tiles have no size");
    int64_t side = MAX(MAX(page->width, page->height), MAX(page->chunk_width, page->chunk_height));
    if (side > INT32_MAX)
        return ht_fail(error, HT_FAILED,
                       "a side of %" PRId64 " pixels is over the limit of 2,147,483,647", side);
    if (ht_tiff_chunks_across(page) * ht_tiff_chunks_down(page) > MAX_CHUNKS ||
        chunk_count(page) > MAX_CHUNKS)
        return ht_fail(error, HT_FAILED,
                       "%" PRId64 " x %" PRId64 " pixels in blocks of %" PRId64 " x %" PRId64
                       " are over the limit of 67,108,864 blocks a page",
                       page->width, page->height, page->chunk_width, page->chunk_height);
    return true;
}

static void skip_values(ht_tiff_entry *list, int64_t count)
{
    count = MIN(count, list->count);
    list->position += count * ht_tiff_type_bytes(list->type);
    list->count -= count;
}

/* libtiff's codecs read a page through its directory, which has all the samples. */
static bool can_be_split(const ht_tiff_page *page)
{
    return page->planar && !page->mixed_samples && !page->mask && !page->smaller &&
           page->photometric != PHOTOMETRIC_YCBCR && !ht_tiff_page_needs_library(page) &&
           page->depth == 1 && check_size(page, NULL) && page->offsets.count >= chunk_count(page) &&
           (page->byte_counts.count == 0 || page->byte_counts.count >= chunk_count(page));
}

bool ht_tiff_split_samples(ht_tiff_file *file, ht_tiff_page ***pages, int64_t *count)
{
    int samples = (*pages)[0]->samples;
    for (int64_t i = 0; i < *count; i++)
        if ((*pages)[i]->samples != samples || !can_be_split((*pages)[i]))
            return false;
    if (*count * samples > HT_TIFF_MAX_DIRECTORIES)
        return false;
    *count *= samples;
    ht_tiff_page *parts = ht_tiff_file_keep(file, g_new(ht_tiff_page, *count));
    ht_tiff_page **list = ht_tiff_file_keep(file, g_new(ht_tiff_page *, *count));
    for (int64_t i = 0; i < *count; i++) {
        ht_tiff_page *part = list[i] = &parts[i];
        *part = *(*pages)[i / samples];
        part->samples = 1;
        part->planar = false;
        part->photometric = PHOTOMETRIC_MINISBLACK;
        skip_values(&part->offsets, i % samples * chunk_count(part));
        skip_values(&part->byte_counts, i % samples * chunk_count(part));
    }
    *pages = list;
    return true;
}

static bool check_list(const ht_tiff_file *file, const ht_tiff_page *page,
                       const ht_tiff_entry *list, GError **error)
{
    int64_t chunks = chunk_count(page);
    if (list->count < chunks)
        return ht_fail(error, HT_FAILED,
                       "the file is damaged: %" PRId64 " x %" PRId64 " pixels need %" PRId64
                       " %s, but %" PRId64 " are listed",
                       page->width, page->height, chunks, page->tiled ? "tiles" : "strips",
                       list->count);
    return ht_tiff_file_holds(file, list->position, chunks * ht_tiff_type_bytes(list->type), error);
}

/* Refuses a first chunk that would take too much memory, or more pixels than its bytes can hold. */
static bool check_first_chunk(const ht_tiff_file *file, const ht_tiff_page *page, GError **error)
{
    ht_tiff_extent first;
    if (!ht_tiff_page_extents(file, page, 0, 1, &first, error))
        return false;
    const ht_tiff_codec *codec = ht_tiff_codec_of(page->compression);
    const char *noun = page->tiled ? "tile" : "strip";
    double line_bytes = (double)ht_tiff_line_bytes(page);
    double lines = (double)ht_tiff_chunk_lines(page, 0);
    bool in_parts = first.bytes > 0 && ht_tiff_page_streams(page);
    double at_once = (double)page->chunk_width * ht_tiff_chunk_samples(page) *
                     (double)ht_ceil_div(page->bits, 8) *
                     (in_parts ? 1 : (double)page->chunk_height);
    if (MAX(at_once, in_parts ? (double)ht_tiff_codec_bytes(page, 0) : 0) >
            HT_TIFF_MAX_WHOLE_BYTES &&
        !(in_parts && page->compression == COMPRESSION_NONE))
        return ht_fail(error, HT_FAILED,
                       "a %s of %" PRId64 " x %" PRId64
                       " pixels is over the limit of 1 GiB for what must be decoded whole",
                       noun, page->chunk_width, page->chunk_height);
    double needed = MIN(lines, (double)ht_ceil_div(page->height, page->subsampling[1]));
    double most = (double)file->size * codec->best_ratio;
    if (first.bytes > 0 && codec->best_ratio > 0 && needed * (codec->fax ? 1 : line_bytes) > most)
        return ht_fail(error, HT_FAILED,
                       "%s 0: the file is truncated or damaged: its %" PRId64
                       " bytes cannot hold %" PRId64 " x %" PRId64 " pixels",
                       noun, file->size, page->chunk_width, page->chunk_height);
    return true;
}

bool ht_tiff_page_check(const ht_tiff_file *file, ht_tiff_page *page, GError **error)
{
    if (!ht_tiff_codec_check(page->compression, error) ||
        !ht_tiff_library_correct(file, page, error) || !check_samples(page, error) ||
        !check_ycbcr(page, error) || !check_volume(page, error) || !check_size(page, error))
        return false;
    if (page->compression != COMPRESSION_OJPEG &&
        (!check_list(file, page, &page->offsets, error) ||
         (page->byte_counts.count > 0 && !check_list(file, page, &page->byte_counts, error))))
        return false;
    return check_first_chunk(file, page, error);
}
