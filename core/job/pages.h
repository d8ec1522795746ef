/* Runs the small pages of one file side by side. One of them has too few tiles to keep all the
 * cores busy, so each gets its own threads and its own part of the memory. MPI ranks take such
 * pages in turn, where they would split a large one. */
#ifndef HT_JOB_PAGES_H
#define HT_JOB_PAGES_H

#include "job/image_run.h"

bool ht_page_is_small(const ht_open_job *job, int64_t index);

/* `pages` holds their indices as int64_t, and may be empty. `share` is that of the job which all
 * its images together count for. */
bool ht_run_small_pages(ht_open_job *job, const GArray *pages, ht_goal_maker *maker, double share,
                        GError **error);

#endif
