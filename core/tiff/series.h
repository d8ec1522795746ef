/* Grouping a file's pages into images, and choosing among those. */
#ifndef HT_TIFF_SERIES_H
#define HT_TIFF_SERIES_H

#include "tiff/page.h"
#include "tiff/stack.h"

/* One image's pages. All that it points to belongs to the contents. */
typedef struct ht_tiff_series {
    ht_tiff_kind kind;
    int64_t index; /* see ht_tiff_metadata.series */
    int64_t channels, depth, frames;
    ht_tiff_page **pages;       /* at full resolution, by channel, then z, then t */
    int64_t plane_bytes;        /* see ht_tiff_source */
    bool volume;                /* its one page has all the planes */
    const ht_tiff_stack *stack; /* NULL, or what the description says of it */
} ht_tiff_series;

typedef struct ht_tiff_contents {
    ht_tiff_file file;
    GArray *pages;  /* of ht_tiff_page: every directory */
    GArray *stacks; /* of ht_tiff_stack */
    GArray *series; /* of ht_tiff_series: those that the options chose */
    ht_tiff_kind kind;
    const char *description, *provenance; /* NULL, or the first directory's */
} ht_tiff_contents;

/* `contents` starts zeroed, and is cleared even if reading fails. */
bool ht_tiff_contents_read(ht_tiff_contents *contents, const char *path,
                           const ht_source_options *options, GError **error);
void ht_tiff_contents_clear(ht_tiff_contents *contents);

/* How many of `pages` there are. */
static inline int64_t ht_tiff_series_pages(const ht_tiff_series *series)
{
    return series->plane_bytes || series->volume
               ? 1
               : series->channels * series->depth * series->frames;
}

#endif
