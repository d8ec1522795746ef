/* A source gives a sweep its samples, and a sink takes the results. Formats, spills and statistics
 * all implement these two, so the code that runs tiles knows nothing else about them. */
#ifndef HT_BASE_RASTER_H
#define HT_BASE_RASTER_H

#include "base/error.h"
#include "base/region.h"

typedef enum ht_access {
    HT_ACCESS_DIRECT,  /* a block costs a copy */
    HT_ACCESS_DECODED, /* a block costs a codec, in any order */
    HT_ACCESS_STREAMED /* in each plane and band, a block is cheap only after the one above it */
} ht_access;

/* How a source or a sink groups its samples into blocks, such as a TIFF's tiles or strips. A block
 * lies on a grid that starts at pixel 0, and in one plane unless it is deep. */
typedef struct ht_blocking {
    int64_t width, height;
    bool planar;    /* a block has one band; if not, it has all, interleaved */
    bool unaligned; /* the blocks are those of several files, and lie on no one grid */
    bool by_rows;   /* a source's `read` may also be given only some rows of a block */
    bool is_array;  /* the samples lie in memory, in rows as wide as the image */
    ht_access access;
    int64_t thread_bytes; /* working memory for each thread that reads or writes */
    /* A source's block may be deep, as a chunk of a Zarr array is. It then spans this many planes
     * along z and t and, if it is planar, this many bands one after another. 0 counts as 1. */
    int64_t depth, frames, bands;
} ht_blocking;

/* The extent of a block along an axis, in an image that has `bands` bands. */
static inline int64_t ht_block_extent(const ht_blocking *blocking, ht_axis axis, int64_t bands)
{
    const int64_t sizes[HT_AXES] = {blocking->width, blocking->height, blocking->depth,
                                    blocking->frames, blocking->planar ? blocking->bands : bands};
    return MAX(sizes[axis], 1);
}

/* Whether a view of this height reads its own rows, and so passes the block cache by. */
static inline bool ht_reads_rows_alone(const ht_blocking *blocking, int64_t rows)
{
    return blocking->by_rows && 4 * rows <= blocking->height;
}

typedef struct ht_source ht_source;

/* Fills a view from any source, through the block cache. The view lies inside that source. */
typedef struct ht_fetcher {
    bool (*fetch)(void *cache, const ht_source *source, const ht_view *view, GError **error);
    void *cache;
    /* Says that the region will be fetched soon. Only a source's own `expect` may call this. */
    void (*expect)(void *cache, const ht_source *source, const ht_region *region);
    struct ht_read_ahead *disks; /* where `expect` asks for the bytes of local files */
} ht_fetcher;

struct ht_source {
    ht_region whole;
    ht_type type;
    ht_blocking blocking;
    /* Fills `block`, a dense view of one full-sized block. Any part outside `whole` may be left as
     * it is. Safe on several threads at once, and on a copy of the struct. */
    bool (*read)(const ht_source *source, const ht_view *block, GError **error);
    void *state;
    /* A source that is made of other sources has this in place of `read`, and its `blocking` is
     * only typical of theirs. It fills any view inside `whole`, and fetches each part through
     * `parts`, so that their blocks are cached. Those sources must keep their addresses for as long
     * as this one lasts. It is safe on several threads at once. */
    bool (*assemble)(const ht_source *source, const ht_view *view, const ht_fetcher *parts,
                     GError **error);
    /* NULL, unless the source is slow enough to gain from read-ahead. It is told that a region will
     * soon be read, starts to fetch that, and does not wait for it. The region is a run of whole
     * blocks along x. A source that assembles is given any region, and passes it on to `parts`. A
     * source that is copied with another `state` must have this replaced too. */
    void (*expect)(const ht_source *source, const ht_region *region, const ht_fetcher *parts);
    /* With `read` and `expect`: how many bytes of blocks it may be told of before they are read. */
    int64_t reach;
    /* `read` may also be given the part of a block that is inside `whole`, with rows and planes any
     * whole number of samples apart. */
    bool reads_in_place;
};

typedef struct ht_sink ht_sink;
struct ht_sink {
    /* Unless access is direct, a block is held in memory until all of it has come. */
    ht_blocking blocking;
    /* Further memory that the sink holds for each column being swept, as for a pyramid's rows. */
    int64_t column_bytes;
    /* Takes a region of one time point with all its bands, in any strides. Each sample comes once,
     * in any order. Safe on several threads at once. */
    bool (*put)(const ht_sink *sink, const ht_view *view, GError **error);
    void *state;
    /* NULL, or the memory that `put` does nothing but copy to, which a sweep may then fill itself.
     */
    const ht_view *memory;
};

#endif
