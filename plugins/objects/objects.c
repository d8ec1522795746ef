/* The `label` filter, and the list of this plugin's filters. */
#include "objects.h"
#include "../common/label.h"

static const ht_image *build_label(ht_step *step)
{
    return ht_label_parts(step, step->inputs[0], step->arg(step, "connectivity")->number,
                          step->arg(step, "scope")->number);
}

static const ht_filter label = {
    .name = "label",
    .summary = "Number the connected objects of a mask, as uint32",
    .help = "Nonzero samples are the foreground. Objects count from 1, in the order in which a "
            "scan along x, then y, then z meets them. These are the numbers of SciPy's `label`, "
            "whose own default is `connectivity = faces`. The numbers start again in each band and "
            "time point, and in each plane if `scope = plane`. The result is a map of classes, so "
            "filters that mix samples refuse it." HT_OBJECTS_HELP,
    .params = (const ht_param[]){HT_CONNECTIVITY_PARAM("full"), HT_VOLUME_PARAM, {0}},
    .build = build_label,
};

HT_PLUGIN(&label, &ht_discard_filter, &ht_fillholes_filter, &ht_hysteresis_filter,
          &ht_sieve_filter);
