/* Prepares to load shared objects. */
#ifndef HT_BASE_ELF_H
#define HT_BASE_ELF_H

#include <glib.h>
#include <stdbool.h>

/* Whether `file` is an ELF object of this machine's kind that has all of its parts. The dynamic
 * loader maps one without looking at its length, so a truncated one would kill the process. */
bool ht_elf_is_whole(GBytes *file);

/* Makes a whole shared object no longer ask for the libraries whose names start with `prefix`. */
void ht_elf_drop_libraries(char *data, size_t size, const char *prefix);

#endif
