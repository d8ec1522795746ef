#include "../common/scope.h"
#include "../common/span.h"
#include "colour.h"
#include "ramp.h"

static const char source[] = {
#include "kernels/colour/colormap.cl.inc"
};

/* As the kernel reads it: from `low` to `high`, `rate` stops pass with each unit. */
typedef struct segment {
    double low, high, rate;
} segment;

/* Sorts the stops. Those of one value keep their order, and make a hard edge. */
static void sort_stops(ht_ramp *ramp)
{
    for (int i = 1; i < ramp->count; i++)
        for (ht_stop *at = ramp->stops + i; at > ramp->stops && at[-1].value > at->value; at--) {
            ht_stop moved = *at;
            *at = at[-1];
            at[-1] = moved;
        }
}

static void reverse_stops(ht_ramp *ramp)
{
    double ends = ramp->stops[0].value + ramp->stops[ramp->count - 1].value;
    for (int i = 0; i < ramp->count; i++)
        ramp->stops[i].value = ends - ramp->stops[i].value;
    for (ht_stop *a = ramp->stops, *b = a + ramp->count - 1; a < b; a++, b--) {
        ht_stop moved = *a;
        *a = *b;
        *b = moved;
    }
}

/* The sample at which a stop lies, if the ramp runs from `low` to `high`. */
static double place_stop(const ht_ramp *ramp, int index, double low, double high)
{
    double value = ramp->stops[index].value;
    double first = ramp->relative ? 0 : ramp->stops[0].value;
    double last = ramp->relative ? 1 : ramp->stops[ramp->count - 1].value;
    if (first == last || (low == first && high == last))
        return value;
    return low + (high - low) * (value - first) / (last - first);
}

/* Without a summary, the ramp's own ends stand in for a missing min or max. */
static void fill_segments(ht_step *step, const ht_ramp *ramp, const ht_summary *summary,
                          segment *segments)
{
    const ht_arg *min = step->arg(step, "min"), *max = step->arg(step, "max");
    int last = ramp->count - 1, span = ramp->even ? last : 1;
    double low = min->given ? min->number : summary ? summary->min : ramp->stops[0].value;
    double high = max->given ? max->number : summary ? summary->max : ramp->stops[last].value;
    if (high < low)
        low = high = min->given ? low : high;
    for (int i = 0; i < last; i += span) {
        double from = place_stop(ramp, i, low, high), to = place_stop(ramp, i + span, low, high);
        *segments++ = (segment){from, to, to > from ? span / (to - from) : 0};
    }
}

static void record_ends(ht_step *step, const ht_statistics *all)
{
    double *ends = step->allocate(step, all->planes, sizeof *ends);
    for (int high = 0; ends && high < 2; high++) {
        const char *name = high ? "max" : "min";
        for (int64_t plane = 0; plane < all->planes; plane++) {
            const ht_summary *summary = all->summaries[plane * all->bands];
            ends[plane] = ht_physical_value(step->inputs[0], 0, high ? summary->max : summary->min);
        }
        if (!step->arg(step, name)->given)
            step->chose(step, name, ends, all->planes);
    }
}

/* Adds the table of segments, for one plane or for each, and what describes it. */
static bool add_segments(ht_step *step, const ht_ramp *ramp, ht_pass *pass)
{
    const ht_statistics *statistics = NULL;
    if (ramp->relative && !(step->arg(step, "min")->given && step->arg(step, "max")->given)) {
        bool per_plane = step->arg(step, "scope")->number;
        statistics =
            step->gather(step, &(ht_reduce){.input = pass->inputs[0], .per_plane = per_plane});
        if (!statistics)
            return false;
        ht_warn_of_unmarked_nodata(step, statistics);
        record_ends(step, statistics);
    }
    int64_t planes = statistics ? statistics->planes : 1, count = ramp->even ? 1 : ramp->count - 1;
    segment *segments = step->allocate(step, planes * count, sizeof *segments);
    for (int64_t plane = 0; segments && plane < planes; plane++)
        fill_segments(step, ramp,
                      statistics ? statistics->summaries[plane * statistics->bands] : NULL,
                      segments + plane * count);
    pass->defines[1] = (ht_named){"SEGMENTS", (double)count};
    pass->defines[2] = (ht_named){"PER_PLANE", planes > 1};
    pass->constants[2] = (ht_named){"span", ramp->even ? ramp->count - 1 : 1};
    pass->tables[2] = (ht_table){"segments", HT_FLOAT64, 3 * planes * count, segments};
    return segments;
}

static const ht_image *paint(ht_step *step, const ht_ramp *ramp)
{
    const ht_image *image = step->inputs[0];
    /* Each band's stops lie together, which makes them quicker to look up. */
    double colours[4 * HT_MAX_STOPS], rises[4 * HT_MAX_STOPS] = {0};
    for (int band = 0, at = 0; band < 4; band++)
        for (int i = 0; i < ramp->count; i++, at++) {
            colours[at] = ramp->stops[i].colour[band];
            if (i > 0)
                rises[at - 1] = colours[at] - colours[at - 1];
        }
    bool has_alpha = image->alpha >= 0 || ramp->translucent;
    int64_t count = (int64_t)4 * ramp->count;
    ht_pass pass = {
        .policy = HT_OWN,
        .flags = HT_LANES | HT_NEW_MEANING | HT_KEEP_ALPHA,
        .inputs = {image},
        .bands = 3 + has_alpha,
        .type = HT_UINT8,
        .defines = {{"ALPHA", image->alpha}},
        .constants = {{"white", image->white}, {"stops", ramp->count}},
        .tables = {{"colours", HT_FLOAT64, count, colours}, {"rises", HT_FLOAT64, count, rises}}};
    ht_image *result = add_segments(step, ramp, &pass) ? step->pass(step, &pass) : NULL;
    if (!result)
        return NULL;
    result->colour = HT_RGB;
    result->alpha = has_alpha ? 3 : -1;
    return result;
}

static const ht_image *build(ht_step *step)
{
    const ht_arg *min = step->arg(step, "min"), *max = step->arg(step, "max");
    bool has_values = min->given || max->given || step->arg(step, "stops")->given;
    step->declare(step, HT_ANY_ORIENTATION | (has_values ? 0 : HT_ANY_SCALE));
    if (ht_data_bands(step->inputs[0]) != 1)
        return step->refuse(step, NULL,
                            "it needs one band, and its input has %d; use bands or gray first",
                            step->inputs[0]->bands);
    if (min->given && max->given && min->number >= max->number)
        return step->refuse(step, "max", "max must be above min; reverse = yes turns the ramp");
    ht_ramp *ramp = ht_ramp_read(step);
    if (!ramp)
        return NULL;
    sort_stops(ramp);
    if (step->arg(step, "reverse")->number)
        reverse_stops(ramp);
    return paint(step, ramp);
}

static const ht_param params[] = {
    {.name = "name",
     .kind = HT_CHOICE,
     .preset = "viridis",
     .choices = HT_RAMP_NAMES,
     .help = "a built-in ramp"},
    {.name = "stops",
     .kind = HT_TEXT,
     .optional = true,
     .help = "your own ramp, such as `0 #2e7d32, 1500 #fff8e1`, in the image's units"},
    {.name = "min",
     .optional = true,
     .help = "where the ramp starts, in the image's units; default: the first stop's value, or "
             "else the "
             "image's minimum"},
    {.name = "max", .optional = true, .help = "where it ends, likewise"},
    {.name = "reverse", .kind = HT_FLAG, .preset = "no", .help = "turns the ramp end for end"},
    HT_SCOPE_PARAM,
    {0},
};

const ht_filter ht_colormap_filter = {
    .name = "colormap",
    .summary = "Colour one band by a ramp, as uint8 RGB",
    .help = "Colours are interpolated linearly between stops, and held beyond the ends. Stops may "
            "also be percentages of the range, as in `25% #ff8800`, or colours alone, which are "
            "spaced evenly. Two stops of one value make a hard edge, and `#RRGGBBAA` adds alpha. "
            "The ramps from viridis to turbo are 16 samples of the published ones.",
    .params = params,
    .source = source,
    .build = build,
};
