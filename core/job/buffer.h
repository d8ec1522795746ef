/* A caller's buffer as either end of a job. */
#ifndef HT_JOB_BUFFER_H
#define HT_JOB_BUFFER_H

#include "job/job.h"

/* These take a job with its engine, recipe and options, and buffers of this version's size. The
 * inputs stand for the recipe's first `count` files, the main input first. */
bool ht_buffers_describe(const ht_job *job, const ht_buffer *inputs, int count, ht_buffer *result,
                         GError **error);
bool ht_buffers_run(const ht_job *job, const ht_buffer *inputs, int count, const ht_buffer *output,
                    GError **error);

#endif
