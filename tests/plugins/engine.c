/* Small filters, written as a third party would, that each lean on one thing the engine does. */
#include <halotile/plugin.h>

static const char source[] =
    "#line 1 \"engine.cl\"\n"
    "static __attribute__((always_inline)) real twice(real v) { return v + v; }\n"

    "//! [pass skew]\n"
    "return in(-RX, 0) + twice(in(0, RY)) + 4 * in_any(0, RX, -RY, RZ, band) - in(0, 0);\n"

    "//! [pass box]\n"
    "real sum = 0;\n"
    "for (int dy = -1; dy <= 1; dy++)\n"
    "    for (int dx = -1; dx <= 1; dx++) sum += in(dx, dy);\n"
    "return sum / 9;\n"

    "//! [pass least]\n"
    "return lesser(lesser(in(-1, 0), in(1, 0)), lesser(in(0, 0), in(0, 1)));\n"

    "//! [pass sign]\n"
    "if (in(0, 0) > 100) return 1;\n"
    "return 0;\n"

    "//! [pass position]\n"
    "return to_real(xs) + 100 * y + 10000 * z + 100000 * t + 1000000 * band;\n"

    "//! [pass vendor]\n"
    "return MARK;\n"

    /* Turns each block upside down, by way of its scratch memory. */
    "//! [pass staged]\n"
    "global scalar *rows = (global scalar *)scratch;\n"
    "for (int i = 0; i < BLOCK_Y; i++) rows[i] = in(0, i);\n"
    "for (int i = 0; i < BLOCK_Y; i++) put(0, i, rows[BLOCK_Y - 1 - i]);\n"

    "//! [pass grouped]\n"
    "local scalar cells[BLOCK_Y + 2][BLOCK_X];\n"
    "for (int j = get_local_id(1); j < BLOCK_Y + 2; j += GROUP_Y)\n"
    "    for (int i = get_local_id(0); i < BLOCK_X; i += GROUP_X) cells[j][i] = in(i, j - 1);\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "for (int j = get_local_id(1); j < BLOCK_Y; j += GROUP_Y)\n"
    "    for (int i = get_local_id(0); i < BLOCK_X; i += GROUP_X)\n"
    "        put(i, j, cells[j][i] - cells[j + 2][i]);\n"

    "//! [pass broken]\n"
    "return no_such_name;\n";

enum { SKEW, BOX, LEAST, SIGN, POSITION, VENDOR, STAGED, GROUPED, BROKEN, NAMELESS, UNFINISHED };

static const ht_image *build(ht_step *step)
{
    int x = (int)step->arg(step, "x")->number, y = (int)step->arg(step, "y")->number;
    int z = (int)step->arg(step, "z")->number;
    const ht_pass passes[] = {
        [SKEW] = {"skew", .flags = HT_LANES, .halo = {x, y, z},
                  .defines = {{"RX", x}, {"RY", y}, {"RZ", z}}},
        [BOX] = {"box", .policy = HT_AVERAGE, .halo = {1, 1, 0}},
        [LEAST] = {"least", .policy = HT_SKIP, .flags = HT_LANES | HT_SELECTS, .halo = {1, 1, 0}},
        [SIGN] = {"sign", .flags = HT_KEEP_ALPHA},
        [POSITION] = {"position", .flags = HT_LANES},
        [VENDOR] = {.name = "vendor"},
        [STAGED] = {"staged", .policy = HT_OWN, .flags = HT_ALIGNED, .halo = {0, 4, 0},
                    .cpu_block = {1, 5}, .gpu_block = {1, 5},
                    .scratch = (int64_t)step->arg(step, "scratch")->number},
        [GROUPED] = {"grouped", .kind = HT_RAW, .halo = {0, 1, 0}, .group = {16, 8}},
        [BROKEN] = {.name = "broken"},
        [NAMELESS] = {.name = "absent"},
        [UNFINISHED] = {"box", .policy = HT_AVERAGE, .flags = HT_PARTIAL},
    };
    return step->pass(step, &passes[(int)step->arg(step, "do")->number]);
}

static const ht_param params[] = {
    {"do", HT_CHOICE, .help = "which pass",
     .choices = "skew, box, least, sign, position, vendor, staged, grouped, broken, nameless, "
                "unfinished"},
    {"x", HT_INTEGER, "2", .max = 10000, .help = "skew's halo, in pixels"},
    {"y", HT_INTEGER, "3", .max = 10000, .help = "skew's halo, in pixels"},
    {"z", HT_INTEGER, "0", .max = 10000, .help = "skew's halo, in planes"},
    {"scratch", HT_INTEGER, "0", .max = 100000, .help = "bytes for each pixel"},
    {0},
};

static const ht_define defines[] = {
    {NULL, NULL, "MARK", "1"},
    {NULL, "cpu", "MARK", "2"},
    {NULL, "gpu", "MARK", "3"},
    {"pocl", NULL, "MARK", "4"},
    {"nvidia", NULL, "MARK", "5"},
    {"pocl", "gpu", "MARK", "6"},
    {0},
};

static const ht_filter engine = {.name = "engine",
                                 .summary = "Exercises the engine",
                                 .params = params,
                                 .source = source,
                                 .scratch = 8,
                                 .defines = defines,
                                 .build = build};

HT_PLUGIN(&engine);
