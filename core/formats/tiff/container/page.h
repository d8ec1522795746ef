/* How one directory stores its pixels. A "chunk" is a strip or a tile. */
#ifndef HT_FORMATS_TIFF_CONTAINER_PAGE_H
#define HT_FORMATS_TIFF_CONTAINER_PAGE_H

#include "base/options.h"
#include "formats/tiff/container/directory.h"
#include "modules/jpeg2000/table.h"

#define HT_TIFF_MAX_BANDS 4096
#define HT_TIFF_MAX_WHOLE_BYTES (INT64_C(1) << 30)

typedef enum ht_tiff_role {
    HT_ROLE_PAGE,
    HT_ROLE_LEVEL,
    HT_ROLE_MASK,
    HT_ROLE_THUMBNAIL,
    HT_ROLE_LABEL,
    HT_ROLE_MACRO,
    HT_ROLE_OTHER
} ht_tiff_role;

enum { HT_TIFF_MAX_DIRECTORIES = 1 << 20 };

typedef struct ht_tiff_page ht_tiff_page;
struct ht_tiff_page {
    uint64_t directory;
    int64_t width, height, chunk_width, chunk_height;
    int64_t depth, chunk_depth; /* 1, but for a volume in one page (ImageDepth) */
    ht_tiff_entry offsets, byte_counts;
    int number; /* among all the file's directories, from 1 */
    uint16_t samples, bits, format, compression, predictor, photometric;
    uint8_t subsampling[2]; /* 1, unless the codec gives YCbCr in groups of pixels */
    bool tiled, planar, reversed_bits;
    bool mixed_samples;
    ht_jpeg2000_ycbcr coded_ycbcr; /* when its chunks are YCbCr, if they are JPEG 2000 */

    /* Evidence of what the page is for. */
    bool reduced, is_mask, numbered, from_camera, nested;

    /* What the page is for, and its mask and its next smaller level, which may be NULL. */
    ht_tiff_role role;
    ht_tiff_page *mask, *smaller;
    struct ht_tiff_stack *stack;   /* NULL, or what the file says of it as an image by itself */
    struct ht_tiff_member *member; /* NULL, or the file of a set that it lies in */
};

/* Where a chunk's bytes are. It is sparse if it has none. */
typedef struct ht_tiff_extent {
    uint64_t offset, bytes;
} ht_tiff_extent;

/* Fills in what the directory says, and checks nothing. `zeiss` says that the file is an LSM. */
void ht_tiff_page_parse(const ht_tiff_file *file, const ht_tiff_directory *directory, bool zeiss,
                        ht_tiff_page *page);

/* Refuses a page that cannot be read or is past a limit. The functions that work out sizes and
 * offsets need a page that has passed. */
bool ht_tiff_page_check(const ht_tiff_file *file, ht_tiff_page *page, GError **error);

/* Returns the text of a tag, which belongs to the file, or NULL if it cannot be read. */
const char *ht_tiff_page_text(ht_tiff_file *file, const ht_tiff_page *page, int tag);

/* Replaces a list of planar pages by a list with one gray page for each of their samples. The new
 * list belongs to the file. Returns false, and changes nothing, if they cannot be read in that
 * way. */
bool ht_tiff_split_samples(ht_tiff_file *file, ht_tiff_page ***pages, int64_t *count);

ht_type ht_tiff_page_type(const ht_tiff_page *page);
/* Whether two pages have one size and one kind of pixel. */
bool ht_tiff_pages_alike(const ht_tiff_page *a, const ht_tiff_page *b);
/* Whether the codec gives YCbCr, which is still to be converted. */
bool ht_tiff_page_gives_ycbcr(const ht_tiff_page *page);

static inline int64_t ht_tiff_chunks_across(const ht_tiff_page *page)
{
    return ht_ceil_div(page->width, page->chunk_width);
}

static inline int64_t ht_tiff_chunks_down(const ht_tiff_page *page)
{
    return ht_ceil_div(page->height, page->chunk_height);
}

static inline int64_t ht_tiff_chunks_deep(const ht_tiff_page *page)
{
    return ht_ceil_div(page->depth, page->chunk_depth);
}

static inline int ht_tiff_chunk_samples(const ht_tiff_page *page)
{
    return page->planar ? 1 : page->samples;
}

int64_t ht_tiff_chunk_count(const ht_tiff_page *page);

/* A decoded chunk is a run of lines, plane after plane. A line is one row, or all the rows that
 * have the same chroma. */
int64_t ht_tiff_line_bytes(const ht_tiff_page *page);
int64_t ht_tiff_chunk_lines(const ht_tiff_page *page, int64_t chunk);

/* Looks up at most HT_TIFF_EXTENTS consecutive chunks. */
enum { HT_TIFF_EXTENTS = 256 };
bool ht_tiff_page_extents(const ht_tiff_file *file, const ht_tiff_page *page, int64_t first,
                          int count, ht_tiff_extent *extents, GError **error);

#endif
