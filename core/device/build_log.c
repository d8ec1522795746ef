/* Picks the first errors from a compiler's log, and points them at the filter's own file. */
#include <string.h>

#include "device/internal.h"

enum { MAX_COMPLAINTS = 3 };

static char *build_log(const ht_device *device, cl_program handle)
{
    size_t bytes = 0;
    if (clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes))
        bytes = 0;
    g_autofree char *log = g_malloc0(bytes + 1);
    if (clGetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, bytes, log, NULL))
        log[0] = '\0';
    return g_utf8_make_valid(log, -1);
}

/* Returns FILE:LINE in the filter's file for line `number` of the program, by its #line
 * directives. */
static char *place_of_line(const char *source, int64_t number)
{
    g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
    for (int64_t i = MIN(number, (int64_t)g_strv_length(lines)) - 2; i >= 0; i--) {
        if (!g_str_has_prefix(lines[i], "#line "))
            continue;
        char *name;
        int64_t first = g_ascii_strtoll(lines[i] + strlen("#line "), &name, 10);
        g_autofree char *file = g_strcompress(g_strstrip(g_strdelimit(name, "\"", ' ')));
        return g_strdup_printf("%s:%" G_GINT64_FORMAT, file, first + number - 2 - i);
    }
    return g_strdup_printf("halotile:%" G_GINT64_FORMAT, number);
}

static gboolean relocate(const GMatchInfo *match, GString *result, void *source)
{
    g_autofree char *number = g_match_info_fetch(match, 1);
    g_autofree char *place = place_of_line(source, g_ascii_strtoll(number, NULL, 10));
    g_string_append(result, place);
    return false;
}

/* NVIDIA's compiler and Oclgrind's ignore #line, and count the lines of the whole program. */
static char *with_own_places(const char *log, const char *source)
{
    g_autoptr(GRegex) place =
        g_regex_new("^(?:<kernel>|input\\.cl):(\\d+)", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_eval(place, log, -1, 0, 0, relocate, (void *)source, NULL);
}

/* The first lines of the log that name an error, or else just its first lines. */
static char *complaints_in(const char *log)
{
    bool labelled = strstr(log, "error") != NULL;
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    const char *kept[MAX_COMPLAINTS + 1] = {NULL};
    int count = 0;
    for (char **line = lines; *line && count < MAX_COMPLAINTS; line++) {
        const char *text = g_strstrip(*line);
        if (!*text || (labelled && !strstr(text, "error")))
            continue;
        if (g_str_has_prefix(text, "error: "))
            text += strlen("error: ");
        if (!g_strv_contains(kept, text))
            kept[count++] = text;
    }
    return count ? g_strjoinv("; ", (char **)kept) : g_strdup("the compiler gives no reason");
}

char *ht_build_complaints(const ht_device *device, cl_program handle, const char *source)
{
    g_autofree char *log = build_log(device, handle), *located = with_own_places(log, source);
    return complaints_in(located);
}
