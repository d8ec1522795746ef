#include <halotile/plugin.h>

static const char source[] =
    "local real patch[BLOCK_Y + 2][BLOCK_X + 2 + PADDING];\n"
    "for (int row = get_local_id(1); row < BLOCK_Y + 2; row += GROUP_Y)\n"
    "    for (int column = get_local_id(0); column < BLOCK_X + 2; column += GROUP_X)\n"
    "        patch[row][column] = in(column - 1, row - 1);\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "for (int row = get_local_id(1); row < BLOCK_Y; row += GROUP_Y)\n"
    "    for (int column = get_local_id(0); column < BLOCK_X; column += GROUP_X) {\n"
    "        real low = REAL_HIGHEST, high = REAL_LOWEST;\n"
    "        for (int i = 0; i < 9; i++) {\n"
    "            low = lesser(low, patch[row + i / 3][column + i % 3]);\n"
    "            high = greater(high, patch[row + i / 3][column + i % 3]);\n"
    "        }\n"
    "        put(column, row, high - low);\n"
    "    }\n";

/* On a GPU, rows of an odd length spread a column over the banks of local memory. */
static const ht_define defines[] = {
    {.name = "PADDING", .value = "0"},
    {.vendor = "nvidia", .name = "PADDING", .value = "1"},
    {.vendor = "amd", .kind = "gpu", .name = "PADDING", .value = "1"},
    {0},
};

static const ht_image *build(ht_step *step)
{
    return step->pass(step, &(ht_pass){.kind = HT_RAW,
                                       .policy = HT_SKIP,
                                       .flags = HT_NEW_MEANING,
                                       .halo = {.x = 1, .y = 1},
                                       .group = {16, 8}});
}

static const ht_filter spread = {
    .name = "spread",
    .summary = "The largest of 3 x 3 samples less the smallest",
    .source = source,
    .defines = defines,
    .build = build,
};

HT_PLUGIN(&spread);
