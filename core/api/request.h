/* Turns a caller's ht_request into a job: checks its structs, and matches its names to the steps
 * and the outputs of the recipe. */
#ifndef HT_API_REQUEST_H
#define HT_API_REQUEST_H

#include "api/api.h"

/* A job, and all that it points to. It starts zeroed. */
typedef struct ht_call {
    ht_job job;
    ht_request request;
    ht_location *inputs;     /* by step */
    ht_job_output *outputs;  /* by output */
    ht_table_data ***tables; /* by table */
    GPtrArray *buffers;      /* copies of the caller's, of this version's size */
    GPtrArray *to_join;      /* the paths of the main input, as given, if [source] has `join` */
    GPtrArray *members;      /* the files that those lead to */
} ht_call;

void ht_call_clear(ht_call *call);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ht_call, ht_call_clear)

/* Sets the job up with the request's inputs and region. Every output is still left out. */
bool ht_call_start(ht_call *call, ht_pipeline *pipeline, const ht_request *request, GError **error);

/* Adds the request's outputs, and checks that they can all be written. */
bool ht_call_add_outputs(ht_call *call, GError **error);

/* Finds the files to join, if [source] has `join`. Call it last, before the job is opened. */
bool ht_call_join(ht_call *call, GError **error);

/* The index of the output with this name, which is NULL for the main one; or -1 and an error. */
int ht_call_find_output(const ht_call *call, const char *name, GError **error);

#endif
