/* What the descriptions of ImageJ, OME and Aperio say of a file's pages. */
#ifndef HT_TIFF_STACK_H
#define HT_TIFF_STACK_H

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ht_tiff_stack {
    int64_t channels, depth, frames; /* a channel is one page, of however many samples */
    /* The page of each plane, by channel, then z, then t; NULL if they are in that order. */
    int64_t *pages;
    int64_t series;
    int64_t first_channel; /* among the description's; those before it are in other files */
    char order[4];
    double spacing[4];
    char *units[4];
} ht_tiff_stack;

void ht_tiff_stack_clear(ht_tiff_stack *stack);

/* A GArray of ht_tiff_stack, which clears its elements. */
GArray *ht_tiff_stacks_new(void);

/* False unless the description is ImageJ's. The stack has at most 2^31 planes. Steps along x and y
 * are left out, since the resolution tags hold them. */
bool ht_tiff_parse_imagej(const char *description, ht_tiff_stack *stack);

/* The stacks that lie in this file, whose name is `file_name` and whose main chain has `pages`
 * directories, the first with `samples` samples. NULL unless the description is OME's and fits. */
GArray *ht_tiff_parse_ome(const char *description, const char *file_name, int64_t pages,
                          int samples);

/* False unless the description is Aperio's. Sets only the spacing. */
bool ht_tiff_parse_aperio(const char *description, ht_tiff_stack *stack);

/* If the description is that of a truncated tifffile array, how many pages of `page_samples` the
 * array fills; else 0. */
int64_t ht_tiff_truncated_planes(const char *description, double page_samples);

/* Parses quietly, and loads nothing from outside. NULL if the text is not XML. */
xmlDoc *ht_tiff_parse_xml(const char *text);
bool ht_tiff_is_element(const xmlNode *node, const char *name);
/* NULL, or the attribute's text, which belongs to the node. */
const char *ht_tiff_attribute(const xmlNode *node, const char *name);
/* The text right inside an element, which belongs to it; "" if there is none. */
const char *ht_tiff_element_text(const xmlNode *node);

#endif
