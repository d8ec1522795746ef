/* Progress is weighted by the sizes of the input files. When a file is skipped or fails, its
 * remaining work is taken out of the total, so that it does not count as speed. */
#include "batch/monitor.h"

#include <inttypes.h>
#include <string.h>

#include "base/lock.h"
#include "base/once.h"
#include "exec/threads.h"

struct ht_monitor {
    const ht_batch *batch;
    _Atomic(GError *) cause; /* NULL until the batch is stopped */
    ht_once *warnings;

    GMutex lock;            /* guards the rest, and is held during the caller's callbacks */
    double work, work_done; /* in bytes of input */
    int64_t pixels;
    int64_t failed, refused;
};

struct ht_monitored_file {
    ht_monitor *monitor;
    int64_t index;
    const ht_batch_entry *entry;
    ht_log log;
    double started;
    double fraction; /* of its work that is done */
    int64_t pixels;
    GPtrArray *warnings;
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
    if (!ht_monitor_is_stopped(self) && options->progress &&
        !options->progress(options->user, fraction, self->pixels))
        ht_monitor_stop(self, g_error_new(ht_error_domain(), HT_CANCELLED, "cancelled"));
}

ht_monitor *ht_monitor_new(const ht_batch *batch)
{
    ht_monitor *self = g_new(ht_monitor, 1);
    *self = (ht_monitor){.batch = batch, .warnings = ht_once_new()};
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

static char *with_file_name(const ht_monitored_file *file, const char *text)
{
    bool is_clear = !file->monitor->batch->to_folder || strstr(text, file->entry->input) ||
                    strstr(text, file->entry->output);
    return is_clear ? g_strdup(text) : g_strdup_printf("%s: %s", file->entry->input, text);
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
                                .warnings = g_ptr_array_new_with_free_func(g_free)};
    return file;
}

const ht_log *ht_monitor_file_log(const ht_monitored_file *file)
{
    return &file->log;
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
    const ht_outcome outcome = {.index = file->index,
                                .count = batch->entries->len,
                                .input = file->entry->input,
                                .output = file->entry->output,
                                .state = state,
                                .error = cause ? &error : NULL,
                                .warnings = (const char *const *)file->warnings->pdata,
                                .seconds = (ht_now() - file->started) / 1e6};

    HT_HOLD(&monitor->lock);
    monitor->work -= (1 - file->fraction) * work_of(file->entry);
    monitor->failed += cause != NULL;
    monitor->refused += error.status == HT_REFUSED;
    if (batch->options.outcome)
        batch->options.outcome(batch->options.user, &outcome);
    /* The error of a lone file is that of the whole call. */
    if (cause && !batch->to_folder)
        ht_monitor_stop(monitor, g_error_copy(cause));
    if (state != HT_FILE_DONE)
        tell_progress(monitor);
    g_ptr_array_unref(file->warnings);
    g_free(file);
}
