/* A new plugin is a copy of the files in templates/, with its name filled in. No file is ever
 * replaced. */
#include "scaffold.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "console.h"

static const char cl_template[] = {
#include "tools/cli/templates/filter.cl.in.inc"
};
static const char c_template[] = {
#include "tools/cli/templates/filter.c.in.inc"
};
static const char make_template[] = {
#include "tools/cli/templates/plugin.mk.in.inc"
};

static int cannot_create(const char *path)
{
    if (errno == EEXIST)
        return complain(HT_REFUSED, "%s exists already; choose another name", path);
    return complain(HT_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}

static int write_new(const char *path, const char *template, const char *name)
{
    g_autoptr(GString) text = g_string_new(template);
    g_string_replace(text, "@NAME@", name, 0);
    FILE *file = fopen(path, "wx");
    if (!file)
        return cannot_create(path);
    bool written = fputs(text->str, file) >= 0;
    if (fclose(file) == 0 && written)
        return 0;
    int status = cannot_create(path);
    unlink(path);
    return status;
}

int scaffold_write(const char *name, bool single_file)
{
    if (!g_regex_match_simple("^(?!(pipeline|source|output)$)[a-z][a-z0-9_-]*\\z", name,
                              G_REGEX_RAW, 0))
        return complain(HT_REFUSED,
                        "a filter's name is a lower-case letter, then such letters, digits, "
                        "_ or -, and not pipeline, source or output");
    g_autofree char *source =
        single_file ? g_strconcat(name, ".cl", NULL) : g_strconcat(name, "/", name, ".c", NULL);
    if (single_file)
        return write_new(source, cl_template, name);
    if (mkdir(name, 0777) != 0)
        return cannot_create(name);
    g_autofree char *makefile = g_build_filename(name, "Makefile", NULL);
    int status = write_new(source, c_template, name);
    return status ? status : write_new(makefile, make_template, name);
}

bool scaffold_has_makefile(const char *folder)
{
    g_autofree char *makefile = g_build_filename(folder, "Makefile", NULL);
    return g_file_test(makefile, G_FILE_TEST_IS_REGULAR);
}

/* A prefix of the user's own is not one that pkg-config searches. */
static char **make_environment(void)
{
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(command ? command : "/");
    const char *given = g_getenv("PKG_CONFIG_PATH");
    g_autofree char *path =
        g_strconcat(folder, "/../lib/pkgconfig", given ? ":" : NULL, given, NULL);
    return g_environ_setenv(g_get_environ(), "PKG_CONFIG_PATH", path, TRUE);
}

/* A child inherits the signals that the command blocks, and could not be interrupted. */
static void unblock_signals(void *unused G_GNUC_UNUSED)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int scaffold_make(const char *folder)
{
    g_auto(GStrv) environment = make_environment();
    g_autofree char *output = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    bool made =
        g_spawn_sync(folder, (char *[]){"make", "-s", NULL}, environment, G_SPAWN_SEARCH_PATH,
                     unblock_signals, NULL, &output, NULL, &status, &error);
    (void)fputs(output ? output : "", stderr); /* standard output is for the report */
    if (!made)
        return complain(HT_FAILED, "cannot run make in %s: %s", folder, error->message);
    return status ? complain(HT_FAILED, "make failed in %s", folder) : 0;
}
