/* Progress is weighted by the sizes of the input files. When a file is skipped or fails, its
 * remaining work is taken out of the total, so that it does not count as speed. The one job of a
 * split reports the progress of the whole by itself. */
#include "batch/monitor.h"

#include <inttypes.h>
#include <string.h>

#include "base/lock.h"
#include "base/once.h"
#include "base/secrets.h"
#include "exec/threads.h"
#include "io/url.h"

struct ht_monitor {
    const ht_batch *batch;
    _Atomic(GError *) cause; /* NULL until the batch is stopped */
    ht_once *warnings;

    GMutex lock;            /* guards the rest, and is held during the caller's callbacks */
    double work, work_done; /* in bytes of input */
    int64_t pixels;
    int64_t failed, refused;

    /* For a split. */
    ht_log split_log;
    double split_fraction;
    GPtrArray *unclaimed; /* the job's warnings that no outcome has listed yet */
    json_t *chosen;       /* by the job's steps, which holds for all its files */
    int64_t settled;
    double last_settled; /* a time */
};

struct ht_monitored_file {
    ht_monitor *monitor;
    int64_t index;
    const ht_batch_entry *entry;
    char *input; /* as it may be shown */
    ht_log log;
    double started;
    double fraction; /* of its work that is done */
    int64_t pixels;
    GPtrArray *warnings;
    json_t *chosen;
};

static double work_of(const ht_batch_entry *entry)
{
    return (double)MAX(entry->bytes, 1);
}

void ht_monitor_stop(ht_monitor *monitor, GError *cause)
{
    ht_keep_first_error(&monitor->cause, cause);
}

bool ht_monitor_is_stopped(const ht_monitor *monitor)
{
    return monitor->cause != NULL;
}

/* Call it with the lock held. */
static void tell_progress(ht_monitor *self)
{
    const ht_run_options *options = &self->batch->model.options;
    double fraction = self->work > 0 ? CLAMP(self->work_done / self->work, 0, 1) : 1;
    if (ht_recipe_splits(self->batch->model.recipe))
        fraction = self->split_fraction;
    if (!ht_monitor_is_stopped(self) && options->progress &&
        !options->progress(options->user, fraction, self->pixels))
        ht_monitor_stop(self, g_error_new(ht_error_domain(), HT_CANCELLED, "cancelled"));
}

static void pass_on_for_split(void *user, ht_level level, const char *text)
{
    ht_monitor *self = user;
    HT_HOLD(&self->lock);
    if (level == HT_WARNING)
        g_ptr_array_add(self->unclaimed, g_strdup(text));
    ht_say(ht_engine_log(self->batch->model.engine), level, "%s", text);
}

ht_monitor *ht_monitor_new(const ht_batch *batch)
{
    ht_monitor *self = g_new(ht_monitor, 1);
    *self = (ht_monitor){.batch = batch,
                         .warnings = ht_once_new(),
                         .split_log = {pass_on_for_split, self},
                         .unclaimed = g_ptr_array_new_with_free_func(g_free),
                         .chosen = json_array(),
                         .last_settled = ht_now()};
    g_mutex_init(&self->lock);
    for (guint i = 0; i < batch->entries->len; i++)
        self->work += work_of(batch->entries->pdata[i]);
    HT_HOLD(&self->lock);
    tell_progress(self);
    return self;
}

bool ht_monitor_finish(ht_monitor *monitor, GError **error)
{
    g_autofree ht_monitor *self = monitor;
    g_mutex_clear(&self->lock);
    ht_once_free(self->warnings);
    g_ptr_array_unref(self->unclaimed);
    json_decref(self->chosen);
    if (self->cause) {
        g_propagate_error(error, self->cause);
        return false;
    }
    /* If every file refuses the pipeline, then the pipeline is what is wrong. */
    guint count = self->batch->entries->len;
    return !self->failed || ht_fail(error, self->refused == count ? HT_REFUSED : HT_FAILED,
                                    "%" PRId64 " of %u files failed", self->failed, count);
}

/* ---- One file ---- */

static bool names_file(const ht_monitored_file *file, const char *text)
{
    return strstr(text, file->input) || strstr(text, file->entry->output);
}

static char *with_file_name(const ht_monitored_file *file, const char *text)
{
    g_autofree char *clean = ht_without_secrets(text);
    bool is_clear = !file->monitor->batch->to_folder || names_file(file, clean);
    return is_clear ? g_steal_pointer(&clean) : g_strdup_printf("%s: %s", file->input, clean);
}

static void pass_on(void *user, ht_level level, const char *text)
{
    ht_monitored_file *file = user;
    ht_monitor *monitor = file->monitor;
    HT_HOLD(&monitor->lock);
    if (level == HT_WARNING &&
        !g_ptr_array_find_with_equal_func(file->warnings, text, g_str_equal, NULL))
        g_ptr_array_add(file->warnings, g_strdup(text));
    if (level == HT_WARNING && !ht_once_is_first(monitor->warnings, text))
        return;
    g_autofree char *line = with_file_name(file, text);
    ht_say(ht_engine_log(monitor->batch->model.engine), level, "%s", line);
}

ht_monitored_file *ht_monitor_start_file(ht_monitor *monitor, int64_t index)
{
    ht_monitored_file *file = g_new(ht_monitored_file, 1);
    *file = (ht_monitored_file){.monitor = monitor,
                                .index = index,
                                .entry = monitor->batch->entries->pdata[index],
                                .log = {pass_on, file},
                                .started = ht_now(),
                                .warnings = g_ptr_array_new_with_free_func(g_free),
                                .chosen = json_array()};
    file->input = ht_path_public(file->entry->input);
    return file;
}

const ht_log *ht_monitor_file_log(const ht_monitored_file *file)
{
    return &file->log;
}

json_t *ht_monitor_file_chosen(const ht_monitored_file *file)
{
    return file->chosen;
}

bool ht_monitor_file_progress(ht_monitored_file *file, double fraction, int64_t pixels)
{
    ht_monitor *monitor = file->monitor;
    HT_HOLD(&monitor->lock);
    monitor->work_done += (fraction - file->fraction) * work_of(file->entry);
    monitor->pixels += pixels - file->pixels;
    file->fraction = fraction;
    file->pixels = pixels;
    tell_progress(monitor);
    return !ht_monitor_is_stopped(monitor);
}

void ht_monitor_end_file(ht_monitored_file *file, ht_file_state state, const GError *cause)
{
    ht_monitor *monitor = file->monitor;
    const ht_batch *batch = monitor->batch;
    g_autofree char *message = cause ? with_file_name(file, cause->message) : NULL;
    const ht_error error = {cause && cause->code == HT_REFUSED ? HT_REFUSED : HT_FAILED, message};
    g_ptr_array_add(file->warnings, NULL);
    char *chosen = state == HT_FILE_DONE ? json_dumps(file->chosen, 0) : NULL;
    const ht_outcome outcome = {.chosen = chosen,
                                .index = file->index,
                                .state = state,
                                .error = cause ? &error : NULL,
                                .warnings = (const char *const *)file->warnings->pdata,
                                .seconds = (ht_now() - file->started) / 1e6};

    HT_HOLD(&monitor->lock);
    monitor->work -= (1 - file->fraction) * work_of(file->entry);
    monitor->failed += cause != NULL;
    monitor->refused += error.status == HT_REFUSED;
    ht_batch_tell(batch, outcome);
    /* The error of a lone file is that of the whole call. */
    if (cause && !batch->to_folder)
        ht_monitor_stop(monitor, g_error_copy(cause));
    if (state != HT_FILE_DONE)
        tell_progress(monitor);
    free(chosen);
    json_decref(file->chosen);
    g_ptr_array_unref(file->warnings);
    g_free(file->input);
    g_free(file);
}

/* ---- A split ---- */

const ht_log *ht_monitor_split_log(const ht_monitor *monitor)
{
    return &monitor->split_log;
}

json_t *ht_monitor_split_chosen(const ht_monitor *monitor)
{
    return monitor->chosen;
}

bool ht_monitor_split_progress(ht_monitor *monitor, double fraction, int64_t pixels)
{
    HT_HOLD(&monitor->lock);
    monitor->split_fraction = fraction;
    monitor->pixels = pixels;
    tell_progress(monitor);
    return !ht_monitor_is_stopped(monitor);
}

static void claim_warnings_and_time(ht_monitored_file *file)
{
    ht_monitor *monitor = file->monitor;
    HT_HOLD(&monitor->lock);
    bool is_last = ++monitor->settled == monitor->batch->entries->len;
    for (guint i = 0; i < monitor->unclaimed->len;) {
        if (is_last || names_file(file, monitor->unclaimed->pdata[i]))
            g_ptr_array_add(file->warnings, g_ptr_array_steal_index(monitor->unclaimed, i));
        else
            i++;
    }
    json_array_extend(file->chosen, monitor->chosen);
    file->started = monitor->last_settled;
    monitor->last_settled = ht_now();
}

void ht_monitor_settle(ht_monitor *monitor, int64_t index, ht_file_state state, const GError *cause)
{
    ht_monitored_file *file = ht_monitor_start_file(monitor, index);
    claim_warnings_and_time(file);
    ht_monitor_end_file(file, state, cause);
}
