/* Each outcome becomes a JSON row, which is also how an MPI rank sends it to rank 0. Only its state
 * is kept, unless a report is wanted. */
#include "ledger.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "flags.h"

static const char *const state_names[] = {[HT_FILE_PENDING] = "pending",
                                          [HT_FILE_DONE] = "done",
                                          [HT_FILE_SKIPPED] = "skipped",
                                          [HT_FILE_FAILED] = "failed"};
static const ht_file_state shown_order[] = {HT_FILE_DONE, HT_FILE_SKIPPED, HT_FILE_FAILED,
                                            HT_FILE_PENDING};
static const size_t dump_flags = JSON_REAL_PRECISION(10);

void ledger_init(ledger *self, console *talk, const char *report)
{
    *self = (ledger){.console = talk,
                     .report = report,
                     .started = g_get_monotonic_time(),
                     .states = g_byte_array_new(),
                     .rows = g_ptr_array_new_with_free_func(free)};
    g_mutex_init(&self->lock);
}

void ledger_clear(ledger *self)
{
    g_byte_array_unref(self->states);
    g_ptr_array_unref(self->rows);
    g_mutex_clear(&self->lock);
}

static json_t *text_of(const char *bytes)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    return json_string(valid);
}

static json_t *message_of(const char *text)
{
    g_autofree char *named = flags_name(text);
    return text_of(named);
}

/* JSON holds only UTF-8, and a file's name may be any bytes. */
static void set_path(json_t *row, const char *key, const char *path)
{
    json_object_set_new(row, key, text_of(path));
    if (g_utf8_validate(path, -1, NULL))
        return;
    g_autofree char *exact_key = g_strconcat(key, "_escaped", NULL);
    g_autofree char *escaped = g_uri_escape_string(path, "/", FALSE);
    json_object_set_new(row, exact_key, json_string(escaped));
}

static json_t *seconds_of(double seconds)
{
    return json_real(round(seconds * 1e4) / 1e4);
}

json_t *ledger_row(const ht_outcome *outcome)
{
    json_t *row = json_pack("{sI}", "index", (json_int_t)outcome->index);
    set_path(row, "input", outcome->input);
    set_path(row, "output", outcome->output);
    if (outcome->joined)
        json_object_set_new(row, "joined", json_integer(outcome->joined));
    json_object_set_new(row, "status", json_string(state_names[outcome->state]));
    json_object_set_new(row, "seconds", seconds_of(outcome->seconds));
    json_object_set_new(row, "error",
                        outcome->error ? message_of(outcome->error->message) : json_null());
    json_t *warnings = json_array();
    for (const char *const *warning = outcome->warnings; *warning; warning++)
        json_array_append_new(warnings, message_of(*warning));
    json_object_set_new(row, "warnings", warnings);
    json_object_set_new(row, "chosen", json_loads(outcome->chosen, 0, NULL));
    return row;
}

static guint8 state_of(const json_t *row)
{
    guint8 state = HT_FILE_FAILED;
    const char *name = json_string_value(json_object_get(row, "status"));
    while (state > HT_FILE_PENDING && g_strcmp0(name, state_names[state]) != 0)
        state--;
    return state;
}

void ledger_enter(ledger *self, json_t *row)
{
    guint index = (guint)json_integer_value(json_object_get(row, "index"));
    const char *error = json_string_value(json_object_get(row, "error"));
    guint8 state = state_of(row);
    json_object_del(row, "index");

    g_mutex_lock(&self->lock);
    if (index == self->states->len) {
        g_byte_array_append(self->states, &state, 1);
        g_ptr_array_add(self->rows, NULL);
    } else {
        self->counts[self->states->data[index]]--;
    }
    self->counts[self->states->data[index] = state]++;
    free(self->rows->pdata[index]);
    self->rows->pdata[index] = self->report ? json_dumps(row, dump_flags) : NULL;
    console_count(self->console, self->states->len - self->counts[HT_FILE_PENDING],
                  self->states->len);
    if (error)
        console_say(self->console, error);
    g_mutex_unlock(&self->lock);
    json_decref(row);
}

static double elapsed(const ledger *self)
{
    return (double)(g_get_monotonic_time() - self->started) / 1e6;
}

/* Each file has a line, so that the report of a long batch is small in memory and suits grep. */
static GString *compose_report(const ledger *self, const char *stopped)
{
    json_auto_t *head =
        json_pack("{ss so so}", "version", ht_version(), "seconds", seconds_of(elapsed(self)),
                  "stopped", stopped ? message_of(stopped) : json_null());
    for (size_t i = 0; i < G_N_ELEMENTS(shown_order); i++)
        json_object_set_new(head, state_names[shown_order[i]],
                            json_integer(self->counts[shown_order[i]]));
    char *members = json_dumps(head, dump_flags | JSON_EMBED);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "{%s, \"files\": [", members);
    free(members);
    for (guint i = 0; i < self->rows->len; i++)
        g_string_append_printf(text, "%s\n  %s", i ? "," : "", (char *)self->rows->pdata[i]);
    return g_string_append(text, "\n]}\n");
}

/* Replaces the report atomically, through any link, and keeps its mode and owner. */
static bool replace_report(const char *path, const GString *text, GError **error)
{
    struct stat old;
    g_autofree char *real = realpath(path, NULL);
    if (!real || stat(real, &old) != 0)
        return g_file_set_contents(path, text->str, (gssize)text->len, error);
    mode_t mode = old.st_mode & ACCESSPERMS;
    if (!g_file_set_contents_full(real, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, (int)mode, error))
        return false;
    if (chown(real, old.st_uid, old.st_gid) == 0 || chown(real, -1, old.st_gid) == 0)
        (void)chmod(real, mode);
    return true;
}

bool ledger_write_report(ledger *self, const char *stopped, GError **error)
{
    if (!self->report)
        return true;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) holder = g_mutex_locker_new(&self->lock);
    g_autoptr(GString) text = compose_report(self, stopped);
    g_autofree char *folder = g_path_get_dirname(self->report);
    (void)g_mkdir_with_parents(folder, 0777); /* if it fails, so does the next call */
    if (replace_report(self->report, text, error))
        return true;
    g_prefix_error(error, "cannot write the report %s: ", self->report);
    return false;
}

char *ledger_summary(ledger *self)
{
    GString *text = g_string_new(NULL);
    g_mutex_lock(&self->lock);
    g_string_printf(text, "%u file%s in %.1f s:", self->states->len,
                    self->states->len == 1 ? "" : "s", elapsed(self));
    for (size_t i = 0; i < G_N_ELEMENTS(shown_order); i++)
        if (i == 0 || self->counts[shown_order[i]])
            g_string_append_printf(text, "%s %" PRId64 " %s", i ? "," : "",
                                   self->counts[shown_order[i]], state_names[shown_order[i]]);
    g_mutex_unlock(&self->lock);
    return g_string_free(text, FALSE);
}
