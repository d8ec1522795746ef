/* Writes a block's forest into its note, with heights and positions in place of keys and cells. */
#include "edges.h"
#include "note.h"

static void write_links(const ht_basins *basins, const ht_outline *outline)
{
    for (int64_t i = 0; i < outline->link_count; i++) {
        const int32_t *words = basins->spare[i].words, place = words[HT_PLACE];
        ht_link *link = &outline->links[i];
        link->high = ht_height_of(basins, words[HT_HIGH]);
        if (ht_flood_gives_labels(basins->flood)) {
            link->low = ht_height_of(basins, words[HT_LOW]);
            link->place = place < 0
                              ? INT64_MIN + ht_position_of(basins, place + HT_MOST_CELLS)
                              : ht_position_of(basins, place / HT_DIRECTIONS) * HT_DIRECTIONS +
                                    place % HT_DIRECTIONS;
        }
        ht_edge_ends(basins, place, link->ends);
        for (int end = 0; end < 2; end++)
            link->ends[end] = ht_forest_owner(&basins->forest, link->ends[end]);
    }
}

static void write_basins(const ht_basins *basins, const ht_flood_note *note)
{
    for (int32_t basin = 0; basin < basins->count; basin++) {
        const ht_tree *root = ht_forest_root(&basins->forest, basin);
        const ht_end owner = root->owner == HT_NO_OWNER ? HT_PLAIN_OUTLET : root->owner;
        if (ht_flood_gives_labels(basins->flood))
            note->basins[basin].owner = owner;
        else
            note->basins[basin] =
                (ht_basin_fate){.key = (int32_t)root->edge, .terminal = (int32_t)owner};
        if (owner >= 0 && ht_is_terminal(basins, basin))
            note->outline.positions[owner] = ht_position_of(basins, (int32_t)basins->origin[basin]);
    }
}

/* Keeps only the edges to the outlets of the block's own pixels, in raster order. */
static int64_t select_peaks(const ht_basins *basins, int64_t edge_count)
{
    const ht_block *block = basins->block;
    int64_t count = 0;
    for (int64_t i = 0; i < edge_count; i++) {
        if (basins->records[i].words[HT_PLACE] >= 0)
            continue;
        int32_t at[3];
        ht_locate_cell(basins, basins->records[i].words[HT_PLACE] + HT_MOST_CELLS, at);
        if (at[0] < block->width && at[1] < block->height && at[2] < block->depth)
            basins->records[count++] = basins->records[i];
    }
    ht_sort_records(basins->records, basins->records + count, count, HT_PLACE, HT_PLACE);
    return count;
}

bool ht_flood_survey(ht_block *block)
{
    const ht_basins basins = ht_find_basins(block, false);
    for (int32_t seed = HT_FIRST_SEED; seed < basins.first_minimum; seed++)
        if (basins.origin[seed] == HT_INVALID_LABEL && basins.flood->may_be_invalid)
            return block->fail(block, "a seed has the label %u, which marks invalid samples",
                               HT_INVALID_LABEL);
    const ht_spanning found = ht_span_basins(&basins);
    const int64_t terminals = found.terminal_count, links = found.undecided_count;
    const int64_t peaks =
        basins.flood->outlets == HT_AT_PEAKS ? select_peaks(&basins, found.edge_count) : 0;
    ht_flood_note *note = block->note(
        block, (int64_t)(sizeof *note + terminals * (sizeof(int64_t) + sizeof(ht_fate)) +
                         links * sizeof(ht_link) + basins.count * sizeof(ht_basin_fate) +
                         peaks * sizeof(ht_peak)));
    if (!note)
        return false;
    *note = (ht_flood_note){.outline = {terminals, links, .positions = (int64_t *)(note + 1)},
                            .basin_count = basins.count,
                            .peak_count = peaks};
    note->outline.links = (ht_link *)(note->outline.positions + terminals);
    note->outline.fates = (ht_fate *)(note->outline.links + links);
    note->basins = (ht_basin_fate *)(note->outline.fates + terminals);
    note->peaks = (ht_peak *)(note->basins + basins.count);
    write_links(&basins, &note->outline);
    write_basins(&basins, note);
    for (int64_t i = 0; i < peaks; i++) {
        const int32_t cell = basins.records[i].words[HT_PLACE] + HT_MOST_CELLS;
        note->peaks[i] = (ht_peak){ht_position_of(&basins, cell), .basin = basins.basin[cell]};
    }
    return true;
}
