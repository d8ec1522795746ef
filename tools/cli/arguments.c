/* Parses the command line with GLib. One table lists every option with its group, and each command
 * names the groups that it takes. */
#include "arguments.h"

#include <string.h>

enum { MOST_THREADS = 1024 };

static bool refuse(const char *option, const char *value, const char *advice, GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "%s %s: %s", option, value,
                advice);
    return false;
}

static bool parse_size(const char *option, const char *text, int64_t *bytes, GError **error)
{
    if (!text)
        return true;
    *bytes = ht_parse_size(text);
    return *bytes || refuse(option, text, "give a size, as in 256M or 1.5G", error);
}

static bool parse_tile(const char *text, ht_context_options *options, GError **error)
{
    if (!text)
        return true;
    g_auto(GStrv) sides = g_strsplit_set(text, "xX", 2);
    if (sides[0] &&
        g_ascii_string_to_signed(sides[0], 10, 16, INT32_MAX, &options->tile_width, NULL) &&
        g_ascii_string_to_signed(sides[1] ? sides[1] : sides[0], 10, 16, INT32_MAX,
                                 &options->tile_height, NULL))
        return true;
    return refuse("--tile", text, "give WIDTHxHEIGHT, 16x16 or more", error);
}

static bool parse_threads(const char *text, int *threads, GError **error)
{
    gint64 count = 0;
    if (text && !g_ascii_string_to_signed(text, 10, 1, MOST_THREADS, &count, NULL))
        return refuse("--threads", text, "give a number from 1 to 1024", error);
    *threads = (int)count;
    return true;
}

static bool parse_storage(const char *text, ht_storage *storage, GError **error)
{
    static const char *const names[] = {"auto", "images", "buffers"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        *storage = (ht_storage)i;
        if (!text || g_ascii_strcasecmp(text, names[i]) == 0)
            return true;
    }
    return refuse("--storage", text, "use auto, images or buffers", error);
}

static bool fill_context(arguments *parsed, GError **error)
{
    ht_context_options *options = &parsed->context;
    *options = (ht_context_options){.size = sizeof *options,
                                    .device = parsed->device,
                                    .plugin_dirs = (const char *const *)parsed->plugin_dirs,
                                    .tmp_dir = parsed->tmp_dir,
                                    .trace = parsed->trace};
    return parse_storage(parsed->storage, &options->storage, error) &&
           parse_size("--memory", parsed->memory, &options->memory, error) &&
           parse_size("--device-memory", parsed->device_memory, &options->device_memory, error) &&
           parse_tile(parsed->tile, options, error) &&
           parse_threads(parsed->threads, &options->threads, error);
}

/* Text options are declared as file names, so that GLib leaves their bytes alone in any locale. */
static void add_options(GOptionContext *parser, unsigned groups, arguments *to, gboolean *help)
{
    const GOptionArg flag = G_OPTION_ARG_NONE, text = G_OPTION_ARG_FILENAME,
                     texts = G_OPTION_ARG_FILENAME_ARRAY;
    const struct {
        unsigned group;
        GOptionEntry entry;
    } options[] = {
        {TAKES_OUTPUT, {"output", 'o', 0, text, &to->output, "The file to write", "OUTPUT"}},
        {TAKES_PLANNED_OUTPUT,
         {"output", 'o', 0, text, &to->output, "The file that a run would write", "OUTPUT"}},
        {TAKES_PIPELINE,
         {"step", 'e', 0, texts, &to->steps, "A step in place of the pipeline file; repeatable",
          "'FILTER KEY=VALUE'"}},
        {TAKES_PIPELINE,
         {"set", 0, 0, texts, &to->assignments, "Override a key; repeatable", "STEP.KEY=VALUE"}},
        {TAKES_KEYS,
         {"step", 'e', 0, texts, &to->steps, "The filter's parameters", "'[FILTER] KEY=VALUE'"}},
        {TAKES_CL, {"cl", 0, 0, flag, &to->cl, "One .cl file, which needs no C compiler", NULL}},
        {TAKES_OUTPUT, {"overwrite", 0, 0, flag, &to->overwrite, "Replace existing outputs", NULL}},
        {TAKES_BATCH,
         {"resume", 0, 0, flag, &to->resume, "Skip outputs that are up to date", NULL}},
        {TAKES_LIST,
         {"files-from", 0, 0, text, &to->files_from, "Inputs, one a line; - is standard input",
          "LIST"}},
        {TAKES_LIST,
         {"include", 0, 0, texts, &to->includes, "Which files of a folder; repeatable", "GLOB"}},
        {TAKES_BATCH,
         {"ending", 0, 0, text, &to->ending, "The format of a batch's outputs, as .zarr",
          "ENDING"}},
        {TAKES_BATCH, {"shard", 0, 0, text, &to->shard, "Part I of N, counted from 0", "I/N"}},
        {TAKES_BATCH,
         {"report", 0, 0, text, &to->report, "Write each file's outcome", "FILE.json"}},
        {TAKES_PREVIEW, {"region", 0, 0, text, &to->region, "The pixels to show", "X,Y,W,H"}},
        {TAKES_PREVIEW,
         {"sweep", 0, 0, text, &to->sweep, "Values to put side by side", "STEP.KEY=A,B,C"}},
        {TAKES_BATCH, {"sync", 0, 0, flag, &to->sync, "Flush outputs to disk", NULL}},
        {TAKES_OUTPUT,
         {"trace", 0, 0, text, &to->trace, "Write a timeline for Perfetto", "FILE.json"}},
        {TAKES_STATS, {"stats", 0, 0, flag, &to->stats, "Add each band's statistics", NULL}},
        {TAKES_JSON, {"json", 0, 0, flag, &to->json, "Print JSON", NULL}},
        {TAKES_DOT, {"dot", 0, 0, flag, &to->dot, "Print a graph for Graphviz", NULL}},
        {TAKES_DEVICE,
         {"device", 0, 0, text, &to->device, "gpu, cpu, all, a number, a name, or a list",
          "DEVICE"}},
        {TAKES_RESOURCES, {"storage", 0, 0, text, &to->storage, "auto, images or buffers", "KIND"}},
        {TAKES_RESOURCES,
         {"memory", 0, 0, text, &to->memory, "Ceiling for pixel memory, as 256M or 2G", "SIZE"}},
        {TAKES_RESOURCES,
         {"device-memory", 0, 0, text, &to->device_memory, "The same on each device", "SIZE"}},
        {TAKES_RESOURCES, {"tile", 0, 0, text, &to->tile, "Force the tile: 16x16 or more", "WxH"}},
        {TAKES_RESOURCES, {"threads", 0, 0, text, &to->threads, "Force the thread count", "N"}},
        {TAKES_RESOURCES, {"tmp-dir", 0, 0, text, &to->tmp_dir, "Where spills go", "DIR"}},
        {TAKES_PLUGINS,
         {"plugin-dir", 0, 0, texts, &to->plugin_dirs, "Search here first; repeatable", "DIR"}},
        {~0U, {"quiet", 'q', 0, flag, &to->quiet, "No warnings and no progress bar", NULL}},
        {~0U, {"verbose", 'v', 0, flag, &to->verbose, "Say what is being done", NULL}},
        {~0U, {"help", 'h', 0, flag, help, "Show this help", NULL}},
        {~0U, {G_OPTION_REMAINING, 0, 0, texts, &to->operands, NULL, NULL}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const GOptionEntry entries[2] = {options[i].entry};
        if (options[i].group & groups)
            g_option_context_add_main_entries(parser, entries, NULL);
    }
}

bool arguments_parse(arguments *parsed, const syntax *command, char **words, GError **error)
{
    g_autofree char *name = g_strconcat("halotile ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) parser = g_option_context_new(command->operands);
    g_option_context_set_summary(parser, command->summary);
    g_option_context_set_help_enabled(parser, FALSE);
    gboolean help = FALSE;
    add_options(parser, command->groups, parsed, &help);

    g_auto(GStrv) copy = g_strdupv(words);
    if (!g_option_context_parse_strv(parser, &copy, error))
        return false;
    if (help)
        parsed->help = g_option_context_get_help(parser, TRUE, NULL);
    if (!parsed->operands)
        parsed->operands = g_new0(char *, 1);
    return fill_context(parsed, error);
}

void arguments_clear(arguments *parsed)
{
    char **lists[] = {parsed->operands, parsed->steps, parsed->assignments, parsed->plugin_dirs,
                      parsed->includes};
    char *texts[] = {parsed->output,  parsed->device,        parsed->tmp_dir,    parsed->trace,
                     parsed->memory,  parsed->device_memory, parsed->storage,    parsed->tile,
                     parsed->threads, parsed->help,          parsed->files_from, parsed->shard,
                     parsed->report,  parsed->region,        parsed->sweep,      parsed->ending};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
