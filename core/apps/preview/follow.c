/* Each result knows where its pixels lie in the file that it came from. So a region is mapped from
 * the main input to that file, and from there to the result. */
#include "apps/preview/follow.h"

#include <math.h>
#include <string.h>

#include "graph/graph.h"

/* Rounding in a chain of maps must not add a row to a box. */
#define SLACK 1e-4

/* As ht_pass.map. */
typedef struct map {
    double at[6];
} map;

static map then(map first, map second)
{
    ht_map_compose(second.at, first.at);
    return second;
}

static map inverse(map of)
{
    const double *m = of.at, area = m[1] * m[5] - m[2] * m[4];
    return (map){{(m[2] * m[3] - m[5] * m[0]) / area, m[5] / area, -m[2] / area,
                  (m[4] * m[0] - m[1] * m[3]) / area, -m[4] / area, m[1] / area}};
}

static map to_file(const ht_target *image)
{
    map found;
    memcpy(found.at, image->lineage.map, sizeof found.at);
    return found;
}

/* The inputs of a step lie on each other, which places the file of each if it does that of one. */
static bool place_inputs(const ht_recipe_step *step, const ht_target *const *results, map *files,
                         bool *placed)
{
    const ht_target *known = NULL;
    for (int i = 0; i < step->input_count && !known; i++)
        if (placed[results[step->inputs[i]]->lineage.origin])
            known = results[step->inputs[i]];
    bool news = false;
    for (int i = 0; i < step->input_count && known; i++) {
        const ht_target *image = results[step->inputs[i]];
        if (placed[image->lineage.origin])
            continue;
        files[image->lineage.origin] =
            then(then(inverse(to_file(image)), to_file(known)), files[known->lineage.origin]);
        news = placed[image->lineage.origin] = true;
    }
    return news;
}

/* By step, for those that read a file: from that file as stored to the main input. A file that
 * never meets the main input is taken to cover the same ground. */
static map *place_files(const ht_recipe *recipe, const ht_target *const *results)
{
    map *files = g_new(map, recipe->step_count);
    g_autofree bool *placed = g_new0(bool, recipe->step_count);
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_image *main = &results[0]->image, *own = &results[i]->image;
        map stretch = {{0, (double)main->width / (double)own->width, 0, 0, 0,
                        (double)main->height / (double)own->height}};
        files[i] = then(inverse(to_file(results[i])), stretch);
    }
    for (bool news = placed[0] = true; news;) {
        news = false;
        for (int i = 0; i < recipe->step_count; i++)
            news |= place_inputs(&recipe->steps[i], results, files, placed);
    }
    return files;
}

static map to_main(const map *files, const ht_target *image)
{
    return then(to_file(image), files[image->lineage.origin]);
}

ht_region *ht_follow_region(const ht_recipe *recipe, const ht_target *const *results,
                            const ht_region *region)
{
    g_autofree map *files = place_files(recipe, results);
    ht_region *boxes = g_new(ht_region, recipe->step_count);
    for (int i = 0; i < recipe->step_count; i++) {
        const ht_image *image = &results[i]->image;
        ht_region whole = ht_region_of(image), box = whole;
        map from_main = inverse(to_main(files, results[i]));
        for (int axis = HT_X; axis <= HT_Y; axis++) {
            double span[2], size = (double)whole.end[axis];
            ht_map_span(from_main.at, region, axis, span);
            box.start[axis] = (int64_t)fmin(fmax(floor(span[0] + SLACK), 0), size);
            box.end[axis] = (int64_t)fmin(fmax(ceil(span[1] - SLACK), 0), size);
        }
        box.start[HT_Z] = image->depth / 2;
        box.end[HT_Z] = box.start[HT_Z] + 1;
        box.end[HT_T] = 1;
        boxes[i] = box;
    }
    return boxes;
}

void ht_follow_middle(const ht_recipe *recipe, const ht_target *const *results, int step,
                      double point[2])
{
    g_autofree map *files = place_files(recipe, results);
    const ht_image *image = &results[step]->image;
    map middle = {{(double)image->width / 2, 0, 0, (double)image->height / 2, 0, 0}};
    middle = then(middle, to_main(files, results[step]));
    point[HT_X] = middle.at[0];
    point[HT_Y] = middle.at[3];
}
