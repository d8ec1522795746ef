/* Lists come from spreadsheets, Windows and `find`, so this accepts UTF-16, quotes, backslashes,
 * comments and zero bytes as separators. A line that names an existing file is always taken as it
 * is. */
#include "list_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NO_BREAK_SPACE "\u00a0"

enum { MOST_BYTES = 256 << 20 };

static bool refuse(const char *name, const char *cause, GError **error)
{
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, "--files-from %s: %s", name,
                cause);
    return false;
}

bool starts_as_tiff(const char *bytes, size_t length)
{
    static const char magics[][4] = {"II*", "II+", {'M', 'M', 0, '*'}, {'M', 'M', 0, '+'}};
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
        if (length >= sizeof *magics && memcmp(bytes, magics[i], sizeof *magics) == 0)
            return true;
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
    if (starts_as_tiff(bytes->str, bytes->len))
        return refuse(name, "it is a TIFF, not a list of files", error);
    return bytes->len <= MOST_BYTES || refuse(name, "it is over the limit of 256 MiB", error);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Takes off blanks, empty cells, and the Ctrl-Z with which Windows' `copy` ends a file. */
static void trim_end(GString *path)
{
    for (;;) {
        if (g_str_has_suffix(path->str, NO_BREAK_SPACE))
            g_string_truncate(path, path->len - strlen(NO_BREAK_SPACE));
        else if (path->len && strchr(" \t,;\x1a", path->str[path->len - 1]))
            g_string_truncate(path, path->len - 1);
        else
            return;
    }
}

/* A name may start with # too, and a file that is missing must not pass for a comment. */
static bool is_remark(const char *text)
{
    if (*text != '#')
        return g_str_equal(text, "sep=");
    const char *rest = text + strspn(text, "#");
    return *rest == ' ' || !strpbrk(rest, "./") || exists(rest) || g_str_has_prefix(rest, "TYPE ");
}

/* The path in a line as people, spreadsheets and Windows write it; empty if it has none. */
static char *path_in(const char *line)
{
    if (exists(line))
        return g_strdup(line);
    GString *path = g_string_new(line + strspn(line, " \t"));
    trim_end(path);
    if (path->len > 1 && strchr("\"'", *path->str) && path->str[path->len - 1] == *path->str) {
        g_string_erase(g_string_truncate(path, path->len - 1), 0, 1);
        g_string_replace(path, "\"\"", "\"", 0);
    }
    if (!exists(path->str))
        g_string_replace(path, "\\", "/", 0);
    if (!exists(path->str) && is_remark(path->str))
        g_string_truncate(path, 0);
    return g_string_free(path, FALSE);
}

static bool has_file_in_a_cell(const char *line)
{
    g_auto(GStrv) cells = g_strsplit_set(line, ",;\t\"", -1);
    for (char **cell = cells; *cell; cell++)
        if (g_file_test(g_strstrip(*cell), G_FILE_TEST_IS_REGULAR))
            return true;
    return false;
}

/* Advice for a line that names no file. NULL if it may just be the path of a missing one. */
static const char *advice_on(const char *line, bool is_first)
{
    if (!g_utf8_validate(line, -1, NULL))
        return "save the list as UTF-8";
    if (has_file_in_a_cell(line))
        return "keep only one column, with a path on each line";
    return is_first && !strpbrk(line, "./") ? "if that line is a heading, remove it" : NULL;
}

/* A missing file fails by itself later. A line that is no path at all is refused now, since it
 * would change the common folder of the inputs, and with it where every output goes. */
static bool check_path(const char *name, const char *path, bool is_first, GError **error)
{
    const char *advice = exists(path) ? NULL : advice_on(path, is_first);
    if (!advice)
        return true;
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    g_autofree char *cause = g_strdup_printf("there is no file '%s'; %s", shown, advice);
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
