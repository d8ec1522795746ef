/* Each site is a parabola over the line, and a stack keeps those that are lowest somewhere (Maurer,
 * Qi and Raghavan, 2003). Nothing reaches past a site that lies on the line itself, so only the
 * stretches between such sites take any work. */
#include "envelope.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
        settle(line, first, i);
    }
}
