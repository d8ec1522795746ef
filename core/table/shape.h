/* The size, place and extent of the pixels of one label, as sums that blocks can add up exactly. */
#ifndef HT_TABLE_SHAPE_H
#define HT_TABLE_SHAPE_H

#include <stdint.h>

/* All zero is the shape of no pixels. */
typedef struct ht_shape {
    int64_t pixels;
    int64_t start[3], end[3];   /* the bounding box */
    __uint128_t sums[3];        /* of x, y and z */
    __uint128_t products[3][3]; /* of each pair of those; only [i][j] with j <= i is used */
} ht_shape;

enum { HT_LONGEST_RUN = 1 << 16 };

/* Adds `length` pixels along x, from the one at `at`. `axes` is 2 or 3, or 0 to count pixels only.
 */
void ht_shape_add_run(ht_shape *shape, int axes, const int64_t at[3], int64_t length);

/* The first writes a shape into a record, and the second adds one that was written. */
void ht_shape_put(const ht_shape *shape, int axes, uint8_t **at);
void ht_shape_merge(ht_shape *shape, int axes, const uint8_t **at);

typedef struct ht_ellipse {
    double centre[3];
    double major, minor; /* the lengths of its longest and shortest axes */
} ht_ellipse;

/* The ellipse or ellipsoid that has the shape's centroid and second moments. */
ht_ellipse ht_shape_ellipse(const ht_shape *shape, int axes);

#endif
