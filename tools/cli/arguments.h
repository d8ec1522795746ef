/* The options and operands of one command. */
#ifndef HT_CLI_ARGUMENTS_H
#define HT_CLI_ARGUMENTS_H

#include <glib.h>
#include <halotile/halotile.h>

/* The groups of options that a command takes. */
enum {
    TAKES_PIPELINE = 1 << 0,
    TAKES_OUTPUT = 1 << 1,
    TAKES_STATS = 1 << 2,
    TAKES_JSON = 1 << 3,
    TAKES_DEVICE = 1 << 4,
    TAKES_RESOURCES = 1 << 5,
    TAKES_PLUGINS = 1 << 6,
    TAKES_KEYS = 1 << 7,
    TAKES_CL = 1 << 8,
    TAKES_BATCH = 1 << 9,
    TAKES_PREVIEW = 1 << 10,
    TAKES_DOT = 1 << 11,
    TAKES_LIST = 1 << 12,           /* the options that choose several inputs */
    TAKES_PLANNED_OUTPUT = 1 << 13, /* -o, for a command that writes nothing */
    TAKES_ENGINE = TAKES_DEVICE | TAKES_RESOURCES | TAKES_PLUGINS
};

typedef struct syntax {
    const char *name, *operands, *summary;
    unsigned groups;
} syntax;

typedef struct arguments {
    char **operands; /* never NULL */
    char **steps, **assignments, **plugin_dirs;
    char *output, *device, *tmp_dir, *trace;
    char *storage, *memory, *device_memory, *tile, *threads;
    char **includes;
    char *files_from, *shard, *report, *ending, *region, *sweep;
    gboolean overwrite, resume, sync, stats, json, dot, cl, quiet, verbose;
    char *help; /* the text to print, if it was asked for */
    ht_context_options context;
} arguments;

/* `words` start with the command's name. Clear `parsed` whether or not it fails. */
bool arguments_parse(arguments *parsed, const syntax *command, char **words, GError **error);
void arguments_clear(arguments *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arguments, arguments_clear)

#endif
