/* Each entry is first judged by its existing outputs, as in any batch, and the job is asked only
 * for those that must be made. All outputs carry one fingerprint, of the whole set, since a change
 * to one input can reach its neighbours and the statistics. */
#include "batch/split.h"

#include "batch/fingerprint.h"
#include "io/identity.h"
#include "job/servers.h"

/* What the job is to do for one of the joined files. */
typedef struct member {
    int64_t entry; /* its index among the batch's entries */
    char *before;  /* the identity of its output before the job; NULL if it awaits no outcome */
} member;

typedef struct split {
    ht_batch_state *state;
    ht_job job;
    const char **outputs; /* by member, as ht_job.member_outputs */
    member *members;
} split;

/* The identity of the entry's last output, which changes when that is written. */
static char *identify_output(const split *self, const ht_batch_entry *entry)
{
    const ht_recipe *recipe = self->job.recipe;
    g_autofree char *path = ht_recipe_output_path(recipe, recipe->output_count - 1, entry->output);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? ht_file_identity(path) : g_strdup("");
}

/* The job would stop at the first output that is in its way, while a batch goes on with the rest.
 */
static bool check_absent(const ht_recipe *recipe, const ht_batch_entry *entry, GError **error)
{
    for (int i = 0; i < recipe->output_count; i++) {
        g_autofree char *path = ht_recipe_output_path(recipe, i, entry->output);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return ht_fail(error, HT_FAILED,
                           "cannot write %s: it already exists; add the `overwrite` option to "
                           "replace it",
                           path);
    }
    return true;
}

static void ask_or_settle(split *self, int64_t index)
{
    const ht_batch *batch = self->state->batch;
    const ht_batch_entry *entry = batch->entries->pdata[index];
    g_autoptr(GError) cause = NULL;
    bool current = false;
    if (batch->options.resume)
        ht_batch_check_outputs(batch, entry, &self->job, &current, &cause);
    else if (!self->job.options.overwrite)
        check_absent(self->job.recipe, entry, &cause);
    if (cause || current || !ht_batch_make_folder(batch, entry, &cause)) {
        ht_monitor_settle(self->state->monitor, index, cause ? HT_FILE_FAILED : HT_FILE_SKIPPED,
                          cause);
        return;
    }
    self->outputs[entry->member] = entry->output;
    self->members[entry->member] = (member){index, identify_output(self, entry)};
    self->job.output = self->job.output ? self->job.output : entry->output;
}

static bool follow_job(void *user, double fraction, int64_t pixels)
{
    return ht_monitor_split_progress(((split *)user)->state->monitor, fraction, pixels);
}

/* The job writes nothing for a file that a crop leaves out. */
static void finish_member(void *user, int64_t index)
{
    split *self = user;
    ht_monitor *monitor = self->state->monitor;
    member *one = &self->members[index];
    g_autofree char *before = g_steal_pointer(&one->before);
    if (!before)
        return;
    const ht_batch_entry *entry = self->state->batch->entries->pdata[one->entry];
    g_autofree char *after = identify_output(self, entry);
    bool written = !g_str_equal(before, after);
    if (!written && *after)
        ht_say(ht_monitor_split_log(monitor), HT_WARNING,
               "%s is left from an earlier run, and the result no longer covers its input",
               entry->output);
    ht_monitor_settle(monitor, one->entry, written ? HT_FILE_DONE : HT_FILE_SKIPPED, NULL);
}

static void run_job(split *self)
{
    ht_monitor *monitor = self->state->monitor;
    GError *cause = NULL;
    if (!ht_monitor_is_stopped(monitor) && !ht_job_run(&self->job, &cause))
        ht_monitor_stop(monitor, cause);
    for (int64_t i = 0; i < self->job.members.count; i++) {
        if (self->members[i].before)
            ht_monitor_settle(monitor, self->members[i].entry, HT_FILE_PENDING, NULL);
        g_free(self->members[i].before);
    }
}

void ht_batch_run_split(ht_batch_state *state)
{
    const ht_batch *batch = state->batch;
    const ht_batch_scheduler *scheduler = &state->scheduler;
    g_autofree const char **outputs = g_new0(const char *, batch->members->len);
    g_autofree member *members = g_new0(member, batch->members->len);
    G_GNUC_UNUSED g_autoptr(GPtrArray) headers = ht_job_ask_servers(&batch->model);
    g_autofree char *provenance = ht_fingerprint_provenance(state->fingerprint, batch, NULL);
    split self = {state, batch->model, outputs, members};
    self.job.member_outputs = outputs;
    self.job.member_done = finish_member;
    self.job.provenance = provenance;
    self.job.log = ht_monitor_split_log(state->monitor);
    self.job.chosen = ht_monitor_split_chosen(state->monitor);
    self.job.options.progress = follow_job;
    self.job.options.user = &self;
    for (int64_t turn = 0; !ht_monitor_is_stopped(state->monitor); turn++) {
        int64_t index = scheduler->next ? scheduler->next(scheduler->user) : turn;
        if (index < 0 || index >= batch->entries->len)
            break;
        ask_or_settle(&self, index);
    }
    if (self.job.output)
        run_job(&self);
    else
        ht_monitor_split_progress(state->monitor, 1, 0);
}
