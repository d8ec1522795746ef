/* The commands that only describe: plan, info, filters and devices. */
#include "commands.h"
#include "flags.h"
#include "render.h"

static int plan(session *self)
{
    if (self->arguments.dot && self->arguments.json)
        return complain(HT_REFUSED, "give --dot or --json, not both");
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func(g_free);
    int status = session_list_inputs(self, inputs);
    if (status)
        return status;
    char *report = ht_report_plan_joined(self->pipeline, (const char *const *)inputs->pdata,
                                         (const char *const *)self->arguments.includes,
                                         self->arguments.output, &self->error);
    return session_show(self, report, self->arguments.dot ? render_dot : render_plan);
}

static int info(session *self)
{
    char *report =
        ht_report_file(self->context, self->operands[0], self->arguments.stats, &self->error);
    return session_show(self, report, render_report);
}

static int filters(session *self)
{
    const char *name = self->operands[0];
    return session_show(self, ht_report_filters(self->context, name, &self->error),
                        name ? render_filter_details : render_filter_list);
}

static int devices(session *self)
{
    char *report = flags_name_in_report(ht_report_devices(self->context, &self->error));
    return session_show(self, report, render_report);
}

const command plan_command = {
    {"plan", "PIPELINE INPUT...", "Show the passes, halos, tiles and memory of a run",
     TAKES_PIPELINE | TAKES_PLANNED_OUTPUT | TAKES_JSON | TAKES_DOT | TAKES_LIST | TAKES_ENGINE},
    1,
    G_MAXUINT,
    plan};

const command info_command = {{"info", "FILE", "Show what halotile understands of an image",
                               TAKES_STATS | TAKES_JSON | TAKES_ENGINE},
                              1,
                              1,
                              info};

const command filters_command = {
    {"filters", "[NAME]", "List the filters, or show one's parameters", TAKES_JSON | TAKES_PLUGINS},
    0,
    1,
    filters};

const command devices_command = {
    {"devices", "", "List the OpenCL devices and their limits", TAKES_JSON | TAKES_DEVICE},
    0,
    0,
    devices};
