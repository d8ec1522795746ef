/* Drives each output's writer through the steps of its format's table. */
#include "job/outputs.h"

#include <stdlib.h>
#include <string.h>

#include "exec/ranks.h"
#include "formats/formats.h"
#include "io/identity.h"
#include "job/depth.h"
#include "job/joined/parts.h"
#include "job/joined/split.h"
#include "job/target.h"

/* The outputs that are not left out. */
#define FOR_EACH_WRITTEN(one, outputs)                                                             \
    for (ht_destination * (one) = (outputs)->each; (one) < (outputs)->each + (outputs)->count;     \
         (one)++)                                                                                  \
        if ((one)->location.format)

/* ---- Places ---- */

static bool wants_only_tables(const ht_job *job)
{
    return job->output && ht_path_is_table(job->output);
}

static bool locate(ht_outputs *self, int index, GError **error)
{
    const ht_job *job = self->job;
    ht_destination *one = &self->each[index];
    if (job->outputs) {
        one->location = job->outputs[index].location;
        one->wanted = job->outputs[index].region;
    }
    if (one->location.format || (job->outputs && !job->output) || wants_only_tables(job))
        return true;
    char *path = job->output ? ht_recipe_output_path(job->recipe, index, job->output) : NULL;
    g_ptr_array_add(self->memory, path);
    one->location = (ht_location){.format = ht_format_to_write(path, error), .path = path};
    return one->location.format != NULL;
}

static bool check_distinct(const ht_outputs *self, GError **error)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < self->count && self->count > 1; i++) {
        const ht_location *location = &self->each[i].location;
        const char *path = location->object ? NULL : location->path;
        if (path && !g_hash_table_add(taken, ht_output_identity(path)))
            return ht_fail(error, HT_REFUSED, "two outputs would both write %s; rename one", path);
    }
    return true;
}

bool ht_outputs_init(ht_outputs *outputs, const ht_job *job, const ht_inputs *inputs,
                     GError **error)
{
    int count = job->recipe->output_count;
    *outputs = (ht_outputs){.job = job,
                            .inputs = inputs,
                            .count = count,
                            .each = g_new0(ht_destination, count),
                            .demands = g_new0(ht_demand, count),
                            .folder = job->output ? g_path_get_dirname(job->output) : NULL,
                            .memory = g_ptr_array_new_with_free_func(g_free)};
    if (wants_only_tables(job) && !job->recipe->table_count)
        return ht_fail(error, HT_REFUSED,
                       "%s: halotile does not write .csv files of pixels; add a [table] to the "
                       "pipeline, or name an image such as out.tif",
                       job->output);
    /* A named output gets its ending from the main one, which may itself not be written. */
    if (!wants_only_tables(job) && !ht_format_to_write(job->output, error))
        return false;
    for (int i = 0; i < count; i++) {
        ht_destination *one = &outputs->each[i];
        one->recipe = &job->recipe->outputs[i];
        one->targets = g_new0(ht_target, inputs->image_count);
        one->regions = g_new0(ht_region, inputs->image_count);
        one->fits_depth = g_new0(bool, inputs->image_count);
        ht_saturation_init(&one->saturation);
        if (!locate(outputs, i, error))
            return false;
        if (one->location.format && one->location.format->demand)
            outputs->demands[i] = one->location.format->demand(&one->location);
    }
    return check_distinct(outputs, error);
}

void ht_outputs_clear(ht_outputs *outputs)
{
    for (int i = 0; i < outputs->count; i++) {
        ht_destination *one = &outputs->each[i];
        g_clear_pointer(&one->writer, ht_writer_free);
        g_free(one->targets);
        g_free(one->regions);
        g_free(one->fits_depth);
    }
    g_clear_pointer(&outputs->split, ht_split_free);
    g_clear_pointer(&outputs->memory, g_ptr_array_unref);
    g_free(outputs->each);
    g_free(outputs->demands);
    g_free(outputs->folder);
}

bool ht_outputs_are_left_out(const ht_outputs *outputs)
{
    FOR_EACH_WRITTEN(one, outputs)
    {
        return false;
    }
    return true;
}

const char *ht_destination_name(const ht_destination *destination)
{
    return destination->recipe->name ? destination->recipe->name : "output";
}

bool ht_outputs_describe(ht_outputs *outputs, int64_t image, const ht_output *made, GError **error)
{
    FOR_EACH_WRITTEN(one, outputs)
    {
        const ht_output *own = &made[one - outputs->each];
        ht_target *target = &one->targets[image];
        *target =
            ht_target_describe(own, &one->recipe->options, outputs->inputs, image, outputs->memory);
        one->fits_depth[image] = one->recipe->options.bit || ht_depth_is_proven(own, target->bits);
        one->regions[image] = one->wanted;
        if (!ht_target_crop(target, &one->regions[image], error))
            return false;
        const ht_input *origin = target->origin;
        one->joined = *target;
        if (origin->parts)
            ht_target_rebase(target, origin->first, origin->parts, outputs->memory);
    }
    return true;
}

/* ---- Writers ---- */

static bool create(const ht_outputs *self, ht_destination *one, GError **error)
{
    one->writer = self->split ? ht_split_lay_out(self->split, (int)(one - self->each), error)
                              : one->location.format->create(&one->request, error);
    return one->writer || ht_fail_within(error, "%s", one->recipe->where);
}

static bool begin(const ht_outputs *self, const ht_destination *one, GError **error)
{
    const ht_format *format = one->location.format;
    return self->split || !format->begin || format->begin(one->writer, error);
}

bool ht_outputs_create(ht_outputs *outputs, bool split, const char *tmp_dir, const ht_log *log,
                       GError **error)
{
    const ht_job *job = outputs->job;
    if (split && !(outputs->split = ht_split_new(outputs, error)))
        return false;
    FOR_EACH_WRITTEN(one, outputs)
    {
        const char *path = one->location.path;
        one->request =
            (ht_write_request){.path = split ? outputs->folder : path,
                               .object = one->location.object,
                               .options = &one->recipe->options,
                               .targets = one->targets,
                               .target_count = outputs->inputs->image_count,
                               .provenance = job->provenance ? job->provenance : job->recipe->text,
                               .tmp_dir = tmp_dir,
                               .overwrite = job->options.overwrite,
                               .sync = job->options.sync,
                               .log = log,
                               .comm = job->comm};
        if ((path && !ht_inputs_check_output_path(outputs->inputs, path, error)) ||
            !create(outputs, one, error))
            return false;
    }
    return true;
}

bool ht_outputs_begin(ht_outputs *outputs, GError **error)
{
    FOR_EACH_WRITTEN(one, outputs)
    {
        if (!begin(outputs, one, error))
            return false;
    }
    return true;
}

bool ht_outputs_recreate(ht_outputs *outputs, ht_destination *destination, GError **error)
{
    g_clear_pointer(&destination->writer, ht_writer_free);
    return create(outputs, destination, error) && begin(outputs, destination, error);
}

bool ht_outputs_commit(ht_outputs *outputs, GError **error)
{
    ht_comm *comm = outputs->job->comm;
    FOR_EACH_WRITTEN(one, outputs)
    {
        const ht_format *format = one->location.format;
        if ((!outputs->split && format->finish && !format->finish(one->writer, error)) ||
            !ht_saturation_merge(&one->saturation, comm, error))
            return false;
    }
    if (!ht_inputs_unchanged(outputs->inputs, error) || !ht_ranks_wait(comm, "complete", error))
        return false;
    if (!ht_ranks_is_root(comm))
        return true;
    FOR_EACH_WRITTEN(one, outputs)
    {
        if (!outputs->split && !ht_formats_commit(one->writer, &one->request, error))
            return false;
        ht_saturation_warn(&one->saturation, &one->request);
    }
    return true;
}

/* ---- Goals ---- */

/* A sink for a region of an image, whose corner the writer takes for its origin. */
typedef struct moved_sink {
    ht_sink sink;
    const ht_sink *next;
    int64_t corner[HT_AXES];
} moved_sink;

static bool put_moved(const ht_sink *sink, const ht_view *view, GError **error)
{
    const moved_sink *self = sink->state;
    ht_view moved = *view;
    for (int axis = HT_X; axis <= HT_T; axis++) {
        moved.region.start[axis] -= self->corner[axis];
        moved.region.end[axis] -= self->corner[axis];
    }
    return self->next->put(self->next, &moved, error);
}

static const ht_sink *moved_to(const ht_sink *sink, const ht_region *region, ht_goals *goals)
{
    moved_sink *moved = ht_goals_keep(goals, &(moved_sink){*sink, .next = sink}, sizeof *moved);
    moved->sink.put = put_moved;
    moved->sink.state = moved;
    if (memcmp(region->start, (int64_t[HT_AXES]){0}, sizeof region->start) != 0)
        moved->sink.memory = NULL;
    memcpy(moved->corner, region->start, sizeof moved->corner);
    return &moved->sink;
}

void ht_destination_add_goals(ht_destination *destination, const ht_output *made,
                              const ht_region *region, const ht_sink *pixels, const ht_sink *mask,
                              ht_goals *goals)
{
    ht_goals_add(goals, ht_destination_name(destination), made->pixels, made->type, region, pixels);
    if (mask)
        ht_goals_add(goals, NULL, made->mask, HT_UINT8, region, mask);
    if (made->image.classes)
        destination->saturation.of_classes = made->type;
    if (made->saturated)
        ht_goals_add(goals, NULL, made->saturated, HT_UINT8, region, &destination->saturation.sink);
}

static void add_goals(ht_destination *one, int64_t image, const ht_output *made, ht_goals *goals)
{
    const ht_format *format = one->location.format;
    const ht_region *region = &one->regions[image];
    const ht_sink *pixels = format->sink(one->writer, image, false);
    const ht_sink *mask = made->mask ? format->sink(one->writer, image, true) : NULL;
    ht_destination_add_goals(one, made, region, moved_to(pixels, region, goals),
                             mask ? moved_to(mask, region, goals) : NULL, goals);
}

bool ht_outputs_goals(ht_outputs *outputs, int64_t image, const ht_output *made, ht_goals *goals,
                      GError **error)
{
    FOR_EACH_WRITTEN(one, outputs)
    {
        const ht_output *own = &made[one - outputs->each];
        if (!ht_target_matches(&one->targets[image], &one->wanted, own))
            return ht_fail(
                error, HT_REFUSED,
                "%s: a filter is faulty: statistics changed the shape or type of its result",
                one->recipe->where);
        add_goals(one, image, own, goals);
    }
    return true;
}
