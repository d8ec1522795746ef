/* Decides whether a page can be read. Every size and count in a file may be wrong, so nothing is
 * allocated for a page until it has passed these checks. The functions are declared in page.h. */
#include <inttypes.h>

#include "formats/tiff/container/compression.h"
#include "formats/tiff/container/libtiff.h"

enum { MAX_CHUNKS = 1 << 26 };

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
    if (ht_tiff_page_is_jpeg2000(page) && (is_float || bits > 32))
        return ht_fail(error, HT_FAILED, "%s of %d bits cannot be read as JPEG 2000",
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
        (ht_tiff_page_needs_libtiff(page) || page->subsampling[0] * page->subsampling[1] > 1))
        return ht_fail(
            error, HT_FAILED, "YCbCr with further bands cannot be read %s%s; convert to RGB",
            ht_tiff_page_needs_libtiff(page) ? "as " : "when subsampled",
            ht_tiff_page_needs_libtiff(page) ? ht_tiff_codec_of(page->compression)->name : "");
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
    if (ht_tiff_page_needs_libtiff(page) || page->subsampling[0] * page->subsampling[1] > 1)
        return ht_fail(
            error, HT_FAILED,
            "a volume in one page (ImageDepth) cannot be read as %s; save a page a plane",
            ht_tiff_page_needs_libtiff(page) ? ht_tiff_codec_of(page->compression)->name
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
        ht_tiff_chunk_count(page) > MAX_CHUNKS)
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
           page->photometric != PHOTOMETRIC_YCBCR && !ht_tiff_page_needs_libtiff(page) &&
           page->depth == 1 && check_size(page, NULL) &&
           page->offsets.count >= ht_tiff_chunk_count(page) &&
           (page->byte_counts.count == 0 || page->byte_counts.count >= ht_tiff_chunk_count(page));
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
        skip_values(&part->offsets, i % samples * ht_tiff_chunk_count(part));
        skip_values(&part->byte_counts, i % samples * ht_tiff_chunk_count(part));
    }
    *pages = list;
    return true;
}

static bool check_list(const ht_tiff_file *file, const ht_tiff_page *page,
                       const ht_tiff_entry *list, GError **error)
{
    int64_t chunks = ht_tiff_chunk_count(page);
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
        !ht_tiff_libtiff_correct(file, page, error) || !check_samples(page, error) ||
        !check_ycbcr(page, error) || !check_volume(page, error) || !check_size(page, error))
        return false;
    if (page->compression != COMPRESSION_OJPEG &&
        (!check_list(file, page, &page->offsets, error) ||
         (page->byte_counts.count > 0 && !check_list(file, page, &page->byte_counts, error))))
        return false;
    return check_first_chunk(file, page, error);
}
