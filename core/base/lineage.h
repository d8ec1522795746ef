/* How an image relates to the input that it was made from, which decides how much of that input's
 * metadata is still true of it. */
#ifndef HT_BASE_LINEAGE_H
#define HT_BASE_LINEAGE_H

#include <halotile/plugin.h>

/* A band that came from another input than the rest of its image, as through `stack`, and that
 * still measures what it did there. It keeps the name and the unit that its own file gave it. */
typedef struct ht_foreign_band {
    int origin;     /* the step that reads that file */
    int band;       /* its number in that file, or -1 if this band is not foreign */
    bool new_units; /* as in ht_lineage */
} ht_foreign_band;

typedef struct ht_lineage {
    int origin; /* the step that reads the input */
    /* Where the image's point (x, y) lies in the input as stored, in the form of ht_pass.map. */
    double map[6];
    /* For each band, the input's band that it carries, or -1. NULL means that none has moved. */
    const int *bands;
    const ht_foreign_band *foreign; /* NULL, or one for each band */
    int new_meanings;  /* how many passes have turned the samples into another quantity */
    bool same_values;  /* no step has changed a sample */
    bool same_meaning; /* the samples are still the input's quantity */
    bool new_units;    /* they are no longer in the input's unit, if it has one */
    bool rescaled;     /* the scale and offset that the input states no longer hold */
    /* The input's own statement of its steps along x, y and z no longer holds, even through `map`,
     * so outputs state the image's voxel. The next says the same of its time between frames. */
    bool new_voxel, new_interval;
    unsigned moved_axes; /* a bit for z and for t, if its planes are not the input's one for one */
    bool resliced; /* its planes cut across the input's, so `map` only stretches one over the other
                    */
    bool oriented; /* the input's orientation has been applied */
} ht_lineage;

/* Whether Lab samples of one type stand for the same colours when they are stored as another. */
static inline bool ht_lab_survives(ht_type from, ht_type to)
{
    return from == to || (from >= HT_FLOAT16 && to >= HT_FLOAT16);
}

#endif
