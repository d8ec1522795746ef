/* Detects a truncated shared object. The dynamic loader maps one without looking at its length, so
 * loading it would kill the process. */
#ifndef HT_BASE_ELF_H
#define HT_BASE_ELF_H

#include <glib.h>
#include <stdbool.h>

/* Whether `file` is an ELF object of this machine's kind that has all of its parts. */
bool ht_elf_is_whole(GBytes *file);

#endif
