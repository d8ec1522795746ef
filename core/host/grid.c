/* Blocks are as large as the filter wishes and the memory allows, and as near to cubes as suits the
 * files' tiles, since the notes grow with the blocks' rims. */
#include "host/grid.h"

#include <glib.h>

enum { USUAL_SIDE = 1024, USUAL_DEEP_SIDE = 256, LEAST_SIDE = 32 };
enum { MOST_BYTES_PER_THREAD = 32 << 20 };

static int64_t block_bytes(const ht_grid *grid, const ht_grid_request *request)
{
    return ht_product(grid->block[HT_X] * grid->block[HT_Y] * grid->block[HT_Z],
                      MAX(request->bytes_per_pixel, 1));
}

static void choose_shape(ht_grid *grid, const ht_grid_request *request)
{
    const int64_t *size = grid->size;
    int64_t *block = grid->block,
            pixels = request->pixels > 0 ? request->pixels : (int64_t)USUAL_SIDE * USUAL_SIDE;
    int64_t side = size[HT_Z] > 1 ? USUAL_DEEP_SIDE : USUAL_SIDE;
    block[HT_X] = MIN(request->width > 0 ? request->width : side, size[HT_X]);
    block[HT_X] = request->spans[HT_X] ? size[HT_X] : block[HT_X];
    int64_t rest = MAX(pixels / block[HT_X], 1);
    int64_t rows = request->spans[HT_Y] ? size[HT_Y] : MIN(side, size[HT_Y]);
    /* A stack of few planes has them all in each block, and is higher for that. */
    block[HT_Z] = MIN(size[HT_Z], MAX(rest / rows, 1));
    block[HT_Y] = MIN(MAX(rest / block[HT_Z], 1), size[HT_Y]);
    if (request->spans[HT_Y])
        block[HT_Y] = size[HT_Y];
    else if (block[HT_Y] < size[HT_Y])
        block[HT_Y] = (int64_t)1 << g_bit_nth_msf(block[HT_Y], -1);
}

/* Halves the longest side, where a plane counts as eight rows. Returns false if none may be. */
static bool shrink(int64_t block[3], const int spans[2])
{
    const int64_t least = spans[HT_X] || spans[HT_Y] ? 1 : LEAST_SIDE;
    const int64_t lengths[] = {spans[HT_X] ? 0 : block[HT_X], spans[HT_Y] ? 0 : block[HT_Y],
                               block[HT_Z] > 1 ? 8 * block[HT_Z] : 0};
    int longest = HT_Y;
    for (int axis = HT_X; axis <= HT_Z; axis++)
        longest = lengths[axis] > lengths[longest] ? axis : longest;
    if (lengths[longest] <= least)
        return false;
    block[longest] = ht_ceil_div(block[longest], 2);
    return true;
}

ht_host_grid ht_host_grid_choose(const ht_grid_request *request, int threads, int64_t memory,
                                 const int64_t tile[2])
{
    const ht_image *image = request->image;
    ht_host_grid own = {
        .public.size = {image->width, image->height, request->per_plane ? 1 : image->depth},
        .whole = ht_region_of(image)};
    ht_grid *grid = &own.public;
    choose_shape(grid, request);
    if (tile[HT_X]) {
        for (int axis = HT_X; axis <= HT_Y; axis++)
            grid->block[axis] =
                request->spans[axis] ? grid->size[axis] : MIN(tile[axis], grid->size[axis]);
        grid->block[HT_Z] = MIN(grid->block[HT_Z], ht_ceil_div(MIN(tile[HT_X], tile[HT_Y]), 8));
    }
    int64_t most = tile[HT_X] ? memory : MIN(memory / threads, MOST_BYTES_PER_THREAD);
    while (block_bytes(grid, request) > most && shrink(grid->block, request->spans))
        continue;
    grid->volumes = image->frames * image->bands * (image->depth / grid->size[HT_Z]);
    grid->blocks_in_volume = 1;
    for (int axis = HT_X; axis <= HT_Z; axis++)
        grid->blocks_in_volume *= grid->count[axis] =
            ht_ceil_div(grid->size[axis], grid->block[axis]);
    grid->blocks = grid->volumes * grid->blocks_in_volume;
    own.threads = (int)CLAMP(memory / block_bytes(grid, request), 1, threads);
    return own;
}

/* How many blocks there are along each axis of the whole image. */
static int64_t count_along(const ht_host_grid *grid, ht_axis axis, int64_t *side)
{
    *side = axis <= HT_Z ? grid->public.block[axis] : 1;
    return ht_ceil_div(grid->whole.end[axis], *side);
}

ht_region ht_host_grid_region(const ht_host_grid *grid, int64_t index)
{
    ht_region region;
    for (int axis = 0; axis < HT_AXES; axis++) {
        int64_t side, count = count_along(grid, axis, &side);
        region.start[axis] = index % count * side;
        region.end[axis] = MIN(region.start[axis] + side, grid->whole.end[axis]);
        index /= count;
    }
    return region;
}

int64_t ht_host_grid_index(const ht_host_grid *grid, const ht_region *region)
{
    int64_t index = 0;
    for (int axis = HT_AXES - 1; axis >= 0; axis--) {
        int64_t side, count = count_along(grid, axis, &side);
        index = index * count + region->start[axis] / side;
    }
    return index;
}
