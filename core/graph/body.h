/* One pass's part of a kernel source, and what can be read off its text. */
#ifndef HT_GRAPH_BODY_H
#define HT_GRAPH_BODY_H

#include <glib.h>
#include <stdbool.h>

typedef struct ht_body {
    /* Each starts with a #line directive, so that build errors point at the author's file. */
    const char *shared, *text;
    /* The macros that they define, and the shared functions, each followed by a space. */
    const char *macros, *functions;
    bool returns;  /* it returns its sample; else it calls put */
    bool any_band; /* it may read other bands than the one that it makes */
    bool scratch;
} ht_body;

/* Finds the body called `name` (NULL: the first). Its strings are added to `owner`, to be freed
 * with it. `label` stands in for a file name if the source gives none. */
bool ht_body_find(ht_body *body, const char *source, const char *name, const char *label,
                  GPtrArray *owner);

/* Whether its result may depend on where the sample is. This searches its text. */
bool ht_body_may_use_position(const ht_body *body);

#endif
