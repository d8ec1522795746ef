/* Runs a batch on lanes: threads that each take the next file, wait for seats, and run it. */
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "base/lock.h"
#include "batch/admission.h"
#include "batch/batch.h"
#include "batch/fingerprint.h"
#include "exec/threads.h"

/* A file that makes a sound device fail this often is itself at fault. */
enum { MOST_TRIES = 3 };

typedef struct running {
    const ht_batch *batch;
    ht_dealer dealer;
    GChecksum *fingerprint;
    ht_admission *seats;
    ht_plan_cache *plan_cache;
    atomic_bool stopped, has_succeeded;

    GMutex dealing;
    int64_t dealt;
    bool exhausted;

    GMutex lock; /* for the rest, and for the caller's callbacks */
    GHashTable *warnings;
    double work, work_done; /* in bytes of input; files that need none are taken out */
    int64_t pixels;
    int64_t failed, refused;
    GError *cause; /* of the stop */
} running;

/* One entry on its way. */
typedef struct task {
    running *run;
    const ht_batch_entry *entry;
    int64_t files_left;
    ht_job job;
    ht_seating seating;
    double share;
    int64_t pixels;
    GPtrArray *warnings;
} task;

static double work_of(const ht_batch_entry *entry)
{
    return (double)MAX(entry->bytes, 1);
}

/* With the lock held. Takes over `cause`. */
static void stop(running *self, GError *cause)
{
    if (self->cause)
        g_error_free(cause);
    else
        self->cause = cause;
    self->stopped = true;
}

/* With the lock held. Returns whether to go on. */
static bool tell_progress(running *self)
{
    const ht_run_options *options = &self->batch->model.options;
    double share = self->work > 0 ? CLAMP(self->work_done / self->work, 0, 1) : 1;
    if (!self->stopped && options->progress &&
        !options->progress(options->user, share, self->pixels))
        stop(self, g_error_new(ht_error_domain(), HT_CANCELLED, "cancelled"));
    return !self->stopped;
}

static bool follow_job(void *user, double share, int64_t pixels)
{
    task *self = user;
    running *run = self->run;
    /* All that is left is to finish its files, so the next one may start. */
    if (share >= 1 && run->has_succeeded)
        ht_admission_give_back(run->seats, &self->seating);
    HT_HOLD(&run->lock);
    run->work_done += (share - self->share) * work_of(self->entry);
    run->pixels += pixels - self->pixels;
    self->share = share;
    self->pixels = pixels;
    return tell_progress(run);
}

static char *naming_the_file(const task *self, const char *text)
{
    bool named = !self->run->batch->to_folder || strstr(text, self->entry->input) ||
                 strstr(text, self->entry->output);
    return named ? g_strdup(text) : g_strdup_printf("%s: %s", self->entry->input, text);
}

/* A warning that is the same for many files is given for the first. */
static void pass_on(void *user, ht_level level, const char *text)
{
    task *self = user;
    running *run = self->run;
    HT_HOLD(&run->lock);
    if (level == HT_WARNING &&
        !g_ptr_array_find_with_equal_func(self->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(self->warnings, g_strdup(text));
    if (level == HT_WARNING && !g_hash_table_add(run->warnings, g_strdup(text)))
        return;
    g_autofree char *line = naming_the_file(self, text);
    ht_say(ht_engine_log(run->batch->model.engine), level, "%s", line);
}

/* ---- One file ---- */

/* NULL if --resume may replace such an output. Inputs of one name meet only in a folder, so an
 * output of unknown input is taken to be this one's where the user has named it in full. */
static const char *objection(const task *self, ht_standing standing)
{
    if (standing == HT_OUTPUT_FOREIGN)
        return "it already exists, and has no fingerprint of halotile's;";
    if (standing == HT_OUTPUT_OF_OTHER_INPUT)
        return "it is the output of another input; choose another output, or";
    if (standing == HT_OUTPUT_OF_UNKNOWN_INPUT && self->run->batch->to_folder)
        return "an earlier halotile made it, and did not record from which input;";
    return NULL;
}

/* Finds whether its outputs are all up to date, and if not, whether they may be replaced. */
static bool check_outputs(task *self, bool *current, GError **error)
{
    const ht_recipe *recipe = self->job.recipe;
    bool may_overwrite = self->job.options.overwrite;
    *current = true;
    for (int i = 0; i < recipe->output_count; i++) {
        g_autofree char *path = ht_recipe_output_path(recipe, i, self->job.output);
        ht_standing standing = ht_fingerprint_check(path, self->job.provenance);
        const char *cause = may_overwrite ? NULL : objection(self, standing);
        if (cause)
            return ht_fail(error, HT_FAILED, "cannot write %s: %s add --overwrite to replace it",
                           path, cause);
        *current &= standing == HT_OUTPUT_CURRENT;
        self->job.options.overwrite |= standing != HT_OUTPUT_ABSENT;
    }
    return true;
}

static bool make_folder(const task *self, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(self->job.output);
    return !self->run->batch->to_folder || g_mkdir_with_parents(folder, 0777) == 0 ||
           ht_fail(error, HT_FAILED, "cannot create the folder %s: %s", folder, g_strerror(errno));
}

static bool run_seated(task *self, GError **error)
{
    running *run = self->run;
    ht_log log = {pass_on, self};
    self->seating = ht_admission_take(run->seats, &self->job, self->files_left);
    self->seating.share.log = &log;
    self->job.engine = ht_engine_lease(run->batch->model.engine, &self->seating.share);
    bool done = run->stopped      ? ht_fail(error, HT_CANCELLED, "cancelled")
                : run->dealer.run ? run->dealer.run(run->dealer.user, &self->job, error)
                                  : ht_job_run(&self->job, error);
    g_clear_pointer(&self->job.engine, ht_engine_free);
    self->seating.share.log = NULL;
    return done;
}

/* Stops the batch, and takes over `cause`, if no later file could fare better. The lock is held
 * from the moment that the last device is given up: a file that starts then finds no device, and
 * must not put that in place of the driver's own error. */
static bool stop_if_hopeless(task *self, bool done, GError **cause)
{
    running *run = self->run;
    const ht_lease *share = &self->seating.share;
    HT_HOLD(&run->lock);
    bool has_device = ht_admission_learn(run->seats, &self->seating, done) && !share->no_device;
    bool is_hopeless = !done && run->batch->to_folder &&
                       ((!has_device && (share->failed || share->no_device)) ||
                        (share->refused && !run->has_succeeded));
    if (is_hopeless)
        stop(run, g_steal_pointer(cause));
    return is_hopeless;
}

/* Tries again where the cause of a failure may not be the file. */
static ht_file_state run_job(task *self, GError **error)
{
    running *run = self->run;
    const ht_lease *share = &self->seating.share;
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        bool done = run_seated(self, &cause);
        bool is_hopeless = stop_if_hopeless(self, done, &cause);
        if (done)
            run->has_succeeded = true;
        ht_admission_give_back(run->seats, &self->seating);
        if (done)
            return HT_FILE_DONE;
        if (is_hopeless || (run->stopped && cause->code == HT_CANCELLED))
            return HT_FILE_PENDING;
        bool was_cramped = cause->code == HT_REFUSED && !self->seating.alone &&
                           (self->job.memory || share->device_memory);
        bool may_pass = was_cramped || (share->failed && tries < MOST_TRIES);
        if (!run->batch->to_folder || run->dealer.run || !may_pass) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return HT_FILE_FAILED;
        }
        self->files_left = 1;
    }
}

/* Another run may make the outputs meanwhile, as when a job array is submitted again early. */
static ht_file_state resume_job(task *self, GError **error)
{
    bool could_replace = self->job.options.overwrite, current = false;
    ht_file_state state = run_job(self, error);
    if (state != HT_FILE_FAILED || could_replace || self->run->dealer.run ||
        !check_outputs(self, &current, NULL) || !self->job.options.overwrite)
        return state;
    g_clear_error(error);
    return current ? HT_FILE_SKIPPED : run_job(self, error);
}

static ht_file_state settle(task *self, GError **error)
{
    running *run = self->run;
    if (self->entry->problem) {
        ht_fail(error, HT_FAILED, "%s", self->entry->problem);
        return HT_FILE_FAILED;
    }
    g_autofree char *provenance =
        ht_fingerprint_provenance(run->fingerprint, self->job.recipe, self->job.input);
    self->job.provenance = provenance;
    bool current = false;
    if (run->batch->options.resume && !check_outputs(self, &current, error))
        return HT_FILE_FAILED;
    if (current)
        return HT_FILE_SKIPPED;
    if (!make_folder(self, error))
        return HT_FILE_FAILED;
    return run->batch->options.resume ? resume_job(self, error) : run_job(self, error);
}

static void tell_outcome(task *self, ht_outcome *outcome, const GError *cause)
{
    running *run = self->run;
    const ht_batch *batch = run->batch;
    g_autofree char *message = cause ? naming_the_file(self, cause->message) : NULL;
    ht_error error = {cause && cause->code == HT_REFUSED ? HT_REFUSED : HT_FAILED, message};
    g_ptr_array_add(self->warnings, NULL);
    outcome->warnings = (const char *const *)self->warnings->pdata;
    outcome->error = cause ? &error : NULL;

    HT_HOLD(&run->lock);
    run->work -= (1 - self->share) * work_of(self->entry);
    run->failed += cause != NULL;
    run->refused += error.status == HT_REFUSED;
    if (batch->options.outcome)
        batch->options.outcome(batch->options.user, outcome);
    if (cause && !batch->to_folder)
        stop(run, g_error_copy(cause));
    if (outcome->state != HT_FILE_DONE)
        tell_progress(run);
    outcome->error = NULL;
}

static void run_entry(running *self, int64_t index, int64_t files_left)
{
    const ht_batch *batch = self->batch;
    const ht_batch_entry *entry = batch->entries->pdata[index];
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    task one = {self, entry, files_left, batch->model, .warnings = warnings};
    one.job.input = entry->input;
    one.job.output = entry->output;
    one.job.plan_cache = self->plan_cache;
    one.job.options.progress = follow_job;
    one.job.options.user = &one;

    g_autoptr(GError) cause = NULL;
    double start = ht_now();
    ht_outcome outcome = {index, batch->entries->len, entry->input, entry->output,
                          .state = settle(&one, &cause)};
    outcome.seconds = (ht_now() - start) / 1e6;
    tell_outcome(&one, &outcome, cause);
}

/* ---- Lanes ---- */

static bool take_next(running *self, int64_t *index, int64_t *files_left)
{
    int64_t count = self->batch->entries->len;
    ht_admission_await(self->seats);
    HT_HOLD(&self->dealing);
    if (self->stopped || self->exhausted)
        return false;
    *index = self->dealer.next ? self->dealer.next(self->dealer.user) : self->dealt++;
    self->exhausted = *index < 0 || *index >= count;
    *files_left = self->dealer.run ? 1 : count - *index;
    return !self->exhausted;
}

static bool run_next(running *self)
{
    int64_t index = 0, files_left = 0;
    if (!take_next(self, &index, &files_left))
        return false;
    run_entry(self, index, files_left);
    return true;
}

static void *run_lane(void *user)
{
    while (run_next(user))
        continue;
    return NULL;
}

/* The first file to be done opens the devices and builds the programs, so it runs alone. Then there
 * is a lane for each seat, and one to start a file while another finishes its outputs. */
static void run_lanes(running *self)
{
    while (!self->has_succeeded && run_next(self))
        continue;
    int64_t more =
        self->exhausted || self->dealer.run
            ? 0
            : MIN(ht_admission_most(self->seats), (int64_t)self->batch->entries->len - 2);
    ht_run_threads(1 + (int)MAX(more, 0), run_lane, self);
}

bool ht_batch_run(const ht_batch *batch, const ht_dealer *dealer, GError **error)
{
    if (!dealer)
        ht_batch_announce(batch);
    g_autoptr(GChecksum) fingerprint = ht_fingerprint_begin(batch->model.recipe);
    g_autoptr(GHashTable) warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(ht_plan_cache) plan_cache = ht_plan_cache_new();
    running self = {.batch = batch,
                    .dealer = dealer ? *dealer : (ht_dealer){0},
                    .fingerprint = fingerprint,
                    .seats = ht_admission_new(batch->model.engine),
                    .plan_cache = plan_cache,
                    .warnings = warnings};
    g_mutex_init(&self.dealing);
    g_mutex_init(&self.lock);
    for (guint i = 0; i < batch->entries->len; i++)
        self.work += work_of(batch->entries->pdata[i]);
    if (tell_progress(&self))
        run_lanes(&self);
    g_mutex_clear(&self.lock);
    g_mutex_clear(&self.dealing);
    ht_admission_free(self.seats);

    if (self.cause) {
        g_propagate_error(error, self.cause);
        return false;
    }
    /* A pipeline that suits no file at all is itself wrong. */
    return !self.failed ||
           ht_fail(error, self.refused == batch->entries->len ? HT_REFUSED : HT_FAILED,
                   "%" PRId64 " of %u files failed", self.failed, batch->entries->len);
}
