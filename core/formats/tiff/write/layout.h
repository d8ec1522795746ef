/* What an output consists of: images, their layers, and the layers' pages and blocks.
 *
 * A file is its header, then all its directories, then uncompressed blocks at offsets that are
 * known beforehand, then compressed blocks in the order in which they were finished. */
#ifndef HT_FORMATS_TIFF_WRITE_LAYOUT_H
#define HT_FORMATS_TIFF_WRITE_LAYOUT_H

#include <stdatomic.h>

#include "formats/tiff/write/storage.h"

typedef struct ht_tiff_output ht_tiff_output;

/* The pixels or the mask of an image, at one level of its pyramid. Its blocks are numbered by page,
 * then by sample if they are planar, then by row and column. */
typedef struct ht_tiff_layer {
    ht_tiff_output *image;
    const ht_tiff_storage *storage;
    int level;
    bool is_mask;
    int64_t width, height;
    int64_t columns, rows; /* of blocks */
    int64_t first_block;   /* among all of the file's */
    int64_t start;         /* from the first block of the file, if its offsets are known; or -1 */
} ht_tiff_layer;

struct ht_tiff_output {
    const ht_target *target;
    ht_tiff_storage storage, mask_storage;
    const char *order; /* of its pages, fastest first, as "CZT" */
    int levels;
    ht_tiff_layer *pixels, *masks; /* one for each level; `masks` may be NULL */
    atomic_bool has_invalid;       /* its mask has had a zero, or is alpha */
    /* The mask is made from the samples, whose nodata value or alpha a lossy codec would blur. */
    bool derives_mask;
};

typedef struct ht_tiff_layout {
    const ht_write_request *request;
    ht_tiff_output *images;
    const ht_tiff_output *first_stack; /* NULL, or the first that is ImageJ's or OME's */
    int64_t image_count, page_count, block_count;
    int64_t sample_count; /* that the sinks are to get */
    int64_t fixed_bytes;  /* of the layers whose offsets are known */
    int64_t least_bytes;  /* of the uncompressed blocks */
    int64_t most_bytes;   /* of all blocks */

    /* These follow from the size of the directories. */
    bool big;
    bool one_directory; /* ImageJ's way past 4 GB: the other pages just follow the first */
    int64_t data_start;

    bool swept; /* all samples have come */
} ht_tiff_layout;

/* Leaves the last four fields zero. Clear the layout even if this fails. */
bool ht_tiff_layout_init(ht_tiff_layout *layout, const ht_write_request *request, GError **error);
void ht_tiff_layout_clear(ht_tiff_layout *layout);

ht_region ht_tiff_layer_region(const ht_tiff_layer *layer);
/* Returns the number of pages in one plane. */
int ht_tiff_layer_channels(const ht_tiff_layer *layer);
int64_t ht_tiff_layer_pages(const ht_tiff_layer *layer);
int64_t ht_tiff_page_blocks(const ht_tiff_layer *layer);

/* Returns the block that holds the sample at `position`, which is indexed by ht_axis. */
int64_t ht_tiff_layer_block_at(const ht_tiff_layer *layer, const int64_t *position);

/* These return the size of a block before compression, and that of all the blocks before it. The
 * last strip may be short. */
int64_t ht_tiff_plain_bytes(const ht_tiff_layer *layer, int64_t block);
int64_t ht_tiff_plain_offset(const ht_tiff_layer *layer, int64_t block);

/* Whether the file may have masks. A stack's readers would take their directories for planes. */
bool ht_tiff_allows_masks(const ht_tiff_layout *layout);
/* Whether the image's mask gets directories. Once all samples have come, a mask that hides nothing
 * is left out unless the source had one. */
bool ht_tiff_has_mask(const ht_tiff_layout *layout, const ht_tiff_output *image);

#endif
