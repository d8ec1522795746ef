/* Odd depths hold unsigned integers, so samples fit if none of them has a higher bit set. */
#include "job/depth.h"

#include <math.h>
#include <string.h>

#include "exec/ranks.h"

static int full_depth(ht_type type)
{
    return 8 * ht_facts(type)->bytes;
}

bool ht_depth_is_proven(const ht_output *made, int bits)
{
    if (bits == full_depth(made->image.type) || made->pixels->feed)
        return true;
    /* Invalid samples are stored as the nodata value, and valid ones that equal it as the next. */
    const ht_image *image = &made->image;
    return made->result->within_input && (!image->has_nodata || image->nodata + 1 < ldexp(1, bits));
}

/* The bits that the writer will store this image in, or 0 if its samples are sure to fit them. */
static int doubtful_depth(const ht_destination *one, int64_t image)
{
    const ht_format *format = one->location.format;
    if (!one->writer || !format->depth || one->fits_depth[image])
        return 0;
    int bits = format->depth(one->writer, image);
    return bits < full_depth(one->targets[image].image.type) ? bits : 0;
}

bool ht_depth_is_in_doubt(const ht_outputs *outputs)
{
    for (int i = 0; i < outputs->count; i++)
        for (int64_t image = 0; image < outputs->inputs->image_count; image++)
            if (doubtful_depth(&outputs->each[i], image))
                return true;
    return false;
}

/* ---- Measuring ---- */

typedef struct gauge {
    ht_sink sink;
    int bits;
    atomic_bool *overflows;
} gauge;

/* The bits that are set in any of the row's samples, which have no gaps between them. */
static uint64_t bits_set(const char *row, int64_t count, ht_type type)
{
    /* Each sample lies at the same place in some word, so whole words can be joined first. */
    int bytes = ht_facts(type)->bytes;
    uint64_t joined = 0, seen = 0;
    for (int64_t at = 0, end = count * bytes; at < end; at += sizeof joined) {
        uint64_t word = 0;
        if (end - at >= (int64_t)sizeof word)
            memcpy(&word, row + at, sizeof word);
        else
            memcpy(&word, row + at, end - at);
        joined |= word;
    }
    for (size_t at = 0; at < sizeof joined; at += bytes)
        seen |= (uint64_t)ht_sample_get(type, (const char *)&joined + at);
    return seen;
}

static bool put(const ht_sink *sink, const ht_view *view, GError **error G_GNUC_UNUSED)
{
    const gauge *self = sink->state;
    uint64_t seen = 0;
    for (int64_t row = 0; row < ht_view_rows(view); row++)
        seen |= bits_set(ht_view_row(view, row), ht_extent(&view->region, HT_X), view->type);
    if (seen >> self->bits)
        *self->overflows = true;
    return true;
}

bool ht_depth_goals(ht_outputs *outputs, int64_t image, const ht_output *made, ht_goals *goals,
                    GError **error G_GNUC_UNUSED)
{
    for (int i = 0; i < outputs->count; i++) {
        ht_destination *one = &outputs->each[i];
        int bits = doubtful_depth(one, image);
        if (!bits)
            continue;
        gauge *own =
            ht_goals_keep(goals, &(gauge){.bits = bits, .overflows = &one->overflows}, sizeof *own);
        own->sink = (ht_sink){
            .blocking = {.width = 1, .height = 1, .planar = true}, .put = put, .state = own};
        g_autofree char *purpose = g_strconcat("bit depth of ", ht_destination_name(one), NULL);
        ht_goals_add(goals, purpose, made[i].pixels, made[i].type, &one->regions[image],
                     &own->sink);
    }
    return true;
}

bool ht_depth_settle(ht_outputs *outputs, GError **error)
{
    for (ht_destination *one = outputs->each; one < outputs->each + outputs->count; one++) {
        int overflows = one->overflows;
        if (!ht_ranks_largest(outputs->job->comm, &overflows, 1, error))
            return false;
        for (int64_t image = 0; overflows && image < outputs->inputs->image_count; image++)
            one->targets[image].bits = full_depth(one->targets[image].image.type);
        if (overflows && !ht_outputs_recreate(outputs, one, error))
            return false;
    }
    return true;
}
