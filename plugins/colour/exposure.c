/* Finds the white of a photograph whose file does not say: a camera's 12 bits stored in 16, floats
 * that run to 255, or floats that hold the light of a scene and have no white at all. */
#include <math.h>

#include "../common/span.h"
#include "space.h"

/* Where an exposure puts the median of a scene's light. */
#define MIDDLE_GRAY 0.18
/* Sharpening leaves a picture's floats up to this far above its white. */
#define OVERSHOOT 1.25

/* Of the brightest band of each pixel that is neither black nor transparent. */
typedef struct brightness {
    bool is_known;
    double median, highlights, most; /* `highlights` leaves out the top thousandth */
    double most_alpha;
} brightness;

static double quantile(const ht_summary *summary, double fraction)
{
    double left = (double)summary->count * fraction;
    int bin = 0;
    for (; bin + 1 < summary->bins && left > (double)summary->histogram[bin]; bin++)
        left -= (double)summary->histogram[bin];
    return summary->low + bin * summary->step;
}

/* The histogram is of logarithms, so that a few very bright pixels do not crowd the rest. */
static bool measure(ht_step *step, const ht_image *image, brightness *found)
{
    bool floats = image->type >= HT_FLOAT16, has_alpha = image->alpha >= 0;
    const ht_image *logarithms = step->pass(
        step, &(ht_pass){.name = "brightness",
                         .source = ht_space_source,
                         .policy = HT_OWN,
                         .flags = HT_LANES | HT_NEW_MEANING | HT_MAKES_INVALID,
                         .inputs = {image},
                         .bands = 1 + has_alpha,
                         .band_origins = (const int[]){-1, image->alpha},
                         .defines = {ht_colours_define(image), {"ALPHA", image->alpha}}});
    const ht_statistics *all =
        logarithms ? step->gather(step, &(ht_reduce){.input = logarithms, .histogram = floats})
                   : NULL;
    if (!all)
        return false;
    const ht_summary *summary = all->summaries[0];
    *found = (brightness){.is_known = summary->count > 0,
                          .most = exp(summary->max),
                          .most_alpha = has_alpha ? all->summaries[1]->max : 0};
    if (floats && found->is_known) {
        found->median = exp(quantile(summary, 0.5));
        found->highlights = exp(quantile(summary, 0.999));
    }
    return true;
}

/* The least usual depth that holds every sample. */
static double white_of_integers(const brightness *found, double nominal)
{
    static const double whites[] = {0xff, 0x3ff, 0xfff, 0x3fff, 0xffff, 0xffffff};
    for (size_t i = 0; i < sizeof whites / sizeof *whites && whites[i] < nominal; i++)
        if (found->most < whites[i] * (1 + 1e-5))
            return whites[i];
    return nominal;
}

/* 0 for a high dynamic range. A picture that was once integers comes near their white, and either
 * reaches it or has a median that is not far below. The light of a scene does neither. */
static double white_of_floats(const brightness *found)
{
    static const double whites[] = {0xff, 0xfff, 0xffff};
    if (found->highlights > 1.0 / 32 && found->highlights <= OVERSHOOT)
        return 1;
    for (size_t i = 0; i < sizeof whites / sizeof *whites; i++) {
        double white = whites[i];
        bool is_near = found->highlights > white / 3 && found->highlights <= white * OVERSHOOT;
        if (fabs(found->most / white - 1) < 1e-3 || (is_near && found->median > white / 16))
            return white;
    }
    return 0;
}

bool ht_needs_exposure(const ht_image *image)
{
    ht_span span = ht_type_span(image->type);
    bool is_nominal =
        span.integers ? image->white == span.high && image->type > HT_INT8 : image->white == 1;
    return is_nominal && (image->colour == HT_RGB || image->colour == HT_GRAY);
}

const ht_image *ht_find_white(ht_step *step, const ht_image *image, bool *is_hdr)
{
    brightness found;
    if (!measure(step, image, &found))
        return NULL;
    double nominal = image->white;
    double white = !found.is_known             ? nominal
                   : image->type >= HT_FLOAT16 ? white_of_floats(&found)
                                               : white_of_integers(&found, nominal);
    *is_hdr = white == 0;
    double gain = *is_hdr ? 1 : nominal / white;
    /* Alpha is on the colours' scale or on the type's: on the lesser, if it fits that. */
    bool fits_lesser = found.most_alpha <= fmin(white, nominal) * OVERSHOOT;
    double alpha_gain = fits_lesser == (white < nominal) ? gain : 1;
    return step->pass(step, &(ht_pass){.name = "gain",
                                       .source = ht_space_source,
                                       .policy = HT_OWN,
                                       .flags = HT_LANES | HT_NEW_UNITS,
                                       .inputs = {image},
                                       .defines = {{"ALPHA", image->alpha}},
                                       .constants = {{"gain", gain}, {"alpha_gain", alpha_gain}}});
}

const ht_image *ht_tone_map(ht_step *step, const ht_image *image)
{
    brightness found;
    if (!measure(step, image, &found))
        return NULL;
    double exposure = found.is_known ? MIDDLE_GRAY / found.median : 1;
    step->chose(step, "exposure", &exposure, 1);
    return ht_light_pass(step,
                         (ht_pass){.name = "tone_map",
                                   .inputs = {image},
                                   .defines = {ht_colours_define(image)},
                                   .constants = {{"exposure", exposure},
                                                 {"peak", fmax(found.highlights * exposure, 1)}}});
}
