/* For a given rate, the amplitude and the offset follow from a straight-line fit. So only the rate
 * is searched for, on ever finer grids of its logarithm. That needs no first guess. */
#include "decay.h"

#include <math.h>

enum { GRID_STEPS = 32, GRIDS = 6 };

/* The slowest decay loses this share over the whole series, and is as good as a straight line. */
#define SLOWEST_LOSS 1e-3
/* The fastest rate, for each point. A faster one would fit the first point alone. */
#define FASTEST_RATE 2.0

typedef struct curve {
    double rate, amplitude, offset;
    double explained; /* the part of the values' sum of squares that it accounts for */
} curve;

static curve fit_at(const double *values, int64_t count, double rate)
{
    double points = 0, mean_x = 0, mean_y = 0, xx = 0, xy = 0;
    for (int64_t t = 0; t < count; t++) {
        if (isnan(values[t]))
            continue;
        const double x = exp(-rate * (double)t), apart = x - mean_x;
        points++;
        mean_x += apart / points;
        mean_y += (values[t] - mean_y) / points;
        xx += apart * (x - mean_x);
        xy += apart * (values[t] - mean_y);
    }
    const double amplitude = xx > 0 ? xy / xx : 0;
    return (curve){rate, amplitude, mean_y - amplitude * mean_x, amplitude * xy};
}

double ht_fit_decay(double *values, int64_t count)
{
    int64_t points = 0;
    for (int64_t t = 0; t < count; t++)
        points += !isnan(values[t]);
    if (points < HT_LEAST_DECAY_POINTS)
        return NAN;
    double low = log(SLOWEST_LOSS / (double)count), high = log(FASTEST_RATE);
    curve best = fit_at(values, count, exp(low));
    for (int grid = 0; grid < GRIDS; grid++) {
        const double step = (high - low) / GRID_STEPS;
        for (int i = 0; i <= GRID_STEPS; i++) {
            const curve own = fit_at(values, count, exp(low + i * step));
            best = own.explained > best.explained ? own : best;
        }
        low = fmax(low, log(best.rate) - step);
        high = fmin(high, log(best.rate) + step);
    }
    for (int64_t t = 0; t < count; t++)
        values[t] = best.amplitude * exp(-best.rate * (double)t) + best.offset;
    return best.rate;
}
