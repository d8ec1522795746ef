/* Runs a filter's C function on one block: it fetches the inputs with their halo, converts them,
 * and gives the function its scratch memory. A survey does that for every block. A painting pass is
 * a source, which does it whenever a later sweep reads a block. */
#ifndef HT_HOST_RUNNER_H
#define HT_HOST_RUNNER_H

#include "base/holes.h"
#include "base/raster.h"
#include "host/grid.h"
#include "host/store.h"

/* Where the samples of one input of a pass are stored. */
typedef struct ht_host_input {
    const ht_source *source;
    ht_hole_rule holes;
    const char *step; /* that made them, for messages */
} ht_host_input;

/* Buffers that the runners of one image pass between them, so that few are ever mapped. */
typedef struct ht_buffer_pool ht_buffer_pool;
ht_buffer_pool *ht_buffer_pool_new(void);
void ht_buffer_pool_free(ht_buffer_pool *pool);
/* Frees the buffers that are not in use. */
void ht_buffer_pool_drain(ht_buffer_pool *pool);

typedef struct ht_runner ht_runner;

/* It copies `pass` and `inputs`. Everything else must outlive it. `where` starts its messages, and
 * `cache_bytes` is for the decoded blocks of its inputs. */
ht_runner *ht_runner_new(const ht_host_pass *pass, const ht_host_input *inputs, const char *where,
                         int64_t cache_bytes, ht_store *store, ht_buffer_pool *pool);
void ht_runner_free(ht_runner *runner);

/* The memory that each thread takes while it runs a block of this pass. */
int64_t ht_host_pass_thread_bytes(const ht_host_pass *pass);

/* A block's note. */
typedef struct ht_note {
    void *data;
    int64_t bytes;
} ht_note;

/* Runs one block of a survey. It is safe on several threads at once. */
bool ht_runner_survey(ht_runner *runner, int64_t index, ht_note *note, GError **error);

/* The `read` function of a source whose `state` is the runner of a painting pass, and whose blocks
 * are those of the grid, one band at a time. */
bool ht_runner_paint(const ht_source *source, const ht_view *block, GError **error);

#endif
