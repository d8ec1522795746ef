/* Opens each input through its format's table, and pairs the images of the others with those of the
 * main one. */
#include "job/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "formats/formats.h"
#include "job/overwrite.h"
#include "pipeline/input_name.h"

/* The files of a second input, or NULL with an error. */
static const ht_step_files *find_files(const ht_inputs *self, const char *given, int step,
                                       GError **error)
{
    const char *pattern = self->recipe->steps[step].file, *main_input = self->paths[0];
    if (!given && !main_input && (strcasestr(pattern, "{stem") || strcasestr(pattern, "{dir}"))) {
        ht_fail(error, HT_REFUSED, "a buffer has no {dir} or {stem}; name the file in full");
        return NULL;
    }
    const ht_step_files *files =
        given ? ht_globs_find_path(self->globs, step, given)
              : ht_globs_find(self->globs, step, main_input ? main_input : "");
    if (files->problem)
        g_propagate_error(error, g_error_copy(files->problem));
    return files->problem ? NULL : files;
}

static ht_reader *open_at(ht_inputs *self, int step, ht_location location, GError **error)
{
    self->paths[step] = g_strdup(location.path);
    return ht_formats_open(&location, &self->recipe->steps[step].source, self->readers[0], error);
}

static ht_location location_of(const char *path)
{
    return (ht_location){.format = ht_format_to_read(path), .path = path};
}

static ht_reader *open_second(ht_inputs *self, const char *given, int step, GError **error)
{
    const ht_source_options *options = &self->recipe->steps[step].source;
    const ht_step_files *files = find_files(self, given, step, error);
    if (!files)
        return NULL;
    const ht_file_set set = {(const char *const *)files->paths->pdata, files->paths->len};
    if (!options->join)
        return open_at(self, step, location_of(set.paths[0]), error);
    /* An image on the main input's grid is of no use to another job. */
    if (options->like_source)
        return open_at(self, step, ht_join_location(&set), error);
    self->paths[step] = g_strdup(set.paths[0]);
    ht_reader *reader = ht_globs_hold(self->globs, files, error);
    self->held[step] = reader ? files : NULL;
    return reader;
}

static ht_reader *open_reader(ht_inputs *self, const ht_job *job, int step, GError **error)
{
    const ht_location given = job->inputs ? job->inputs[step] : (ht_location){0};
    if (step > 0 && (!given.format || (given.path && !given.object)))
        return open_second(self, given.format ? given.path : NULL, step, error);
    if (step == 0 && job->members.count)
        return open_at(self, step, ht_join_location(&job->members), error);
    return open_at(self, step, given.format ? given : location_of(job->input), error);
}

static bool open_one(ht_inputs *self, const ht_job *job, int index, GError **error)
{
    ht_reader *reader = self->readers[index] = open_reader(self, job, index, error);
    if (!reader || reader->count == 1 || reader->count == self->readers[0]->count)
        return reader != NULL;
    return ht_fail(error, HT_REFUSED,
                   "%s has %" PRId64 " pages and %s has %" PRId64 "; choose one with `pages`",
                   ht_inputs_name(self, index), reader->count, ht_inputs_name(self, 0),
                   self->readers[0]->count);
}

static bool choose_pages(ht_inputs *self, const ht_job *job, GError **error)
{
    const int64_t pages = self->readers[0]->count;
    self->first_image = job->page > 0 ? job->page - 1 : 0;
    self->image_count = job->page_count ? job->page_count : job->page ? 1 : pages;
    return (job->page >= 0 && job->page_count >= 0 &&
            self->image_count <= pages - self->first_image) ||
           ht_fail(error, HT_REFUSED, "%s has no such page; use 1 to %" PRId64,
                   ht_inputs_name(self, 0), pages);
}

bool ht_inputs_open(ht_inputs *inputs, const ht_job *job, GError **error)
{
    const ht_recipe *recipe = job->recipe;
    *inputs = (ht_inputs){.recipe = recipe,
                          .paths = g_new0(char *, recipe->step_count),
                          .readers = g_new0(ht_reader *, recipe->step_count),
                          .held = g_new0(const ht_step_files *, recipe->step_count),
                          .globs = job->globs ? job->globs : ht_globs_new(recipe),
                          .is_in_batch = job->globs != NULL};
    if (!open_one(inputs, job, 0, error))
        return false;
    if (!choose_pages(inputs, job, error))
        return false;
    for (int i = 1; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        if (!step->entry && !open_one(inputs, job, i, error))
            return ht_fail_within(error, "%s: step %s", step->where, step->name);
    }
    return true;
}

void ht_inputs_close(ht_inputs *inputs)
{
    /* The others may refer to the main input, so that is closed last. */
    for (int i = inputs->recipe->step_count - 1; i >= 0; i--) {
        if (inputs->held[i])
            ht_globs_release(inputs->globs, inputs->held[i]);
        else
            g_clear_pointer(&inputs->readers[i], ht_reader_close);
        g_free(inputs->paths[i]);
    }
    if (!inputs->is_in_batch)
        ht_globs_free(inputs->globs);
    g_free(inputs->held);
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
    return reader->format->image(reader, reader->count > 1 ? inputs->first_image + index : 0);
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

/* ---- Sparing the inputs ---- */

static void add_main_input(const ht_inputs *self, ht_reads *reads)
{
    const ht_input *image = ht_inputs_image(self, 0, 0);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (int64_t i = 0; i < image->part_count; i++)
        g_ptr_array_add(paths, (void *)image->parts[i].path);
    if (!paths->len && self->paths[0])
        g_ptr_array_add(paths, self->paths[0]);
    g_autoptr(GPtrArray) each = ht_input_companions((const char *const *)paths->pdata, paths->len);
    ht_reads_add_all(reads, paths);
    for (guint i = 0; i < each->len; i++)
        ht_reads_add_all(reads, each->pdata[i]);
}

static void add_second_inputs(const ht_inputs *self, ht_reads *reads)
{
    ht_reads_add_globs(reads, self->globs);
    /* A step's own file is spared even where the caller has given another in its place. */
    for (int step = 1; step < self->recipe->step_count; step++) {
        g_autofree char *path =
            self->recipe->steps[step].file
                ? ht_recipe_input_path(self->recipe, step, self->paths[0] ? self->paths[0] : "")
                : NULL;
        if (path && g_file_test(path, G_FILE_TEST_EXISTS))
            ht_reads_add(reads, path);
    }
}

bool ht_inputs_check_output_path(const ht_inputs *inputs, const char *path, GError **error)
{
    g_autoptr(ht_reads) reads = ht_reads_new();
    for (int step = 0; step < inputs->recipe->step_count; step++)
        if (inputs->paths[step])
            ht_reads_add(reads, inputs->paths[step]);
    /* A batch has checked its outputs against all the rest, once for all its jobs. */
    if (inputs->is_in_batch)
        return ht_reads_check_spared(reads, path, error);
    g_autoptr(GPtrArray) fixed = ht_recipe_files(inputs->recipe, true);
    ht_reads_add_all(reads, fixed);
    add_main_input(inputs, reads);
    add_second_inputs(inputs, reads);
    return ht_output_check_local(path, error) && ht_reads_check_spared(reads, path, error);
}
