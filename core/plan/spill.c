/* Chooses a spill's type and blocks. Blocks are square, so that any order of tiles reads them well.
 * A table's are single rows, because a tile reads only a few rows of it. */
#include "plan/spill.h"

#include "plan/stages/policy.h"

enum { BLOCK_SIDE = 256, TABLE_BLOCK_WIDTH = 4096, MOST_BLOCK_BYTES = 1 << 20 };

int64_t ht_spill_pixel_bytes(const ht_feed *spill)
{
    return ht_facts(spill->type)->bytes * (spill->blocking.planar ? 1 : spill->whole.end[HT_BAND]);
}

int64_t ht_spill_block_bytes(const ht_feed *spill)
{
    return spill->blocking.width * spill->blocking.height * ht_spill_pixel_bytes(spill);
}

static ht_feed lay_out(const ht_image *image, ht_type type, bool planar, ht_size block)
{
    ht_feed spill = {.step = HT_FROM_SPILL,
                     .whole = ht_region_of(image),
                     .type = type,
                     .blocking = {.width = MIN(block.x, image->width),
                                  .height = MIN(block.y, image->height),
                                  .planar = planar,
                                  .by_rows = true},
                     .valid = !image->may_be_invalid};
    ht_blocking *blocking = &spill.blocking;
    while (ht_spill_block_bytes(&spill) > MOST_BLOCK_BYTES)
        *(blocking->width > blocking->height ? &blocking->width : &blocking->height) /= 2;
    return spill;
}

ht_feed ht_spill_feed(const ht_node *node)
{
    ht_image image = node->image;
    if (node->pass.flags & HT_PARTIAL)
        image.bands = ht_partial_bands(node);
    const ht_feed *from = node->feed;
    ht_feed spill = lay_out(&image, ht_lossless_type(node), !from || from->blocking.planar,
                            (ht_size){BLOCK_SIDE, BLOCK_SIDE});
    if (from) {
        spill.has_nodata = from->has_nodata;
        spill.nodata = from->nodata;
    }
    return spill;
}

ht_feed ht_spill_table_feed(const ht_image *table, const ht_reduce *reduce)
{
    ht_feed spill = lay_out(table, table->type, true, (ht_size){TABLE_BLOCK_WIDTH, 1});
    spill.entries = reduce->entries;
    spill.cell = (ht_size){reduce->cell.x > 0 ? reduce->cell.x : (int)reduce->input->width,
                           reduce->cell.y > 0 ? reduce->cell.y : (int)reduce->input->height};
    return spill;
}

int64_t ht_spill_bytes(const ht_feed *spill, const ht_region *region)
{
    const int64_t block[] = {spill->blocking.width, spill->blocking.height};
    ht_region blocks = ht_region_intersect(region, &spill->whole);
    blocks.end[HT_BAND] = spill->whole.end[HT_BAND];
    for (int axis = HT_X; axis <= HT_Y; axis++) {
        blocks.start[axis] -= blocks.start[axis] % block[axis];
        blocks.end[axis] = ht_round_up(blocks.end[axis], block[axis]);
    }
    return MIN(ht_region_samples(&blocks), INT64_MAX / 8) * ht_facts(spill->type)->bytes;
}
