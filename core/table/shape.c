/* The moments are summed about the image's corner, and moved to the centroid while they are still
 * integers. So a small object far from the corner loses no precision. */
#include "table/shape.h"

#include <glib.h>
#include <math.h>

#include "table/record.h"

static void include_box(ht_shape *self, int axis, int64_t start, int64_t end)
{
    self->start[axis] = self->pixels ? MIN(self->start[axis], start) : start;
    self->end[axis] = MAX(self->end[axis], end);
}

void ht_shape_add_run(ht_shape *shape, int axes, const int64_t at[3], int64_t length)
{
    /* The sums of 0, 1, 2 and so on along the run, and of their squares. */
    const uint64_t steps = length * (length - 1) / 2, squares = steps * (2 * length - 1) / 3;
    for (int i = 0; i < axes; i++) {
        const uint64_t sum = at[i] * length + (i ? 0 : steps);
        include_box(shape, i, at[i], at[i] + (i ? 1 : length));
        shape->sums[i] += sum;
        for (int j = i; j < axes; j++)
            shape->products[j][i] += (__uint128_t)sum * (uint64_t)at[j];
    }
    shape->products[0][0] += (__uint128_t)steps * (uint64_t)at[0] + squares;
    shape->pixels += length;
}

void ht_shape_put(const ht_shape *shape, int axes, uint8_t **at)
{
    for (int i = 0; i < axes; i++) {
        ht_record_put(at, shape->start[i]);
        ht_record_put(at, shape->end[i] - shape->start[i]);
        ht_record_put(at, shape->sums[i]);
        for (int j = 0; j <= i; j++)
            ht_record_put(at, shape->products[i][j]);
    }
    ht_record_put(at, shape->pixels);
}

void ht_shape_merge(ht_shape *shape, int axes, const uint8_t **at)
{
    for (int i = 0; i < axes; i++) {
        const int64_t start = (int64_t)ht_record_get(at);
        include_box(shape, i, start, start + (int64_t)ht_record_get(at));
        shape->sums[i] += ht_record_get(at);
        for (int j = 0; j <= i; j++)
            shape->products[i][j] += ht_record_get(at);
    }
    shape->pixels += (int64_t)ht_record_get(at);
}

/* One of Jacobi's rotations, which makes the entry [p][q] of a symmetric matrix zero. */
static void rotate(double matrix[3][3], int p, int q)
{
    const double off = matrix[p][q];
    if (off == 0)
        return;
    const int r = 3 - p - q;
    const double cotangent = (matrix[q][q] - matrix[p][p]) / (2 * off);
    const double tangent =
        copysign(1, cotangent) / (fabs(cotangent) + sqrt(cotangent * cotangent + 1));
    const double cosine = 1 / sqrt(tangent * tangent + 1), rp = matrix[r][p], rq = matrix[r][q];
    matrix[p][p] -= tangent * off;
    matrix[q][q] += tangent * off;
    matrix[p][q] = matrix[q][p] = 0;
    matrix[r][p] = matrix[p][r] = cosine * (rp - tangent * rq);
    matrix[r][q] = matrix[q][r] = cosine * (rq + tangent * rp);
}

ht_ellipse ht_shape_ellipse(const ht_shape *shape, int axes)
{
    enum { ROUNDS = 6 }; /* each squares the error */
    ht_ellipse result = {0};
    const double pixels = (double)shape->pixels;
    uint64_t whole[3], rest[3]; /* the centroid is whole + rest / pixels */
    double covariance[3][3] = {0};
    for (int i = 0; i < axes; i++) {
        whole[i] = (uint64_t)(shape->sums[i] / (uint64_t)shape->pixels);
        rest[i] = (uint64_t)shape->sums[i] - whole[i] * shape->pixels;
        result.centre[i] = (double)shape->sums[i] / pixels;
        for (int j = 0; j <= i; j++) {
            const __int128_t moved =
                (__int128_t)(shape->products[i][j] - shape->sums[j] * whole[i] -
                             (__uint128_t)rest[i] * whole[j]);
            covariance[i][j] = covariance[j][i] =
                ((double)moved - (double)rest[i] * (double)rest[j] / pixels) / pixels;
        }
    }
    for (int i = 0; i < (axes == 3 ? 3 * ROUNDS : 1); i++)
        rotate(covariance, i % 3, (i + 1) % 3);
    double most = 0, least = INFINITY;
    for (int i = 0; i < axes; i++) {
        most = MAX(most, covariance[i][i]);
        least = MIN(least, MAX(covariance[i][i], 0));
    }
    /* Along an axis of length L, a solid ellipse has the variance L^2 / 16, and an ellipsoid
     * L^2 / 20. */
    const double factor = axes == 3 ? 20 : 16;
    result.major = sqrt(factor * most);
    result.minor = sqrt(factor * least);
    return result;
}
