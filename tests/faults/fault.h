/* What the libraries that inject faults share. They read these variables at every call:
 *
 *   FAULT_CALL     the function that is to fail, or * for any
 *   FAULT_NUMBER   which call of it fails, counted from 1, and anew when the number changes
 *   FAULT_AGAIN    if 1, the count starts anew after each failure
 *   FAULT_LOG      a file that gets a line for each failure
 */
#ifndef FAULT_H
#define FAULT_H

#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Adds a line to the file that `variable` names, if it is set. */
static void note(const char *variable, const char *line)
{
    const char *path = getenv(variable);
    FILE *log = path ? fopen(path, "a") : NULL;
    if (log) {
        fprintf(log, "%s\n", line);
        fclose(log);
    }
}

static bool is_due(const char *function)
{
    static atomic_long calls, counted_for;
    const char *chosen = getenv("FAULT_CALL");
    if (!chosen || (strcmp(chosen, "*") != 0 && strcmp(chosen, function) != 0))
        return false;
    long number = setting("FAULT_NUMBER");
    if (atomic_exchange(&counted_for, number) != number)
        calls = 0;
    long call = ++calls;
    return setting("FAULT_AGAIN") ? call % number == 0 : call == number;
}

#endif
