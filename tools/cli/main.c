/* The halotile command: a thin layer over the public header. */
#include <stdio.h>
#include <string.h>

#include "commands.h"

enum { NAMES_IN_A_LINE = 8 };

static const command *const commands[] = {&run_command,  &plan_command,    &preview_command,
                                          &info_command, &filters_command, &devices_command,
                                          &new_command,  &test_command,    &tune_command};

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* HT_DATA_DIR is relative to this program's folder, so that an installed copy can be moved. */
static void list_pipelines(GString *text)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_canonicalize_filename("../" HT_DATA_DIR "/pipelines", program);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    if (!files)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(files));)
        if (g_str_has_suffix(name, ".ini"))
            g_ptr_array_add(names, g_strndup(name, strlen(name) - strlen(".ini")));
    g_ptr_array_sort(names, by_name);
    g_string_append_printf(text, "\nPipelines in %s:", folder);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, "%s %s", i % NAMES_IN_A_LINE ? "" : "\n ",
                               (char *)names->pdata[i]);
    g_string_append_c(text, '\n');
}

static char *overview(void)
{
    GString *text = g_string_new("Usage: halotile COMMAND [OPTION...]\n\n"
                                 "Filters TIFFs of any size on any OpenCL device.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const syntax *each = &commands[i]->syntax;
        g_autofree char *usage = g_strjoin(" ", each->name, each->operands, NULL);
        g_string_append_printf(text, "  %-35s %s\n", usage, each->summary);
    }
    g_string_append(text, "\nPIPELINE is an INI file, the name of an installed one, or steps:\n"
                          "  halotile run -e 'median radius=2' -e 'gaussian sigma=2' in.tif "
                          "-o out.tif\n");
    list_pipelines(text);
    g_string_append(text, "\n'halotile COMMAND --help' lists a command's options, and 'halotile "
                          "--version' the version.\n");
    return g_string_free(text, FALSE);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i]->syntax.name))
            return session_perform(commands[i], argv + 1);
    if (g_str_equal(name, "--version")) {
        g_autofree char *version = g_strdup_printf("halotile %s\n", ht_version());
        return session_print(version);
    }
    g_autofree char *text = overview();
    if (g_str_equal(name, "--help") || g_str_equal(name, "-h") || g_str_equal(name, "help"))
        return session_print(text);
    if (argc > 1)
        return complain(HT_REFUSED, "unknown command '%s'; 'halotile --help' lists them", name);
    (void)fputs(text, stderr);
    return HT_REFUSED;
}
