/* Runs the three moves of a flood, and paints a block from the fates of its basins. */
#include "flood.h"

#include <math.h>

#include "basins.h"
#include "note.h"

/* A block of this size stays in the processor's cache. Through z, a narrow block has less rim. */
enum { BLOCK_SIDE = 512, DEEP_BLOCK_WIDTH = 64 };

/* ---- Painting ---- */

static double level_of(const ht_basins *basins, const ht_flood_note *note, int32_t basin)
{
    const ht_basin_fate fate = note->basins[basin];
    const double own = fate.key == HT_DRAIN_KEY ? -INFINITY : ht_height_of(basins, fate.key);
    const double owners = fate.terminal < 0 ? -INFINITY : note->outline.fates[fate.terminal].level;
    return own > owners ? own : owners;
}

/* Adding 0 turns -0 into 0, since which of the two a level has depends on the grid. */
#define PAINT_LEVELS(name, T)                                                                      \
    static void name(const ht_basins *basins, const int32_t *basin, int64_t from, int64_t to)      \
    {                                                                                              \
        const ht_block *block = basins->block;                                                     \
        const T sign = basins->flood->upside_down ? -1 : 1;                                        \
        for (int64_t x = 0; x < block->width; x++) {                                               \
            const T height = sign * ((const T *)block->in[0])[from + x];                           \
            const T level = (T)basins->answers[basin[x]];                                          \
            const T higher = height > level ? height : level;                                      \
            ((T *)block->out)[to + x] = isnan(height) ? height : sign * higher + 0;                \
        }                                                                                          \
    }

PAINT_LEVELS(paint_floats, float)
PAINT_LEVELS(paint_doubles, double)

static void paint_labels(const ht_basins *basins, const int32_t *basin, int64_t from, int64_t to)
{
    const ht_block *block = basins->block;
    const ht_flood *flood = basins->flood;
    uint32_t *out = (uint32_t *)block->out + to;
    for (int64_t x = 0; x < block->width; x++)
        out[x] = (uint32_t)basins->answers[basin[x]];
    for (int64_t x = 0; flood->may_be_invalid && x < block->width; x++)
        if ((flood->wide ? isnan(((const double *)block->in[0])[from + x])
                         : isnan(((const float *)block->in[0])[from + x])) ||
            (flood->has_mask && ((const uint8_t *)block->in[2])[from + x] == HT_MASK_INVALID))
            out[x] = HT_INVALID_LABEL;
}

static bool paint(ht_block *block)
{
    const ht_basins basins = ht_find_basins(block, true);
    const ht_flood *flood = basins.flood;
    const ht_flood_note *note = flood->notes->of(flood->notes, block->index, NULL);
    if (note->basin_count != basins.count)
        return block->fail(block, "its input changed while it was read");
    const bool labels = ht_flood_gives_labels(flood);
    for (int32_t basin = 0; basin < basins.count; basin++)
        basins.answers[basin] =
            labels ? (double)ht_basin_label(note, basin) : level_of(&basins, note, basin);
    if (!labels)
        basins.answers[HT_WALLS] = NAN;
    for (int64_t z = 0; z < block->depth; z++)
        for (int64_t y = 0; y < block->height; y++) {
            const int32_t *basin = basins.basin + basins.first + z * basins.plane + y * basins.row;
            const int64_t from = z * block->plane + y * block->row;
            const int64_t to = z * block->out_plane + y * block->out_row;
            if (labels)
                paint_labels(&basins, basin, from, to);
            else if (flood->wide)
                paint_doubles(&basins, basin, from, to);
            else
                paint_floats(&basins, basin, from, to);
        }
    return true;
}

/* ---- The passes ---- */

static bool needs_double(const ht_image *image)
{
    return (image->holds >= HT_UINT32 && image->holds <= HT_INT64) || image->holds == HT_FLOAT64;
}

static const ht_grid *make_grid(ht_step *step, const ht_flood *flood)
{
    const int64_t pixels = (int64_t)BLOCK_SIDE * BLOCK_SIDE;
    const bool deep = !flood->per_plane && flood->like->depth > 1;
    const int64_t images = 3 * (int64_t)(flood->wide ? sizeof(double) : sizeof(float));
    const ht_grid *grid = step->grid(
        step, &(ht_grid_request){.image = flood->like,
                                 .per_plane = flood->per_plane,
                                 .bytes_per_pixel =
                                     ht_basins_bytes(flood, pixels, false) / pixels + images,
                                 .pixels = deep ? 2 * pixels : pixels,
                                 .width = deep ? DEEP_BLOCK_WIDTH : BLOCK_SIDE});
    if (!grid || ht_most_cells(grid) < HT_MOST_CELLS)
        return grid;
    step->refuse(step, NULL, "the tiles are too large for it; lower the `tile_width` option");
    return NULL;
}

static ht_host_pass pass_for(const ht_grid *grid, ht_flood *flood, bool painting)
{
    const ht_reading heights = flood->wide ? HT_AS_DOUBLE : HT_AS_FLOAT;
    const int deep = grid->size[2] > 1;
    const int64_t padded =
        (grid->block[0] + 2) * (grid->block[1] + 2) * (grid->block[2] + (deep ? 2 : 0));
    return (ht_host_pass){
        .grid = grid,
        .inputs = {{flood->relief, heights},
                   {flood->second, flood->outlets == HT_AT_SEEDS ? HT_AS_LABELS : heights},
                   {flood->mask, HT_AS_MASK}},
        .halo = {1, 1, deep},
        .scratch = ht_basins_bytes(flood, ht_most_cells(grid), painting) / padded + 1,
        .run = painting ? paint : ht_flood_survey,
        .user = flood};
}

ht_image *ht_flood_image(ht_step *step, const ht_flood *request)
{
    ht_flood *flood = step->keep(step, 1, sizeof *flood);
    if (!flood)
        return NULL;
    *flood = *request;
    flood->has_mask = flood->mask != NULL;
    flood->may_be_invalid =
        flood->relief->may_be_invalid || (flood->mask && flood->mask->may_be_invalid);
    flood->wide = flood->outlets != HT_AT_PEAKS &&
                  (needs_double(flood->relief) ||
                   (flood->outlets == HT_AT_MARKER && needs_double(flood->second)));
    const ht_grid *grid = make_grid(step, flood);
    if (!grid)
        return NULL;
    ht_host_pass pass = pass_for(grid, flood, false);
    flood->notes = step->survey(step, &pass);
    if (!flood->notes)
        return NULL;
    if (!grid->checking &&
        (!ht_flood_solve(step, grid, flood->notes) ||
         (flood->outlets == HT_AT_PEAKS && !ht_number_peaks(step, grid, flood->notes))))
        return NULL;
    pass = pass_for(grid, flood, true);
    pass.flags = flood->flags;
    pass.stores = flood->wide ? HT_FLOAT64 : HT_FLOAT32;
    if (ht_flood_gives_labels(flood)) {
        pass.stores = pass.type = HT_UINT32;
        pass.has_marker = flood->may_be_invalid;
        pass.marker = HT_INVALID_LABEL;
    }
    return step->paint(step, &pass);
}
