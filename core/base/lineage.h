/* How an image relates to the file that it came from, which decides what metadata still holds. */
#ifndef HT_BASE_LINEAGE_H
#define HT_BASE_LINEAGE_H

#include <halotile/plugin.h>

/* A band that a step's later input brought, and that is still its own file's quantity. */
typedef struct ht_foreign_band {
    int origin;     /* the step that reads that file */
    int band;       /* in that file, or -1: this is no guest */
    bool new_units; /* as in ht_lineage */
} ht_foreign_band;

typedef struct ht_lineage {
    /* Where the image's point (x, y) lies in the source as stored, in the form of ht_pass.map. */
    double map[6];
    const int *bands; /* for each band, the source's band that it carries, or -1; NULL: its own */
    const ht_foreign_band *foreign; /* NULL, or one for each band */
    bool same_values;               /* no step has touched a sample */
    bool same_meaning;              /* samples are still the source's quantity */
    bool new_units;                 /* they are no longer in the source's unit, if it has one */
    bool rescaled;                  /* the scale and offset that the source states no longer hold */
    bool oriented;                  /* the source's orientation has been applied */
} ht_lineage;

/* Whether Lab samples of one type are the same colours as samples of another. */
static inline bool ht_lab_survives(ht_type from, ht_type to)
{
    return from == to || (from >= HT_FLOAT16 && to >= HT_FLOAT16);
}

#endif
