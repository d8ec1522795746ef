/* The run command. Even a single file runs as a batch, whose callbacks draw the progress bar and
 * fill the ledger. */
#include "run.h"

#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "records.h"
#include "signals.h"

/* A driver's teardown can take longer than a run, so the process skips it. A sanitizer's checks
 * come at exit, so its builds do not. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TEARS_DOWN 1
#elif defined(__has_feature)
#define TEARS_DOWN (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define TEARS_DOWN 0
#endif

#define BY_SIGNAL "stopped by a signal"

static bool follow_progress(void *user, double fraction, int64_t pixels)
{
    run_request *self = user;
    console_progress(&self->session->console, fraction, pixels);
    return !signals_caught() && !self->report_error;
}

/* The report is also written before the work starts. That shows early if it cannot be written, and
 * a run that is killed then does not leave the report of an earlier one. */
static void follow_outcome(void *user, const ht_outcome *outcome)
{
    run_request *self = user;
    bool is_new = outcome->index == self->ledger.states->len;
    ledger_enter(&self->ledger, ledger_row(outcome));
    if (is_new && outcome->index + 1 == outcome->count)
        ledger_write_report(&self->ledger, "still running, or killed", &self->report_error);
}

static void write_last_report(void *user)
{
    ledger_write_report(user, BY_SIGNAL, NULL);
}

static bool parse_shard(const char *text, ht_batch_options *batch)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    gint64 shard = 0, shards = 0;
    bool valid = g_strv_length(parts) == 2 &&
                 g_ascii_string_to_signed(parts[1], 10, 1, INT_MAX, &shards, NULL) &&
                 g_ascii_string_to_signed(parts[0], 10, 0, shards - 1, &shard, NULL);
    batch->shard = (int)shard;
    batch->shards = (int)shards;
    return valid;
}

int run_prepare(run_request *request, session *of)
{
    const arguments *given = &of->arguments;
    bool needs_slash = records_lie_in_output(given) && !g_str_has_suffix(given->output, "/");
    *request =
        (run_request){.session = of,
                      .inputs = g_ptr_array_new_with_free_func(g_free),
                      .output = g_strconcat(given->output, needs_slash ? "/" : "", NULL),
                      .batch = {.size = sizeof request->batch,
                                .include = (const char *const *)given->includes,
                                .ending = given->ending,
                                .resume = given->resume,
                                .outcome = follow_outcome,
                                .user = request,
                                .list = given->files_from,
                                /* A list gives a folder, even on the day when it has one line. */
                                .prefer_folder = given->files_from != NULL},
                      .options = {.size = sizeof request->options,
                                  .overwrite = given->overwrite,
                                  .sync = given->sync,
                                  .progress = follow_progress,
                                  .user = request}};
    ledger_init(&request->ledger, &of->console, given->report);
    if (given->shard && !parse_shard(given->shard, &request->batch))
        return complain(HT_REFUSED, "--shard %s: give I/N, with I from 0 to N - 1", given->shard);
    signals_on_timeout(write_last_report, &request->ledger);
    return session_list_inputs(of, request->inputs);
}

void run_request_clear(run_request *request)
{
    signals_on_timeout(NULL, NULL);
    ledger_clear(&request->ledger);
    g_ptr_array_unref(request->inputs);
    g_free(request->output);
    g_clear_error(&request->report_error);
}

/* Returns NULL if every file has its outcome, and those account for the error: each failure has
 * then been printed already. */
static const char *reason_for_stopping(const run_request *self)
{
    const ht_error *error = self->session->error;
    const ledger *files = &self->ledger;
    bool is_settled = files->states->len && !files->counts[HT_FILE_PENDING];
    if (!error || (is_settled && (files->counts[HT_FILE_FAILED] || error->status == HT_CANCELLED)))
        return NULL;
    return signals_caught() ? BY_SIGNAL : error->message;
}

int run_conclude(run_request *request)
{
    session *of = request->session;
    ledger *files = &request->ledger;
    const char *stopped = reason_for_stopping(request);
    console_erase_bar(&of->console);
    if (stopped && !signals_caught() && !request->report_error)
        console_say(&of->console, stopped);
    if (request->report_error || !ledger_write_report(files, stopped, &request->report_error))
        console_say(&of->console, request->report_error->message);

    bool is_batch = files->states->len > 1 || files->counts[HT_FILE_SKIPPED] ||
                    (request->batch.shards && !of->error);
    bool has_begun = files->counts[HT_FILE_PENDING] < files->states->len || !of->error;
    if (is_batch && has_begun && !of->console.quiet) {
        g_autofree char *summary = ledger_summary(files);
        console_say(&of->console, summary);
    }
    signals_obey();
    if (of->error && of->error->status == HT_REFUSED)
        return HT_REFUSED;
    return of->error || request->report_error ? HT_FAILED : 0;
}

static int run(session *self)
{
    g_auto(run_request) request;
    int status = run_prepare(&request, self);
    if (status)
        return status;
    ht_run_batch(self->pipeline, (const char *const *)request.inputs->pdata, request.output,
                 &request.batch, &request.options, &self->error);
    status = run_conclude(&request);
    /* The last events of a trace are written when the context is freed. */
    if (!TEARS_DOWN && !self->arguments.trace)
        _exit(status);
    return status;
}

const command run_command = {
    {"run", "PIPELINE INPUT... -o OUTPUT", "Run a pipeline of filters over TIFFs",
     TAKES_PIPELINE | TAKES_OUTPUT | TAKES_BATCH | TAKES_LIST | TAKES_ENGINE},
    1,
    G_MAXUINT,
    run};
