/* Cells and rim nodes are both sorted by Kahn's method: one is ready once all that drain to it are
 * done. Each has only one link, so those that never become ready are exactly the ones on cycles. */
#include "network.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "agenda.h"

/* Following pointers is quickest in a block that fits the processor's cache. */
enum { BLOCK_SIDE = 512 };
/* Two int32_t and a byte for each cell, and room for the sink and for aligning the values even in
 * the smallest block, which has nine cells. */
enum { CELL_BYTES = 14 };

bool ht_network_init(ht_step *step, ht_network *network, int value_bytes, int other_bytes,
                     ht_host_pass *pass)
{
    int64_t scratch = CELL_BYTES + value_bytes;
    network->grid = ht_flow_grid(step, BLOCK_SIDE, (int)sizeof(float) + scratch + other_bytes);
    network->compass = ht_compass_of(step->inputs[0]);
    memset(network->direction_of, -1, sizeof network->direction_of);
    for (int k = 0; k < HT_DIRECTIONS; k++)
        network->direction_of[ht_direction_codes[k]] = (int8_t)k;
    snprintf(network->name, sizeof network->name, "%s", step->input_names[0]);
    *pass = (ht_host_pass){.grid = network->grid,
                           .inputs = {{step->inputs[0], HT_AS_FLOAT}},
                           .halo = {1, 1},
                           .scratch = scratch,
                           .user = network};
    return network->grid != NULL;
}

static bool fail_on_cycle(ht_block *block, int64_t cell)
{
    const ht_network *network = block->user;
    int64_t row = block->grid->block[0] + 2;
    return block->fail(block,
                       "the directions of %s run in a cycle through x = %" PRId64 ", y = %" PRId64
                       "; make them anew with `flowdir`, after any resampling or turning",
                       network->name, block->x + cell % row - 1, block->y + cell / row - 1);
}

/* ---- Within a block ---- */

/* Fills in `below`. `waiting` starts at 1, and becomes the number of cells that drain to a valid
 * cell of the block. For other cells it stays one higher, so that they never become ready. */
static bool read_directions(ht_block *block, const ht_cells *cells, uint8_t *restrict waiting)
{
    const ht_network *network = block->user;
    const float *codes = (const float *)block->in[0] - ht_cell_at(block, 0, 0);
    int32_t offsets[HT_DIRECTIONS], *restrict below = cells->below;
    const int32_t sink = cells->sink, width = (int32_t)block->width;
    for (int k = 0; k < HT_DIRECTIONS; k++)
        offsets[k] = (int32_t)(network->compass.y[k] * block->row + network->compass.x[k]);
    for (int64_t y = 0; y < block->height; y++)
        for (int32_t x = 0, cell = ht_cell_at(block, 0, y); x < width; x++, cell++) {
            int direction;
            int32_t to = sink;
            if (ht_network_decode(network, codes[cell], &direction))
                to = isnan(codes[cell + offsets[direction]]) ? sink : cell + offsets[direction];
            else if (codes[cell] != 0 && !isnan(codes[cell]))
                return block->fail(block,
                                   "%s has the value %.9g at x = %" PRId64 ", y = %" PRId64
                                   ", but a direction is 0, 1, 2, 4, 8, 16, 32, 64 or 128; make "
                                   "directions from heights with `flowdir`",
                                   network->name, codes[cell], block->x + x, block->y + y);
            below[cell] = to;
            waiting[cell] -= !isnan(codes[cell]);
            waiting[to]++;
        }
    return true;
}

bool ht_cells_sort(ht_block *block, ht_cells *cells)
{
    const int32_t sink = (int32_t)block->plane, width = (int32_t)block->width;
    int32_t *restrict below = block->scratch, *restrict sorted = below + sink + 1;
    uint8_t *restrict waiting = (uint8_t *)(sorted + sink + 1);
    int64_t used = (int64_t)(2 * sizeof(int32_t) + 1) * (sink + 1), align = sizeof(ht_wide_sum);
    *cells = (ht_cells){(char *)block->scratch + (used + align - 1) / align * align, below, sorted,
                        .sink = sink};
    memset(waiting, 1, sink + 1);
    if (!read_directions(block, cells, waiting))
        return false;
    /* These loops have no branch that depends on the terrain, since none could be predicted. */
    int32_t count = 0, valid = 0;
    const float *codes = (const float *)block->in[0] - ht_cell_at(block, 0, 0);
    for (int64_t y = 0; y < block->height; y++)
        for (int32_t cell = ht_cell_at(block, 0, y), end = cell + width; cell < end; cell++) {
            sorted[count] = cell;
            count += !waiting[cell];
            valid += !isnan(codes[cell]);
        }
    for (int32_t i = 0; i < count; i++) {
        int32_t to = sorted[count] = below[sorted[i]];
        count += (--waiting[to] == 0) & (to != sink);
    }
    cells->count = count;
    for (int64_t y = 0; count < valid && y < block->height; y++)
        for (int32_t cell = ht_cell_at(block, 0, y), end = cell + width; cell < end; cell++)
            if (waiting[cell] && !isnan(codes[cell]))
                return fail_on_cycle(block, cell);
    return true;
}

ht_rim_nodes *ht_cells_make_note(ht_block *block, ht_cells *cells)
{
    const int64_t width = block->width, height = block->height;
    ht_rim_nodes *note = block->note(
        block, (int64_t)sizeof *note + ht_rim_size(width, height) * (int64_t)sizeof *note->nodes);
    if (!note)
        return NULL;
    /* A cell that drains to the ring is made to drain to itself. Going upstream, every cell then
     * takes over the end of the one below it. */
    int32_t *below = cells->below;
    HT_EACH_ON_RIM(x, y, block) {
        int32_t cell = ht_cell_at(block, x, y), to = below[cell];
        int64_t to_x = to % block->row - 1, to_y = to / block->row - 1;
        if (to != cells->sink && (to_x < 0 || to_x == width || to_y < 0 || to_y == height)) {
            note->nodes[ht_rim_index(x, y, width, height)].link = to + 1;
            below[cell] = cell;
        }
    }
    below[cells->sink] = cells->sink;
    for (int32_t i = cells->count - 1; i >= 0; i--)
        below[cells->sorted[i]] = below[below[cells->sorted[i]]];
    HT_EACH_ON_RIM(x, y, block) {
        int32_t cell = ht_cell_at(block, x, y), end = below[cell];
        if (end != cell && end != cells->sink)
            note->nodes[ht_rim_index(x, y, width, height)].link = end + 1;
    }
    return note;
}

/* ---- Between blocks ---- */

ht_rim_place ht_network_target(ht_visit *visit, const ht_rim_node *node)
{
    int32_t row = (int32_t)visit->grid->block[0] + 2, cell = node->link - 1;
    return ht_visit_find(visit, cell % row - 1, cell / row - 1);
}

/* Counts the links to each node. Returns the number of all links. */
static int64_t count_links(const ht_network *network)
{
    int64_t links = 0;
    for (int64_t block = 0; block < network->grid->blocks; block++) {
        ht_visit visit = ht_visit_block(network->grid, network->notes, block);
        const ht_rim_nodes *note = ht_visit_note(&visit);
        for (int64_t i = 0; i < ht_rim_size(visit.width, visit.height); i++)
            if (note->nodes[i].link) {
                ht_node_at(ht_network_target(&visit, &note->nodes[i]))->waiting++;
                links++;
            }
    }
    return links;
}

/* Lists the node if its link can be followed, and returns whether it can. */
static bool list_if_ready(ht_rim_place place)
{
    ht_rim_nodes *note = place.note;
    ht_rim_node *node = ht_node_at(place);
    if (!node->link || node->waiting)
        return false;
    node->next = note->ready;
    note->ready = place.index + 1;
    return true;
}

static void list_sources(const ht_network *network, ht_agenda *agenda)
{
    for (int64_t block = 0; block < network->grid->blocks; block++) {
        ht_visit visit = ht_visit_block(network->grid, network->notes, block);
        ht_rim_place place = {ht_visit_note(&visit), block, 0};
        for (; place.index < ht_rim_size(visit.width, visit.height); place.index++)
            list_if_ready(place);
        ht_agenda_add(agenda, block, block - network->grid->blocks);
    }
}

/* Returns the number of links that it followed. Blocks take their turns in the order in which they
 * got work, so that more work gathers for each turn. */
static int64_t follow_links(ht_network *network, ht_agenda *agenda, ht_follow_function *follow)
{
    int64_t followed = 0;
    for (int64_t block; (block = ht_agenda_take(agenda)) >= 0;) {
        ht_visit visit = ht_visit_block(network->grid, network->notes, block);
        for (ht_rim_nodes *note = ht_visit_note(&visit); note->ready; followed++) {
            const ht_rim_place from = {note, block, note->ready - 1};
            const ht_rim_place to = ht_network_target(&visit, ht_node_at(from));
            note->ready = ht_node_at(from)->next;
            follow(network, from, to);
            ht_node_at(to)->waiting--;
            if (list_if_ready(to) && to.block != block)
                ht_agenda_add(agenda, to.block, followed);
        }
    }
    return followed;
}

/* A survey, so that a cycle fails the job in the same way whether or not it crosses a rim. */
static bool find_cycle(ht_block *block)
{
    const ht_network *network = block->user;
    const ht_rim_nodes *note = network->notes->of(network->notes, block->index, NULL);
    for (int64_t i = 0; i < ht_rim_size(block->width, block->height); i++)
        if (note->nodes[i].waiting)
            return fail_on_cycle(block, note->nodes[i].link - 1);
    return true;
}

bool ht_network_solve(ht_step *step, ht_network *network, const ht_host_pass *survey,
                      ht_follow_function *follow)
{
    network->notes = step->survey(step, survey);
    if (!network->notes || network->grid->checking)
        return network->notes != NULL;
    ht_agenda agenda;
    if (!ht_agenda_init(&agenda, step, network->grid))
        return false;
    int64_t links = count_links(network);
    list_sources(network, &agenda);
    if (follow_links(network, &agenda, follow) == links)
        return true;
    step->survey(step, &(ht_host_pass){.grid = network->grid, .run = find_cycle, .user = network});
    return false;
}
