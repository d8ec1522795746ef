/* The tune command, which prints the report of ht_report_tune. */
#include "commands.h"
#include "render.h"

static int tune(session *self)
{
    return session_show(self, ht_report_tune(self->context, &self->error), render_report);
}

const command tune_command = {
    {"tune", "", "Find and store a device's best settings", TAKES_JSON | TAKES_DEVICE}, 0, 0, tune};
