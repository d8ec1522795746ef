/* Uses each struct of the first plugin.h. The quotes find the frozen copy beside this file. */
#include "halotile/plugin.h"

static const ht_image *build(ht_step *step)
{
    static const float taps[] = {1, 2, 4};
    const ht_statistics *statistics = step->gather(step, &(ht_reduce){.input = step->inputs[0]});
    if (!statistics)
        return NULL;
    double offset = statistics->summaries[0]->mean + step->inputs[0]->white;
    return step->pass(step, &(ht_pass){.halo = {.x = 1},
                                       .flags = HT_LANES,
                                       .defines = {{"TAPS", 3}},
                                       .constants = {{"gain", step->arg(step, "gain")->number},
                                                     {"offset", offset}},
                                       .tables = {{"taps", HT_FLOAT32, 3, taps}},
                                       .type = HT_FLOAT32});
}

static const ht_param params[] = {
    {.name = "unused", .kind = HT_FLAG, .preset = "no"}, {.name = "gain", .min = 1, .max = 9}, {0}};
static const ht_define defines[] = {
    {.name = "EXTRA", .value = "1"}, {.name = "EXTRA", .value = "7"}, {0}};

static const ht_filter old = {
    .name = "old",
    .params = params,
    .source = "real sum = 0;\n"
              "for (int i = 0; i < TAPS; i++) sum += in(i - 1, 0) * taps[i];\n"
              "return gain * sum + offset + EXTRA;\n",
    .defines = defines,
    .build = build,
};

HT_PLUGIN(&old);
