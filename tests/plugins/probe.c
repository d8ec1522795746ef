/* Filters that tell, as warnings, what a pipeline handed them, and change no pixel. */
#include <halotile/plugin.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const ht_param params[] = {
    {.name = "number", .preset = "1.5", .min = -10, .max = 10, .help = "Any number, in metres"},
    {.name = "integer", .kind = HT_INTEGER, .optional = true, .min = 1, .max = INFINITY},
    {.name = "flag", .kind = HT_FLAG, .preset = "no"},
    {.name = "choice", .kind = HT_CHOICE, .preset = "square", .choices = "square, disk"},
    {.name = "list", .kind = HT_LIST, .optional = true},
    {.name = "text", .kind = HT_TEXT, .optional = true},
    {.name = "like", .kind = HT_STEP, .optional = true},
    {0},
};

static void tell_list(ht_step *step, const ht_arg *list)
{
    char text[4096] = "";
    for (int64_t i = 0; i < list->count && strlen(text) < sizeof text - 32; i++) {
        const char *gap = i == 0 ? "" : i % list->columns ? "," : ";";
        (void)snprintf(text + strlen(text), 32, "%s%g", gap, list->numbers[i]);
    }
    step->warn(step, "<<list=%s>>", text);
}

static const ht_image *probe(ht_step *step)
{
    for (const ht_param *param = params; param->name; param++) {
        const ht_arg *arg = step->arg(step, param->name);
        if (!arg->given)
            continue;
        if (param->kind == HT_LIST)
            tell_list(step, arg);
        else if (param->kind == HT_TEXT || param->kind == HT_CHOICE)
            step->warn(step, "<<%s=%s>>", param->name, arg->text);
        else if (param->kind == HT_STEP)
            step->warn(step, "<<like=%d bands>>", arg->image->bands);
        else
            step->warn(step, "<<%s=%g>>", param->name, arg->number);
    }
    if (step->border != HT_BORDER_REFLECT)
        step->warn(step, "<<border=%d>>", (int)step->border);
    return step->inputs[0];
}

static const ht_image *pair(ht_step *step)
{
    step->warn(step, "<<pair=%s+%s>>", step->input_names[0], step->input_names[1]);
    return step->inputs[1];
}

static const ht_image *add(ht_step *step)
{
    return step->pass(step,
                      &(ht_pass){.constants = {{"amount", step->arg(step, "amount")->number}}});
}

static const ht_filter probe_filter = {
    .name = "probe",
    .summary = "Tells its arguments",
    .params = params,
    .scratch = 12,
    .defines =
        (const ht_define[]){{.vendor = "amd", .kind = "gpu", .name = "WAY", .value = "2"}, {0}},
    .build = probe,
};
static const ht_filter pair_filter = {
    .name = "pair", .inputs = "left, right", .min_inputs = 2, .build = pair};
static const ht_filter add_filter = {
    .name = "add",
    .params = (const ht_param[]){{.name = "amount", .help = "What to add"}, {0}},
    .source = "return in(0, 0) + amount;",
    .build = add,
};

HT_PLUGIN(&probe_filter, &pair_filter, &add_filter);
