/* Opens each input through its format's table, and pairs the images of the others with those of the
 * main one. */
#include "job/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "formats/formats.h"
#include "job/overwrite.h"

/* Where the step's input lies. It sets the step's path, if there is one. */
static bool locate(ht_inputs *self, const ht_job *job, int index, ht_location *location,
                   GError **error)
{
    if (job->inputs && job->inputs[index].format) {
        *location = job->inputs[index];
        self->paths[index] = g_strdup(location->path);
        return true;
    }
    if (index == 0 && job->members.count) {
        *location = ht_join_location(&job->members);
        self->paths[index] = g_strdup(job->input);
        return true;
    }
    const char *pattern = self->recipe->steps[index].file;
    if (index > 0 && !self->paths[0] &&
        (strcasestr(pattern, "{stem") || strcasestr(pattern, "{dir}")))
        return ht_fail(error, HT_REFUSED, "a buffer has no {dir} or {stem}; name the file in full");
    const char *main_input = index == 0 ? job->input : self->paths[0] ? self->paths[0] : "";
    const char *path = self->paths[index] = ht_recipe_input_path(self->recipe, index, main_input);
    *location = (ht_location){.format = ht_format_to_read(path), .path = path};
    return true;
}

static bool open_one(ht_inputs *self, const ht_job *job, int index, GError **error)
{
    ht_location location;
    if (!locate(self, job, index, &location, error))
        return false;
    ht_reader *reader = self->readers[index] =
        ht_formats_open(&location, &self->recipe->steps[index].source, self->readers[0], error);
    if (!reader || reader->count == 1 || reader->count == self->readers[0]->count)
        return reader != NULL;
    return ht_fail(error, HT_REFUSED,
                   "%s has %" PRId64 " pages and %s has %" PRId64 "; choose one with `pages`",
                   ht_inputs_name(self, index), reader->count, ht_inputs_name(self, 0),
                   self->readers[0]->count);
}

bool ht_inputs_open(ht_inputs *inputs, const ht_job *job, GError **error)
{
    const ht_recipe *recipe = job->recipe;
    *inputs = (ht_inputs){.recipe = recipe,
                          .paths = g_new0(char *, recipe->step_count),
                          .readers = g_new0(ht_reader *, recipe->step_count)};
    if (!open_one(inputs, job, 0, error))
        return false;
    inputs->image_count = job->first_image_only ? 1 : inputs->readers[0]->count;
    for (int i = 1; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        if (!step->entry && !open_one(inputs, job, i, error))
            return ht_fail_within(error, "%s: step %s", step->where, step->name);
    }
    return true;
}

void ht_inputs_close(ht_inputs *inputs)
{
    for (int i = 0; i < inputs->recipe->step_count; i++) {
        g_clear_pointer(&inputs->readers[i], ht_reader_close);
        g_free(inputs->paths[i]);
    }
    g_free(inputs->readers);
    g_free(inputs->paths);
}

const char *ht_inputs_name(const ht_inputs *inputs, int step)
{
    return inputs->paths[step] ? inputs->paths[step] : "the input buffer";
}

const ht_input *ht_inputs_image(const ht_inputs *inputs, int step, int64_t index)
{
    const ht_reader *reader = inputs->readers[step];
    return reader->format->image(reader, reader->count > 1 ? index : 0);
}

const ht_input **ht_inputs_of_image(const ht_inputs *inputs, int64_t index)
{
    const ht_input **images = g_new0(const ht_input *, inputs->recipe->step_count);
    for (int step = 0; step < inputs->recipe->step_count; step++)
        if (inputs->readers[step])
            images[step] = ht_inputs_image(inputs, step, index);
    return images;
}

double ht_inputs_pixels(const ht_inputs *inputs, int64_t index)
{
    const ht_image *image = &ht_inputs_image(inputs, 0, index)->image;
    return (double)image->width * (double)image->height * (double)(image->depth * image->frames);
}

bool ht_inputs_repeat(const ht_inputs *inputs, int64_t index)
{
    if (index == 0)
        return false;
    const ht_image *a = &ht_inputs_image(inputs, 0, index)->image;
    const ht_image *b = &ht_inputs_image(inputs, 0, index - 1)->image;
    return a->width == b->width && a->height == b->height && a->depth == b->depth &&
           a->frames == b->frames && a->bands == b->bands && a->type == b->type;
}

bool ht_inputs_unchanged(const ht_inputs *inputs, GError **error)
{
    for (int step = 0; step < inputs->recipe->step_count; step++) {
        const ht_reader *reader = inputs->readers[step];
        if (reader && reader->format->unchanged && !reader->format->unchanged(reader, error))
            return false;
    }
    return true;
}

bool ht_inputs_check_output_path(const ht_inputs *inputs, const char *path, GError **error)
{
    g_autoptr(GPtrArray) reads =
        ht_recipe_reads(inputs->recipe, inputs->paths[0] ? inputs->paths[0] : "", true);
    /* The caller may have named other files than the recipe does. */
    for (int step = 1; step < inputs->recipe->step_count; step++)
        if (inputs->paths[step])
            g_ptr_array_add(reads, g_strdup(inputs->paths[step]));
    const ht_input *joined = ht_inputs_image(inputs, 0, 0);
    for (int64_t i = 0; i < joined->part_count && g_file_test(path, G_FILE_TEST_EXISTS); i++)
        g_ptr_array_add(reads, g_strdup(joined->parts[i].path));
    return ht_files_check_spared(path, reads, error);
}
