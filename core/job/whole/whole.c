/* A survey runs at once, as statistics do, and the filter solves its notes before it returns. So a
 * graph with one in it serves only the image that it was built for. */
#include "job/whole/whole.h"

#include <inttypes.h>

#include "exec/threads.h"
#include "graph/host.h"
#include "job/whole/stored.h"

/* Blocks and notes each keep to this much, or to a fraction of the ceiling if that is less. */
enum { BLOCK_BYTES = 64 << 20, BLOCK_BYTES_PER_THREAD = 32 << 20, BLOCK_FRACTION = 4 };
enum { NOTE_BYTES = 48 << 20, NOTE_FRACTION = 4 };

struct ht_whole {
    ht_store *store;
    ht_buffer_pool *pool;
    GPtrArray *runners; /* of the painting passes */
    GPtrArray *memory;
    GArray *surveys;
    int64_t cache_bytes; /* of those runners */
};

static void clear_record(void *record)
{
    g_free(((ht_survey_record *)record)->purpose);
}

static ht_whole *whole_of(ht_image_run *run)
{
    if (run->whole)
        return run->whole;
    int64_t budget = MIN(ht_limits_ceiling(&run->limits) / NOTE_FRACTION, NOTE_BYTES);
    ht_whole *self = run->whole = g_new(ht_whole, 1);
    *self = (ht_whole){ht_store_new(budget, run->executor.tmp_dir), ht_buffer_pool_new(),
                       g_ptr_array_new_with_free_func((GDestroyNotify)ht_runner_free),
                       g_ptr_array_new_with_free_func(g_free),
                       .surveys = g_array_new(FALSE, FALSE, sizeof(ht_survey_record))};
    g_array_set_clear_func(self->surveys, clear_record);
    run->is_reusable = false;
    return self;
}

void ht_whole_free(ht_whole *whole)
{
    g_ptr_array_unref(whole->runners);
    g_ptr_array_unref(whole->memory);
    g_array_unref(whole->surveys);
    ht_buffer_pool_free(whole->pool);
    ht_store_free(whole->store);
    g_free(whole);
}

const GArray *ht_whole_surveys(const ht_whole *whole)
{
    return whole ? whole->surveys : NULL;
}

int64_t ht_whole_resident_bytes(const ht_whole *whole)
{
    return whole ? ht_store_resident_bytes(whole->store) + whole->cache_bytes : 0;
}

static void *keep_copy(ht_whole *self, const void *data, size_t bytes)
{
    void *copy = g_memdup2(data, bytes);
    g_ptr_array_add(self->memory, copy);
    return copy;
}

/* ---- Grids and lasting memory ---- */

/* The usual square blocks suit the tiles of files. Memory has none, and is quicker to go through in
 * long rows. So a filter that has no wish for the shape of a plane's blocks gets wide ones there.
 */
static ht_grid_request suit_input(const ht_image_run *run, ht_grid_request request)
{
    enum { WIDTH = 2048, ROWS = 256 };
    if (!run->job->inputs.paths[0] && request.image->depth == 1 && !request.width &&
        !request.pixels && !request.spans[HT_X] && !request.spans[HT_Y]) {
        request.width = WIDTH;
        request.pixels = (int64_t)WIDTH * ROWS;
    }
    return request;
}

static const ht_grid *make_grid(void *user, const ht_recipe_step *step,
                                const ht_grid_request *request, GError **error)
{
    ht_image_run *run = user;
    if (run->job->job->comm) {
        ht_fail(error, HT_REFUSED,
                "it needs the whole image at once, which MPI ranks cannot share; run this image on "
                "one machine");
        return NULL;
    }
    if (run->job->job->sampled && run->mode == HT_EXECUTE)
        ht_say(run->job->log, HT_WARNING, "step %s needs the whole image, so all of that is read",
               step->name);
    const ht_limits *limits = &run->limits;
    int threads = limits->threads ? limits->threads : limits->processors;
    int64_t memory = MIN(ht_limits_ceiling(limits) / BLOCK_FRACTION,
                         MAX(BLOCK_BYTES, (int64_t)BLOCK_BYTES_PER_THREAD * threads));
    const ht_grid_request suited = suit_input(run, *request);
    ht_host_grid grid = ht_host_grid_choose(&suited, threads, memory, limits->tile);
    grid.public.image = request->image;
    grid.public.checking = run->mode != HT_EXECUTE;
    return keep_copy(whole_of(run), &grid, sizeof grid);
}

static void *keep(void *user, int64_t bytes, GError **error)
{
    return ht_store_allocate(whole_of(user)->store, bytes, error);
}

/* ---- Surveys ---- */

typedef struct notebook {
    ht_notes public; /* first, since that is what the filter hands back */
    ht_store *store;
    int64_t count;
    ht_note *notes; /* by block; NULL while the core only checks */
} notebook;

static void *note_of(const ht_notes *notes, int64_t block, int64_t *bytes)
{
    const notebook *self = (const notebook *)notes;
    const ht_note note =
        self->notes && block >= 0 && block < self->count ? self->notes[block] : (ht_note){0};
    if (bytes)
        *bytes = note.bytes;
    if (note.data)
        ht_store_touch(self->store, note.bytes);
    return note.data;
}

typedef struct block_queue {
    const ht_host_pass *pass;
    ht_runner *runner;
    ht_note *notes;
    ht_progress *progress;
    int64_t count;
    double share; /* of each block */
    _Atomic int64_t next;
    _Atomic(GError *) error; /* the first */
} block_queue;

static void *work(void *user)
{
    block_queue *self = user;
    GError *error = NULL;
    for (int64_t at; !self->error && !error && (at = self->next++) < self->count;) {
        int64_t index = self->pass->blocks ? self->pass->blocks[at] : at;
        if (ht_runner_survey(self->runner, index, self->notes ? &self->notes[index] : NULL, &error))
            ht_progress_add(self->progress, self->share, &error);
    }
    ht_keep_first_error(&self->error, error);
    return NULL;
}

static char *place_of(const ht_recipe_step *step)
{
    return g_strdup_printf("%s: step %s", step->where, step->name);
}

static bool run_survey(ht_image_run *run, const ht_recipe_step *step, block_queue *queue,
                       const ht_host_input *inputs, int64_t cache_bytes, GError **error)
{
    const ht_host_pass *pass = queue->pass;
    g_autofree char *where = place_of(step);
    double start = ht_now();
    queue->count = pass->blocks ? pass->block_count : pass->grid->blocks;
    queue->share = pass->blocks ? 0 : ht_image_run_take_share(run) / (double)queue->count;
    queue->runner =
        ht_runner_new(pass, inputs, where, cache_bytes, run->whole->store, run->whole->pool);
    ht_run_threads((int)CLAMP(queue->count, 1, ((const ht_host_grid *)pass->grid)->threads), work,
                   queue);
    ht_runner_free(queue->runner);
    if (queue->error) {
        g_propagate_error(error, queue->error);
        return false;
    }
    if (!pass->blocks)
        ht_say(run->job->log, HT_DETAIL,
               "survey of %s: blocks of %" PRId64 "x%" PRId64 "x%" PRId64 ", in %d ms", step->name,
               pass->grid->block[HT_X], pass->grid->block[HT_Y], pass->grid->block[HT_Z],
               (int)((ht_now() - start) / 1000));
    return true;
}

static void record_survey(ht_image_run *run, const ht_recipe_step *step, const ht_host_pass *pass,
                          int64_t cache_bytes)
{
    int threads = (int)MIN(((const ht_host_grid *)pass->grid)->threads, pass->grid->blocks);
    const ht_survey_record record = {g_strdup_printf("survey of %s%s%s", step->name,
                                                     pass->name ? "." : "",
                                                     pass->name ? pass->name : ""),
                                     step->name,
                                     run->plans->len,
                                     *pass->grid,
                                     threads,
                                     threads * ht_host_pass_thread_bytes(pass) + cache_bytes};
    g_array_append_val(run->whole->surveys, record);
    run->built->surveys++;
}

/* Whatever is planned next must leave room for the notes so far. */
static bool store_inputs(ht_image_run *run, ht_graph *graph, const ht_host_pass *pass,
                         ht_host_input *inputs, int64_t *cache_bytes, GError **error)
{
    int64_t resident = ht_whole_resident_bytes(run->whole);
    run->limits.reserved += resident;
    bool stored = ht_store_inputs(run, graph, pass, inputs, cache_bytes, error);
    run->limits.reserved -= resident;
    return stored;
}

static const ht_notes *survey(void *user, ht_graph *graph, const ht_recipe_step *step,
                              const ht_host_pass *pass, GError **error)
{
    ht_image_run *run = user;
    ht_whole *self = whole_of(run);
    ht_host_input inputs[HT_MAX_HOST_INPUTS] = {0};
    int64_t cache_bytes = 0;
    if (!store_inputs(run, graph, pass, inputs, &cache_bytes, error))
        return NULL;
    static const notebook none = {.public.of = note_of};
    if (!pass->blocks)
        record_survey(run, step, pass, cache_bytes);
    if (run->mode != HT_EXECUTE)
        return &none.public;
    block_queue queue = {pass, .progress = &run->job->progress};
    /* A survey of a few blocks may be repeated often, so it makes no list of notes. */
    if (pass->blocks)
        return run_survey(run, step, &queue, inputs, cache_bytes, error) ? &none.public : NULL;
    queue.notes =
        ht_store_allocate(self->store, ht_product(pass->grid->blocks, sizeof(ht_note)), error);
    if (!queue.notes || !run_survey(run, step, &queue, inputs, cache_bytes, error))
        return NULL;
    return keep_copy(self, &(notebook){{note_of}, self->store, pass->grid->blocks, queue.notes},
                     sizeof(notebook));
}

/* ---- Painting ---- */

static ht_node *paint(void *user, ht_graph *graph, const ht_recipe_step *step,
                      const ht_host_pass *pass, GError **error)
{
    ht_image_run *run = user;
    ht_whole *self = whole_of(run);
    ht_host_input inputs[HT_MAX_HOST_INPUTS] = {0};
    int64_t cache_bytes = 0;
    ht_host_pass own = *pass;
    own.last_use = false; /* its blocks are read in any order, and perhaps by several sweeps */
    if (!store_inputs(run, graph, &own, inputs, &cache_bytes, error))
        return NULL;
    const int64_t *block = pass->grid->block;
    const ht_feed feed = {.step = HT_FROM_SPILL,
                          .whole = ht_region_of(pass->grid->image),
                          .type = pass->stores,
                          .blocking = {.width = block[HT_X],
                                       .height = block[HT_Y],
                                       .depth = block[HT_Z],
                                       .planar = true,
                                       .access = HT_ACCESS_DECODED,
                                       .thread_bytes = ht_host_pass_thread_bytes(pass)}};
    ht_node *result = ht_graph_add_painted(graph, step->name, pass, &feed);
    self->cache_bytes += cache_bytes;
    if (run->mode != HT_EXECUTE)
        return result;
    g_autofree char *where = place_of(step);
    ht_runner *runner = ht_runner_new(&own, inputs, where, cache_bytes, self->store, self->pool);
    g_ptr_array_add(self->runners, runner);
    const ht_source source = {feed.whole,      feed.type,       feed.blocking,
                              ht_runner_paint, .state = runner, .reads_in_place = true};
    ht_executor_lend(&run->executor, (result->feed ? result : ht_node_input(result, 0))->feed,
                     keep_copy(self, &source, sizeof source));
    ht_buffer_pool_drain(self->pool);
    return result;
}

const ht_host_services ht_whole_services = {make_grid, keep, survey, paint};
