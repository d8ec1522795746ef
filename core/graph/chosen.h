/* The values that steps choose, such as a threshold, or the pixels that a length comes to. People
 * quote them in their methods. They are kept as a JSON array of objects, each with a "step", a
 * "name" and a "value", which is a number or an array of them. */
#ifndef HT_GRAPH_CHOSEN_H
#define HT_GRAPH_CHOSEN_H

#include <jansson.h>

#include "base/error.h"

void ht_chosen_add(json_t *chosen, const char *step, const char *name, const double *values,
                   int64_t count);

/* Says each as a detail, with only the start of a long list. */
void ht_chosen_say(const json_t *chosen, const ht_log *log);

#endif
