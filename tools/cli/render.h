/* The library's JSON reports as text for people. */
#ifndef HT_CLI_RENDER_H
#define HT_CLI_RENDER_H

#include <glib.h>
#include <jansson.h>

/* Any object: indented `key: value` lines, with tables for arrays of flat objects. */
void render_report(GString *text, json_t *report);

/* A value that fits on a line. Keys that end in "bytes" are sizes. */
void render_value(GString *text, const char *key, json_t *value);

/* A plan, as render_report shows it but without `times` where a sweep runs only once. */
void render_plan(GString *text, json_t *report);

/* A plan, in Graphviz's language. */
void render_dot(GString *text, json_t *report);

/* The report on a plugin's checks. */
void render_test(GString *text, json_t *report);

/* The report on filters: a line for each, or all there is to say of the first. */
void render_filter_list(GString *text, json_t *report);
void render_filter_details(GString *text, json_t *report);

#endif
