/* Filters that each break one promise, for `halotile test` to find. */
#include <halotile/plugin.h>

static const char source[] = "//! [pass fine]\n"
                             "return in(0, 0) + 1;\n"
                             "//! [pass scratch]\n"
                             "global float *row = (global float *)scratch;\n"
                             "for (int i = 0; i < 3; i++) row[i] = in(0, 0);\n"
                             "return row[0] + row[2];\n"
                             "//! [pass raw]\n"
                             "((global float *)scratch)[get_local_id(0)] = in(0, 0);\n"
                             "put(get_local_id(0), 0, in(get_local_id(0), 0));\n"
                             "//! [pass block]\n"
                             "for (int dy = 0; dy <= BLOCK_Y; dy++) put(0, dy, in(0, 0));\n"
                             "//! [pass planes]\n"
                             "return in_any(0, 0, 0, 2, band);\n"
                             "//! [pass shift]\n"
                             "return in_pixel(xs + 9, y);\n";

static const ht_image *short_of_scratch(ht_step *step)
{
    return step->pass(step, &(ht_pass){.name = "scratch", .scratch = 8});
}

static const ht_image *raw_short_of_scratch(ht_step *step)
{
    return step->pass(step,
                      &(ht_pass){.name = "raw", .kind = HT_RAW, .group = {8, 1}, .scratch = 3});
}

static const ht_image *beyond_its_block(ht_step *step)
{
    return step->pass(step, &(ht_pass){.name = "block", .cpu_block = {1, 2}, .gpu_block = {1, 2}});
}

/* The faulty pass feeds nothing but statistics. */
static const ht_image *beyond_its_planes(ht_step *step)
{
    const ht_image *read = step->pass(step, &(ht_pass){.name = "planes", .halo = {.z = 1}});
    if (!read || !step->gather(step, &(ht_reduce){.input = read}))
        return NULL;
    return step->pass(step, &(ht_pass){.name = "fine"});
}

static const ht_image *beyond_its_map(ht_step *step)
{
    return step->pass(step, &(ht_pass){.name = "shift",
                                       .kind = HT_RESAMPLE,
                                       .width = step->inputs[0]->width,
                                       .height = step->inputs[0]->height,
                                       .map = {0, 1, 0, 0, 0, 1}});
}

static const ht_filter filters[] = {
    {.name = "scratch", .source = source, .build = short_of_scratch},
    {.name = "raw", .source = source, .build = raw_short_of_scratch},
    {.name = "block", .source = source, .build = beyond_its_block},
    {.name = "planes", .source = source, .build = beyond_its_planes},
    {.name = "shift", .source = source, .build = beyond_its_map},
};

HT_PLUGIN(&filters[0], &filters[1], &filters[2], &filters[3], &filters[4]);
