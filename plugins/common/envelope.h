/* One axis of the exact distance transform: for each place on a line, the nearest of its sites,
 * where a site already lies some way off the line. */
#ifndef HT_PLUGINS_ENVELOPE_H
#define HT_PLUGINS_ENVELOPE_H

#include <stdbool.h>
#include <stdint.h>

enum { HT_SHORT_LINE = 48 };

typedef struct ht_line {
    int64_t length;
    double step; /* the distance from one place to the next */
    bool wraps;
    /* The square of each place's distance from its site, or infinity if it has none, and the label
     * of that site. ht_line_settle changes both to those of the nearest site of all. */
    double *squares;
    uint32_t *labels; /* NULL unless it was asked for */
    void *memory;
    double apart[2 * HT_SHORT_LINE]; /* the squared distances from the middle entry */
} ht_line;

/* Allocates the arrays of a line whose first three fields are set. Returns false without memory. */
bool ht_line_allocate(ht_line *line, bool with_labels);
void ht_line_free(ht_line *line);

/* Of two sites that are equally near, the earlier one wins, as in SciPy. */
void ht_line_settle(const ht_line *line);

#endif
