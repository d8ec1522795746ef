#include <math.h>

#include "statistics.h"
#include "tone.h"

/* The histograms' view of the input. */
typedef struct binning {
    int bins;
    bool eight_bits;
    ht_measures ranges;
    double *scales; /* for each range: its start, and bins for each sample unit */
} binning;

/* 8-bit data spans its type, as in OpenCV. Other data seldom does, so its range is measured. */
static bool choose_binning(ht_step *step, binning *by)
{
    const ht_image *image = step->inputs[0];
    *by = (binning){.bins = (int)step->arg(step, "bins")->number,
                    .eight_bits =
                        image->type == HT_UINT8 && image->white == UINT8_MAX && !image->widened,
                    .ranges.count = 1};
    if (!by->eight_bits && !ht_measure(step, (ht_reduce){0}, &by->ranges))
        return false;
    by->scales = ht_measures_table(step, &by->ranges, 2, sizeof *by->scales);
    for (int64_t i = 0; by->scales && i < by->ranges.count; i++) {
        double low = by->eight_bits ? -0.5 : by->ranges.summaries[i]->min;
        double high = by->eight_bits ? UINT8_MAX + 0.5 : by->ranges.summaries[i]->max;
        by->scales[2 * i] = low;
        by->scales[2 * i + 1] = high > low ? by->bins / (high - low) : 0;
    }
    return by->scales != NULL;
}

static ht_table scales_table(const binning *by)
{
    return (ht_table){"scales", HT_FLOAT64, 2 * by->ranges.count, by->scales};
}

static const ht_image *binned(ht_step *step, const binning *by)
{
    const ht_image *image = ht_straight_input(step);
    if (!image || (by->eight_bits && by->bins == 256 && image->holds == HT_UINT8))
        return image;
    return ht_tone_pass(step,
                        (ht_pass){.name = "bin",
                                  .inputs = {image},
                                  .holds = by->bins > 256 ? HT_UINT16 : HT_UINT8,
                                  .constants = {{"bins", by->bins}},
                                  .tables = {ht_strides_table(&by->ranges), scales_table(by)}});
}

/* A cell's curve has the level below its first bin, and then the level above each. What is clipped
 * off the histogram is dealt out again in whole samples, as OpenCV does it. */
static void draw_curve(const ht_summary *cell, double clip, double white, bool rounded,
                       float *curve)
{
    int bins = cell->bins;
    uint64_t limit = clip > 0 ? (uint64_t)fmax(clip * (double)cell->count / bins, 1) : UINT64_MAX;
    uint64_t excess = 0, below = 0;
    for (int bin = 0; bin < bins; bin++)
        excess += cell->histogram[bin] > limit ? cell->histogram[bin] - limit : 0;
    int rest = (int)(excess % bins), spacing = rest ? bins / rest : 1;
    float scale = (float)white / (float)cell->count;
    for (int bin = 0; bin < bins; bin++) {
        below += (cell->histogram[bin] < limit ? cell->histogram[bin] : limit) + excess / bins +
                 (bin % spacing == 0 && bin / spacing < rest);
        curve[bin + 1] = rounded ? rintf((float)below * scale) : (float)below * scale;
    }
}

typedef struct drawing {
    double clip, white;
    bool rounded;
    float *lent; /* room for one curve */
} drawing;

/* Valid samples nearby blend an empty cell's curve in, so it gets the mean of its neighbours'. */
static void borrow_curve(const drawing *by, const ht_statistics *grid, int64_t at, float *curve)
{
    int64_t column = at / grid->bands % grid->columns;
    int64_t row = at / grid->bands / grid->columns % grid->rows;
    float lenders = 0;
    for (int64_t dy = -(row > 0); dy <= (row + 1 < grid->rows); dy++)
        for (int64_t dx = -(column > 0); dx <= (column + 1 < grid->columns); dx++) {
            const ht_summary *other = grid->summaries[at + (dy * grid->columns + dx) * grid->bands];
            if (!other->count)
                continue;
            lenders++;
            draw_curve(other, by->clip, by->white, by->rounded, by->lent);
            for (int i = 0; i <= other->bins; i++)
                curve[i] += (by->lent[i] - curve[i]) / lenders;
        }
}

static void digest_cell(void *user, const ht_statistics *part, int64_t at, int64_t index,
                        float *curve)
{
    (void)index;
    const drawing *by = user;
    if (part->summaries[at]->count)
        draw_curve(part->summaries[at], by->clip, by->white, by->rounded, curve);
    else
        borrow_curve(by, part, at, curve);
}

static bool draw_curves(ht_step *step, const binning *by, ht_size cell, ht_measures *cells)
{
    drawing style = {step->arg(step, "clip")->number, step->inputs[0]->white, by->eight_bits,
                     step->allocate(step, by->bins + 1, sizeof *style.lent)};
    ht_reduce reduce = {.input = binned(step, by),
                        .histogram = true,
                        .bins = by->bins,
                        .cell = cell,
                        .digest = digest_cell,
                        .user = &style,
                        .entries = by->bins + 1};
    return style.lent && reduce.input && ht_measure(step, reduce, cells);
}

/* For each column of pixels: where the curves of the cells to its left and right start, and how
 * far it is from the first cell's centre to the second's. */
static bool lay_columns(ht_step *step, int cell, int64_t stride, ht_table tables[3])
{
    int64_t length = step->inputs[0]->width;
    int32_t *before = step->allocate(step, length, sizeof *before);
    int32_t *after = step->allocate(step, length, sizeof *after);
    float *shares = step->allocate(step, length, sizeof *shares);
    if (!before || !after || !shares)
        return false;
    int64_t last = (length - 1) / cell;
    for (int64_t i = 0; i < length; i++) {
        double place = fmin(fmax((double)i / cell - 0.5, 0), (double)last);
        before[i] = (int32_t)((int64_t)place * stride);
        after[i] = (int32_t)((int64_t)ceil(place) * stride);
        shares[i] = (float)(place - floor(place));
    }
    tables[0] = (ht_table){"lefts", HT_INT32, length, before};
    tables[1] = (ht_table){"rights", HT_INT32, length, after};
    tables[2] = (ht_table){"shares", HT_FLOAT32, length, shares};
    return true;
}

static const ht_image *build(ht_step *step)
{
    step->declare(step, HT_ANY_SCALE);
    const ht_image *image = step->inputs[0];
    const ht_size cell = {(int)step->arg(step, "cell")->number,
                          (int)step->arg(step, "cell")->number_y};
    binning by;
    ht_measures cells;
    if (!choose_binning(step, &by) || !draw_curves(step, &by, cell, &cells))
        return NULL;
    const int32_t size = by.bins + 1, *ranges = by.ranges.strides, *grid = cells.strides;
    const int32_t strides[] = {ranges[0],
                               ranges[1],
                               ranges[2],
                               grid[0],
                               grid[1],
                               grid[2],
                               cell.y,
                               (int32_t)cells.statistics->rows,
                               (int32_t)cells.statistics->columns * image->bands};
    ht_pass pass = {.name = "clahe",
                    .flags = HT_NEW_MEANING,
                    .defines = {{"STEPPED", by.eight_bits && by.bins >= 256}},
                    .constants = {{"bins", by.bins}},
                    .tables = {{"strides", HT_INT32, 9, strides}, scales_table(&by)}};
    /* In a table on disk each band has its own curves. */
    int64_t stride = (int64_t)size * (cells.statistics->table ? 1 : image->bands);
    return lay_columns(step, cell.x, stride, &pass.tables[2])
               ? ht_digest_pass(step, pass, &cells, size)
               : NULL;
}

static const ht_param params[] = {
    {.name = "cell",
     .quantity = HT_LENGTH,
     .kind = HT_INTEGER,
     .preset = "128",
     .min = 2,
     .max = 1 << 24,
     .help = "the side of a cell, in pixels"},
    {.name = "clip",
     .preset = "2",
     .max = 65536,
     .help = "the limit of a bin, in times the mean bin; 0 for none"},
    {.name = "bins",
     .kind = HT_INTEGER,
     .preset = "256",
     .min = 2,
     .max = 65536,
     .help = "how many bins a cell's histogram has"},
    HT_SCOPE_PARAM,
    {0},
};

const ht_filter ht_clahe_filter = {
    .name = "clahe",
    .summary = "Contrast-limited adaptive histogram equalisation",
    .help = "On 8 bits it works as OpenCV's CLAHE does, but you give a cell's size, and a cell at "
            "the edge counts only the samples that it has. For other types the bins span each "
            "band's minimum to maximum, and levels are interpolated within a bin. The result runs "
            "from 0 to white.",
    .params = params,
    .build = build,
};
