/* Measuring how far each frame of a time series has drifted. */
#ifndef HT_PLUGINS_DRIFT_H
#define HT_PLUGINS_DRIFT_H

#include "phase.h"

/* What each frame is compared with. */
typedef enum ht_reference { HT_ONE_FRAME, HT_PREVIOUS_FRAME, HT_MEAN_FRAME } ht_reference;

typedef struct ht_drift_request {
    const ht_image *frames; /* of one band and one plane each */
    ht_reference reference;
    int64_t anchor;  /* the frame that stays where it is */
    double reach[2]; /* the largest shift from the reference, along x and y */
} ht_drift_request;

typedef struct ht_drift {
    bool measured;     /* false while the core only checks the pipeline; all shifts are then 0 */
    double *shifts;    /* x and y for each frame: where its content lies, less the anchor's */
    ht_match *matches; /* of each frame with its reference */
} ht_drift;

/* A frame with no match takes the shift of its neighbour towards the anchor. The arrays are the
 * step's. Returns false after a refusal. */
bool ht_measure_drift(ht_step *step, const ht_drift_request *request, ht_drift *drift);

#endif
