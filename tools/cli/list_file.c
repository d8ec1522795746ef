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

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* The path in a line as people, spreadsheets and Windows write it; empty if it has none. */
static char *path_in(const char *line)
{
    if (exists(line))
        return g_strdup(line);
    GString *path = g_string_new(line + strspn(line, " \t"));
    while (path->len && strchr(" \t,;", path->str[path->len - 1]))
        g_string_truncate(path, path->len - 1);
    if (path->len > 1 && strchr("\"'", *path->str) && path->str[path->len - 1] == *path->str) {
        g_string_erase(g_string_truncate(path, path->len - 1), 0, 1);
        g_string_replace(path, "\"\"", "\"", 0);
    }
    if (!exists(path->str))
        g_string_replace(path, "\\", "/", 0);
    if (!exists(path->str) && (g_str_has_prefix(path->str, "# ") || g_str_equal(path->str, "sep=")))
        g_string_truncate(path, 0);
    return g_string_free(path, FALSE);
}

/* A missing file only fails, but a line that is no path at all would also shift where the outputs
 * of all the others go. */
static bool check_path(const char *name, const char *path, bool is_first, GError **error)
{
    bool is_text = g_utf8_validate(path, -1, NULL);
    if (exists(path) || (is_text && (!is_first || strpbrk(path, "./"))))
        return true;
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    g_autofree char *cause = g_strdup_printf("there is no file '%s'; %s", shown,
                                             is_text ? "if that line is a heading, remove it"
                                                     : "save the list as UTF-8");
    return refuse(name, cause, error);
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
    guint first = paths->len;
    for (char *line = text, *next; line < end; line = next) {
        next = line + strcspn(line, has_zeros ? "" : "\r\n");
        *next++ = '\0';
        g_autofree char *path =
            path_in(line + (g_str_has_prefix(line, "\ufeff") ? strlen("\ufeff") : 0));
        if (!*path)
            continue;
        if (!check_path(name, path, paths->len == first, error))
            return false;
        g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    return true;
}
