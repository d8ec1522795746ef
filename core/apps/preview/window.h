/* Sweeps over a part of an image, which read only what that part depends on. */
#ifndef HT_APPS_PREVIEW_WINDOW_H
#define HT_APPS_PREVIEW_WINDOW_H

#include "job/course.h"

/* `windows` is by node index and has the part that is wanted of some nodes. Widens it to all that
 * those parts depend on. */
void ht_windows_spread(const ht_graph *graph, ht_region *windows);

/* A delivery of the node that loses nothing. */
ht_delivery ht_window_delivery(const ht_node *node, const ht_sink *sink);

/* As ht_course_deliver, for one window of the deliveries, on a new course with these settings. */
bool ht_window_deliver(const ht_course *settings, const ht_graph *graph, const ht_region *window,
                       ht_delivery *deliveries, int count, GError **error);

/* Whether all of this input is too much to wait for, and patches of it would be quicker. */
bool ht_window_sampling_pays(const ht_graph *graph, const ht_reduce *reduce);

/* Fills `sink` with as much of the reducer's input as a person will wait for. `wanted` is NULL, or
 * the only part of the input whose cells and planes will be looked up. */
bool ht_window_sample(const ht_course *settings, const ht_graph *graph, const ht_reduce *reduce,
                      const ht_region *wanted, const ht_sink *sink, GError **error);

#endif
