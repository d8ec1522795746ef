/* From a panel's samples to colours on a screen. */
#ifndef HT_APPS_PREVIEW_DISPLAY_H
#define HT_APPS_PREVIEW_DISPLAY_H

#include "apps/preview/canvas.h"
#include "apps/preview/panel.h"

/* Sets the ranges of the panels, each of which comes after the one that it is made from. Those of
 * one name share theirs, and so do those of one unit while that leaves each enough contrast. */
void ht_display_choose(const GPtrArray *panels);

/* For the caller to free: its type, bands and ranges; and how much of it is invalid, if any is. */
char *ht_display_describe(const ht_panel *panel);
char *ht_display_describe_invalid(const ht_panel *panel);

ht_rgb ht_display_pixel(const ht_panel *panel, int64_t x, int64_t y);

#endif
