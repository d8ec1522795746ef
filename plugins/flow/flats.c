/* A cell's distance is its number of steps to a way out, and breadth-first searches find it.
 *
 * The survey searches each block from its own ways out, and notes the distances on its rim and a
 * bitmap of its flat cells. The solution offers those distances to neighbouring blocks. Where an
 * offer is shorter, it searches the bitmap from there, which costs only the cells of that flat: a
 * spiral that enters a block a thousand times does not cost a thousand blocks. The painting pass
 * searches from the block's ways out and from the final distances on its ring. */
#include "flats.h"

#include <stdlib.h>
#include <string.h>

#include "agenda.h"
#include "rim.h"

/* A search may start on the ring, and look one step further out. */
enum { MARGIN = 2 };
enum { PATTERNS = 1 << 9, NODATA_CODE = 255, END_OF_LIST = -1 };
#define UNREACHED INT64_MAX

typedef struct rim_cell {
    int64_t distance; /* 0 unless the cell is flat */
    int32_t cell;
    int32_t next; /* 0 unless it is in the block's list: 1 + the next index, or END_OF_LIST */
} rim_cell;

/* The bitmap follows the rim. A block with no flat cell on its rim has no note. */
typedef struct flat_note {
    int32_t improved; /* 1 + the first rim cell that a search has yet to start from, or below 1 */
    rim_cell rim[];
} flat_note;

typedef struct seed {
    int64_t distance;
    int32_t cell;
} seed;

/* What a pattern of 3 x 3 bits around a cell stands for. Searches look patterns up, because a
 * branch for each neighbour could not be predicted on a ragged flat. */
typedef struct pattern {
    int32_t offsets[HT_DIRECTIONS]; /* to the neighbours whose bits are set */
    uint8_t count;                  /* of those */
    uint8_t direction;              /* to the first of them in the order of ties */
} pattern;

/* Cells are numbered alike in all blocks, as in a full one with its margin. A row of a bitmap is a
 * whole number of bytes. */
typedef struct flats {
    const ht_grid *grid;
    const ht_notes *notes;
    int32_t row, cells, bitmap_bytes, most_seeds;
    pattern patterns[PATTERNS];
} flats;

static int32_t cell_at(const flats *self, int64_t x, int64_t y)
{
    return (int32_t)((y + MARGIN) * self->row + x + MARGIN);
}

/* ---- Bitmaps ---- */

static void set_bit(uint8_t *bitmap, uint32_t cell)
{
    bitmap[cell / 8] |= 1 << cell % 8;
}

static void clear_bit(uint8_t *bitmap, uint32_t cell)
{
    bitmap[cell / 8] &= ~(1 << cell % 8);
}

/* The pattern around a cell. With `clear`, its nine bits are then cleared. */
static inline unsigned read_pattern(uint8_t *bitmap, uint32_t row, uint32_t cell, bool clear)
{
    const uint32_t corner = cell - row - 1, shift = corner % 8;
    uint8_t *bytes = bitmap + corner / 8;
    unsigned found = 0;
#pragma GCC unroll 3
    for (int y = 0; y < 3; y++, bytes += row / 8) {
        unsigned bits = (bytes[0] | bytes[1] << 8) >> shift & 7;
        found |= bits << 3 * y;
        if (clear) {
            bytes[0] &= ~(7U << shift);
            bytes[1] &= ~(7U << shift >> 8);
        }
    }
    return found;
}

static void list_patterns(flats *self, const ht_compass *compass)
{
    for (int bits = 0; bits < PATTERNS; bits++) {
        pattern *own = &self->patterns[bits];
        for (int k = HT_DIRECTIONS - 1; k >= 0; k--)
            if (bits >> (3 * (compass->y[k] + 1) + compass->x[k] + 1) & 1) {
                own->offsets[own->count++] = compass->y[k] * self->row + compass->x[k];
                own->direction = (uint8_t)k;
            }
    }
}

/* ---- Searching ---- */

typedef struct search search;
struct search {
    const flats *flats;
    int64_t width, height;
    seed *seeds;     /* where the search starts, besides the cells that are queued at distance 1 */
    int32_t *queue;  /* all the cells reached, nearest first */
    uint8_t *open;   /* a bit for each flat cell that has not been reached */
    uint8_t *nearer; /* for painting: a bit for each cell that has its direction */
    uint8_t *states;
    int32_t seed_count, reached;
    /* Called with each part of the queue that lies at one distance. */
    void (*on_front)(const search *search, int32_t start, int32_t end, int64_t distance);
    void *user;
};

/* A seed may be queued twice, and a whole pattern is written past the last cell. */
static int64_t queue_size(const flats *self)
{
    return (int64_t)self->cells + self->most_seeds + HT_DIRECTIONS;
}

static int64_t search_bytes(const flats *self)
{
    return self->most_seeds * (int64_t)sizeof(seed) + queue_size(self) * (int64_t)sizeof(int32_t) +
           2 * (int64_t)self->bitmap_bytes + self->cells;
}

static search new_search(const flats *self, void *memory, int64_t width, int64_t height)
{
    search own = {self, width, height, .seeds = memory};
    own.queue = (int32_t *)(own.seeds + self->most_seeds);
    own.open = (uint8_t *)(own.queue + queue_size(self));
    own.nearer = own.open + self->bitmap_bytes;
    own.states = own.nearer + self->bitmap_bytes;
    return own;
}

static int compare_seeds(const void *one, const void *other)
{
    int64_t a = ((const seed *)one)->distance, b = ((const seed *)other)->distance;
    return (a > b) - (a < b);
}

/* Whether a cell of the queue lies on the rim. This stores its position in the block. */
static bool is_on_rim(const search *self, int32_t index, int *x, int *y)
{
    *x = self->queue[index] % self->flats->row - MARGIN;
    *y = self->queue[index] / self->flats->row - MARGIN;
    return *x == 0 || *y == 0 || *x == self->width - 1 || *y == self->height - 1;
}

/* Queues the open neighbours of a part of the queue. */
static void take_step(search *self, int32_t start, int32_t end)
{
    const pattern *patterns = self->flats->patterns;
    uint8_t *open = self->open;
    int32_t *queue = self->queue, *tail = queue + end;
    for (int32_t i = start, row = self->flats->row; i < end; i++) {
        const int32_t cell = queue[i];
        const pattern found = patterns[read_pattern(open, row, cell, true)];
        for (int k = 0; k < HT_DIRECTIONS; k++)
            tail[k] = cell + found.offsets[k];
        tail += found.count;
    }
    self->reached = (int32_t)(tail - queue);
}

static void run_search(search *self)
{
    qsort(self->seeds, self->seed_count, sizeof(seed), compare_seeds);
    const seed *next = self->seeds, *last = next + self->seed_count;
    int32_t start = 0;
    for (int64_t distance = 1; start < self->reached || next < last; distance++) {
        if (start == self->reached)
            distance = next->distance;
        for (; next < last && next->distance == distance; next++) {
            clear_bit(self->open, next->cell);
            self->queue[self->reached++] = next->cell;
        }
        int32_t end = self->reached;
        self->on_front(self, start, end, distance);
        take_step(self, start, end);
        start = end;
    }
}

/* A search of the block, with the cells beside its ways out in the queue. */
static search load_block(const ht_block *block)
{
    const flats *self = block->user;
    const int64_t width = block->width;
    search own = new_search(self, block->scratch, width, block->height);
    memset(own.open, 0, self->bitmap_bytes);
    for (int64_t y = 0; y < block->height; y++) {
        const uint32_t *states = (const uint32_t *)block->in[0] + y * block->row;
        for (int32_t x = 0, cell = cell_at(self, 0, y); x < width; x++, cell++) {
            uint32_t state = states[x];
            own.states[cell] = (uint8_t)state;
            if (state == HT_FLAT)
                set_bit(own.open, cell);
            else if (state > HT_FLAT)
                own.queue[own.reached++] = cell;
        }
    }
    return own;
}

/* ---- Survey ---- */

static uint8_t *bitmap_of(flat_note *note, int64_t width, int64_t height)
{
    return (uint8_t *)(note->rim + ht_rim_size(width, height));
}

static void note_distances(const search *own, int32_t start, int32_t end, int64_t distance)
{
    flat_note *note = own->user;
    for (int x, y, i = start; i < end; i++)
        if (is_on_rim(own, i, &x, &y))
            note->rim[ht_rim_index(x, y, own->width, own->height)].distance = distance;
}

static bool survey_flats(ht_block *block)
{
    const flats *self = block->user;
    const int64_t width = block->width, height = block->height;
    const uint32_t *states = block->in[0];
    bool has_flats = false;
    HT_EACH_ON_RIM(x, y, block) {
        has_flats |= states[y * block->row + x] >= HT_FLAT;
    }
    if (!has_flats)
        return true;
    const size_t bitmap_bytes = self->bitmap_bytes;
    flat_note *note =
        block->note(block, (int64_t)(sizeof *note + ht_rim_size(width, height) * sizeof(rim_cell) +
                                     bitmap_bytes));
    if (!note)
        return false;
    HT_EACH_ON_RIM(x, y, block) {
        if (states[y * block->row + x] >= HT_FLAT)
            note->rim[ht_rim_index(x, y, width, height)] =
                (rim_cell){.distance = UNREACHED, .cell = cell_at(self, x, y)};
    }
    search own = load_block(block);
    memcpy(bitmap_of(note, width, height), own.open, bitmap_bytes);
    own.on_front = note_distances;
    own.user = note;
    run_search(&own);
    return true;
}

/* ---- Solve ---- */

typedef struct solver {
    ht_agenda agenda; /* by the shortest distance that a block has been offered */
    ht_visit visit;
} solver;

/* Tells the neighbours on the ring that a cell of the rim lies at this distance. */
static void offer(solver *self, int x, int y, int64_t distance)
{
    ht_visit *visit = &self->visit;
    for (int to_y = y - 1; to_y <= y + 1; to_y++)
        for (int to_x = x - 1; to_x <= x + 1; to_x++) {
            if (to_x >= 0 && to_x < visit->width && to_y >= 0 && to_y < visit->height)
                continue;
            const ht_rim_place place = ht_visit_find(visit, to_x, to_y);
            flat_note *note = place.note;
            if (!note || note->rim[place.index].distance <= distance + 1)
                continue;
            rim_cell *to = &note->rim[place.index];
            to->distance = distance + 1;
            if (!to->next) {
                to->next = note->improved > 0 ? note->improved : END_OF_LIST;
                note->improved = place.index + 1;
            }
            ht_agenda_add(&self->agenda, place.block, to->distance);
        }
}

static void improve_rim(const search *own, int32_t start, int32_t end, int64_t distance)
{
    solver *self = own->user;
    for (int x, y, i = start; i < end; i++) {
        if (!is_on_rim(own, i, &x, &y))
            continue;
        const ht_rim_place place = ht_visit_find(&self->visit, x, y);
        rim_cell *cell = &((flat_note *)place.note)->rim[place.index];
        if (distance <= cell->distance) {
            cell->distance = distance;
            offer(self, x, y, distance);
        }
    }
}

static void offer_whole_rim(solver *self)
{
    ht_visit *visit = &self->visit;
    const flat_note *note = ht_visit_note(visit);
    if (!note)
        return;
    HT_EACH_ON_RIM(x, y, visit) {
        int64_t distance = note->rim[ht_rim_index(x, y, visit->width, visit->height)].distance;
        if (distance && distance != UNREACHED)
            offer(self, x, y, distance);
    }
}

/* Searches the bitmap in the note itself, and then opens the cells again. */
static void search_from_offers(solver *self, search own)
{
    flat_note *note = ht_visit_note(&self->visit);
    while (note->improved > 0) {
        rim_cell *from = &note->rim[note->improved - 1];
        own.seeds[own.seed_count++] = (seed){from->distance, from->cell};
        note->improved = from->next;
        from->next = 0;
    }
    own.open = bitmap_of(note, own.width, own.height);
    own.on_front = improve_rim;
    own.user = self;
    run_search(&own);
    for (int32_t i = 0; i < own.reached; i++)
        set_bit(own.open, own.queue[i]);
}

static bool solve(ht_step *step, const flats *all)
{
    solver self;
    void *memory = step->allocate(step, search_bytes(all), 1);
    if (!memory || !ht_agenda_init(&self.agenda, step, all->grid))
        return false;
    for (int64_t block = 0; block < all->grid->blocks; block++) {
        self.visit = ht_visit_block(all->grid, all->notes, block);
        offer_whole_rim(&self);
    }
    for (int64_t block; (block = ht_agenda_take(&self.agenda)) >= 0;) {
        self.visit = ht_visit_block(all->grid, all->notes, block);
        search_from_offers(&self, new_search(all, memory, self.visit.width, self.visit.height));
    }
    return true;
}

/* ---- Paint ---- */

/* Flat cells that touch differ in distance by at most 1, so any nearer neighbour will do. */
static void point_to_nearer(const search *own, int32_t start, int32_t end, int64_t distance)
{
    const flats *self = own->flats;
    for (int32_t i = start; i < end && distance > 1; i++)
        own->states[own->queue[i]] =
            self->patterns[read_pattern(own->nearer, self->row, own->queue[i], false)].direction;
    for (int32_t i = start; i < end; i++)
        set_bit(own->nearer, own->queue[i]);
}

static bool paint_codes(ht_block *block)
{
    const flats *self = block->user;
    search own = load_block(block);
    ht_visit visit = ht_visit_block(block->grid, self->notes, block->index);
    HT_EACH_ON_RING(x, y, block) {
        const ht_rim_place place = ht_visit_find(&visit, x, y);
        const flat_note *note = place.note;
        int64_t distance = note ? note->rim[place.index].distance : 0;
        if (distance && distance != UNREACHED)
            own.seeds[own.seed_count++] = (seed){distance, cell_at(self, x, y)};
    }
    memset(own.nearer, 0, self->bitmap_bytes);
    own.on_front = point_to_nearer;
    run_search(&own);
    uint8_t codes[HT_STATES] = {[HT_NO_HEIGHT] = NODATA_CODE};
    memcpy(codes, ht_direction_codes, HT_DIRECTIONS);
    memcpy(codes + HT_BESIDE_WAY_OUT, ht_direction_codes, HT_DIRECTIONS);
    for (int64_t y = 0; y < own.height; y++) {
        const uint8_t *states = own.states + cell_at(self, 0, y);
        uint8_t *out = (uint8_t *)block->out + y * block->out_row;
        for (int64_t x = 0, width = own.width; x < width; x++)
            out[x] = codes[states[x]];
    }
    return true;
}

ht_image *ht_drain_flats(ht_step *step, const ht_grid *grid, const ht_image *states)
{
    flats *self = step->keep(step, 1, sizeof *self);
    if (!self)
        return NULL;
    const int64_t width = grid->block[0], height = grid->block[1];
    const ht_compass compass = ht_compass_of(grid->image);
    self->grid = grid;
    self->row = ((int32_t)width + 2 * MARGIN + 7) / 8 * 8;
    self->cells = self->row * ((int32_t)height + 2 * MARGIN);
    self->bitmap_bytes = self->cells / 8 + 1;
    self->most_seeds = (int32_t)ht_rim_size(width + 2, height + 2);
    list_patterns(self, &compass);
    ht_host_pass pass = {.name = "flats",
                         .grid = grid,
                         .inputs = {{states, HT_AS_LABELS}},
                         .scratch = search_bytes(self) / (width * height) + 1,
                         .run = survey_flats,
                         .user = self};
    self->notes = step->survey(step, &pass);
    if (!self->notes || (!grid->checking && !solve(step, self)))
        return NULL;
    pass.run = paint_codes;
    pass.stores = HT_UINT8;
    pass.has_marker = true;
    pass.marker = NODATA_CODE;
    return ht_flow_paint(step, pass);
}
