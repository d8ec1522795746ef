/* A plugin's files: writing them for `halotile new`, and building them for `halotile test`. */
#ifndef HT_CLI_SCAFFOLD_H
#define HT_CLI_SCAFFOLD_H

#include <stdbool.h>

/* These return the exit status, having complained if it is not 0. */

/* Writes NAME.cl, or else the folder NAME. */
int scaffold_write(const char *name, bool single_file);

bool scaffold_has_makefile(const char *folder);
int scaffold_make(const char *folder);

#endif
