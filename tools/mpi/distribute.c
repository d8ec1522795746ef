/* Every rank lists the batch for itself, and they compare a digest of their lists before they
 * start. From then on, a file is known by its index alone. */
#include "distribute.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"

typedef struct distribution {
    run_request *request;
    transport *transport;
    ht_comm *comm;
    int64_t count; /* of files */
    bool splits;

    /* The next file, unless the ranks take them as they come. If files are split among the ranks,
     * it is -1 once all have agreed to end. */
    int64_t next;
    bool has_begun, left_pending;
    int64_t refused;
} distribution;

static bool follow_progress(void *user, double fraction, int64_t pixels)
{
    distribution *self = user;
    const ht_run_options *own = &self->request->options;
    return !transport_is_stopped(self->transport) && own->progress(own->user, fraction, pixels);
}

static void follow_outcome(void *user, const ht_outcome *outcome)
{
    distribution *self = user;
    const ht_batch_options *own = &self->request->batch;
    self->left_pending |= self->has_begun && outcome->state == HT_FILE_PENDING;
    self->refused += outcome->error && outcome->error->status == HT_REFUSED;
    if (ht_comm_is_root(self->comm)) {
        own->outcome(own->user, outcome);
    } else if (!self->splits) {
        json_auto_t *row = ledger_row(outcome);
        char *text = json_dumps(row, 0);
        transport_notify(self->transport, TOPIC_OUTCOME, text, strlen(text));
        free(text);
    }
}

static void enter_outcome(void *user, G_GNUC_UNUSED int from, const char *text, size_t bytes)
{
    ledger_enter(user, json_loadb(text, bytes, 0, NULL));
}

/* ---- Each file to one rank ---- */

static int64_t next_whole_file(void *user)
{
    distribution *self = user;
    int64_t index = transport_next_number(self->transport);
    return index < self->count ? index : -1;
}

/* With split = inputs, each rank writes the outputs of an equal run of the joined files. */
static int64_t next_joined_file(void *user)
{
    distribution *self = user;
    const ht_comm *comm = self->comm;
    while (self->next < self->count && self->next * comm->size / self->count != comm->rank)
        self->next++;
    return self->next < self->count ? self->next++ : -1;
}

/* Only a rank that had to stop passes on its error. Each failed file has been reported already. */
static bool run_whole_files(distribution *self, const ht_batch *batch, GError **error)
{
    g_autoptr(GError) cause = NULL;
    const ht_batch_scheduler scheduler = {
        .next = ht_recipe_splits(batch->model.recipe) ? next_joined_file : next_whole_file,
        .user = self};
    if (!ht_batch_run(batch, &scheduler, &cause) &&
        (self->left_pending || cause->code == HT_CANCELLED))
        g_propagate_error(error, g_steal_pointer(&cause));
    transport_drain(self->transport);
    if (!ht_comm_sum(self->comm, &self->refused, 1, error))
        return false;
    int64_t failed = self->request->ledger.counts[HT_FILE_FAILED];
    return !failed || ht_fail(error, self->refused == self->count ? HT_REFUSED : HT_FAILED,
                              "%" PRId64 " of %" PRId64 " files failed", failed, self->count);
}

/* ---- Each file among all ranks ---- */

/* Returns whether all ranks want to go on to another file. A rank that skipped the last file, or
 * failed before starting it, arrives here while the others are still inside it. Its barrier then
 * fails that file for them, and it retries until they arrive too. */
static bool agree_to_continue(distribution *self, bool wants)
{
    g_autoptr(GError) error = NULL;
    do {
        g_clear_error(&self->comm->error);
        g_clear_error(&error);
    } while (!ht_comm_barrier(self->comm, "between files", 0, &error));
    int64_t objections = !wants;
    return ht_comm_sum(self->comm, &objections, 1, &error) && !objections;
}

static int64_t next_split_file(void *user)
{
    distribution *self = user;
    if (agree_to_continue(self, self->next < self->count))
        return self->next++;
    return self->next = -1;
}

static bool split_file(void *user, const ht_job *job, GError **error)
{
    ht_job shared = *job;
    shared.comm = ((distribution *)user)->comm;
    return ht_job_run(&shared, error);
}

static bool run_split_files(distribution *self, const ht_batch *batch, GError **error)
{
    bool done =
        ht_batch_run(batch, &(ht_batch_scheduler){next_split_file, split_file, self}, error);
    if (self->next >= 0)
        agree_to_continue(self, false);
    return done && (!self->request->ledger.counts[HT_FILE_PENDING] ||
                    ht_fail(error, HT_FAILED, "another rank had to stop"));
}

/* ---- Either ---- */

static int64_t digest_of(const ht_batch *batch)
{
    guint digest = g_str_hash(batch->model.recipe->text);
    for (guint i = 0; i < batch->entries->len; i++)
        digest = 31 * digest + g_str_hash(((ht_batch_entry *)batch->entries->pdata[i])->output);
    for (int64_t i = 0; i < batch->model.members.count; i++)
        digest = 31 * digest + g_str_hash(batch->model.members.paths[i]);
    return digest;
}

bool distribute_batch(run_request *request, relay *messages, GError **error)
{
    distribution self = {request, messages->transport, .comm = transport_comm(messages->transport)};
    ht_batch_options files = request->batch;
    ht_run_options options = request->options;
    files.outcome = follow_outcome;
    options.progress = follow_progress;
    files.user = options.user = &self;
    g_autoptr(ht_batch) batch = *error
                                    ? NULL
                                    : ht_pipeline_batch(request->session->pipeline,
                                                        (const char *const *)request->inputs->pdata,
                                                        request->output, &files, &options, error);
    if (batch && batch->table) {
        ht_fail(error, HT_REFUSED,
                "MPI ranks cannot write one table together; name a folder as the output, and set "
                "the `ending` option to .csv");
        g_clear_pointer(&batch, ht_batch_free);
    }
    if (batch && ht_comm_is_root(self.comm)) {
        relay_learn_inputs(messages, batch);
        transport_set_handler(self.transport, TOPIC_OUTCOME, enter_outcome, &request->ledger);
        ht_batch_announce(batch);
        if (request->report_error)
            g_propagate_error(error, g_error_copy(request->report_error));
    }
    if (!ht_comm_barrier(self.comm, "start", batch ? digest_of(batch) : 0, error) || !batch)
        return false;
    self.count = batch->entries->len;
    self.splits = !ht_recipe_splits(batch->model.recipe) && 2 * self.count <= self.comm->size;
    self.has_begun = true;
    return self.splits ? run_split_files(&self, batch, error)
                       : run_whole_files(&self, batch, error);
}
