/* Runs each filter of a plugin in several ways that must agree: checked and unchecked, whole and
 * tiled, with two vector widths and with both storages. Then it tries the rules of rules.c, and
 * measures the speed. */
#include "apps/tester/tester.h"

#include <math.h>
#include <string.h>

#include "apps/tester/compare.h"
#include "apps/tester/rules.h"
#include "base/checks.h"
#include "base/type.h"

enum { WHOLE_SIDE = 2048, TILE_WIDTH = 23, TILE_HEIGHT = 17, TIMED_RUNS = 3 };

/* The same device, set up in several ways. */
typedef struct bench {
    ht_engine *usual; /* the caller's */
    ht_engine *whole, *tiled;
    ht_engine *other_lanes, *other_storage; /* NULL if the device has none */
} bench;

typedef struct testing {
    const bench *bench;
    ht_trial trial;
    ht_result whole; /* untiled, with no holes */
    json_t *checks;  /* the list that is being filled */
    bool failed;
} testing;

/* ---- Engines ---- */

static ht_engine *engine_like(ht_engine *usual, ht_storage storage, int width, int height)
{
    ht_context_options options = *ht_engine_options(usual);
    options.storage = storage ? storage : options.storage;
    options.tile_width = width;
    options.tile_height = height;
    return ht_engine_new(&options, ht_engine_log(usual), NULL);
}

static ht_style *style_of(ht_engine *engine, GError **error)
{
    const ht_device_list *devices = ht_engine_devices(engine, error);
    return devices ? &devices->styles[0] : NULL;
}

static bool open_bench(bench *self, ht_engine *usual, GError **error)
{
    *self = (bench){usual, engine_like(usual, HT_STORAGE_AUTO, WHOLE_SIDE, WHOLE_SIDE),
                    engine_like(usual, HT_STORAGE_AUTO, TILE_WIDTH, TILE_HEIGHT), NULL, NULL};
    const ht_style *style = style_of(self->whole, error);
    if (!style)
        return false;
    if (ht_engine_devices(self->whole, NULL)->count > 1)
        return ht_fail(error, HT_REFUSED,
                       "a test runs on one device; choose it with the `device` option");
    if (ht_profile_has_images(style->profile))
        self->other_storage = engine_like(
            usual, style->images ? HT_STORAGE_BUFFERS : HT_STORAGE_IMAGES, WHOLE_SIDE, WHOLE_SIDE);
    if (!style->vector_bytes)
        return true;
    /* No option sets the lanes, and nothing has run on this engine yet. */
    self->other_lanes = engine_like(usual, HT_STORAGE_AUTO, WHOLE_SIDE, WHOLE_SIDE);
    ht_style *other = style_of(self->other_lanes, error);
    if (other)
        other->vector_bytes = style->vector_bytes > 16 ? 16 : 32;
    return other != NULL;
}

static void close_bench(bench *self)
{
    g_clear_pointer(&self->whole, ht_engine_free);
    g_clear_pointer(&self->tiled, ht_engine_free);
    g_clear_pointer(&self->other_lanes, ht_engine_free);
    g_clear_pointer(&self->other_storage, ht_engine_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, close_bench)

/* ---- The checks ---- */

static void note(testing *self, const char *check, const char *result, const char *detail)
{
    g_autofree char *text = g_utf8_make_valid(detail, -1);
    json_array_append_new(
        self->checks, json_pack("{ss ss ss}", "check", check, "result", result, "detail", text));
}

/* `cause` is NULL if the check passed. */
static bool judge(testing *self, const char *check, const GError *cause, const char *if_passed)
{
    note(self, check, cause ? "failed" : "passed", cause ? cause->message : if_passed);
    self->failed |= cause != NULL;
    return !cause;
}

/* A whole-image filter may take only a few values, as one that follows directions does. */
static bool run_first(testing *self, ht_result *result, GError **error)
{
    ht_trial *trial = &self->trial;
    if (ht_trial_run(trial, self->bench->whole, HT_SMALL, result, error))
        return true;
    if (!trial->watch.has_grid || strstr((*error)->message, HT_IS_FAULTY))
        return false;
    g_autoptr(GError) again = NULL;
    trial->on_classes = true;
    if (ht_trial_run(trial, self->bench->whole, HT_SMALL, result, &again))
        g_clear_error(error);
    return !again;
}

/* This check comes first, since a filter that fails it could crash the process. */
static bool check_bounds(testing *self)
{
    g_autoptr(GError) cause = NULL;
    g_auto(ht_result) unused = {0};
    ht_trial *trial = &self->trial;
    trial->watch.checks = true;
    if (run_first(self, &unused, &cause))
        ht_trial_run(trial, self->bench->whole, HT_HOLES, &unused, &cause);
    trial->watch.checks = false;
    const char *fault = cause ? strstr(cause->message, HT_IS_FAULTY) : NULL;
    g_autoptr(GError) breach = NULL;
    if (fault)
        ht_fail(&breach, HT_FAILED, "%s", fault + strlen(HT_IS_FAULTY));
    return judge(self, "build", breach ? NULL : cause, "with and without invalid samples") &&
           judge(self, "bounds", breach, "within its halo, block and scratch");
}

/* `whole` gets the untiled result. */
static void check_tiles(testing *self, const char *check, ht_samples samples, ht_result *whole,
                        const char *if_passed)
{
    g_autoptr(GError) cause = NULL;
    g_auto(ht_result) tiled = {0};
    if (ht_trial_run(&self->trial, self->bench->whole, samples, whole, &cause) &&
        ht_trial_run(&self->trial, self->bench->tiled, samples, &tiled, &cause))
        ht_result_compare(whole, &tiled, true, &cause);
    judge(self, check, cause, if_passed);
}

static void check_engine(testing *self, const char *check, ht_engine *engine, const char *if_passed)
{
    g_autoptr(GError) cause = NULL;
    g_auto(ht_result) other = {0};
    if (ht_trial_run(&self->trial, engine, HT_SMALL, &other, &cause))
        ht_result_compare(&self->whole, &other, false, &cause);
    judge(self, check, cause, if_passed);
}

/* Millions of input pixels a second, in the best of a few runs; null after a failure. */
static json_t *measure_speed(testing *self)
{
    g_autoptr(GError) cause = NULL;
    g_auto(ht_result) result = {0};
    double best = INFINITY;
    for (int i = 0; i < TIMED_RUNS; i++) {
        if (!ht_trial_run(&self->trial, self->bench->usual, HT_LARGE, &result, &cause)) {
            judge(self, "speed", cause, NULL);
            return json_null();
        }
        best = fmin(best, fmax(result.seconds, 1e-6));
    }
    return json_real(round((double)ht_trial_pixels(&self->trial, HT_LARGE) / best / 1e4) / 100);
}

static void run_checks(testing *self)
{
    const bench *on = self->bench;
    if (!check_bounds(self))
        return;
    check_tiles(self, "tiles", HT_SMALL, &self->whole, "tiled and untiled agree to the bit");
    if (self->failed)
        return;
    /* Untiled, the whole image runs the build for invalid samples. Tiled, only the tiles with holes
     * do. */
    g_auto(ht_result) holed = {0};
    check_tiles(self, "invalid", HT_HOLES, &holed,
                "the builds with and without MAY_BE_INVALID agree to the bit");
    /* As a mask, the waves are all one object. */
    if (self->trial.watch.has_grid && !self->trial.on_classes) {
        self->trial.on_classes = true;
        check_tiles(self, "classes", HT_HOLES, &holed,
                    "tiled and untiled agree on a map of classes");
        self->trial.on_classes = false;
    }
    if (!self->trial.watch.has_lanes || !on->other_lanes)
        note(self, "lanes", "skipped",
             on->other_lanes ? "it has one lane"
                             : "the device runs one lane; set the `device` option to cpu");
    else
        check_engine(self, "lanes", on->other_lanes, "two vector widths agree");
    if (!on->other_storage)
        note(self, "storages", "skipped", "the device has no images");
    else
        check_engine(self, "storages", on->other_storage, "images and buffers agree");
}

static void run_rules(testing *self)
{
    const ht_trial *trial = &self->trial;
    const struct {
        const char *name;
        bool (*holds)(ht_trial *trial, ht_engine *engine, const ht_result *plain, GError **error);
        bool applies;
        const char *if_passed, *if_skipped;
    } rules[] = {
        {"fitting type", ht_rule_type_fits, !trial->has_made_up_keys, "its type holds the result",
         "its parameters are made up; give them with the `keys` option"},
        {"any orientation", ht_rule_any_orientation, trial->watch.traits & HT_ANY_ORIENTATION,
         "the result turns with the input", "it does not declare that"},
        {"any scale", ht_rule_any_scale, trial->watch.traits & HT_ANY_SCALE,
         "it gives the same on packed samples", "it does not declare that"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autoptr(GError) cause = NULL;
        if (!rules[i].applies) {
            note(self, rules[i].name, "skipped", rules[i].if_skipped);
            continue;
        }
        rules[i].holds(&self->trial, self->bench->whole, &self->whole, &cause);
        judge(self, rules[i].name, cause, rules[i].if_passed);
    }
}

static json_t *report_inputs(const ht_trial *trial)
{
    json_t *inputs = json_array();
    for (const ht_buffer *one = trial->inputs; one < trial->inputs + trial->input_count; one++)
        json_array_append_new(inputs,
                              json_pack("{s[III] si ss}", "size", (json_int_t)one->width,
                                        (json_int_t)one->height, (json_int_t)one->planes, "bands",
                                        one->bands, "type", ht_facts(one->type)->name));
    return inputs;
}

static json_t *test_filter(const bench *on, ht_registry *registry, const ht_entry *entry,
                           const char *keys, GError **error)
{
    testing self = {.bench = on};
    json_t *report = NULL;
    if (ht_trial_init(&self.trial, registry, entry, keys, on->whole, error)) {
        json_t *checks = json_array(), *rules = json_array();
        self.checks = checks;
        run_checks(&self);
        self.checks = rules;
        if (!self.failed)
            run_rules(&self);
        self.checks = checks;
        json_t *speed = self.failed ? json_null() : measure_speed(&self);
        g_autofree char *step = g_utf8_make_valid(self.trial.step, -1);
        report = json_pack("{ss ss so si so so so sb}", "name", entry->filter.name, "step", step,
                           "inputs", report_inputs(&self.trial), "passes", self.trial.watch.passes,
                           "checks", checks, "rules", rules, "megapixels_per_second", speed,
                           "passed", !self.failed);
    }
    ht_result_clear(&self.whole);
    ht_trial_clear(&self.trial);
    return report;
}

/* ---- Plugins ---- */

static json_t *test_filters(ht_registry *registry, ht_engine *engine, const GPtrArray *names,
                            const char *keys, GError **error)
{
    g_auto(bench) on;
    if (!open_bench(&on, engine, error))
        return NULL;
    json_auto_t *filters = json_array();
    bool passed = true;
    for (guint i = 0; i < names->len; i++) {
        json_t *filter =
            test_filter(&on, registry, ht_registry_find(registry, names->pdata[i]), keys, error);
        if (!filter)
            return NULL;
        passed &= json_is_true(json_object_get(filter, "passed"));
        json_array_append_new(filters, filter);
    }
    return json_pack("{ss sO sb}", "device", style_of(on.whole, NULL)->profile->name, "filters",
                     filters, "passed", passed);
}

/* If `keys` starts with one of the names, that alone is left. Returns the rest of `keys`. */
static const char *narrow(GPtrArray *names, const char *keys)
{
    keys += strspn(keys, " \t");
    size_t length = strcspn(keys, " \t=");
    const char *rest = keys + length + strspn(keys + length, " \t");
    for (guint i = 0; i < names->len && *rest != '='; i++) {
        char *name = names->pdata[i];
        if (strlen(name) == length && !g_ascii_strncasecmp(name, keys, length)) {
            names->pdata[0] = name;
            g_ptr_array_set_size(names, 1);
            return rest;
        }
    }
    return keys;
}

json_t *ht_tester_report(ht_registry *registry, ht_engine *engine, const char *plugin,
                         const char *keys, GError **error)
{
    bool is_path = strpbrk(plugin, "/.");
    ht_registry *own = is_path ? ht_registry_new_from(plugin, ht_engine_log(engine), error) : NULL;
    const ht_entry *named = is_path ? NULL : ht_registry_find(registry, plugin);
    if (!is_path && !named)
        ht_registry_refuse(registry, plugin, "", error);
    if (!own && !named)
        return NULL;
    g_autoptr(GPtrArray) names = own ? ht_registry_names(own) : g_ptr_array_new();
    if (named)
        g_ptr_array_add(names, (char *)named->filter.name);
    keys = narrow(names, keys ? keys : "");
    json_t *report = test_filters(own ? own : registry, engine, names, keys, error);
    ht_registry_free(own);
    return report;
}
