#include "run/precedent.h"

#include "base/likeness.h"
#include "base/lock.h"
#include "sweep/kit.h"

struct ht_precedents {
    GMutex lock;
    GPtrArray *idle; /* the oldest first */
};

ht_precedents *ht_precedents_new(void)
{
    ht_precedents *precedents = g_new(ht_precedents, 1);
    g_mutex_init(&precedents->lock);
    precedents->idle = g_ptr_array_new_with_free_func((GDestroyNotify)ht_precedent_free);
    return precedents;
}

void ht_precedents_free(ht_precedents *precedents)
{
    g_ptr_array_unref(precedents->idle);
    g_mutex_clear(&precedents->lock);
    g_free(precedents);
}

void ht_precedent_free(ht_precedent *precedent)
{
    g_ptr_array_unref(precedent->kits);
    g_ptr_array_unref(precedent->warnings);
    g_free(precedent->outputs);
    ht_graph_free(precedent->graph);
    g_array_unref(precedent->stamps);
    g_array_unref(precedent->likeness);
    g_free(precedent->sources);
    g_free(precedent->inputs);
    g_free(precedent);
}

/* ---- What makes two images alike ---- */

/* A field that is added to one of these must be added below. */
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_image) == 288);
G_STATIC_ASSERT(sizeof(void *) != 8 || sizeof(ht_input) == 40);

static void add_system(GArray *likeness, const ht_system *of)
{
    size_t letters = of->text ? strlen(of->text) : 0;
    HT_LIKENESS_ADD(likeness, (double)of->key_words, (double)of->number_count, (double)letters);
    ht_likeness_add_bytes(likeness, of->keys, of->key_words * sizeof *of->keys);
    ht_likeness_add_bytes(likeness, of->numbers, of->number_count * sizeof *of->numbers);
    ht_likeness_add_bytes(likeness, of->text, letters);
}

static void add_units(GArray *likeness, const ht_units *of)
{
    HT_LIKENESS_ADD(likeness, of->scale, of->offset, of->metres, of->integers_only,
                    of->curve_count);
    ht_likeness_add_bytes(likeness, of->curve, of->curve_count * sizeof *of->curve);
}

static void add_image(GArray *likeness, const ht_image *of)
{
    HT_LIKENESS_ADD(likeness, (double)of->width, (double)of->height, (double)of->depth,
                    (double)of->frames, of->bands, of->holds, of->may_be_invalid, of->scaled,
                    of->foreign_profile, of->georeferenced, of->unit_metres, of->unit_degrees,
                    of->type, of->white, of->colour, of->alpha, of->premultiplied, of->categorical,
                    of->has_nodata, of->nodata, of->classes, of->angles, of->widened, of->bits,
                    of->control_points, of->stays_packed, of->loose_page, of->linear, of->aspect,
                    of->ground_turn, of->units != NULL, (double)of->profile_bytes);
    g_array_append_vals(likeness, of->voxel, G_N_ELEMENTS(of->voxel));
    for (int band = 0; of->units && band < of->bands; band++)
        add_units(likeness, &of->units[band]);
    add_system(likeness, &of->system);
    ht_likeness_add_bytes(likeness, of->profile, of->profile_bytes);
    g_array_append_vals(likeness, of->ground, G_N_ELEMENTS(of->ground));
}

static void add_source(GArray *likeness, const ht_source *of)
{
    HT_LIKENESS_ADD(likeness, of->type);
    for (int axis = 0; axis < HT_AXES; axis++)
        HT_LIKENESS_ADD(likeness, (double)of->whole.end[axis]);
    ht_likeness_add_blocking(likeness, &of->blocking);
}

static void add_input(GArray *likeness, const ht_input *of)
{
    HT_LIKENESS_ADD(likeness, of->orientation, of->mask != NULL, of->nodata_pixel != NULL);
    add_image(likeness, of->image);
    add_source(likeness, of->pixels);
    if (of->mask)
        add_source(likeness, of->mask);
    if (of->nodata_pixel)
        g_array_append_vals(likeness, of->nodata_pixel, of->image->bands);
}

static void add_stamp(GArray *stamps, const ht_tiff_reader *reader, int64_t index)
{
    const struct stat *of = ht_tiff_reader_status(reader);
    HT_LIKENESS_ADD(stamps, ht_tiff_reader_count(reader) > 1 ? (double)index : 0,
                    (double)of->st_dev, (uint32_t)of->st_ino,
                    (uint32_t)((uint64_t)of->st_ino >> 32), (double)of->st_size,
                    (double)of->st_ctim.tv_sec, (double)of->st_ctim.tv_nsec);
}

static bool serves(const ht_precedent *known, const ht_precedent *wanted)
{
    return known->memory <= wanted->memory &&
           ht_likeness_equal(known->likeness, wanted->likeness) &&
           (!known->gathers || ht_likeness_equal(known->stamps, wanted->stamps));
}

/* ---- Taking and leaving ---- */

static ht_precedent *describe(const ht_files *files, int64_t index, int64_t memory)
{
    ht_precedent *self = g_new(ht_precedent, 1);
    *self = (ht_precedent){.inputs = ht_files_inputs(files, index),
                           .sources = g_new(ht_source, (size_t)2 * files->recipe->step_count),
                           .likeness = ht_likeness_new(),
                           .stamps = ht_likeness_new(),
                           .memory = memory,
                           .outputs = g_new(ht_output, files->recipe->output_count),
                           .warnings = g_ptr_array_new_with_free_func(g_free),
                           .kits = g_ptr_array_new_with_free_func((GDestroyNotify)ht_kit_free)};
    for (int step = 0; step < files->recipe->step_count; step++) {
        if (self->inputs[step].image)
            add_input(self->likeness, &self->inputs[step]);
        if (step > 0 && files->readers[step])
            add_stamp(self->stamps, files->readers[step], index);
    }
    return self;
}

static void read_from(ht_precedent *self, const ht_input *inputs, int count)
{
    for (int step = 0; step < count; step++) {
        ht_input input = inputs[step];
        const ht_source **sources[] = {&input.pixels, &input.mask};
        for (int i = 0; i < 2 && *sources[i]; i++) {
            self->sources[2 * step + i] = **sources[i];
            *sources[i] = &self->sources[2 * step + i];
        }
        self->inputs[step] = input;
    }
}

static ht_precedent *find(ht_precedents *self, const ht_precedent *wanted)
{
    HT_HOLD(&self->lock);
    for (guint i = self->idle->len; i-- > 0;)
        if (serves(self->idle->pdata[i], wanted))
            return g_ptr_array_steal_index(self->idle, i);
    if (self->idle->len)
        g_ptr_array_remove_index(self->idle, 0);
    return NULL;
}

ht_precedent *ht_precedents_take(ht_precedents *precedents, const ht_files *files, int64_t index,
                                 int64_t memory)
{
    ht_precedent *wanted = describe(files, index, memory), *known = find(precedents, wanted);
    read_from(known ? known : wanted, wanted->inputs, files->recipe->step_count);
    if (!known)
        return wanted;
    ht_precedent_free(wanted);
    return known;
}

void ht_precedents_leave(ht_precedents *precedents, ht_precedent *precedent)
{
    HT_HOLD(&precedents->lock);
    g_ptr_array_add(precedents->idle, precedent);
}
