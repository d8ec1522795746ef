/* The halotile command: a thin layer over the public header. */
#include <stdio.h>

#include "commands.h"

static const command *const commands[] = {&run_command,     &plan_command,    &info_command,
                                          &filters_command, &devices_command, &new_command,
                                          &test_command};

static char *overview(void)
{
    GString *text = g_string_new("Usage: halotile COMMAND [OPTION...]\n\n"
                                 "Filters TIFFs of any size on any OpenCL device.\n\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const syntax *each = &commands[i]->syntax;
        g_autofree char *usage = g_strjoin(" ", each->name, each->operands, NULL);
        g_string_append_printf(text, "  %-29s %s\n", usage, each->summary);
    }
    g_string_append(text, "\nPIPELINE is an INI file, the name of an installed one, or steps:\n"
                          "  halotile run -e 'median radius=2' -e 'gaussian sigma=2' in.tif "
                          "-o out.tif\n\n"
                          "'halotile COMMAND --help' lists a command's options, and 'halotile "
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
