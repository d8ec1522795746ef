/* The files that a job writes. */
#ifndef HT_JOB_OUTPUTS_H
#define HT_JOB_OUTPUTS_H

#include "job/course.h"
#include "job/files.h"
#include "job/job.h"

typedef struct ht_outputs ht_outputs;

/* `main_output` is NULL for a plan, and with `sink`, which takes the place of a file. `widened` has
 * a bit for each output that is not to keep a source's odd bit depth. */
ht_outputs *ht_outputs_new(const ht_files *files, const char *main_output, const ht_sink *sink,
                           uint64_t widened);
void ht_outputs_free(ht_outputs *outputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_outputs, ht_outputs_free)

/* First each image is described, by what its graph has for each output; then the files are laid
 * out. */
void ht_outputs_describe(ht_outputs *outputs, int64_t image, const ht_output *made);
bool ht_outputs_lay_out(ht_outputs *outputs, const ht_job *job, const char *tmp_dir,
                        const ht_log *log, GError **error);

json_t *ht_outputs_report(const ht_outputs *outputs);

bool ht_outputs_open(ht_outputs *outputs, GError **error);
/* Sweeps an image into the files, with one sweep for each size. */
bool ht_outputs_deliver(ht_outputs *outputs, int64_t image, ht_course *course,
                        const ht_graph *graph, const ht_output *made, GError **error);
/* Completes them all, checks that no input has changed, and only then gives them their names. */
bool ht_outputs_publish(ht_outputs *outputs, ht_comm *comm, const ht_log *log, GError **error);

#endif
