#include "job/plan_cache.h"

#include "base/cache_key.h"
#include "base/lock.h"
#include "exec/compiled.h"

struct ht_plan_cache {
    GMutex lock;
    GPtrArray *idle; /* the oldest first */
};

ht_plan_cache *ht_plan_cache_new(void)
{
    ht_plan_cache *precedents = g_new(ht_plan_cache, 1);
    g_mutex_init(&precedents->lock);
    precedents->idle = g_ptr_array_new_with_free_func((GDestroyNotify)ht_precedent_free);
    return precedents;
}

void ht_plan_cache_free(ht_plan_cache *precedents)
{
    g_ptr_array_unref(precedents->idle);
    g_mutex_clear(&precedents->lock);
    g_free(precedents);
}

void ht_precedent_free(ht_precedent *precedent)
{
    g_ptr_array_unref(precedent->compiled_all);
    g_ptr_array_unref(precedent->warnings);
    g_free(precedent->outputs);
    ht_graph_free(precedent->graph);
    g_array_unref(precedent->stamps);
    g_array_unref(precedent->key);
    g_free(precedent->sources);
    g_free(precedent->inputs);
    g_free(precedent);
}

/* ---- What makes two images alike ---- */

/* A field that is added to one of these must be added below. */
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_image) == 288);
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_graph_input) == 40);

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
                     of->ground_turn, of->units != NULL, (double)of->profile_bytes);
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

static void add_input(GArray *key, const ht_graph_input *of)
{
    HT_CACHE_KEY_ADD(key, of->orientation, of->mask != NULL, of->nodata_pixel != NULL);
    add_image(key, of->image);
    add_source(key, of->pixels);
    if (of->mask)
        add_source(key, of->mask);
    if (of->nodata_pixel)
        g_array_append_vals(key, of->nodata_pixel, of->image->bands);
}

static void add_stamp(GArray *stamps, const ht_reader *reader, int64_t index)
{
    HT_CACHE_KEY_ADD(stamps, reader->count > 1 ? (double)index : 0);
    reader->format->identify(reader, stamps);
}

static bool serves(const ht_precedent *known, const ht_precedent *wanted)
{
    return known->memory <= wanted->memory && ht_cache_key_equal(known->key, wanted->key) &&
           (!known->gathers || ht_cache_key_equal(known->stamps, wanted->stamps));
}

/* ---- Taking and leaving ---- */

static ht_precedent *describe(const ht_files *files, int64_t index, int64_t memory)
{
    ht_precedent *self = g_new(ht_precedent, 1);
    *self = (ht_precedent){.inputs = ht_files_inputs(files, index),
                           .sources = g_new(ht_source, (size_t)2 * files->recipe->step_count),
                           .key = ht_cache_key_new(),
                           .stamps = ht_cache_key_new(),
                           .memory = memory,
                           .outputs = g_new(ht_output, files->recipe->output_count),
                           .warnings = g_ptr_array_new_with_free_func(g_free),
                           .compiled_all =
                               g_ptr_array_new_with_free_func((GDestroyNotify)ht_compiled_free)};
    for (int step = 0; step < files->recipe->step_count; step++) {
        if (self->inputs[step].image)
            add_input(self->key, &self->inputs[step]);
        if (step > 0 && files->readers[step])
            add_stamp(self->stamps, files->readers[step], index);
    }
    return self;
}

static void read_from(ht_precedent *self, const ht_graph_input *inputs, int count)
{
    for (int step = 0; step < count; step++) {
        ht_graph_input input = inputs[step];
        const ht_source **sources[] = {&input.pixels, &input.mask};
        for (int i = 0; i < 2 && *sources[i]; i++) {
            self->sources[2 * step + i] = **sources[i];
            *sources[i] = &self->sources[2 * step + i];
        }
        self->inputs[step] = input;
    }
}

static ht_precedent *find(ht_plan_cache *self, const ht_precedent *wanted)
{
    HT_HOLD(&self->lock);
    for (guint i = self->idle->len; i-- > 0;)
        if (serves(self->idle->pdata[i], wanted))
            return g_ptr_array_steal_index(self->idle, i);
    if (self->idle->len)
        g_ptr_array_remove_index(self->idle, 0);
    return NULL;
}

ht_precedent *ht_plan_cache_take(ht_plan_cache *precedents, const ht_files *files, int64_t index,
                                 int64_t memory)
{
    ht_precedent *wanted = describe(files, index, memory), *known = find(precedents, wanted);
    read_from(known ? known : wanted, wanted->inputs, files->recipe->step_count);
    if (!known)
        return wanted;
    ht_precedent_free(wanted);
    return known;
}

void ht_plan_cache_leave(ht_plan_cache *precedents, ht_precedent *precedent)
{
    HT_HOLD(&precedents->lock);
    g_ptr_array_add(precedents->idle, precedent);
}
