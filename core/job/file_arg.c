/* The image is read whole, as a stack along z, and in physical values. */
#include "job/file_arg.h"

#include <string.h>

#include "base/type.h"
#include "formats/formats.h"
#include "io/cache.h"

#define MOST_ARG_SAMPLES (1 << 24)

bool ht_step_has_file_args(const ht_recipe_step *step)
{
    for (int i = 0; step->entry && i < step->entry->param_count; i++)
        if (step->entry->filter.params[i].kind == HT_FILE && step->args[i].value.given)
            return true;
    return false;
}

bool ht_recipe_has_file_args(const ht_recipe *recipe)
{
    for (int i = 0; i < recipe->step_count; i++)
        if (ht_step_has_file_args(&recipe->steps[i]))
            return true;
    return false;
}

bool ht_file_arg_load(ht_arg *arg, GError **error)
{
    g_autoptr(ht_reader) reader =
        ht_formats_open(&(ht_location){.format = ht_format_to_read(arg->text), .path = arg->text},
                        &(ht_source_options){.axes = HT_PAGES_Z}, NULL, error);
    if (!reader)
        return false;
    const ht_source *source = &reader->format->image(reader, 0)->pixels;
    const int64_t *size = source->whole.end;
    int64_t count = ht_region_samples(&source->whole), bytes = ht_facts(source->type)->bytes;
    if (size[HT_T] > 1 || count > MOST_ARG_SAMPLES)
        return ht_fail(error, HT_REFUSED, "%s must have one time point, and %d samples at most",
                       arg->text, MOST_ARG_SAMPLES);

    g_autofree char *samples = g_malloc(count * bytes);
    ht_view view = ht_view_dense(samples, source->type, &source->whole, true);
    ht_cache *cache = ht_cache_new(0);
    bool read = ht_cache_fetch(cache, source, &view, error);
    ht_cache_free(cache);
    if (!read)
        return false;
    const ht_image *image = &reader->format->image(reader, 0)->image;
    double *numbers = g_new(double, count);
    int64_t in_plane = size[HT_X] * size[HT_Y];
    for (int64_t i = 0; i < count; i++) {
        int64_t band = i / in_plane % size[HT_BAND], z = i / in_plane / size[HT_BAND];
        numbers[(band * size[HT_Z] + z) * in_plane + i % in_plane] =
            ht_units_value(image->units ? &image->units[band] : &(ht_units){.scale = 1},
                           ht_sample_get(source->type, samples + i * bytes));
    }
    arg->bands = size[HT_BAND];
    arg->numbers = numbers;
    arg->count = count;
    arg->columns = size[HT_X];
    arg->rows = size[HT_Y];
    arg->planes = size[HT_Z];
    memcpy(arg->voxel, image->voxel, sizeof arg->voxel);
    return true;
}
