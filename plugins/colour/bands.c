/* Choosing and joining bands. */
#include <math.h>
#include <stdio.h>

#include "colour.h"

enum { AS_AUTO, AS_GRAY, AS_RGB, AS_RGBA };

int ht_band_index(ht_step *step, const char *param, const ht_image *image, double number)
{
    if (number >= 1 && number <= image->bands && number == floor(number))
        return (int)number - 1;
    step->refuse(step, param, "%s names a band that the image lacks; it has %d, counted from 1",
                 param, image->bands);
    return -1;
}

ht_image *ht_mark_bands(ht_step *step, ht_image *result)
{
    const ht_arg *as = step->arg(step, "as");
    int model = (int)as->number, needed = model == AS_RGBA ? 4 : model == AS_RGB ? 3 : 1;
    if (!result || model == AS_AUTO)
        return result;
    if (result->bands < needed)
        return step->refuse(step, "as", "%s needs %d bands, and the result has %d", as->text,
                            needed, result->bands);
    result->colour = model == AS_GRAY ? HT_GRAY : HT_RGB;
    result->alpha = model == AS_RGBA ? 3 : -1;
    result->premultiplied &= model == AS_RGBA;
    return result;
}

static const ht_image *build_bands(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    const ht_image *image = step->inputs[0];
    const ht_arg *select = step->arg(step, "select");
    int *chosen = step->allocate(step, select->count, sizeof *chosen);
    if (!chosen)
        return NULL;
    bool rgb = image->colour == HT_RGB && select->count >= 3;
    for (int band = 0; band < select->count; band++) {
        chosen[band] = ht_band_index(step, "select", image, select->numbers[band]);
        if (chosen[band] < 0)
            return NULL;
        rgb &= band >= 3 || chosen[band] != image->alpha;
    }
    ht_image *result =
        step->pass(step, &(ht_pass){.source = "return in_any(0, 0, 0, 0, chosen[band]);",
                                    .policy = HT_OWN,
                                    .flags = HT_LANES | HT_SELECTS,
                                    .bands = (int)select->count,
                                    .band_origins = chosen,
                                    .tables = {{"chosen", HT_INT32, select->count, chosen}}});
    if (result && rgb)
        result->colour = HT_RGB;
    return ht_mark_bands(step, result);
}

static const ht_param bands_params[] = {
    {.name = "select", .kind = HT_LIST, .help = "band numbers, from 1, in the order wanted"},
    HT_AS_PARAM,
    {0},
};

const ht_filter ht_bands_filter = {
    .name = "bands",
    .summary = "Choose, reorder or repeat bands",
    .help = "Each band keeps its name, scale and offset. Three colours of an RGB image, in any "
            "order, are RGB again. With `as=rgb` any three bands make a composite.",
    .params = bands_params,
    .build = build_bands,
};

/* A type with every value of both, or float64 where there is none. */
static ht_type common_type(ht_type a, ht_type b)
{
    static const struct {
        int digits;
        bool negatives, fractions;
    } types[] = {
        [HT_UINT8] = {8},
        [HT_INT8] = {7, true},
        [HT_UINT16] = {16},
        [HT_INT16] = {15, true},
        [HT_UINT32] = {32},
        [HT_INT32] = {31, true},
        [HT_UINT64] = {64},
        [HT_INT64] = {63, true},
        [HT_FLOAT16] = {11, true, true},
        [HT_FLOAT32] = {24, true, true},
    };
    for (ht_type type = HT_UINT8; type < HT_FLOAT64 && a != HT_FLOAT64 && b != HT_FLOAT64; type++)
        if (types[type].digits >= types[a].digits && types[type].digits >= types[b].digits &&
            types[type].negatives >= (types[a].negatives || types[b].negatives) &&
            types[type].fractions >= (types[a].fractions || types[b].fractions))
            return type;
    return HT_FLOAT64;
}

/* The dialect takes an input's number only as a literal, so each input gets a line. */
static const char *stack_source(ht_step *step)
{
    enum { LINE = 80 };
    char *source = step->allocate(step, step->input_count, LINE), *end = source;
    for (int i = 0, start = 0; source && i < step->input_count; i++) {
        int next = start + step->inputs[i]->bands;
        if (i + 1 < step->input_count)
            end += snprintf(end, LINE, "if (band < %d) ", next);
        end += snprintf(end, LINE, "return in_any(%d, 0, 0, 0, band - %d);\n", i, start);
        start = next;
    }
    return source;
}

static const ht_image *build_stack(ht_step *step)
{
    step->declare(step, HT_ANY_ORIENTATION | HT_ANY_SCALE);
    const ht_image *first = step->inputs[0];
    ht_pass pass = {.source = stack_source(step),
                    .policy = HT_OWN,
                    .flags = HT_LANES | HT_SELECTS,
                    .type = first->type};
    bool categorical = true, classes = true;
    for (int i = 0; i < step->input_count; i++) {
        pass.bands += step->inputs[i]->bands;
        pass.type = common_type(pass.type, step->inputs[i]->type);
        categorical &= step->inputs[i]->categorical;
        classes &= step->inputs[i]->classes;
        pass.flags |= step->inputs[i]->widened ? HT_WIDENS : 0;
    }
    int *origins = step->allocate(step, pass.bands, sizeof *origins);
    if (!origins || !pass.source)
        return NULL;
    for (int band = 0; band < pass.bands; band++)
        origins[band] = band;
    pass.band_origins = origins;
    ht_image *result = step->pass(step, &pass);
    if (!result)
        return NULL;
    result->categorical = categorical;
    result->classes = classes;
    if (result->alpha >= 0 || result->colour != HT_GRAY)
        result->white = first->white;
    if (result->colour == HT_PALETTE)
        result->colour = HT_GRAY;
    return ht_mark_bands(step, result);
}

static const ht_param stack_params[] = {HT_AS_PARAM, {0}};

const ht_filter ht_stack_filter = {
    .name = "stack",
    .summary = "Join the bands of several images into one",
    .help = "Values are not scaled. If the inputs' types differ, the result has one that holds "
            "them all. Each band keeps its name, scale and offset. Only the first input's alpha "
            "stays alpha.",
    .inputs = "first, second...",
    .min_inputs = 2,
    .max_inputs = HT_MAX_INPUTS,
    .params = stack_params,
    .build = build_stack,
};
