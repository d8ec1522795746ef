/* The panels of one recipe. They are the outputs of an ordinary job: the recipe gets one more
 * output for each step, and each output is a panel that takes its own region. */
#ifndef HT_APPS_PREVIEW_TAKE_H
#define HT_APPS_PREVIEW_TAKE_H

#include "apps/preview/panel.h"
#include "apps/preview/variant.h"
#include "job/job.h"

typedef struct ht_take {
    const ht_variation *variation;
    GPtrArray *panels;  /* those of the steps, and then those of the variation's own outputs */
    GPtrArray *sampled; /* the names of the steps whose statistics came from a sample */

    ht_recipe recipe;     /* with an output for each panel; the rest is the variation's */
    ht_panel_port *ports; /* by panel, as are the next two */
    ht_job_output *outputs;
    const ht_target **wholes; /* what each panel shows a part of */
    ht_job job;
    ht_open_job *described; /* the job before it has regions. It owns the `wholes`. */
} ht_take;

/* Opens the files and checks the recipe against their first image, without reading a pixel. `model`
 * gives the engine, the input, the log and the options. Spills go beside `sheet`. */
ht_take *ht_take_new(const ht_variation *variation, const ht_job *model, const char *sheet,
                     GError **error);
void ht_take_free(ht_take *take);

/* Makes the panels for a region of the main input, as yet without samples. */
void ht_take_frame(ht_take *take, const ht_region *region);

/* Runs the job, which fills the panels. */
bool ht_take_fill(ht_take *take, GError **error);

#endif
