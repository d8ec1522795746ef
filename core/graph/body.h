/* A body is one pass's part of a kernel source. This finds it, and reads off its text the few facts
 * that planning needs. */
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

/* The axes whose position its result may depend on, with the bit 1 << axis for each of x, y, z and
 * t. This searches its text. */
unsigned ht_body_position_axes(const ht_body *body);
/* Whether it may call `put` or `put_band`, likewise. */
bool ht_body_may_put(const ht_body *body);

/* A number from 1 to 2^24 that stands for its text, whatever else is in the pipeline. */
int ht_body_number(const ht_body *body);
/* The file that build errors would name, for the caller to free. */
char *ht_body_file(const ht_body *body);

#endif
