/* Two things are alike if their keys are: a key lists every number that the graph or the plan was
 * made from. */
#include "job/plan_cache.h"

#include "base/cache_key.h"
#include "base/lock.h"
#include "job/joined/common_folds.h"

/* A caller that has an output described and then runs needs two graphs in turn, since their demands
 * differ. This leaves room for that, and for a second output or shape. */
enum { SPARE_GRAPHS = 3 };

struct ht_plan_cache {
    GMutex lock;
    GPtrArray *idle; /* of ht_built_graph, the oldest first */
    ht_common_folds *folds;
};

ht_plan_cache *ht_plan_cache_new(void)
{
    ht_plan_cache *cache = g_new(ht_plan_cache, 1);
    g_mutex_init(&cache->lock);
    cache->idle = g_ptr_array_new_with_free_func((GDestroyNotify)ht_built_graph_free);
    cache->folds = ht_common_folds_new();
    return cache;
}

ht_common_folds *ht_plan_cache_folds(const ht_plan_cache *cache)
{
    return cache->folds;
}

void ht_plan_cache_free(ht_plan_cache *cache)
{
    g_ptr_array_unref(cache->idle);
    ht_common_folds_free(cache->folds);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

/* ---- Plans ---- */

typedef struct cached_plan {
    GArray *key;
    const ht_profile *first_device; /* NULL for a plan that only copies */
    ht_compiled_plan *plan;
} cached_plan;

static void free_cached_plan(void *data)
{
    cached_plan *cached = data;
    g_array_unref(cached->key);
    ht_compiled_plan_free(cached->plan);
    g_free(cached);
}

/* A field that is added to one of these must be added to the key. */
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_limits) == 80);
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_delivery) == 80);

static GArray *key_of_request(const ht_plan_request *request)
{
    GArray *key = ht_cache_key_new();
    const ht_limits *limits = &request->limits;
    HT_CACHE_KEY_ADD(key, limits->device_count, limits->processors, limits->threads,
                     (double)limits->memory, (double)limits->device_memory,
                     (double)limits->machine_memory, (double)limits->reserved,
                     (double)limits->tile[HT_X], (double)limits->tile[HT_Y],
                     limits->keep_workspaces, limits->shares_spills, request->is_final);
    for (int i = 0; i < limits->device_count; i++)
        ht_cache_key_add_bytes(key, &limits->styles[i].profile, sizeof(void *));
    for (const ht_goal *goal = request->goals; goal < request->goals + request->goal_count;
         goal++) {
        HT_CACHE_KEY_ADD(key, goal->delivery_count, goal->times);
        ht_cache_key_add_bytes(key, goal->purpose, strlen(goal->purpose) + 1);
        ht_cache_key_add_bytes(key, &goal->region, sizeof goal->region);
        for (const ht_delivery *of = goal->deliveries; of < goal->deliveries + goal->delivery_count;
             of++) {
            HT_CACHE_KEY_ADD(key, of->node->index, of->type, (double)of->column_bytes);
            ht_cache_key_add_blocking(key, &of->blocking);
        }
    }
    return key;
}

const ht_compiled_plan *ht_built_graph_find_plan(const ht_built_graph *built,
                                                 const ht_plan_request *request)
{
    g_autoptr(GArray) key = key_of_request(request);
    for (guint i = 0; i < built->plans->len; i++) {
        const cached_plan *cached = built->plans->pdata[i];
        if (ht_cache_key_equal(cached->key, key))
            return cached->plan;
    }
    return NULL;
}

void ht_built_graph_add_plan(ht_built_graph *built, const ht_plan_request *request,
                             ht_compiled_plan *plan)
{
    const ht_limits *limits = &request->limits;
    cached_plan cached = {key_of_request(request),
                          limits->device_count ? limits->styles[0].profile : NULL, plan};
    for (guint i = built->plans->len; i-- > 0;)
        if (((const cached_plan *)built->plans->pdata[i])->first_device == cached.first_device)
            g_ptr_array_remove_index(built->plans, i);
    g_ptr_array_add(built->plans, g_memdup2(&cached, sizeof cached));
}

/* ---- The key of a graph ---- */

/* A field that is added to one of these must be added to the key, if a graph depends on it. */
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_image) == 296);
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_demand) == 24);

static void add_system(GArray *key, const ht_system *of)
{
    size_t letters = of->text ? strlen(of->text) : 0;
    HT_CACHE_KEY_ADD(key, (double)of->key_words, (double)of->number_count, (double)letters);
    ht_cache_key_add_bytes(key, of->keys, of->key_words * sizeof *of->keys);
    ht_cache_key_add_bytes(key, of->numbers, of->number_count * sizeof *of->numbers);
    ht_cache_key_add_bytes(key, of->text, letters);
}

static void add_units(GArray *key, const ht_units *of)
{
    HT_CACHE_KEY_ADD(key, of->scale, of->offset, of->metres, of->integers_only, of->curve_count);
    ht_cache_key_add_bytes(key, of->curve, of->curve_count * sizeof *of->curve);
}

static void add_image(GArray *key, const ht_image *of)
{
    HT_CACHE_KEY_ADD(key, (double)of->width, (double)of->height, (double)of->depth,
                     (double)of->frames, of->bands, of->holds, of->may_be_invalid, of->scaled,
                     of->foreign_profile, of->georeferenced, of->unit_metres, of->unit_degrees,
                     of->type, of->white, of->colour, of->alpha, of->premultiplied, of->categorical,
                     of->has_nodata, of->nodata, of->classes, of->angles, of->widened, of->bits,
                     of->control_points, of->stays_packed, of->loose_page, of->linear, of->aspect,
                     of->ground_turn, of->units != NULL, (double)of->profile_bytes,
                     of->labels_by_plane);
    g_array_append_vals(key, of->voxel, G_N_ELEMENTS(of->voxel));
    for (int band = 0; of->units && band < of->bands; band++)
        add_units(key, &of->units[band]);
    add_system(key, &of->system);
    ht_cache_key_add_bytes(key, of->profile, of->profile_bytes);
    g_array_append_vals(key, of->ground, G_N_ELEMENTS(of->ground));
}

static void add_source(GArray *key, const ht_source *of)
{
    HT_CACHE_KEY_ADD(key, of->type);
    for (int axis = 0; axis < HT_AXES; axis++)
        HT_CACHE_KEY_ADD(key, (double)of->whole.end[axis]);
    ht_cache_key_add_blocking(key, &of->blocking);
}

void ht_plan_cache_key_add_input(GArray *key, const ht_input *input)
{
    HT_CACHE_KEY_ADD(key, input->orientation, input->mask != NULL, input->nodata_pixel != NULL,
                     input->frame_seconds, input->print_metres[0], input->print_metres[1],
                     (double)input->full_width, (double)input->full_height);
    add_image(key, &input->image);
    add_source(key, &input->pixels);
    if (input->mask)
        add_source(key, input->mask);
    if (input->nodata_pixel)
        g_array_append_vals(key, input->nodata_pixel, input->image.bands);
}

static GArray *key_of_graph(const ht_inputs *inputs, int64_t index, const ht_demand *demands)
{
    GArray *key = ht_cache_key_new();
    for (int step = 0; step < inputs->recipe->step_count; step++)
        if (inputs->readers[step])
            ht_plan_cache_key_add_input(key, ht_inputs_image(inputs, step, index));
    for (const ht_demand *of = demands; of < demands + inputs->recipe->output_count; of++)
        HT_CACHE_KEY_ADD(key, of->type, of->has_nodata, of->nodata, of->upright, of->raw, of->mask);
    return key;
}

/* The versions of the inputs of the steps from `first` up to `end`, or NULL if one cannot say. */
static GArray *versions_of(const ht_inputs *inputs, int64_t index, int first, int end)
{
    g_autoptr(GArray) versions = ht_cache_key_new();
    for (int step = first; step < end; step++) {
        const ht_reader *reader = inputs->readers[step];
        if (!reader)
            continue;
        if (!reader->format->identify)
            return NULL;
        HT_CACHE_KEY_ADD(versions, reader->count > 1 ? (double)(inputs->first_image + index) : 0);
        reader->format->identify(reader, versions);
    }
    return g_steal_pointer(&versions);
}

/* ---- Graphs ---- */

void ht_built_graph_free(ht_built_graph *built)
{
    g_ptr_array_unref(built->plans);
    g_ptr_array_unref(built->warnings);
    json_decref(built->chosen);
    g_free(built->outputs);
    g_free(built->results);
    ht_graph_free(built->graph);
    g_clear_pointer(&built->versions, g_array_unref);
    g_clear_pointer(&built->main_version, g_array_unref);
    g_array_unref(built->key);
    g_free(built);
}

static bool is_same_version(const GArray *known, const GArray *wanted)
{
    return wanted && ht_cache_key_equal(known, wanted);
}

static bool serves(const ht_built_graph *known, const ht_built_graph *wanted)
{
    return known->memory <= wanted->memory && ht_cache_key_equal(known->key, wanted->key) &&
           (!known->gathers || is_same_version(known->versions, wanted->versions)) &&
           (!known->measures_main || is_same_version(known->main_version, wanted->main_version));
}

/* If none serves and the spare places are taken, the oldest makes way for the one that the caller
 * will build. */
static ht_built_graph *find(ht_plan_cache *self, const ht_built_graph *wanted)
{
    HT_HOLD(&self->lock);
    for (guint i = self->idle->len; i-- > 0;)
        if (serves(self->idle->pdata[i], wanted))
            return g_ptr_array_steal_index(self->idle, i);
    if (self->idle->len > SPARE_GRAPHS)
        g_ptr_array_remove_index(self->idle, 0);
    return NULL;
}

ht_built_graph *ht_plan_cache_take(ht_plan_cache *cache, const ht_inputs *inputs, int64_t index,
                                   const ht_demand *demands, int64_t memory, bool for_region)
{
    ht_built_graph *wanted = g_new(ht_built_graph, 1);
    *wanted =
        (ht_built_graph){.key = key_of_graph(inputs, index, demands),
                         .versions = versions_of(inputs, index, 1, inputs->recipe->step_count),
                         .main_version = for_region ? versions_of(inputs, index, 0, 1) : NULL,
                         .memory = memory,
                         .plans = g_ptr_array_new_with_free_func(free_cached_plan),
                         .results = g_new0(const ht_node *, inputs->recipe->step_count),
                         .outputs = g_new(ht_output, inputs->recipe->output_count),
                         .warnings = g_ptr_array_new_with_free_func(g_free),
                         .chosen = json_array()};
    ht_built_graph *known = find(cache, wanted);
    if (!known)
        return wanted;
    ht_built_graph_free(wanted);
    return known;
}

void ht_plan_cache_leave(ht_plan_cache *cache, ht_built_graph *built)
{
    HT_HOLD(&cache->lock);
    g_ptr_array_add(cache->idle, built);
}
