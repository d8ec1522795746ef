#include <halotile/plugin.h>
#include <math.h>

static const char source[] = "real sum = 0;\n"
                             "for (int dy = -R, i = 0; dy <= R; dy++)\n"
                             "    for (int dx = -R; dx <= R; dx++)\n"
                             "        sum += in(dx, dy) * weights[i++];\n"
                             "return sum / total;\n";

static const ht_param params[] = {
    {.name = "radius", .kind = HT_INTEGER, .preset = "2", .min = 1, .max = 20},
    {0},
};

static const ht_image *build(ht_step *step)
{
    int r = (int)step->arg(step, "radius")->number, count = (2 * r + 1) * (2 * r + 1);
    double *weights = step->allocate(step, count, sizeof *weights), total = 0;
    if (!weights)
        return NULL;
    for (int dy = -r, i = 0; dy <= r; dy++)
        for (int dx = -r; dx <= r; dx++)
            total += weights[i++] = fmax(r + 1 - hypot(dx, dy), 0);
    return step->pass(step, &(ht_pass){.halo = {.x = r, .y = r},
                                       .policy = HT_AVERAGE,
                                       .flags = HT_LANES,
                                       .defines = {{"R", r}},
                                       .constants = {{"total", total}},
                                       .tables = {{"weights", HT_FLOAT64, count, weights}}});
}

static const ht_filter cone = {
    .name = "cone",
    .summary = "A blur whose weights fall evenly with distance",
    .params = params,
    .source = source,
    .build = build,
};

HT_PLUGIN(&cone);
