#include "job/outputs.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/type.h"
#include "formats/formats.h"

#define SATURATION_WORTH_A_WARNING 0.01

typedef struct output {
    const ht_recipe_output *recipe;
    char *path;
    bool widened;
    ht_target *targets; /* by image */
    ht_writer *writer;
    ht_sink counter;
    _Atomic int64_t samples, saturated;
} output;

struct ht_outputs {
    const ht_files *files;
    const ht_sink *sink;
    int count;
    output *each;
    GPtrArray *memory;
};

static bool count_saturated(const ht_sink *sink, const ht_view *view, GError **error)
{
    (void)error;
    output *into = sink->state;
    const ht_region *region = &view->region;
    int64_t sum = 0, width = ht_extent(region, HT_X);
    for (int64_t z = 0; z < ht_extent(region, HT_Z); z++)
        for (int64_t band = 0; band < ht_extent(region, HT_BAND); band++)
            for (int64_t y = 0; y < ht_extent(region, HT_Y); y++) {
                const uint8_t *flags = (const uint8_t *)view->data + z * view->stride[HT_Z] +
                                       band * view->stride[HT_BAND] + y * view->stride[HT_Y];
                /* Most rows have none, and memchr finds that fastest. */
                for (int64_t x = memchr(flags, 1, width) ? 0 : width; x < width; x++)
                    sum += flags[x];
            }
    into->saturated += sum;
    into->samples += ht_region_samples(region);
    return true;
}

ht_outputs *ht_outputs_new(const ht_files *files, const char *main_output, const ht_sink *sink,
                           uint64_t widened)
{
    const ht_recipe *recipe = files->recipe;
    ht_outputs *self = g_new(ht_outputs, 1);
    *self = (ht_outputs){files, sink, recipe->output_count, g_new0(output, recipe->output_count),
                         g_ptr_array_new_with_free_func(g_free)};
    for (int i = 0; i < self->count; i++) {
        output *one = &self->each[i];
        one->recipe = &recipe->outputs[i];
        one->path = main_output ? ht_recipe_output_path(recipe, i, main_output) : NULL;
        one->widened = widened >> i & 1;
        one->targets = g_new(ht_target, files->image_count);
        one->counter = (ht_sink){.blocking = {.width = 1, .height = 1, .planar = true},
                                 .put = count_saturated,
                                 .state = one};
    }
    return self;
}

void ht_outputs_free(ht_outputs *outputs)
{
    if (!outputs)
        return;
    for (output *one = outputs->each; one < outputs->each + outputs->count; one++) {
        g_clear_pointer(&one->writer, ht_writer_free);
        g_free(one->targets);
        g_free(one->path);
    }
    g_ptr_array_unref(outputs->memory);
    g_free(outputs->each);
    g_free(outputs);
}

static int choose_bits(const output *one, const ht_target *target)
{
    const ht_output_options *options = &one->recipe->options;
    const ht_image *image = &target->image;
    if (options->bit)
        return 1;
    bool as_source = !options->type && !options->rescale && !one->widened &&
                     image->type == target->origin->image.type && target->lineage.same_meaning;
    return as_source ? target->origin->bits : 8 * ht_facts(image->type)->bytes;
}

static const ht_foreign_source *find_guests(ht_outputs *outputs, int64_t image,
                                            const ht_node *result)
{
    const ht_foreign_band *guests = result->lineage.foreign;
    ht_foreign_source *found = g_new0(ht_foreign_source, result->image.bands);
    g_ptr_array_add(outputs->memory, found);
    for (int band = 0; band < result->image.bands; band++)
        if (guests[band].band >= 0)
            found[band] =
                (ht_foreign_source){ht_files_image(outputs->files, guests[band].origin, image),
                                    guests[band].band, guests[band].new_units};
    return found;
}

void ht_outputs_describe(ht_outputs *outputs, int64_t image, const ht_output *made)
{
    for (output *one = outputs->each; one < outputs->each + outputs->count; one++, made++) {
        ht_target *target = &one->targets[image];
        *target = (ht_target){.image = made->image,
                              .masked = made->mask != NULL,
                              .origin = ht_files_image(outputs->files, made->result->origin, image),
                              .lineage = made->result->lineage,
                              .orientation = made->result->orientation};
        ht_lineage *lineage = &target->lineage;
        lineage->same_values &= made->pixels->feed != NULL;
        bool rescaled = made->image.white != made->result->image.white;
        lineage->same_meaning &= !rescaled;
        lineage->rescaled |= rescaled;
        lineage->new_units |= rescaled;
        if (lineage->foreign && !rescaled)
            target->foreign = find_guests(outputs, image, made->result);
        if (made->image.colour == HT_LAB &&
            !ht_lab_survives(made->result->image.type, made->image.type))
            target->image.colour = HT_GRAY;
        lineage->foreign = NULL; /* they go with the graph */
        target->image.units = g_memdup2(made->image.units, made->image.bands * sizeof(ht_units));
        g_ptr_array_add(outputs->memory, (void *)target->image.units);
        if (lineage->bands) {
            lineage->bands = g_memdup2(lineage->bands, made->image.bands * sizeof(int));
            g_ptr_array_add(outputs->memory, (void *)lineage->bands);
        }
        target->bits = choose_bits(one, target);
    }
}

bool ht_outputs_lay_out(ht_outputs *outputs, const ht_job *job, const char *tmp_dir,
                        const ht_log *log, GError **error)
{
    if (outputs->sink)
        return true;
    /* A named output gets its ending from the main one, which may itself not be written. */
    const ht_format *format = ht_format_to_write(job->output, error);
    if (!format)
        return false;
    for (output *one = outputs->each; one < outputs->each + outputs->count; one++) {
        if ((one->path && !ht_files_spare(outputs->files, one->path, error)) ||
            !(format = ht_format_to_write(one->path, error)))
            return false;
        ht_write_request request = {.path = one->path,
                                    .number = (int)(one - outputs->each),
                                    .options = &one->recipe->options,
                                    .targets = one->targets,
                                    .target_count = outputs->files->image_count,

                                    .provenance =
                                        job->provenance ? job->provenance : job->recipe->text,
                                    .tmp_dir = tmp_dir,
                                    .overwrite = job->options.overwrite,
                                    .sync = job->options.sync,
                                    .log = log,
                                    .comm = job->comm};
        one->writer = format->create(&request, error);
        if (!one->writer)
            return ht_fail_within(error, "%s", one->recipe->where);
    }
    return true;
}

static const char *name_of(const output *one)
{
    return one->recipe->name ? one->recipe->name : "output";
}

json_t *ht_outputs_report(const ht_outputs *outputs)
{
    json_t *report = json_array();
    for (const output *one = outputs->each; one < outputs->each + outputs->count; one++) {
        const ht_image *image = &one->targets[0].image;
        json_t *entry =
            json_pack("{ss s[III] si ss}", "name", name_of(one), "size", (json_int_t)image->width,
                      (json_int_t)image->height, (json_int_t)image->depth, "bands", image->bands,
                      "type", ht_facts(image->type)->name);
        json_object_update_new(entry, one->writer->format->explain(one->writer));
        json_array_append_new(report, entry);
    }
    return report;
}

bool ht_outputs_open(ht_outputs *outputs, GError **error)
{
    for (output *one = outputs->each; one < outputs->each + outputs->count; one++)
        if ((one->writer && !one->writer->format->begin(one->writer, error)))
            return false;
    return true;
}

static bool same_size(const ht_image *a, const ht_image *b)
{
    return a->width == b->width && a->height == b->height && a->depth == b->depth &&
           a->frames == b->frames;
}

/* The first output that is as large as output `index`: they share a sweep. */
static int first_alike(const ht_output *made, int index)
{
    int first = 0;
    while (!same_size(&made[first].image, &made[index].image))
        first++;
    return first;
}

static const ht_sink *pixel_sink(const output *one, int64_t image)
{
    return one->writer->format->sink(one->writer, image, false);
}

static const ht_sink *mask_sink(const output *one, int64_t image)
{
    return one->writer->format->sink(one->writer, image, true);
}

static bool add_deliveries(output *one, const ht_sink *sink, int64_t image, const ht_output *made,
                           GArray *deliveries, GError **error)
{
    const ht_target *target = &one->targets[image];
    if (!same_size(&made->image, &target->image) || made->image.bands != target->image.bands ||
        made->image.type != target->image.type || (made->mask != NULL) != target->masked)
        return ht_fail(error, HT_REFUSED,
                       "%s: a filter is faulty: statistics changed the shape or type of its result",
                       one->recipe->where);
    const ht_node *mask = sink ? NULL : made->mask;
    const ht_delivery all[] = {
        {made->pixels, made->image.type, sink ? sink : pixel_sink(one, image)},
        {mask, HT_UINT8, mask ? mask_sink(one, image) : NULL},
        {made->saturated, HT_UINT8, &one->counter}};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].node)
            g_array_append_val(deliveries, all[i]);
    return true;
}

bool ht_outputs_deliver(ht_outputs *outputs, int64_t image, ht_course *course,
                        const ht_graph *graph, const ht_output *made, GError **error)
{
    course->sweeps = 0;
    for (int i = 0; i < outputs->count; i++)
        course->sweeps += first_alike(made, i) == i;
    for (int first = 0; first < outputs->count; first++) {
        g_autoptr(GArray) deliveries = g_array_new(FALSE, FALSE, sizeof(ht_delivery));
        g_autoptr(GString) names = g_string_new("");
        for (int i = first; i < outputs->count; i++) {
            if (first_alike(made, i) != first)
                continue;
            if (!add_deliveries(&outputs->each[i], outputs->sink, image, &made[i], deliveries,
                                error))
                return false;
            g_string_append_printf(names, "%s%s", names->len ? ", " : "",
                                   name_of(&outputs->each[i]));
        }
        if (deliveries->len &&
            !ht_course_deliver(course, graph, names->str, (const ht_delivery *)deliveries->data,
                               (int)deliveries->len, error))
            return false;
    }
    return true;
}

static void warn_of_saturation(const output *one, const ht_log *log)
{
    int64_t saturated = one->saturated, samples = one->samples;
    if ((double)saturated <= SATURATION_WORTH_A_WARNING * (double)samples)
        return;
    const ht_output_options *options = &one->recipe->options;
    ht_say(log, HT_WARNING, "%s: %" PRId64 " of %" PRId64 " samples saturate in %s; %s",
           one->path ? one->path : "the output buffer", saturated, samples,
           ht_facts(one->targets[0].image.type)->name,
           options->rescale ? "`rescale` maps white, which `white` in [source] can set"
                            : "`rescale = yes` in [output] maps white to the new type's");
}

static bool merge_saturation(output *one, ht_comm *comm, GError **error)
{
    int64_t counts[] = {one->saturated, one->samples};
    if (!ht_comm_sum(comm, counts, G_N_ELEMENTS(counts), error))
        return false;
    one->saturated = counts[0];
    one->samples = counts[1];
    return true;
}

bool ht_outputs_publish(ht_outputs *outputs, ht_comm *comm, const ht_log *log, GError **error)
{
    const output *end = outputs->each + outputs->count;
    for (output *one = outputs->each; one < end; one++)
        if ((one->writer && !one->writer->format->finish(one->writer, error)) ||
            !merge_saturation(one, comm, error))
            return false;
    if (!ht_files_unchanged(outputs->files, error) || !ht_comm_meet(comm, "complete", 0, error))
        return false;
    for (output *one = outputs->each; one < end && ht_comm_is_root(comm); one++) {
        if ((one->writer && !one->writer->format->commit(one->writer, error)))
            return false;
        warn_of_saturation(one, log);
    }
    return true;
}
