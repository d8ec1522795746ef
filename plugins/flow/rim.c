#include "rim.h"

/* The length along an axis of the block that starts there. */
static int64_t side_from(const ht_grid *grid, int axis, int64_t start)
{
    int64_t left = grid->size[axis] - start;
    return left < grid->block[axis] ? left : grid->block[axis];
}

ht_visit ht_visit_block(const ht_grid *grid, const ht_notes *notes, int64_t block)
{
    int64_t x = block % grid->count[0] * grid->block[0];
    int64_t y = block / grid->count[0] % grid->count[1] * grid->block[1];
    return (ht_visit){
        grid, notes, block, x, y, .width = side_from(grid, 0, x), .height = side_from(grid, 1, y)};
}

void *ht_visit_note(ht_visit *visit)
{
    return ht_visit_find(visit, 0, 0).note;
}

ht_rim_place ht_visit_find(ht_visit *visit, int64_t x, int64_t y)
{
    const ht_grid *grid = visit->grid;
    if (visit->x + x < 0 || visit->x + x >= grid->size[0] || visit->y + y < 0 ||
        visit->y + y >= grid->size[1])
        return (ht_rim_place){0};
    int across = (x >= visit->width) - (x < 0), down = (y >= visit->height) - (y < 0);
    int64_t block = visit->block + down * grid->count[0] + across;
    if (!visit->asked[down + 1][across + 1]) {
        visit->asked[down + 1][across + 1] = true;
        visit->nearby[down + 1][across + 1] = visit->notes->of(visit->notes, block, NULL);
    }
    int64_t left = across * grid->block[0], top = down * grid->block[1];
    return (ht_rim_place){visit->nearby[down + 1][across + 1], block,
                          ht_rim_index(x - left, y - top, side_from(grid, 0, visit->x + left),
                                       side_from(grid, 1, visit->y + top))};
}
