/* The two ends of a sweep: where samples come from, and where they go. */
#ifndef HT_BASE_RASTER_H
#define HT_BASE_RASTER_H

#include "base/error.h"
#include "base/region.h"

typedef enum ht_access {
    HT_ACCESS_DIRECT,  /* a block costs a copy */
    HT_ACCESS_DECODED, /* a block costs a codec, in any order */
    HT_ACCESS_STREAMED /* in each plane and band, a block is cheap only after the one above it */
} ht_access;

/* How samples are grouped. A block lies in one plane, on a grid that starts at pixel 0. */
typedef struct ht_blocking {
    int64_t width, height;
    bool planar; /* a block has one band; else all, with those of a pixel together */
    ht_access access;
    int64_t thread_bytes; /* working memory for each thread that reads or writes */
} ht_blocking;

typedef struct ht_source ht_source;
struct ht_source {
    ht_region whole;
    ht_type type;
    ht_blocking blocking;
    /* Fills `block`, a dense view of one full-sized block; the part outside `whole` may be left.
     * Safe on several threads at once, and on a copy of the struct. */
    bool (*read)(const ht_source *source, const ht_view *block, GError **error);
    void *state;
};

/* The rows of a view that lies in one frame, counted through its bands and its planes along z. */
static inline int64_t ht_view_rows(const ht_view *view)
{
    const ht_region *region = &view->region;
    return ht_extent(region, HT_Y) * ht_extent(region, HT_BAND) * ht_extent(region, HT_Z);
}

static inline const void *ht_view_row(const ht_view *view, int64_t row)
{
    int64_t rows = ht_extent(&view->region, HT_Y), bands = ht_extent(&view->region, HT_BAND);
    return (const char *)view->data + row % rows * view->stride[HT_Y] +
           row / rows % bands * view->stride[HT_BAND] + row / rows / bands * view->stride[HT_Z];
}

typedef struct ht_sink ht_sink;
struct ht_sink {
    /* Unless access is direct, a block is held in memory until all of it has come. */
    ht_blocking blocking;
    /* More memory held for each column of the part of the image being swept, as by a pyramid. */
    int64_t column_bytes;
    /* Takes any region with all its bands, in any strides, each sample once, in any order.
     * Safe on several threads at once. */
    bool (*put)(const ht_sink *sink, const ht_view *view, GError **error);
    void *state;
};

#endif
