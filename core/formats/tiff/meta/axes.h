/* The axes of the array that a file's pages make up, and what each becomes in an image. */
#ifndef HT_FORMATS_TIFF_META_AXES_H
#define HT_FORMATS_TIFF_META_AXES_H

#include <stdbool.h>
#include <stdint.h>

enum { HT_TIFF_MAX_AXES = 32 };

/* What an axis becomes. Several axes may have one use, and then count through it together. */
typedef enum ht_tiff_use {
    HT_USE_C,
    HT_USE_Z,
    HT_USE_T,
    HT_USE_IMAGES, /* each step along it is an image of its own, as at another stage position */
    HT_USE_NONE    /* its size is 1 */
} ht_tiff_use;

#define HT_TIFF_USE_LETTERS "CZT"

typedef struct ht_tiff_axis {
    char name; /* tifffile's letter: Z, T, C, P for position, Q for unknown, and so on */
    ht_tiff_use use;
    int64_t size;
} ht_tiff_axis;

/* The axes are listed slowest first. Those within a page (y, x and samples) are not among them. */
typedef struct ht_tiff_axes {
    ht_tiff_axis each[HT_TIFF_MAX_AXES];
    int count;
} ht_tiff_axes;

/* Appends a faster axis, if there is room. A size below 1 counts as 1. */
void ht_tiff_axes_add(ht_tiff_axes *axes, char name, double size);

/* Returns the product of the sizes. It is a double, since a damaged file may state any sizes. */
double ht_tiff_axes_pages(const ht_tiff_axes *axes);

/* Shortens the slowest axis until the axes make up `pages`, as when a recording was stopped early.
 * Returns false, and changes nothing, if no size does that. */
bool ht_tiff_axes_fit(ht_tiff_axes *axes, int64_t pages);

/* Gives each axis its use, which the functions below need. The product must be below 2^31. An axis
 * that is not c, z or t, such as the stage's position, makes separate images if it comes first, and
 * frames otherwise. With `one_image`, it always makes frames. */
void ht_tiff_axes_assign(ht_tiff_axes *axes, bool one_image);

int64_t ht_tiff_axes_size(const ht_tiff_axes *axes, ht_tiff_use use);

/* Whether the file names any of them, so that their uses are not all a guess. */
bool ht_tiff_axes_are_named(const ht_tiff_axes *axes);

/* Spells the three uses, fastest first, as in "CZT". Uses that no axis has come last. */
void ht_tiff_axes_order(const ht_tiff_axes *axes, char order[4]);

/* Returns the number of the array's page that holds a plane. Planes count by channel, then z, then
 * t. With an `image` of -1, the result counts only the pages of the plane's own image. */
int64_t ht_tiff_axes_page(const ht_tiff_axes *axes, int64_t image, int64_t plane);

#endif
