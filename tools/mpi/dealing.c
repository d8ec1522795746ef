#include "dealing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"

typedef struct dealing {
    run_request *request;
    post *post;
    ht_comm *comm;
    int64_t count; /* of files */
    bool splits;

    int64_t next; /* where files are split: the next, or -1 once all have agreed to end */
    bool has_begun, left_pending;
    int64_t refused;
} dealing;

static bool follow_progress(void *user, double share, int64_t pixels)
{
    dealing *self = user;
    const ht_run_options *own = &self->request->options;
    return !post_is_stopped(self->post) && own->progress(own->user, share, pixels);
}

static void follow_outcome(void *user, const ht_outcome *outcome)
{
    dealing *self = user;
    const ht_batch_options *own = &self->request->batch;
    self->left_pending |= self->has_begun && outcome->state == HT_FILE_PENDING;
    self->refused += outcome->error && outcome->error->status == HT_REFUSED;
    if (ht_comm_is_root(self->comm)) {
        own->outcome(own->user, outcome);
    } else if (!self->splits) {
        json_auto_t *row = ledger_row(outcome);
        char *text = json_dumps(row, 0);
        post_tell(self->post, POST_OUTCOME, text, strlen(text));
        free(text);
    }
}

static void enter_outcome(void *user, G_GNUC_UNUSED int from, const char *text, size_t bytes)
{
    ledger_enter(user, json_loadb(text, bytes, 0, NULL));
}

/* ---- Each file to one rank ---- */

static int64_t take_file(void *user)
{
    dealing *self = user;
    int64_t index = post_take_number(self->post);
    return index < self->count ? index : -1;
}

/* A rank that had to stop knows why. Of files that failed, each has been told already. */
static bool deal(dealing *self, const ht_batch *batch, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!ht_batch_run(batch, &(ht_dealer){.next = take_file, .user = self}, &cause) &&
        (self->left_pending || cause->code == HT_CANCELLED))
        g_propagate_error(error, g_steal_pointer(&cause));
    post_drain(self->post);
    if (!ht_comm_sum(self->comm, &self->refused, 1, error))
        return false;
    int64_t failed = self->request->ledger.counts[HT_FILE_FAILED];
    return !failed || ht_fail(error, self->refused == self->count ? HT_REFUSED : HT_FAILED,
                              "%" PRId64 " of %" PRId64 " files failed", failed, self->count);
}

/* ---- Each file among all ranks ---- */

/* Goes on to another file only if all ranks want to. A rank that skipped the last one, or failed
 * before it began, thereby fails it for the others, and waits for them here. */
static bool agree_to_go_on(dealing *self, bool wants)
{
    g_autoptr(GError) error = NULL;
    do {
        g_clear_error(&self->comm->error);
        g_clear_error(&error);
    } while (!ht_comm_meet(self->comm, "between files", 0, &error));
    int64_t objections = !wants;
    return ht_comm_sum(self->comm, &objections, 1, &error) && !objections;
}

static int64_t share_file(void *user)
{
    dealing *self = user;
    if (agree_to_go_on(self, self->next < self->count))
        return self->next++;
    return self->next = -1;
}

static bool split_file(void *user, const ht_job *job, GError **error)
{
    ht_job shared = *job;
    shared.comm = ((dealing *)user)->comm;
    return ht_job_run(&shared, error);
}

static bool split(dealing *self, const ht_batch *batch, GError **error)
{
    bool done = ht_batch_run(batch, &(ht_dealer){share_file, split_file, self}, error);
    if (self->next >= 0)
        agree_to_go_on(self, false);
    return done && (!self->request->ledger.counts[HT_FILE_PENDING] ||
                    ht_fail(error, HT_FAILED, "another rank had to stop"));
}

/* ---- Either ---- */

static int64_t digest_of(const ht_batch *batch)
{
    guint digest = g_str_hash(batch->model.recipe->text);
    for (guint i = 0; i < batch->entries->len; i++)
        digest = 31 * digest + g_str_hash(((ht_batch_entry *)batch->entries->pdata[i])->output);
    return digest;
}

bool dealing_run(run_request *request, voice *talk, GError **error)
{
    dealing self = {request, talk->post, .comm = post_comm(talk->post)};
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
    if (batch && ht_comm_is_root(self.comm)) {
        voice_learn_inputs(talk, batch);
        post_handle(self.post, POST_OUTCOME, enter_outcome, &request->ledger);
        ht_batch_announce(batch);
        if (request->report_error)
            g_propagate_error(error, g_error_copy(request->report_error));
    }
    if (!ht_comm_meet(self.comm, "start", batch ? digest_of(batch) : 0, error) || !batch)
        return false;
    self.count = batch->entries->len;
    self.splits = 2 * self.count <= self.comm->size;
    self.has_begun = true;
    return self.splits ? split(&self, batch, error) : deal(&self, batch, error);
}
