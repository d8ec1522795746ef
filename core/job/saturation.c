/* The device flags each clipped sample with a 1, and this adds the flags up. */
#include "job/saturation.h"

#include <inttypes.h>
#include <string.h>

#include "exec/ranks.h"

#define FRACTION_WORTH_A_WARNING 0.01

static bool put(const ht_sink *sink, const ht_view *view, GError **error)
{
    ht_saturation *self = sink->state;
    int64_t sum = 0, width = ht_extent(&view->region, HT_X);
    for (int64_t row = 0; row < ht_view_rows(view); row++) {
        const uint8_t *flags = ht_view_row(view, row);
        /* Most rows have none, and memchr finds that fastest. */
        for (int64_t x = memchr(flags, 1, width) ? 0 : width; x < width; x++)
            sum += flags[x];
    }
    if (sum && self->of_classes)
        return ht_fail(error, HT_FAILED,
                       "there are more objects or classes than the output's type, %s, can number; "
                       "choose a wider `type` in [output], or leave it out",
                       ht_facts(self->of_classes)->name);
    self->saturated += sum;
    self->samples += ht_region_samples(&view->region);
    return true;
}

void ht_saturation_init(ht_saturation *saturation)
{
    *saturation = (ht_saturation){.sink = {.blocking = {.width = 1, .height = 1, .planar = true},
                                           .put = put,
                                           .state = saturation}};
}

bool ht_saturation_merge(ht_saturation *saturation, ht_comm *comm, GError **error)
{
    int64_t counts[] = {saturation->saturated, saturation->samples};
    if (!ht_ranks_sum(comm, counts, G_N_ELEMENTS(counts), error))
        return false;
    saturation->saturated = counts[0];
    saturation->samples = counts[1];
    return true;
}

static const char *advice(const ht_write_request *request)
{
    const ht_image *image = &request->targets->image;
    if (ht_output_is_packed(request->options))
        return "a larger `scale`, another `offset` or a wider `type` in [output] would hold them";
    if (request->options->rescale)
        return "`rescale` maps white, which `white` in [source] can set";
    if (image->white == ht_type_white(image->type))
        return "a wider `type` in [output] would hold them";
    return "`rescale = yes` in [output] maps white to the new type's";
}

void ht_saturation_warn(const ht_saturation *saturation, const ht_write_request *request)
{
    int64_t saturated = saturation->saturated, samples = saturation->samples;
    /* Packing that clips loses measurements, however few. */
    double fraction = ht_output_is_packed(request->options) ? 0 : FRACTION_WORTH_A_WARNING;
    if ((double)saturated > fraction * (double)samples)
        ht_say(request->log, HT_WARNING,
               "%s: %" PRId64 " of %" PRId64 " samples saturate in %s; %s",
               request->path ? request->path : "the output buffer", saturated, samples,
               ht_facts(request->targets->image.type)->name, advice(request));
}
