/* All the inputs of a block have one shape, that of a full block with its halo, so one offset finds
 * a pixel in each of them. They lie in one buffer with the scratch memory. */
#include "host/runner.h"

#include <string.h>

#include "host/reading.h"
#include "io/cache.h"

enum { ALIGNMENT = 64, LARGEST_SAMPLE = 8 };

/* ---- Buffers ---- */

typedef struct buffer {
    int64_t bytes;
    char *data;
} buffer;

struct ht_buffer_pool {
    GAsyncQueue *idle;
};

static void free_buffer(void *data)
{
    free(((buffer *)data)->data);
    g_free(data);
}

ht_buffer_pool *ht_buffer_pool_new(void)
{
    return g_memdup2(&(ht_buffer_pool){g_async_queue_new_full(free_buffer)},
                     sizeof(ht_buffer_pool));
}

void ht_buffer_pool_free(ht_buffer_pool *pool)
{
    g_async_queue_unref(pool->idle);
    g_free(pool);
}

void ht_buffer_pool_drain(ht_buffer_pool *pool)
{
    for (buffer *each; (each = g_async_queue_try_pop(pool->idle));)
        free_buffer(each);
}

/* Its `data` is NULL if there is no memory. */
static buffer *take_buffer(ht_buffer_pool *pool, int64_t bytes)
{
    buffer *own = g_async_queue_try_pop(pool->idle);
    own = own ? own : g_new0(buffer, 1);
    if (own->bytes < bytes) {
        free(own->data);
        own->data = aligned_alloc(ALIGNMENT, bytes);
        own->bytes = own->data ? bytes : 0;
    }
    return own;
}

/* ---- The layout of a buffer ---- */

struct ht_runner {
    ht_host_pass pass;
    ht_host_input inputs[HT_MAX_HOST_INPUTS];
    char *where;
    ht_cache *cache;
    ht_store *store;
    ht_buffer_pool *pool;
};

static const ht_host_grid *grid_of(const ht_host_pass *pass)
{
    return (const ht_host_grid *)pass->grid;
}

static int64_t halo_along(const ht_host_pass *pass, ht_axis axis)
{
    return axis == HT_X ? pass->halo.x : axis == HT_Y ? pass->halo.y : pass->halo.z;
}

static int64_t padded_side(const ht_host_pass *pass, ht_axis axis)
{
    return pass->grid->block[axis] + 2 * halo_along(pass, axis);
}

/* With room to read a vector past the last. */
static int64_t padded_samples(const ht_host_pass *pass)
{
    int64_t samples = padded_side(pass, HT_X) * padded_side(pass, HT_Y) * padded_side(pass, HT_Z);
    return ht_round_up(samples, HT_READING_GRAIN) + HT_READING_GRAIN;
}

static int64_t input_bytes(const ht_host_pass *pass, int input)
{
    return pass->inputs[input].image
               ? padded_samples(pass) * ht_facts(ht_reading_type(pass->inputs[input].as))->bytes
               : 0;
}

/* Stored samples wait in the scratch memory to be converted. */
int64_t ht_host_pass_thread_bytes(const ht_host_pass *pass)
{
    int64_t bytes = 0, scratch = pass->scratch;
    for (int i = 0; i < HT_MAX_HOST_INPUTS && pass->inputs[i].image; i++) {
        bytes += input_bytes(pass, i);
        scratch = MAX(scratch, LARGEST_SAMPLE);
    }
    return bytes + padded_samples(pass) * MAX(scratch, 1);
}

ht_runner *ht_runner_new(const ht_host_pass *pass, const ht_host_input *inputs, const char *where,
                         int64_t cache_bytes, ht_store *store, ht_buffer_pool *pool)
{
    ht_runner *runner = g_new(ht_runner, 1);
    *runner = (ht_runner){*pass, .where = g_strdup(where), .cache = ht_cache_new(cache_bytes),
                          .store = store, .pool = pool};
    memcpy(runner->inputs, inputs, sizeof runner->inputs);
    return runner;
}

void ht_runner_free(ht_runner *runner)
{
    ht_cache_free(runner->cache);
    g_free(runner->where);
    g_free(runner);
}

/* ---- Loading an input ---- */

/* A full block with its halo, at the place of `region`. */
static ht_view padded_view(const ht_host_pass *pass, ht_region region, void *data, ht_type type)
{
    for (int axis = HT_X; axis <= HT_Z; axis++) {
        region.start[axis] -= halo_along(pass, axis);
        region.end[axis] = region.start[axis] + padded_side(pass, axis);
    }
    return ht_view_dense(data, type, &region, true);
}

/* The part of a padded view that lies inside the block's volume. */
static ht_region inside_volume(const ht_host_pass *pass, const ht_view *padded,
                               const ht_region *block)
{
    ht_region volume = grid_of(pass)->whole;
    if (pass->grid->size[HT_Z] == 1)
        volume.end[HT_Z] = (volume.start[HT_Z] = block->start[HT_Z]) + 1;
    return ht_region_intersect(&padded->region, &volume);
}

static void fill(const ht_view *view, const ht_region *region, double sample)
{
    if (ht_region_is_empty(region))
        return;
    const ht_view part = ht_view_part(view, region);
    ht_sample_set(part.type, part.data, sample);
    ht_view_spread(&part, &part.region);
}

static void fill_outside(const ht_view *view, const ht_region *inside, double sample)
{
    ht_region rest = view->region;
    for (int axis = HT_Z; axis >= HT_X; axis--) {
        ht_region before = rest, after = rest;
        before.end[axis] = rest.start[axis] = inside->start[axis];
        after.start[axis] = rest.end[axis] = inside->end[axis];
        fill(view, &before, sample);
        fill(view, &after, sample);
    }
}

/* An input with one plane, time point or band is repeated to fit the grid. */
static bool fetch(const ht_runner *self, const ht_source *source, const ht_view *view,
                  GError **error)
{
    bool repeats = source->whole.end[HT_Z] == 1;
    for (int64_t z = view->region.start[HT_Z]; z < view->region.end[HT_Z];) {
        ht_region planes = view->region;
        planes.start[HT_Z] = z;
        planes.end[HT_Z] = z = repeats ? z + 1 : planes.end[HT_Z];
        ht_view own = ht_view_part(view, &planes);
        for (int axis = HT_Z; axis <= HT_BAND; axis++)
            if (source->whole.end[axis] == 1)
                own.region.end[axis] = (own.region.start[axis] = 0) + 1;
        if (!ht_cache_fetch(self->cache, source, &own, error))
            return false;
    }
    return true;
}

static bool load(const ht_runner *self, int index, const ht_region *block, void *data,
                 void *scratch, GError **error)
{
    const ht_host_pass *pass = &self->pass;
    const ht_host_input *input = &self->inputs[index];
    const ht_reading as = pass->inputs[index].as;
    const ht_type stored_type = input->source->type;
    const ht_view wanted = padded_view(pass, *block, data, ht_reading_type(as));
    const ht_region inside = inside_volume(pass, &wanted, block);
    /* Bytes of one bit are a mask as they stand. */
    bool is_plain = ht_reading_is_plain(as, stored_type, &input->holes) ||
                    (as == HT_AS_MASK && stored_type == HT_UINT8 &&
                     pass->inputs[index].image->bits == 1 && isnan(input->holes.range[0]));
    const ht_view stored = is_plain ? wanted : padded_view(pass, *block, scratch, stored_type);
    const ht_view part = ht_view_part(&stored, &inside);
    if (!fetch(self, input->source, &part, error))
        return false;
    if (!is_plain) {
        int64_t used = ht_region_samples(&stored.region),
                count = ht_round_up(used, HT_READING_GRAIN);
        int64_t bytes = ht_facts(stored_type)->bytes;
        fill_outside(&stored, &inside, 0);
        memset((char *)scratch + used * bytes, 0, (count - used) * bytes);
        double bad = 0;
        if (!ht_reading_convert(as, data, stored_type, scratch, count, &input->holes, &bad))
            return ht_fail(
                error, HT_FAILED,
                "%s: %s has the value %.10g, but labels must be whole numbers from 0 to %u",
                self->where, input->step, bad, UINT32_MAX);
    }
    fill_outside(&wanted, &inside, ht_reading_blank(as));
    return true;
}

/* ---- Running a block ---- */

typedef struct running {
    ht_block public; /* first, since that is what the filter hands back */
    ht_runner *runner;
    ht_note *note;
    GError *error;
} running;

G_GNUC_PRINTF(2, 3)
static bool fail(ht_block *block, const char *format, ...)
{
    running *self = (running *)block;
    if (self->error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    self->error = g_error_new_valist(ht_error_domain(), HT_FAILED, format, arguments);
    va_end(arguments);
    return ht_fail_within(&self->error, "%s", self->runner->where);
}

static void *make_note(ht_block *block, int64_t bytes)
{
    running *self = (running *)block;
    if (!self->note || self->note->data || bytes < 0)
        fail(block, "its filter is faulty: only a survey makes a note, and one for each block");
    if (self->error)
        return NULL;
    *self->note = (ht_note){ht_store_allocate(self->runner->store, bytes, &self->error), bytes};
    return self->note->data;
}

static bool load_and_run(running *self, const ht_region *region, char *memory)
{
    const ht_host_pass *pass = &self->runner->pass;
    ht_block *block = &self->public;
    block->scratch = memory;
    for (int i = 0; i < HT_MAX_HOST_INPUTS; i++)
        block->scratch = (char *)block->scratch + input_bytes(pass, i);
    int64_t corner = pass->halo.z * block->plane + pass->halo.y * block->row + pass->halo.x;
    for (int i = 0; i < HT_MAX_HOST_INPUTS && pass->inputs[i].image;
         memory += input_bytes(pass, i++)) {
        if (!load(self->runner, i, region, memory, block->scratch, &self->error))
            return false;
        block->in[i] = memory + corner * ht_facts(ht_reading_type(pass->inputs[i].as))->bytes;
    }
    return (pass->run(block) && !self->error) ||
           fail(block, "its filter is faulty: it failed and gave no reason");
}

static bool run_block(ht_runner *self, int64_t index, ht_note *note, const ht_view *out,
                      GError **error)
{
    const ht_host_pass *pass = &self->pass;
    const ht_grid *grid = pass->grid;
    const ht_region region = ht_host_grid_region(grid_of(pass), index);
    const int64_t bytes = out ? ht_facts(out->type)->bytes : 0;
    running own = {.public = {.grid = grid,
                              .user = pass->user,
                              .index = index,
                              .volume = index / grid->blocks_in_volume,
                              .x = region.start[HT_X],
                              .y = region.start[HT_Y],
                              .z = region.start[HT_Z] % grid->size[HT_Z],
                              .width = ht_extent(&region, HT_X),
                              .height = ht_extent(&region, HT_Y),
                              .depth = ht_extent(&region, HT_Z),
                              .row = padded_side(pass, HT_X),
                              .plane = padded_side(pass, HT_X) * padded_side(pass, HT_Y),
                              .out = out ? out->data : NULL,
                              .out_row = out ? out->stride[HT_Y] / bytes : 0,
                              .out_plane = out ? out->stride[HT_Z] / bytes : 0,
                              .note = make_note,
                              .fail = fail},
                   .runner = self,
                   .note = note};
    buffer *memory = take_buffer(self->pool, ht_host_pass_thread_bytes(pass));
    bool done = memory->data
                    ? load_and_run(&own, &region, memory->data)
                    : fail(&own.public, "out of memory for a block; lower the `memory` option");
    g_async_queue_push_front(self->pool->idle, memory);
    if (!done)
        g_propagate_error(error, own.error);
    return done;
}

bool ht_runner_survey(ht_runner *runner, int64_t index, ht_note *note, GError **error)
{
    return run_block(runner, index, note, NULL, error);
}

bool ht_runner_paint(const ht_source *source, const ht_view *block, GError **error)
{
    ht_runner *self = source->state;
    return run_block(self, ht_host_grid_index(grid_of(&self->pass), &block->region), NULL, block,
                     error);
}
