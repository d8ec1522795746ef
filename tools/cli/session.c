/* The steps that all commands have in common: parse the arguments, make the context and the
 * pipeline, perform the command, and print its report or error. */
#include "session.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "list_file.h"
#include "records.h"
#include "signals.h"

int session_print(const char *text)
{
    /* A reader that has seen enough, as `head` has, is no failure. */
    if ((fputs(text, stdout) >= 0 && fflush(stdout) == 0) || errno == EPIPE)
        return 0;
    return complain(HT_FAILED, "cannot write to standard output: %s", g_strerror(errno));
}

int session_fail(session *self)
{
    console_erase_bar(&self->console);
    signals_obey();
    console_say(&self->console, self->error->message);
    return self->error->status == HT_REFUSED ? HT_REFUSED : HT_FAILED;
}

int session_show(session *self, char *report, void (*render)(GString *text, json_t *report))
{
    if (!report)
        return session_fail(self);
    g_autoptr(GString) text = g_string_new(NULL);
    if (self->arguments.json) {
        g_string_printf(text, "%s\n", report);
    } else {
        json_auto_t *parsed = json_loads(report, JSON_ALLOW_NUL, NULL);
        render(text, parsed);
    }
    free(report);
    return session_print(text->str);
}

int session_list_inputs(const session *self, GPtrArray *inputs)
{
    const char *list = self->arguments.files_from;
    g_autoptr(GError) error = NULL;
    for (char **operand = self->operands; *operand; operand++)
        g_ptr_array_add(inputs, g_strdup(*operand));
    if (list && !list_file_read(list, inputs, &error))
        return complain(HT_REFUSED, "%s", error->message);
    if (!inputs->len)
        return complain(HT_REFUSED, "--files-from %s: it names no file", list);
    g_ptr_array_add(inputs, NULL);
    return 0;
}

/* NULL if the operands are right. */
static const char *operand_problem(const command *chosen, const arguments *given, bool names_file)
{
    guint count = g_strv_length(given->operands);
    if (chosen->syntax.groups & (TAKES_KEYS | TAKES_CL))
        return count == 1 ? NULL : "it takes one operand";
    if (given->steps && count > !given->files_from && g_str_has_suffix(given->operands[0], ".ini"))
        return "give a pipeline file or -e steps, not both";
    if (count < (given->files_from ? 0 : chosen->least_operands) + names_file)
        return names_file ? "a pipeline and an input are needed" : "an input is needed";
    bool lacks_output =
        (chosen->syntax.groups & TAKES_OUTPUT) && !(given->output && *given->output);
    if (lacks_output)
        return "name the output with -o";
    if (count - names_file > chosen->most_operands)
        return chosen->least_operands ? "it takes one input" : "too many operands";
    return NULL;
}

static bool open_pipeline(session *self)
{
    const arguments *given = &self->arguments;
    self->pipeline = !given->steps
                         ? ht_pipeline_load(self->context, given->operands[0], &self->error)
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

int session_parse(session *self, const command *chosen, char **words)
{
    const syntax *form = &chosen->syntax;
    arguments *given = &self->arguments;
    g_autoptr(GError) error = NULL;
    if (!arguments_parse(given, form, words, &error))
        return complain(HT_REFUSED, "%s; see 'halotile %s --help'", error->message, form->name);
    if (given->help)
        return session_print(given->help);
    bool names_file = form->groups & TAKES_PIPELINE && !given->steps;
    const char *problem = operand_problem(chosen, given, names_file);
    if (problem)
        return complain(HT_REFUSED, "%s; usage: halotile %s %s", problem, form->name,
                        form->operands);
    if (!records_check(given, &error))
        return complain(HT_REFUSED, "%s", error->message);
    self->operands = given->operands + names_file;
    console_init(&self->console, given->quiet, given->verbose);
    given->context.message = console_message;
    given->context.user = &self->console;
    return SESSION_GOES_ON;
}

bool session_open(session *self, const command *chosen)
{
    self->context = ht_context_new(&self->arguments.context, &self->error);
    return self->context && (!(chosen->syntax.groups & TAKES_PIPELINE) || open_pipeline(self));
}

void session_clear(session *self)
{
    ht_pipeline_free(self->pipeline);
    ht_context_free(self->context);
    ht_error_free(self->error);
    arguments_clear(&self->arguments);
}

int session_perform(const command *chosen, char **words)
{
    session self = {0};
    int status = session_parse(&self, chosen, words);
    if (status == SESSION_GOES_ON) {
        signals_watch(chosen->syntax.groups & TAKES_OUTPUT);
        status = session_open(&self, chosen) ? chosen->perform(&self) : session_fail(&self);
    }
    session_clear(&self);
    return status;
}
