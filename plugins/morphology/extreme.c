/* A square is a line along each axis, and a long line is a few taps on a shorter one. A disk is
 * its columns, each a few taps on one of a few lines.
 *
 * The passes see to invalid samples themselves. Under HT_SKIP all axes would have to be one chain
 * of partial passes, computed out to the corners of the image's border and never cut by a spill. */
#include "extreme.h"

#include <stdlib.h>

#define MAX_SLIDING_RADIUS 24
/* Longer windows cover a block's rows and the widest vector, which lets them share a program. */
#define MAX_SHORT_RADIUS 7
#define MAX_LINE_TAPS 9
/* A disk up to this size is quickest read sample by sample. */
#define MAX_PLAIN_DISK 3

static const char source[] = {
#include "kernels/morphology/extreme.cl.inc"
};

typedef struct search {
    ht_step *step;
    bool greatest;
} search;

/* An image whose samples are the extremes of lines of this radius. */
typedef struct line {
    const ht_image *image;
    int radius;
} line;

typedef struct taps {
    int32_t (*offsets)[HT_AXIS_COUNT];
    int count;
} taps;

static int least(int64_t a, int64_t b)
{
    return (int)(a < b ? a : b);
}

static const ht_image *add_pass(const search *self, ht_pass pass)
{
    pass.source = source;
    pass.policy = HT_OWN;
    pass.flags |= HT_LANES | HT_SELECTS;
    pass.defines[pass.defines[0].name != NULL] = (ht_named){"GREATEST", self->greatest};
    return self->step->pass(self->step, &pass);
}

static const ht_image *slide(const search *self, const ht_image *input, int along, int radius,
                             unsigned flags)
{
    ht_size block = along == HT_ALONG_X ? (ht_size){8, 1} : (ht_size){1, 16};
    return add_pass(
        self,
        (ht_pass){.name = along == HT_ALONG_X ? "across" : "down",
                  .flags = flags,
                  .inputs = {input},
                  .halo = {along == HT_ALONG_X ? radius : 0, along == HT_ALONG_Y ? radius : 0},
                  .cpu_block = block,
                  .gpu_block = along == HT_ALONG_X ? (ht_size){4, 1} : (ht_size){1, 8},
                  .defines = {{"SHORT_RADIUS", radius <= MAX_SHORT_RADIUS ? radius : 0}},
                  .constants = {{"radius", radius}}});
}

/* Adds the fewest taps on lines of radius `from` that cover a line of radius `to`, at column x. */
static void cover(taps *list, int along, int from, int to, int x)
{
    int side = 2 * from + 1, spare = to - from, gaps = (2 * spare + side - 1) / side;
    for (int i = 0; i <= gaps; i++) {
        int32_t *offset = list->offsets[list->count++];
        offset[HT_ALONG_X] = x;
        offset[along] += least((int64_t)i * side - spare, spare);
    }
}

static const ht_image *read_taps(const search *self, const ht_image *input, taps list,
                                 unsigned flags)
{
    int halo[HT_AXIS_COUNT] = {0};
    for (int i = 0; i < list.count; i++)
        for (int along = HT_ALONG_X; along <= HT_ALONG_T; along++)
            if (abs(list.offsets[i][along]) > halo[along])
                halo[along] = abs(list.offsets[i][along]);
    return add_pass(self,
                    (ht_pass){.name = "taps",
                              .flags = flags,
                              .inputs = {input},
                              .halo = {halo[HT_ALONG_X], halo[HT_ALONG_Y], halo[HT_ALONG_Z]},
                              .halo_t = halo[HT_ALONG_T],
                              .cpu_block = {8, 1},
                              .defines = {{"TAPS", list.count}},
                              .tables = {{"offsets", HT_INT32, 4L * list.count, list.offsets}}});
}

/* `flags` are for the last pass. */
static line lengthen(const search *self, line from, int along, int radius, unsigned flags)
{
    while (from.radius < radius) {
        bool slides = !from.radius && along < HT_ALONG_Z;
        int next =
            least(radius, slides ? MAX_SLIDING_RADIUS : (2 * from.radius + 1) * MAX_LINE_TAPS / 2);
        unsigned own_flags = next == radius ? flags : HT_PARTIAL;
        if (slides) {
            from.image = slide(self, from.image, along, next, own_flags);
        } else {
            int32_t offsets[MAX_LINE_TAPS][HT_AXIS_COUNT] = {0};
            taps list = {offsets, 0};
            cover(&list, along, from.radius, next, 0);
            from.image = read_taps(self, from.image, list, own_flags);
        }
        from.radius = next;
    }
    return from;
}

/* A line longer than the image meets nothing new, under any border rule. */
static const ht_image *along_axis(const search *self, const ht_image *input, int along, int radius,
                                  int64_t size)
{
    return lengthen(self, (line){input, 0}, along, least(radius, size), 0).image;
}

/* Works inwards from the sides, where columns are shortest. Each line serves the columns that are
 * up to twice as long. */
static const ht_image *over_disk(const search *self, const ht_image *input, ht_window disk)
{
    const ht_image *result = NULL;
    line column = {input, 0};
    for (int x = disk.radii[HT_ALONG_X]; x >= 0;) {
        int shortest = ht_window_reach(disk, HT_ALONG_Y, x);
        int longest =
            disk.radii[HT_ALONG_Y] <= MAX_PLAIN_DISK ? disk.radii[HT_ALONG_Y] : 2 * shortest;
        int64_t most_taps = (2L * x + 1) * (2 * MAX_PLAIN_DISK + 1);
        taps list = {self->step->allocate(self->step, most_taps, sizeof *list.offsets), 0};
        if (!list.offsets)
            return NULL;
        for (; x >= 0 && ht_window_reach(disk, HT_ALONG_Y, x) <= longest; x--) {
            cover(&list, HT_ALONG_Y, shortest, ht_window_reach(disk, HT_ALONG_Y, x), x);
            if (x)
                cover(&list, HT_ALONG_Y, shortest, ht_window_reach(disk, HT_ALONG_Y, x), -x);
        }
        column = lengthen(self, column, HT_ALONG_Y, shortest, HT_PARTIAL);
        const ht_image *part = read_taps(self, column.image, list, 0);
        result =
            result ? add_pass(self, (ht_pass){.name = "either", .inputs = {part, result}}) : part;
    }
    return result;
}

const ht_image *ht_extreme(ht_step *step, const ht_image *input, ht_window window, bool greatest)
{
    if (!input || ht_window_samples(window) == 1)
        return input;
    if (window.disk && (window.radii[HT_ALONG_X] > HT_MAX_RANK_RADIUS ||
                        window.radii[HT_ALONG_Y] > HT_MAX_RANK_RADIUS))
        return step->refuse(
            step, "radius",
            "the limit for a disk is a radius of %d; lower it, or use shape = square",
            HT_MAX_RANK_RADIUS);
    const search self = {step, greatest};
    const ht_image *result = input;
    for (int along = HT_ALONG_T; along >= (window.disk ? HT_ALONG_Z : HT_ALONG_X); along--)
        result = along_axis(&self, result, along, window.radii[along], ht_size_along(input, along));
    if (window.disk)
        result = over_disk(&self, result, window);
    return add_pass(&self, (ht_pass){.name = "finish",
                                     .inputs = {result, input->may_be_invalid ? input : NULL}});
}
