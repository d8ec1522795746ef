/* Tunes one setting at a time: storage, vector width, work-group and tile size. Each candidate is
 * timed against the best settings so far, and replaces them only if it is clearly faster and gives
 * the same result. */
#include "apps/tune/tune.h"

#include <math.h>

#include "apps/tune/workload.h"
#include "device/settings.h"

/* A candidate must be faster by more than timings vary, over several turns. One that runs at less
 * than the HOPELESS fraction of the best pace is cut short. */
#define CLEAR_WIN 1.05
#define HOPELESS 0.33
enum { TURNS = 3, RUNS_IN_A_TURN = 2 };

typedef struct tuning {
    ht_engine *engine;
    const ht_log *log;
    ht_workload workload;
    ht_profile best, tried;
    double best_pace;
    bool has_checksum[2]; /* for buffers and images */
    uint32_t checksums[2];
    json_t *trials;
} tuning;

static void clear_tuning(tuning *self)
{
    ht_workload_clear(&self->workload);
    g_clear_pointer(&self->engine, ht_engine_free);
    json_decref(self->trials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tuning, clear_tuning)

/* Raises *pace to the best of a few runs, since the first may have to build and allocate. */
static bool take_turn(tuning *self, const ht_profile *profile, double least_pace, double *pace,
                      GError **error)
{
    bool images = ht_profile_wants_images(profile);
    self->tried = *profile;
    if (!ht_engine_set_profile(self->engine, &self->tried, error))
        return false;
    for (int run = 0; run < RUNS_IN_A_TURN; run++) {
        double now;
        uint32_t checksum;
        if (!ht_workload_run(&self->workload, self->engine, least_pace, &now, &checksum, error))
            return false;
        if (self->has_checksum[images] && checksum != self->checksums[images])
            return ht_fail(error, HT_FAILED, "it changes the result");
        self->has_checksum[images] = true;
        self->checksums[images] = checksum;
        *pace = fmax(*pace, now);
    }
    return true;
}

static void record(tuning *self, const ht_profile *profile, double speed, const char *outcome)
{
    json_t *trial = ht_settings_report(profile);
    json_object_set_new(trial, "speed",
                        speed > 0 ? json_real(round(100 * speed) / 100) : json_null());
    json_object_set_new(trial, "outcome", json_string(outcome));
    json_array_append_new(self->trials, trial);
}

/* The candidate and the best settings take turns, since a machine's pace drifts. If the candidate
 * fails, that is only recorded. */
static bool challenge(tuning *self, ht_profile challenger, GError **error)
{
    g_autoptr(GError) trouble = NULL;
    double theirs = 0, ours = 0;
    for (int turn = 0; turn < TURNS && theirs * CLEAR_WIN >= ours; turn++) {
        if (!take_turn(self, &challenger, HOPELESS * self->best_pace, &theirs, &trouble)) {
            record(self, &challenger, 0,
                   trouble->code == HT_CANCELLED ? "far slower" : trouble->message);
            return true;
        }
        if (!take_turn(self, &self->best, 0, &ours, error))
            return false;
    }
    bool wins = theirs > CLEAR_WIN * ours;
    record(self, &challenger, theirs / ours, wins ? "faster" : "no faster");
    self->best = wins ? challenger : self->best;
    self->best_pace = wins ? theirs : ours;
    return true;
}

static bool try_storage(tuning *self, GError **error)
{
    ht_profile other = self->best;
    other.prefer_images = !other.prefer_images;
    return !ht_profile_has_images(&other) || challenge(self, other, error);
}

static bool try_lanes(tuning *self, GError **error)
{
    ht_profile other = self->best;
    const int before = other.vector_bytes, least = other.gpu ? 8 : 16, most = other.gpu ? 16 : 64;
    for (int bytes = least; bytes <= most && !ht_profile_wants_images(&other); bytes *= 2) {
        other.vector_bytes = bytes;
        if (bytes != before && !challenge(self, other, error))
            return false;
    }
    return true;
}

static bool try_groups(tuning *self, GError **error)
{
    static const ht_size groups[] = {{16, 16}, {32, 4}, {32, 8}, {32, 16}, {64, 4}, {128, 1}};
    ht_profile other = self->best;
    const ht_size before = other.group;
    /* On a CPU with buffers, one work-item runs a whole tile. */
    bool has_groups = other.gpu || ht_profile_wants_images(&other);
    for (size_t i = 0; i < G_N_ELEMENTS(groups) && has_groups; i++) {
        other.group = groups[i];
        bool is_new = groups[i].x != before.x || groups[i].y != before.y;
        if (is_new && groups[i].x * groups[i].y <= other.max_group &&
            !challenge(self, other, error))
            return false;
    }
    return true;
}

static bool try_tiles(tuning *self, GError **error)
{
    static const double factors[] = {1 / 16.0, 1 / 4.0, 4};
    ht_profile other = self->best;
    const double before = (double)other.tile_bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
        other.tile_bytes = (int64_t)(before * factors[i]);
        if (!challenge(self, other, error))
            return false;
    }
    return true;
}

static bool search(tuning *self, GError **error)
{
    static const struct {
        const char *name;
        bool (*try_it)(tuning *self, GError **error);
    } settings[] = {{"storage", try_storage},
                    {"lanes", try_lanes},
                    {"work-groups", try_groups},
                    {"tiles", try_tiles}};
    double pace = 0;
    if (!take_turn(self, &self->best, 0, &pace, error))
        return false;
    self->best_pace = pace;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        ht_say(self->log, HT_DETAIL, "%s: trying %s", self->best.name, settings[i].name);
        if (!settings[i].try_it(self, error))
            return false;
    }
    return true;
}

/* On a busy machine a win can be luck, so the winner is timed against the defaults once more. */
static json_t *compare(tuning *self, const ht_profile *untuned, GError **error)
{
    double before = 0, after = 0;
    for (int turn = 0; turn < TURNS; turn++)
        if (!take_turn(self, untuned, 0, &before, error) ||
            !take_turn(self, &self->best, 0, &after, error))
            return NULL;
    if (after <= before) {
        self->best = *untuned;
        after = before;
    }
    return json_pack("{ss sO so sI sI}", "name", untuned->name, "trials", self->trials, "settings",
                     ht_settings_report(&self->best), "untuned_pixels_per_second",
                     (json_int_t)before, "tuned_pixels_per_second", (json_int_t)after);
}

/* Passes on only warnings, since the details of hundreds of runs would bury those of tuning. */
static void emit_warnings(void *user, ht_level level, const char *text)
{
    if (level == HT_WARNING)
        ht_say(user, level, "%s", text);
}

static json_t *tune_device(ht_registry *registry, int number, const ht_log *log, GError **error)
{
    g_autofree char *choice = g_strdup_printf("%d", number);
    const ht_log quiet = {emit_warnings, (void *)log};
    g_auto(tuning) self = {ht_engine_new(&(ht_context_options){.device = choice}, &quiet, NULL),
                           log, .trials = json_array()};
    const ht_device_list *open = ht_engine_devices(self.engine, error);
    if (!open)
        return NULL;
    ht_profile untuned = ht_device_untuned(open->devices[0]);
    self.best = untuned;
    if (!ht_workload_init(&self.workload, registry, self.engine, &untuned, error) ||
        !search(&self, error))
        return NULL;
    json_auto_t *report = compare(&self, &untuned, error);
    return report && ht_settings_store(&self.best, &untuned, error) ? json_incref(report) : NULL;
}

json_t *ht_tune(ht_registry *registry, const char *choice, const ht_log *log, GError **error)
{
    json_auto_t *devices = ht_devices_report(choice, error);
    json_auto_t *reports = json_array();
    for (size_t i = 0; i < json_array_size(devices); i++) {
        if (!json_is_true(json_object_get(json_array_get(devices, i), "default")))
            continue;
        json_t *report = tune_device(registry, (int)i, log, error);
        if (!report)
            return NULL;
        json_array_append_new(reports, report);
    }
    g_autofree char *path = ht_settings_path(), *shown = g_filename_display_name(path);
    return devices ? json_pack("{sO ss}", "devices", reports, "stored_in", shown) : NULL;
}
