/* Each site is a parabola over the line, and a stack keeps those that are lowest somewhere (Maurer,
 * Qi and Raghavan, 2003). Nothing reaches past a site that lies on the line itself, so only the
 * stretches between such sites take any work. */
#include "envelope.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Up to this length, trying every site for every place is quicker, since it takes no branches. */
enum { SHORT = HT_SHORT_LINE, RUN = 8 };

typedef struct site {
    double at, square;
    uint32_t label;
} site;

/* A line that wraps has a copy of itself on either side. */
static int64_t margin_of(const ht_line *line)
{
    return line->wraps ? line->length : 0;
}

bool ht_line_allocate(ht_line *line, bool with_labels)
{
    int64_t count = line->length + 2 * margin_of(line);
    line->memory = malloc(count * (sizeof(site) + sizeof *line->squares + sizeof *line->labels));
    if (!line->memory)
        return false;
    double *squares = (double *)((site *)line->memory + count);
    line->squares = squares + margin_of(line);
    line->labels = with_labels ? (uint32_t *)(squares + count) + margin_of(line) : NULL;
    for (int i = 0; i < 2 * SHORT; i++)
        line->apart[i] = ((i - SHORT) * line->step) * ((i - SHORT) * line->step);
    return true;
}

void ht_line_free(ht_line *line)
{
    free(line->memory);
}

/* Whether the middle one of three sites is nowhere the nearest. */
static bool is_hidden(const site *left, const site *middle, const site *right)
{
    double a = middle->at - left->at, b = right->at - middle->at, c = a + b;
    return c * middle->square - b * left->square - a * right->square - a * b * c > 0;
}

static double square_from(const site *from, double at)
{
    return from->square + (at - from->at) * (at - from->at);
}

/* Settles the places from `first` to `last`, both included, by their own sites alone. */
static void settle(const ht_line *line, int64_t first, int64_t last)
{
    double *squares = line->squares;
    uint32_t *labels = line->labels;
    site *stack = line->memory, *end = stack;
    for (int64_t i = first; i <= last; i++) {
        if (isinf(squares[i]))
            continue;
        const site own = {(double)(i - first) * line->step, squares[i], labels ? labels[i] : 0};
        while (end - stack > 1 && is_hidden(end - 2, end - 1, &own))
            end--;
        *end++ = own;
    }
    const site *nearest = stack;
    for (int64_t i = first; i <= last && end > stack; i++) {
        double at = (double)(i - first) * line->step, best = square_from(nearest, at);
        for (; nearest + 1 < end && square_from(nearest + 1, at) < best; nearest++)
            best = square_from(nearest + 1, at);
        squares[i] = best;
        if (labels)
            labels[i] = nearest->label;
    }
}

static void settle_short(const ht_line *line, int64_t first, int64_t count)
{
    double *squares = line->squares + first, settled[SHORT];
    for (int64_t start = 0; start < count; start += RUN) {
        double best[RUN];
        for (int k = 0; k < RUN; k++)
            best[k] = INFINITY;
        for (int64_t from = 0; from < count; from++) {
#pragma GCC unroll 8
            for (int k = 0; k < RUN; k++) {
                const double square = squares[from] + line->apart[SHORT + start + k - from];
                best[k] = best[k] < square ? best[k] : square;
            }
        }
        memcpy(settled + start, best, sizeof best);
    }
    memcpy(squares, settled, count * sizeof *squares);
}

void ht_line_settle(const ht_line *line)
{
    const int64_t length = line->length, margin = margin_of(line), end = length + margin;
    for (int64_t side = -margin; margin && side <= margin; side += 2 * margin) {
        memcpy(line->squares + side, line->squares, length * sizeof *line->squares);
        if (line->labels)
            memcpy(line->labels + side, line->labels, length * sizeof *line->labels);
    }
    for (int64_t i = -margin; i < end; i++) {
        if (line->squares[i] == 0)
            continue;
        int64_t first = i > -margin ? i - 1 : i;
        while (i < end - 1 && line->squares[i] != 0)
            i++;
        if (i - first < SHORT && !line->labels)
            settle_short(line, first, i - first + 1);
        else
            settle(line, first, i);
    }
}
