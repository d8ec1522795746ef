/* Does for a whole-image filter what it asks of the core while its graph is being built: it stores
 * the filter's inputs, runs its surveys, and keeps its notes and its painting passes for as long as
 * the image is being run. */
#ifndef HT_JOB_WHOLE_WHOLE_H
#define HT_JOB_WHOLE_WHOLE_H

#include "graph/build.h"
#include "job/image_run.h"

/* What `plan` shows of a survey. */
typedef struct ht_survey_record {
    char *purpose;
    const char *step;
    guint plans_before; /* how many of the run's plans come before it */
    ht_grid grid;
    int threads;
    int64_t bytes; /* of memory, besides the notes */
} ht_survey_record;

/* The builder's `user` must be the ht_image_run. */
extern const ht_host_services ht_whole_services;

void ht_whole_free(ht_whole *whole);

/* Of ht_survey_record, in order. `whole` may be NULL, and then so is the result. */
const GArray *ht_whole_surveys(const ht_whole *whole);

/* The memory that notes and painting passes hold, which later plans must leave to them. */
int64_t ht_whole_resident_bytes(const ht_whole *whole);

#endif
