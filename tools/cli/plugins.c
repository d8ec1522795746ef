/* The commands for a plugin's author: new and test. */
#include "commands.h"
#include "flags.h"
#include "render.h"
#include "scaffold.h"

static int new_plugin(session *self)
{
    const char *name = self->operands[0], *ending = self->arguments.cl ? ".cl" : "/";
    int status = scaffold_write(name, self->arguments.cl);
    if (status || self->arguments.quiet)
        return status;
    g_autofree char *text = g_strdup_printf("Wrote %s%s. Check it with: halotile test %s%s\n", name,
                                            ending, name, ending);
    return session_print(text);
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
    char *report = flags_name_in_report(ht_report_test(self->context, path, keys, &self->error));
    json_auto_t *parsed = report ? json_loads(report, 0, NULL) : NULL;
    status = session_show(self, report, render_test);
    return status || json_is_true(json_object_get(parsed, "passed")) ? status : HT_FAILED;
}

const command new_command = {
    {"new", "NAME", "Write a small plugin to start from", TAKES_CL}, 1, 1, new_plugin};

const command test_command = {{"test", "PLUGIN",
                               "Check a .so, a .cl, a plugin's folder or a filter",
                               TAKES_KEYS | TAKES_JSON | TAKES_DEVICE | TAKES_PLUGINS},
                              1,
                              1,
                              test};
