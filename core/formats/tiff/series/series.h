/* A series is the list of pages that make up one image: a stack that the file describes, or one
 * plain page. The contents of a file are all its pages and series. */
#ifndef HT_FORMATS_TIFF_SERIES_SERIES_H
#define HT_FORMATS_TIFF_SERIES_SERIES_H

#include "formats/tiff/container/page.h"
#include "formats/tiff/meta/stack.h"
#include "formats/tiff/set/set.h"

/* One image's pages. All that it points to belongs to the contents. */
typedef struct ht_tiff_series {
    int64_t index;    /* see ht_tiff_metadata.series */
    int64_t position; /* see ht_tiff_metadata.position */
    int64_t channels, depth, frames;
    ht_tiff_page **pages;       /* at full resolution, by channel, then z, then t */
    int64_t plane_bytes;        /* see ht_tiff_source */
    bool volume;                /* its one page has all the planes */
    const ht_tiff_axes *axes;   /* how its planes are stored; NULL for a plain page */
    const ht_tiff_stack *stack; /* NULL, or what the file says of it */
} ht_tiff_series;

typedef struct ht_tiff_contents {
    ht_tiff_file file; /* for a companion file, the first member of its set */
    ht_tiff_set *set;  /* NULL, or the files of an OME-TIFF set, in which all the series then lie */
    GArray *pages;     /* of ht_tiff_page: every directory, or those of a set's first member */
    GPtrArray *stacks; /* of ht_tiff_stack */
    GArray *series;    /* of ht_tiff_series: those that the options chose */
    const char *maker; /* whose convention the file follows, for `halotile info` */
    const char *description, *provenance; /* NULL, or the first directory's */
    bool alone;    /* the file is read by itself, even if it is one of a set */
    bool apart;    /* `axes = none`: only ImageJ's and OME's descriptions join pages */
    bool disputed; /* the pages have axes that are not known, so they are no simple stack */
    bool loose;    /* the images are alike pages, left apart for want of any evidence */
} ht_tiff_contents;

static inline ht_tiff_page *ht_tiff_page_at(const ht_tiff_contents *contents, int64_t index)
{
    return &g_array_index(contents->pages, ht_tiff_page, index);
}

static inline ht_tiff_series *ht_tiff_series_at(const ht_tiff_contents *contents, int64_t index)
{
    return &g_array_index(contents->series, ht_tiff_series, index);
}

/* Returns the number of its planes, with each channel counted. */
static inline int64_t ht_tiff_series_planes(const ht_tiff_series *series)
{
    return series->channels * series->depth * series->frames;
}

/* Returns the length of its `pages`. */
static inline int64_t ht_tiff_series_pages(const ht_tiff_series *series)
{
    return series->plane_bytes || series->volume ? 1 : ht_tiff_series_planes(series);
}

/* ---- For the readers of each convention ---- */

/* Lists the full pages or, if `full` is false, every directory of the main chain. */
GPtrArray *ht_tiff_list_pages(const ht_tiff_contents *contents, bool full);

/* Returns an empty stack that belongs to the contents. */
ht_tiff_stack *ht_tiff_new_stack(ht_tiff_contents *contents, ht_tiff_kind kind);

/* Adds the images that the stack's axes make of the `count` pages. Returns false, and adds none,
 * unless the pages that it names are there, full and alike. */
bool ht_tiff_add_stack(ht_tiff_contents *contents, ht_tiff_stack *stack, ht_tiff_page **pages,
                       int64_t count);

/* Adds a stack whose planes follow the data of its one page, if they are there. */
bool ht_tiff_add_run(ht_tiff_contents *contents, ht_tiff_stack *stack, ht_tiff_page *page,
                     GError **error);

/* Makes each full page that is in no stack an image by itself. */
void ht_tiff_add_plain_pages(ht_tiff_contents *contents);

/* Gives a series the sizes of `axes`, which have their uses and must outlive it. */
void ht_tiff_series_shape(ht_tiff_series *series, const ht_tiff_axes *axes);

#endif
