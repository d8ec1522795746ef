/* Uses each struct and each word of the dialect of the first plugin.h. The quotes find the frozen
 * copy beside this file. */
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

static const char dialect[] =
    "#line 1 \"dialect.cl\"\n"
    "#define VENDORS (HT_NVIDIA + HT_AMD + HT_INTEL + HT_APPLE + HT_POCL + HT_MESA)\n"
    "#define ONE ((VENDORS + HT_SERIAL + MAY_BE_INVALID + LANES + REAL_BITS > 0) * \\\n"
    "             (REAL_LOWEST < REAL_HIGHEST) * (HT_CPU + HT_GPU) - REAL_IS_INTEGER)\n"
    "static real twice(real v) { return v + v; }\n"

    "//! [pass window]\n"
    "real low = lesser(in(-1, 0), in_from(0, 0, 1)), next = in_any(0, 0, 0, 1, band);\n"
    "if (any_lane(!is_valid(low))) return INVALID;\n"
    "whole quarter = to_whole(nearest(next * 0.25f));\n"
    "return twice(greater(low, splat(9))) + lookup(ramp, quarter) + lanes_at(ramp, x) +\n"
    "       to_real(wholes_at(ramp, x) + xs) + y + z + t + width + height + depth + IN_BANDS +\n"
    "       ONE;\n"

    "//! [pass block]\n"
    "global scalar *kept = (global scalar *)scratch;\n"
    "HT_EACH(k, BLOCK_Y) kept[k] = in(0, k);\n"
    "HT_EACH(k, BLOCK_Y) put(0, k, kept[k] + k);\n"

    "//! [pass raw]\n"
    "for (int j = get_local_id(1); j < BLOCK_Y; j += GROUP_Y)\n"
    "    for (int i = get_local_id(0); i < BLOCK_X; i += GROUP_X) put(i, j, in(i + 1, j));\n"

    "//! [pass resample]\n"
    "return in_pixel(xs, height - 1 - y) + in_row(x, height - 1 - y);\n"

    "//! [pass bands]\n"
    "HT_EACH(b, BANDS) put_band(b, in(0, 0) + b);\n"

    "//! [pass fold]\n"
    "state[0] = first ? -in(0, 0) : state[0] + in(0, 0);\n";

static const ht_image *build_every(ht_step *step)
{
    const ht_image *image = step->inputs[0];
    int32_t *ramp = step->allocate(step, image->width, sizeof *ramp);
    if (!ramp)
        return NULL;
    for (int i = 0; i < image->width; i++)
        ramp[i] = 3 * i;
    ht_pass passes[] = {
        {.name = "window",
         .flags = HT_LANES,
         .halo = {1, 1, 1},
         .border = HT_BORDER_NEAREST,
         .tables = {{"ramp", HT_INT32, image->width, ramp}},
         .type = HT_FLOAT32},
        {.name = "block",
         .policy = HT_OWN,
         .flags = HT_ALIGNED,
         .cpu_block = {1, 2},
         .gpu_block = {1, 2},
         .scratch = 8},
        {.name = "raw", .kind = HT_RAW, .halo = {.x = 1}, .group = {8, 4}},
        {.name = "resample",
         .kind = HT_RESAMPLE,
         .width = image->width,
         .height = image->height,
         .map = {0, 1, 0, (double)image->height, 0, -1}},
        {.name = "bands", .flags = HT_ALL_BANDS, .bands = 2},
        {.name = "fold", .kind = HT_FOLD_Z, .states = 1},
    };
    for (size_t i = 0; image && i < sizeof passes / sizeof *passes; i++) {
        passes[i].inputs[0] = image;
        image = step->pass(step, &passes[i]);
    }
    return image;
}

static const ht_filter every = {.name = "every", .source = dialect, .build = build_every};

HT_PLUGIN(&old, &every);
