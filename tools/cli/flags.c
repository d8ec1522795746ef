/* An option that a message names must have a row in `flags`. tests/test_messages.py checks that. */
#include "flags.h"

#include <glib.h>
#include <stdlib.h>

/* The names on the left are those of fields and parameters in halotile.h. */
static const struct {
    const char *option, *flag;
} flags[] = {
    {"device", "--device"},
    {"device_memory", "--device-memory"},
    {"ending", "--ending"},
    {"include", "--include"},
    {"keys", "-e"},
    {"list", "--files-from"},
    {"memory", "--memory"},
    {"output", "-o"},
    {"overwrite", "--overwrite"},
    {"plugin_dirs", "--plugin-dir"},
    {"region", "--region"},
    {"resume", "--resume"},
    {"shard", "--shard"},
    {"statistics", "--stats"},
    {"storage", "--storage"},
    {"sweep", "--sweep"},
    {"sync", "--sync"},
    {"threads", "--threads"},
    {"tile_height", "--tile"},
    {"tile_width", "--tile"},
    {"tmp_dir", "--tmp-dir"},
    {"trace", "--trace"},
};

/* core/pipeline/script.c writes these places. */
static const struct {
    const char *pattern, *replacement;
} places[] = {
    {"\\badded step #([0-9]+)(?=[:)])", "-e \\1"},
    {"\\boverride `([^`]*)`(?=[:)])", "--set \\1"},
    {"\\bsweep `([^`]*)`(?=[:)])", "--sweep \\1"},
};

char *flags_name(const char *text)
{
    GString *named = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        g_autofree char *phrase = g_strdup_printf("the `%s` option", flags[i].option);
        g_string_replace(named, phrase, flags[i].flag, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(GRegex) place = g_regex_new(places[i].pattern, G_REGEX_RAW, 0, NULL);
        g_autofree char *replaced =
            g_regex_replace(place, named->str, -1, 0, places[i].replacement, 0, NULL);
        if (replaced)
            g_string_assign(named, replaced);
    }
    return g_string_free(named, FALSE);
}

char *flags_name_in_report(char *report)
{
    char *named = report ? flags_name(report) : NULL;
    free(report);
    return named;
}
