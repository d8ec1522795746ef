/* One picture of a sheet: a part of a step's result or of an output. */
#ifndef HT_APPS_PREVIEW_PANEL_H
#define HT_APPS_PREVIEW_PANEL_H

#include "formats/format.h"

enum { HT_MOST_TONES = 3 };

/* The values that are shown as black and as white. */
typedef struct ht_range {
    double low, high;
} ht_range;

typedef struct ht_panel ht_panel;
struct ht_panel {
    char *name, *keys; /* the step or output, and what the pipeline says of it */
    char *setting;     /* NULL, or the swept value that it depends on, as "sigma = 2" */
    ht_image image;
    ht_region region;      /* in one plane; empty if the preview's region misses the image */
    const ht_panel *after; /* NULL, or the panel that it is made from, if that has its unit */
    uint16_t *palette;     /* NULL, or `palette_size` reds, then greens, then blues */
    int palette_size;

    /* Each pixel has the first `shown` bands, alpha aside, and then any alpha. NaN is invalid. */
    int shown, channels;
    double *samples;
    bool unpacked; /* they are physical values, and `image.type` is what stores them */

    ht_range ranges[HT_MOST_TONES]; /* for each band that is shown */
};

ht_panel *ht_panel_new(const char *name, const ht_image *image, const ht_region *region);
void ht_panel_free(ht_panel *panel);

int64_t ht_panel_pixels(const ht_panel *panel);

/* A panel as an output of a job. */
typedef struct ht_panel_port {
    bool is_step;    /* it shows a step's result as later steps see it, and not a file's samples */
    ht_panel *panel; /* NULL while the job is only described */
} ht_panel_port;

/* The job must ask for just the panel's region. `sheet` is the file that the panel ends up in. */
ht_location ht_panel_location(const ht_panel_port *port, const char *sheet);

/* Turns the samples into physical values, if `image`, which they are of, is packed. */
void ht_panel_unpack(ht_panel *panel, const ht_image *image);

#endif
