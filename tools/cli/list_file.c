#include "list_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_BYTES = 256 << 20 };

static bool refuse(const char *name, const char *cause, GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--files-from %s: %s", name,
                cause);
    return false;
}

static bool read_all(const char *name, GString *bytes, GError **error)
{
    FILE *file = g_str_equal(name, "-") ? stdin : fopen(name, "rbe");
    if (!file)
        return refuse(name, g_strerror(errno), error);
    char block[BUFSIZ];
    while (bytes->len <= MOST_BYTES && !feof(file) && !ferror(file))
        g_string_append_len(bytes, block, (gssize)fread(block, 1, sizeof block, file));
    int problem = ferror(file) ? errno : 0;
    if (file != stdin)
        (void)fclose(file);
    if (problem)
        return refuse(name, g_strerror(problem), error);
    for (const char *const *magic = (const char *[]){"II*", "II+", "MM", NULL}; *magic; magic++)
        if (bytes->len > strlen(*magic) && g_str_equal(bytes->str, *magic))
            return refuse(name, "it is a TIFF, not a list of files", error);
    return bytes->len <= MOST_BYTES || refuse(name, "it is over the limit of 256 MiB", error);
}

/* Blanks or quotes around a path are dropped, unless a file really has them in its name. */
static void add_path(GPtrArray *paths, char *line)
{
    if (access(line, F_OK) != 0) {
        size_t length = strlen(g_strstrip(line));
        if (length > 1 && strchr("\"'", *line) && line[length - 1] == *line) {
            line[length - 1] = '\0';
            line++;
        }
    }
    if (*line)
        g_ptr_array_add(paths, g_strdup(line));
}

bool list_file_read(const char *name, GPtrArray *paths, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!read_all(name, bytes, error))
        return false;
    char *text = bytes->str;
    gsize length = bytes->len;
    g_autofree char *converted = NULL;
    if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
        text = converted = g_convert(text, (gssize)length, "UTF-8", "UTF-16", NULL, &length, NULL);
    /* Zero bytes may end the paths, as from `find -print0`, but then they end the last one too. */
    bool has_zeros = text && strlen(text) < length;
    if (!text || (has_zeros && (text[length - 1] || strlen(text) < 2)))
        return refuse(name, "it is not text; save it as UTF-8", error);
    const char *end = text + length;
    for (char *line = text, *next; line < end; line = next) {
        next = line + strcspn(line, has_zeros ? "" : "\r\n");
        *next++ = '\0';
        add_path(paths, line + (g_str_has_prefix(line, "\ufeff") ? strlen("\ufeff") : 0));
    }
    return true;
}
