/* A session is one run of a subcommand, from its arguments to its exit status. */
#ifndef HT_CLI_SESSION_H
#define HT_CLI_SESSION_H

#include <jansson.h>

#include "arguments.h"
#include "console.h"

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

/* `words` start with the command's name. Returns the exit status. */
int session_perform(const command *chosen, char **words);

/* The steps of session_perform, for a program with work to do between them. session_parse returns
 * SESSION_GOES_ON or the exit status. session_open makes the context and the pipeline, or sets
 * `self->error`. */
enum { SESSION_GOES_ON = -1 };
int session_parse(session *self, const command *chosen, char **words);
bool session_open(session *self, const command *chosen);
void session_clear(session *self);

/* These return the exit status too. */
int session_print(const char *text);
/* Says what `self->error` holds. */
int session_fail(session *self);
/* Prints a report from the library, and frees it. If it is NULL, fails. */
int session_show(session *self, char *report, void (*render)(GString *text, json_t *report));

/* Adds the operands and the lines of --files-from to `inputs`, which owns them, and then NULL.
 * Returns 0, or the exit status after saying why. */
int session_list_inputs(const session *self, GPtrArray *inputs);

#endif
