/* The tables of a job. Each image is measured once its graph is built, and the rows of all images
 * are written at the end. The calls come in the order in which they stand here. */
#ifndef HT_JOB_TABLES_H
#define HT_JOB_TABLES_H

#include "graph/build.h"
#include "job/image_run.h"

/* Sets the job's `tables`, unless it has none to make, and refuses paths that it must not write. */
bool ht_job_tables_init(ht_open_job *job, GError **error);

/* Opens the files. This, finishing and committing do nothing for NULL. */
bool ht_job_tables_begin(ht_job_tables *tables, GError **error);

/* Builds the run's graph as ht_graph_build does, and measures the tables as far as the run's mode
 * says. If the job writes no image, the steps that no table needs are left out. */
ht_graph *ht_job_tables_build_and_measure(ht_image_run *run, const ht_builder *builder,
                                          GError **error);

/* The `rows` of a builder whose `user` is an ht_image_run. */
bool ht_job_tables_take_rows(void *user, int step, char *const *columns, const double *values,
                             int64_t count, GError **error);

/* What the rows take until they are written, which plans must leave to them. It is 0 for NULL. */
int64_t ht_job_tables_memory(const ht_job_tables *tables);

/* What `plan` shows: an object for each table. */
json_t *ht_job_tables_explain(const ht_job_tables *tables);

/* The first writes the rows, and the second gives the files their names and hands over the tables
 * in memory. */
bool ht_job_tables_finish(ht_job_tables *tables, GError **error);
bool ht_job_tables_commit(ht_job_tables *tables, GError **error);

/* Discards the files unless they were committed. */
void ht_job_tables_free(ht_job_tables *tables);

#endif
