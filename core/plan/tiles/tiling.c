/* Tries many combinations of tile size, workers and panel width, and estimates the time and the
 * memory of each. Only the ratios between the costs below matter. */
#include "plan/tiles/tiling.h"

#include <math.h>

#include "base/type.h"
#include "plan/stages/tables.h"
#include "plan/tiles/traffic.h"

/* The unit of cost is a simple pass over one sample on one core: about a third of a nanosecond. */
#define GPU_SPEEDUP 30.0
#define TILE_COST 2e5
#define LAUNCH_COST 1e5      /* a driver takes one at a time, whatever the number of workers */
#define ROW_COST 32.0        /* samples' worth, for starting a row */
#define ARRAY_ROW_COST 600.0 /* for copying a row of an array, before prefetching has caught up */
#define RUN_COST 40.0        /* of a sample in a run of planes, which is made one lane at a time */
#define NEW_MEMORY_COST 0.7  /* for each byte */
#define TRANSFORM_BUILD_COST 3e7
#define DEVICE_MEMORY_COST 0.01 /* for each byte */
#define PINNING_COST 1.7        /* for each byte; a driver does this too for one worker at a time */
#define DELIVERY_COST 3.0       /* for each byte, mostly the file system's */
#define PAST_CACHE_COST 0.2     /* of all work, for each doubling past the profile's tile_bytes */
/* The reads that one launch may make on a GPU, which keeps it far below a display's watchdog. */
#define MAX_LAUNCH_READS 2e10
/* Panels keep the cache to this much for each worker if that costs little, so that memory does not
 * grow with the image. */
#define AMPLE_CACHE (12 << 20)
#define PAST_AMPLE_COST 0.1
/* A source is spilled only for a clear gain, since the disk may be slow. */
#define SPILL_RELUCTANCE 2.0
#define RECURRENCES 16
#define LEAST_GOOD_SIDE 128
#define FAIR_OVERHEAD 1.5
#define MOST_SIDES 40

typedef struct search {
    const ht_sweep *sweep;
    ht_schedule *const *schedules;
    const ht_schedule *usual; /* the one that most tiles are expected to take */
    const ht_budget *budget;
    ht_region domain;
    int64_t thread_bytes, table_bytes;
    ht_tiling best, least;
} search;

typedef struct effort {
    double samples; /* weighted, for a whole tile */
    double without_halos, launches, most_reads, bytes, delivered_bytes, array_rows;
} effort;

void ht_worker_bytes(const ht_style *style, ht_layout *const layouts[HT_VARIANTS], int64_t *host,
                     int64_t *device)
{
    int64_t arena = 0, staging = 0, images = 0;
    for (int variant = 0; variant < HT_VARIANTS && layouts[variant]; variant++) {
        arena = MAX(arena, layouts[variant]->arena_bytes);
        staging = MAX(staging, layouts[variant]->staging_bytes);
        images += layouts[variant]->image_bytes;
    }
    *device = arena + images;
    *host = staging + (style->profile->gpu ? 0 : *device);
    if (style->serial && layouts[HT_CLEAN])
        *host += layouts[HT_CLEAN]->delivered_bytes; /* for a tile that is patched */
}

static double planes_of(const int64_t size[HT_GRID_AXES])
{
    return (double)size[HT_Z] * (double)size[HT_T];
}

static void add_effort(effort *sum, const ht_value *value, const ht_reach *reach, double weight)
{
    ht_region whole = ht_region_of(&value->node->image);
    double per_pixel = weight * value->node->image.bands, core = per_pixel;
    for (int axis = 0; axis < HT_GRID_AXES; axis++)
        core *= (double)MIN(reach->core[axis], whole.end[axis]) + (axis == HT_X ? ROW_COST : 0);
    sum->without_halos += core;
    sum->samples += per_pixel * ((double)reach->made[HT_X] + ROW_COST) * (double)reach->made[HT_Y] *
                    planes_of(reach->made);
}

/* The samples that a resample pass reads for each that it makes, if it reduces z or t. */
static double planes_reduced(const ht_pass *pass)
{
    double planes = 1;
    for (int axis = HT_Z; axis <= HT_T && pass->kind == HT_RESAMPLE; axis++)
        planes *= fmax(fabs(pass->stack_map[axis][1 + axis]), 1);
    return planes;
}

static void add_stage_effort(effort *sum, const ht_stage *stage, const ht_layout *layout,
                             const ht_style *style)
{
    const ht_pass *pass = ht_stage_pass(stage);
    ht_reach reach = layout->reaches[stage->result->node->index];
    double taps = ht_pass_taps(pass), weight = planes_reduced(pass) + sqrt(taps) / 4;
    int run = ht_pass_run_axis(pass);
    if (pass->weights)
        weight = fmax(weight, ht_direct_cost(stage->head->node));
    if (run >= 0) {
        reach.made[run] += 2 * (int64_t)ht_pass_halo(pass, run);
        taps = weight = RUN_COST;
    }
    if (stage->by_fourier) {
        const ht_fourier_place *shape = &layout->places[stage->result->node->index].fourier;
        reach.made[HT_X] = shape->width;
        reach.made[HT_Y] = shape->height;
        reach.made[HT_Z] += pass->halo.z; /* the halo's planes are transformed one way only */
        taps = weight = ht_fourier_cost(pass);
    }
    add_effort(sum, stage->result, &reach, weight / (style->profile->gpu ? GPU_SPEEDUP : 1));
    sum->most_reads =
        fmax(sum->most_reads, taps * (double)reach.made[HT_X] * (double)reach.made[HT_Y] *
                                  planes_of(reach.made) * stage->result->node->image.bands);
}

static double array_rows(const ht_blocking *blocking, const int64_t size[HT_GRID_AXES])
{
    return blocking->is_array ? (double)size[HT_Y] * planes_of(size) : 0;
}

static effort estimate_effort(const ht_sweep *sweep, const ht_schedule *schedule,
                              const ht_layout *layout)
{
    const ht_style *style = &schedule->style;
    guint transfers = 1 + schedule->leaves->len + schedule->deliveries->len;
    effort sum = {.launches = style->serial ? 0 : transfers + schedule->stage_count,
                  .bytes = (double)(layout->arena_bytes + layout->image_bytes)};
    for (guint i = 0; i < schedule->deliveries->len; i++) {
        const ht_value *value = schedule->deliveries->pdata[i];
        sum.array_rows += array_rows(&sweep->deliveries[i].blocking, layout->tile);
        if (!value->resident)
            sum.delivered_bytes += (double)(layout->tile[HT_X] * layout->tile[HT_Y]) *
                                   planes_of(layout->tile) * value->node->image.bands *
                                   ht_facts(value->type)->bytes;
    }
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        const ht_reach *reach = &layout->reaches[leaf->node->index];
        sum.array_rows += array_rows(&leaf->node->feed->blocking, reach->made);
        add_effort(&sum, leaf, reach, leaf->resident ? 1 / GPU_SPEEDUP : 0.5);
    }
    for (int i = 0; i < schedule->stage_count; i++)
        add_stage_effort(&sum, &schedule->stages[i], layout, style);
    return sum;
}

/* How many tiles one worker must do in a row: a fold takes all its planes in order. */
static double tiles_in_a_row(const search *self, const int64_t tile[HT_GRID_AXES])
{
    const ht_node *fold = self->sweep->fold;
    if (!fold)
        return 1;
    ht_axis axis = ht_fold_axis(fold);
    return (double)ht_ceil_div(self->domain.end[axis], tile[axis]);
}

/* The time that the tiles take, apart from reading blocks. */
static double tiles_cost(const search *self, const ht_tiling *tiling, const effort *each)
{
    const ht_profile *profile = self->usual->style.profile;
    double whole_tiles = 1, tiles = 1;
    for (int axis = 0; axis < HT_GRID_AXES; axis++) {
        whole_tiles *= (double)self->domain.end[axis] / (double)tiling->tile[axis];
        tiles *= (double)ht_ceil_div(self->domain.end[axis], tiling->tile[axis]);
    }
    double bytes = each->bytes, workers = tiling->workers;
    /* Transforms go plane by plane, and all the tiles of a sweep have theirs in one shape. */
    bool transforms = self->usual->has_fourier;
    double slowdown = 1 + PAST_CACHE_COST / (transforms ? 4 : 1) *
                              log2(fmax(bytes / (double)profile->tile_bytes, 1));
    /* Workers end at different times: half a tile apart, on average. */
    double run = tiles_in_a_row(self, tiling->tile);
    double rounds = transforms ? ceil(tiles / workers)
                               : fmax((whole_tiles + run * (workers - 1) / 2) / workers, run);
    double working = rounds * (each->samples * slowdown + DELIVERY_COST * each->delivered_bytes +
                               ARRAY_ROW_COST * each->array_rows) +
                     ceil(tiles / workers) * TILE_COST;
    double allocating = (double)tiling->worker_host_bytes *
                        (profile->gpu ? PINNING_COST * workers : NEW_MEMORY_COST);
    allocating /= self->budget->keep_workspaces ? RECURRENCES : 1;
    if (transforms && !self->usual->style.serial)
        allocating += TRANSFORM_BUILD_COST * workers + DEVICE_MEMORY_COST * bytes * workers;
    /* Some workers launch while others work, so the longer of the two counts most. */
    return allocating + hypot(working, tiles * each->launches * LAUNCH_COST);
}

static void offer(search *self, ht_tiling tiling, double cache_bytes, double sink_bytes,
                  double cost)
{
    const double cap = 0x1p60;
    tiling.cache_bytes = (int64_t)fmin(cache_bytes, cap);
    tiling.sink_bytes = (int64_t)fmin(sink_bytes, cap);
    tiling.host_bytes = tiling.workers * tiling.worker_host_bytes + tiling.cache_bytes +
                        tiling.sink_bytes + tiling.table_bytes;
    tiling.device_bytes = tiling.workers * tiling.worker_device_bytes + tiling.table_bytes;
    tiling.cost = (tiling.cost + (cost + NEW_MEMORY_COST * cache_bytes) / tiling.workers) *
                  (1 + PAST_AMPLE_COST * log2(fmax(cache_bytes / AMPLE_CACHE / tiling.workers, 1)));
    if (!isfinite(tiling.cost))
        return;
    if (!self->least.workers || tiling.host_bytes < self->least.host_bytes)
        self->least = tiling;
    if (tiling.host_bytes <= self->budget->host && tiling.device_bytes <= self->budget->device &&
        tiling.cost < self->best.cost)
        self->best = tiling;
}

static void try_orders(search *self, ht_tiling tiling)
{
    int64_t across = ht_ceil_div(self->domain.end[HT_X], tiling.tile[HT_X]);
    for (tiling.panel = across;;
         tiling.panel = (int64_t)1 << (g_bit_storage(tiling.panel - 1) - 1)) {
        ht_traffic traffic = ht_traffic_estimate(self->sweep, self->usual, &tiling);
        offer(self, tiling, traffic.cache_bytes, traffic.sink_bytes, traffic.cost);
        offer(self, tiling, traffic.least_cache_bytes, traffic.sink_bytes, traffic.uncached_cost);
        /* A sweep that only copies is what a spill is made by. */
        if (traffic.dearest && self->usual->stage_count) {
            ht_tiling spilled = tiling;
            spilled.awkward = traffic.dearest;
            offer(self, spilled, traffic.least_cache_bytes, traffic.sink_bytes,
                  SPILL_RELUCTANCE * traffic.spill_cost);
        }
        if (tiling.panel == 1)
            break;
    }
}

/* The most planes that a block of any source spans along z or t. */
static int64_t deepest_block(const ht_schedule *schedule, ht_axis axis)
{
    int64_t planes = 1;
    for (guint i = 0; i < schedule->leaves->len; i++) {
        const ht_value *leaf = schedule->leaves->pdata[i];
        planes = MAX(planes, ht_block_extent(&leaf->node->feed->blocking, axis, 1));
    }
    return planes;
}

/* With deep blocks, a column may go through one block, or through the whole image, which suits a
 * halo along z. */
static void try_columns(search *self, ht_tiling tiling)
{
    int64_t depth = deepest_block(self->usual, HT_Z), frames = deepest_block(self->usual, HT_T);
    int64_t whole = ht_ceil_div(self->domain.end[HT_Z], tiling.tile[HT_Z]);
    try_orders(self, tiling);
    if (depth == 1 && frames == 1)
        return;
    tiling.column[0] = MIN(ht_ceil_div(depth, tiling.tile[HT_Z]), whole);
    tiling.column[1] = ht_ceil_div(MIN(frames, self->domain.end[HT_T]), tiling.tile[HT_T]);
    try_orders(self, tiling);
    if (depth == 1 || tiling.column[0] == whole)
        return;
    tiling.column[0] = whole;
    try_orders(self, tiling);
}

/* A sweep from resident spills to another leaves the host nothing to do. */
static int most_workers(const search *self)
{
    const GPtrArray *ends[] = {self->usual->leaves, self->usual->deliveries};
    for (size_t side = 0; side < G_N_ELEMENTS(ends); side++)
        for (guint i = 0; i < ends[side]->len; i++)
            if (!((const ht_value *)ends[side]->pdata[i])->resident)
                return self->budget->workers;
    return 1;
}

static void try_tile(search *self, const int64_t tile[HT_GRID_AXES])
{
    g_autoptr(ht_layout) general = ht_layout_new(self->schedules[HT_GENERAL], tile);
    g_autoptr(ht_layout) clean =
        self->schedules[HT_CLEAN] ? ht_layout_new(self->schedules[HT_CLEAN], tile) : NULL;
    effort each = estimate_effort(self->sweep, self->usual, clean ? clean : general);
    bool too_long = self->usual->style.profile->gpu && each.most_reads > MAX_LAUNCH_READS &&
                    tile[HT_X] * tile[HT_Y] > (int64_t)LEAST_GOOD_SIDE * LEAST_GOOD_SIDE;
    if (!general->fits || (clean && !clean->fits) || (too_long && !self->budget->tile[HT_X]))
        return;

    ht_tiling tiling = {.tile = {tile[0], tile[1], tile[2], tile[3]},
                        .table_bytes = self->table_bytes,
                        .overhead = each.samples / each.without_halos};
    ht_worker_bytes(&self->usual->style, (ht_layout *[]){general, clean}, &tiling.worker_host_bytes,
                    &tiling.worker_device_bytes);
    tiling.worker_host_bytes += self->thread_bytes;
    double tiles = 1;
    for (int axis = 0; axis < HT_GRID_AXES; axis++)
        tiles *= (double)ht_ceil_div(self->domain.end[axis], tile[axis]);
    for (tiling.workers = (int)fmin(most_workers(self), tiles / tiles_in_a_row(self, tile));
         tiling.workers > 0; tiling.workers /= 2) {
        tiling.cost = tiles_cost(self, &tiling, &each);
        if (tiling.cost < self->best.cost)
            try_columns(self, tiling);
    }
}

/* The sides to try along an axis, from `least` up: whole blocks of the first sink where they can
 * be, and at last the whole domain. Returns how many. */
static int list_sides(const search *self, ht_axis axis, int64_t least, int64_t *sides)
{
    static const int usual[] = {1, 4, 16, 32, 64, 128, 256, 512, 768, 1024, 1536, 2048, 4096, 8192};
    const ht_blocking *blocking = &self->sweep->deliveries[0].blocking;
    int64_t block = MAX(axis == HT_X ? blocking->width : blocking->height, 1);
    int64_t size = self->domain.end[axis];
    int count = 0;
    if (self->budget->tile[axis]) {
        sides[count++] = MIN(self->budget->tile[axis], size);
        return count;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
        int64_t side = usual[i] < block ? usual[i] : usual[i] / block * block;
        if (self->usual->has_fourier && axis == HT_Y && blocking->access == HT_ACCESS_DIRECT)
            side = ht_ceil_div(size, ht_ceil_div(size, usual[i]));
        if (side >= least && side < size && (!count || side > sides[count - 1]))
            sides[count++] = side;
    }
    sides[count++] = size;
    return count;
}

/* The same along z or t. Tiles are deep only where passes read across planes, and then their sides
 * are equal parts of the whole. */
static int list_depths(const search *self, ht_axis axis, int64_t *sides)
{
    const unsigned crosses = self->usual->crosses;
    const int64_t size = self->domain.end[axis];
    const int64_t most = crosses >> axis & 1 ? size : axis == HT_Z ? MIN(size, 16) : 1;
    const int factor =
        crosses >> HT_T & 1 && MIN(self->domain.end[HT_Z], self->domain.end[HT_T]) > 4 ? 4 : 2;
    int count = 0;
    for (int64_t side = 1; side < factor * most; side *= factor)
        sides[count++] =
            crosses >> axis & 1 ? ht_ceil_div(size, ht_ceil_div(size, side)) : MIN(side, size);
    return count;
}

static void try_tiles(search *self, int64_t least_side)
{
    int64_t sides[HT_GRID_AXES][MOST_SIDES], tile[HT_GRID_AXES];
    int counts[HT_GRID_AXES], total = 1;
    for (int axis = HT_X; axis <= HT_T; axis++)
        total *= counts[axis] = axis <= HT_Y ? list_sides(self, axis, least_side, sides[axis])
                                             : list_depths(self, axis, sides[axis]);
    for (int index = 0; index < total; index++) {
        for (int axis = HT_X, rest = index; axis <= HT_T; rest /= counts[axis++])
            tile[axis] = sides[axis][rest % counts[axis]];
        try_tile(self, tile);
    }
}

/* A long window along z or t may do best in tiles that are thin and deep. */
static bool wants_small_sides(const search *self)
{
    const ht_tiling *best = &self->best;
    return !best->workers || best->awkward || best->workers < most_workers(self) / 2 ||
           (self->usual->crosses &&
            (best->overhead > FAIR_OVERHEAD || best->workers < MIN(most_workers(self), 2)));
}

bool ht_tiling_choose(const ht_sweep *sweep, ht_schedule *const schedules[HT_VARIANTS],
                      const ht_budget *budget, ht_tiling *tiling)
{
    search self = {.sweep = sweep,
                   .schedules = schedules,
                   .usual = schedules[ht_usual_variant(schedules)],
                   .budget = budget,
                   .domain = ht_sweep_size(sweep),
                   .best.cost = INFINITY};
    self.thread_bytes = ht_traffic_thread_bytes(sweep, self.usual);
    for (int variant = 0; variant < HT_VARIANTS && schedules[variant]; variant++)
        self.table_bytes += ht_tables_bytes(schedules[variant]);
    try_tiles(&self, LEAST_GOOD_SIDE);
    if (wants_small_sides(&self))
        try_tiles(&self, 1);
    *tiling = self.best.workers ? self.best : self.least;
    for (int i = 0; i < self.usual->value_count; i++)
        tiling->wraps |= self.usual->values[i].wraps != 0;
    return self.best.workers > 0;
}
