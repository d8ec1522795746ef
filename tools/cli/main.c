/* The halotile command: a thin layer over the public header. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "console.h"
#include "render.h"
#include "scaffold.h"
#include "signals.h"

/* A driver's teardown can take longer than a run, but a sanitizer's checks come at exit. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TEARS_DOWN 1
#elif defined(__has_feature)
#define TEARS_DOWN (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define TEARS_DOWN 0
#endif

typedef struct session {
    arguments arguments;
    console console;
    ht_context *context;
    ht_pipeline *pipeline;
    char **operands; /* those after the pipeline */
    ht_error *error;
} session;

typedef struct command {
    syntax syntax;
    guint least_operands, most_operands; /* the pipeline aside */
    int (*perform)(session *self);       /* returns the exit status */
} command;

static int print(const char *text)
{
    /* A reader that has seen enough, as `head` has, is no failure. */
    if ((fputs(text, stdout) >= 0 && fflush(stdout) == 0) || errno == EPIPE)
        return 0;
    return complain(HT_FAILED, "cannot write to standard output: %s", g_strerror(errno));
}

static int fail(session *self)
{
    console_erase_bar(&self->console);
    signals_obey();
    return complain(self->error->status == HT_REFUSED ? HT_REFUSED : HT_FAILED, "%s",
                    self->error->message);
}

/* Prints a report from the library, and frees it. */
static int show(session *self, char *report, void (*render)(GString *text, json_t *report))
{
    if (!report)
        return fail(self);
    g_autoptr(GString) text = g_string_new(NULL);
    if (self->arguments.json) {
        g_string_printf(text, "%s\n", report);
    } else {
        json_auto_t *parsed = json_loads(report, JSON_ALLOW_NUL, NULL);
        render(text, parsed);
    }
    free(report);
    return print(text->str);
}

static bool follow_progress(void *user, double share, int64_t pixels)
{
    console_progress(user, share, pixels);
    return !signals_caught();
}

static int run(session *self)
{
    ht_run_options options = {.size = sizeof options,
                              .overwrite = self->arguments.overwrite,
                              .sync = self->arguments.sync,
                              .progress = follow_progress,
                              .user = &self->console};
    if (!ht_run_file(self->pipeline, self->operands[0], self->arguments.output, &options,
                     &self->error))
        return fail(self);
    console_erase_bar(&self->console);
    if (!TEARS_DOWN)
        _exit(0);
    return 0;
}

static int plan(session *self)
{
    return show(self, ht_report_plan(self->pipeline, self->operands[0], &self->error),
                render_report);
}

static int info(session *self)
{
    char *report =
        ht_report_file(self->context, self->operands[0], self->arguments.stats, &self->error);
    return show(self, report, render_report);
}

static int filters(session *self)
{
    const char *name = self->operands[0];
    return show(self, ht_report_filters(self->context, name, &self->error),
                name ? render_filter_details : render_filter_list);
}

static int devices(session *self)
{
    return show(self, ht_report_devices(self->context, &self->error), render_report);
}

static int new_plugin(session *self)
{
    const char *name = self->operands[0], *ending = self->arguments.cl ? ".cl" : "/";
    int status = scaffold_write(name, self->arguments.cl);
    if (status || self->arguments.quiet)
        return status;
    g_autofree char *text = g_strdup_printf("Wrote %s%s. Check it with: halotile test %s%s\n", name,
                                            ending, name, ending);
    return print(text);
}

static int test(session *self)
{
    const char *plugin = self->operands[0];
    bool builds = scaffold_has_makefile(plugin);
    int status = builds ? scaffold_make(plugin) : 0;
    if (status)
        return status;
    g_autofree char *path = g_strconcat(plugin, builds ? "/" : "", NULL);
    g_autofree char *keys = self->arguments.steps ? g_strjoinv(" ", self->arguments.steps) : NULL;
    char *report = ht_report_test(self->context, path, keys, &self->error);
    json_auto_t *parsed = report ? json_loads(report, 0, NULL) : NULL;
    status = show(self, report, render_test);
    return status || json_is_true(json_object_get(parsed, "passed")) ? status : HT_FAILED;
}

enum { TAKES_ENGINE = TAKES_DEVICE | TAKES_RESOURCES | TAKES_PLUGINS };

static const command commands[] = {
    {{"run", "PIPELINE INPUT -o OUTPUT", "Run a pipeline of filters over a TIFF",
      TAKES_PIPELINE | TAKES_OUTPUT | TAKES_ENGINE},
     1,
     1,
     run},
    {{"plan", "PIPELINE INPUT", "Show the passes, halos, tiles and memory of a run",
      TAKES_PIPELINE | TAKES_JSON | TAKES_ENGINE},
     1,
     1,
     plan},
    {{"info", "FILE", "Show what halotile understands of a TIFF",
      TAKES_STATS | TAKES_JSON | TAKES_ENGINE},
     1,
     1,
     info},
    {{"filters", "[NAME]", "List the filters, or show one's parameters",
      TAKES_JSON | TAKES_PLUGINS},
     0,
     1,
     filters},
    {{"devices", "", "List the OpenCL devices and their limits", TAKES_JSON | TAKES_DEVICE},
     0,
     0,
     devices},
    {{"new", "NAME", "Write a small plugin to start from", TAKES_CL}, 1, 1, new_plugin},
    {{"test", "PLUGIN", "Check a .so, a .cl, a plugin's folder or a filter",
      TAKES_KEYS | TAKES_JSON | TAKES_DEVICE | TAKES_PLUGINS},
     1,
     1,
     test},
};

static char *overview(void)
{
    GString *text = g_string_new("Usage: halotile COMMAND [OPTION...]\n\n"
                                 "Filters TIFFs of any size on any OpenCL device.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const syntax *each = &commands[i].syntax;
        g_autofree char *usage = g_strjoin(" ", each->name, each->operands, NULL);
        g_string_append_printf(text, "  %-29s %s\n", usage, each->summary);
    }
    g_string_append(text, "\nPIPELINE is an INI file, the name of an installed one, or steps:\n"
                          "  halotile run -e 'median radius=2' -e 'gaussian sigma=2' in.tif "
                          "-o out.tif\n\n"
                          "'halotile COMMAND --help' lists a command's options, and 'halotile "
                          "--version' the version.\n");
    return g_string_free(text, FALSE);
}

/* NULL if the operands are right. */
static const char *operand_problem(const command *chosen, const arguments *given, bool names_file)
{
    guint count = g_strv_length(given->operands);
    if (chosen->syntax.groups & (TAKES_KEYS | TAKES_CL))
        return count == 1 ? NULL : "it takes one operand";
    if (given->steps && count > 1 && g_str_has_suffix(given->operands[0], ".ini"))
        return "give a pipeline file or -e steps, not both";
    if (count < chosen->least_operands + names_file)
        return names_file ? "a pipeline and an input are needed" : "an input is needed";
    bool lacks_output =
        (chosen->syntax.groups & TAKES_OUTPUT) && !(given->output && *given->output);
    if (lacks_output)
        return "name the output with -o";
    if (count > chosen->most_operands + names_file)
        return chosen->least_operands ? "it takes one input" : "too many operands";
    return NULL;
}

static bool open_pipeline(session *self, bool names_file)
{
    const arguments *given = &self->arguments;
    self->pipeline = names_file ? ht_pipeline_load(self->context, given->operands[0], &self->error)
                                : ht_pipeline_parse(self->context, "", &self->error);
    if (!self->pipeline)
        return false;
    for (char **step = given->steps; step && *step; step++)
        if (!ht_pipeline_add(self->pipeline, *step, &self->error))
            return false;
    for (char **assignment = given->assignments; assignment && *assignment; assignment++)
        if (!ht_pipeline_set(self->pipeline, *assignment, &self->error))
            return false;
    return true;
}

static int perform(session *self, const command *chosen, char **words)
{
    const syntax *form = &chosen->syntax;
    arguments *given = &self->arguments;
    g_autoptr(GError) error = NULL;
    if (!arguments_parse(given, form, words, &error))
        return complain(HT_REFUSED, "%s; see 'halotile %s --help'", error->message, form->name);
    if (given->help)
        return print(given->help);
    bool has_pipeline = form->groups & TAKES_PIPELINE, names_file = has_pipeline && !given->steps;
    const char *problem = operand_problem(chosen, given, names_file);
    if (problem)
        return complain(HT_REFUSED, "%s; usage: halotile %s %s", problem, form->name,
                        form->operands);
    self->operands = given->operands + names_file;

    signals_watch(form->groups & TAKES_OUTPUT);
    console_init(&self->console, given->quiet, given->verbose);
    given->context.message = console_message;
    given->context.user = &self->console;
    self->context = ht_context_new(&given->context, &self->error);
    if (!self->context || (has_pipeline && !open_pipeline(self, names_file)))
        return fail(self);
    return chosen->perform(self);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!g_str_equal(name, commands[i].syntax.name))
            continue;
        session self = {0};
        int status = perform(&self, &commands[i], argv + 1);
        ht_pipeline_free(self.pipeline);
        ht_context_free(self.context);
        ht_error_free(self.error);
        arguments_clear(&self.arguments);
        return status;
    }
    if (g_str_equal(name, "--version")) {
        g_autofree char *version = g_strdup_printf("halotile %s\n", ht_version());
        return print(version);
    }
    g_autofree char *text = overview();
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help"))
        return print(text);
    if (argc > 1)
        return complain(HT_REFUSED,
                        "unknown command '%s'; use run, plan, info, filters, devices, new or test",
                        name);
    (void)fputs(text, stderr);
    return HT_REFUSED;
}
