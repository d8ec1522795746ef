#include "job/files.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/type.h"
#include "exec/cache.h"
#include "io/replace.h"

#define MOST_ARG_SAMPLES (1 << 24)

static bool is_held(const ht_files *files, int step)
{
    return files->held && files->held[step].pixels.read;
}

bool ht_files_open(ht_files *files, const ht_recipe *recipe, const char *main_input,
                   const ht_input *held, GError **error)
{
    *files = (ht_files){recipe, g_new0(char *, recipe->step_count),
                        g_new0(ht_reader *, recipe->step_count), 1, held};
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_recipe_step *step = &recipe->steps[i];
        if (step->entry || is_held(files, i))
            continue;
        files->paths[i] = ht_recipe_input_path(recipe, i, main_input);
        files->readers[i] = ht_format_to_read(files->paths[i])
                                ->open(&(ht_location){.path = files->paths[i]}, &step->source,
                                       files->readers[0], error);
        if (!files->readers[i])
            return i > 0 && ht_fail_within(error, "%s: step %s", step->where, step->name);
        int64_t count = files->readers[i]->count;
        if (i == 0)
            files->image_count = count;
        if (count != 1 && count != files->image_count)
            return ht_fail(error, HT_REFUSED,
                           "%s: step %s: %s has %" PRId64 " pages and %s has %" PRId64
                           "; choose one with `pages`",
                           step->where, step->name, files->paths[i], count, main_input,
                           files->image_count);
    }
    return true;
}

void ht_files_close(ht_files *files)
{
    for (int i = 0; files->recipe && i < files->recipe->step_count; i++) {
        g_clear_pointer(&files->readers[i], ht_reader_close);
        g_free(files->paths[i]);
    }
    g_free(files->readers);
    g_free(files->paths);
}

const ht_input *ht_files_image(const ht_files *files, int step, int64_t index)
{
    if (is_held(files, step))
        return &files->held[step];
    const ht_reader *reader = files->readers[step];
    return reader->format->image(reader, reader->count > 1 ? index : 0);
}

ht_graph_input *ht_files_inputs(const ht_files *files, int64_t index)
{
    ht_graph_input *inputs = g_new0(ht_graph_input, files->recipe->step_count);
    for (int i = 0; i < files->recipe->step_count; i++) {
        if (files->recipe->steps[i].entry)
            continue;
        const ht_input *image = ht_files_image(files, i, index);
        inputs[i] = (ht_graph_input){&image->image, &image->pixels, image->mask,
                                     image->nodata_pixel, image->orientation};
    }
    return inputs;
}

bool ht_files_refuse_input(const char *path, GError **error)
{
    return ht_fail(error, HT_REFUSED,
                   "%s is an input, and an input is never overwritten; choose another output",
                   path);
}

GPtrArray *ht_files_displaced(const char *output)
{
    GPtrArray *paths =
        access(output, F_OK) == 0 ? ht_side_files(output) : g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_insert(paths, 0, g_strdup(output));
    return paths;
}

static bool is_among(const char *path, const GPtrArray *others)
{
    struct stat one, other;
    if (stat(path, &one) != 0)
        return false;
    for (guint i = 0; i < others->len; i++)
        if (stat(others->pdata[i], &other) == 0 && one.st_dev == other.st_dev &&
            one.st_ino == other.st_ino)
            return true;
    return false;
}

bool ht_files_spare(const ht_files *files, const char *path, GError **error)
{
    g_autoptr(GPtrArray) displaced = ht_files_displaced(path);
    g_autoptr(GPtrArray) reads = ht_recipe_reads(files->recipe, files->paths[0], true);
    for (guint i = 0; i < displaced->len; i++)
        if (is_among(displaced->pdata[i], reads))
            return ht_files_refuse_input(displaced->pdata[i], error);
    return true;
}

bool ht_files_unchanged(const ht_files *files, GError **error)
{
    for (int i = 0; i < files->recipe->step_count; i++)
        if (files->readers[i] && !files->readers[i]->format->unchanged(files->readers[i], error))
            return false;
    return true;
}

static double physical_value(const ht_units *units, double sample)
{
    return units->curve ? units->curve[(int)CLAMP(sample, 0, units->curve_count - 1)]
                        : sample * units->scale + units->offset;
}

bool ht_files_load_arg(ht_arg *arg, GError **error)
{
    g_autoptr(ht_reader) reader = ht_format_to_read(arg->text)->open(
        &(ht_location){.path = arg->text}, &(ht_source_options){.axes = HT_PAGES_Z}, NULL, error);
    if (!reader)
        return false;
    const ht_source *source = &reader->format->image(reader, 0)->pixels;
    const int64_t *size = source->whole.end;
    int64_t count = ht_region_samples(&source->whole), bytes = ht_facts(source->type)->bytes;
    if (size[HT_BAND] > 1 || size[HT_T] > 1 || count > MOST_ARG_SAMPLES)
        return ht_fail(error, HT_REFUSED, "%s must have one band and frame, and %d samples at most",
                       arg->text, MOST_ARG_SAMPLES);

    g_autofree char *samples = g_malloc(count * bytes);
    ht_view view = ht_view_dense(samples, source->type, &source->whole, true);
    ht_cache *cache = ht_cache_new(0);
    bool read = ht_cache_fetch(cache, source, &view, error);
    ht_cache_free(cache);
    if (!read)
        return false;
    const ht_image *image = &reader->format->image(reader, 0)->image;
    ht_units units = image->units ? image->units[0] : HT_PLAIN_UNITS;
    double *numbers = g_new(double, count);
    for (int64_t i = 0; i < count; i++)
        numbers[i] = physical_value(&units, ht_sample_get(source->type, samples + i * bytes));
    arg->numbers = numbers;
    arg->count = count;
    arg->columns = size[HT_X];
    arg->rows = size[HT_Y];
    arg->planes = size[HT_Z];
    memcpy(arg->voxel, image->voxel, sizeof arg->voxel);
    return true;
}
