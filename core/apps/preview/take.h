/* The panels of one recipe. */
#ifndef HT_APPS_PREVIEW_TAKE_H
#define HT_APPS_PREVIEW_TAKE_H

#include "apps/preview/panel.h"
#include "apps/preview/variant.h"
#include "job/course.h"
#include "job/files.h"

typedef struct ht_take {
    const ht_variation *variation;
    ht_files files;
    GPtrArray *panels; /* those of the steps, and then of the outputs */
    char *sampled;     /* NULL, or the steps whose statistics are from a part of the image */

    ht_course settings, whole;
    ht_graph *graph;
    const ht_node **results;
    const ht_node **shown; /* for each panel, its image turned upright */
    ht_output *outputs;
    int last_gatherer; /* a step, or -1 */
    ht_region wanted;  /* of that step's result */
    GPtrArray *reducers;
} ht_take;

/* Opens the files and checks the recipe against their first image, without reading a pixel.
 * `settings` is a course that has not been used. */
ht_take *ht_take_new(const ht_variation *variation, const char *input, const ht_course *settings,
                     GError **error);
void ht_take_free(ht_take *take);

/* Makes the panels for a region of the main input, as yet without samples. */
void ht_take_frame(ht_take *take, const ht_region *region);

bool ht_take_expose(ht_take *take, GError **error);

#endif
