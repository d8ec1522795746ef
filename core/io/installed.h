/* The installed parts of halotile: its folders, and the modules that it loads on first use. */
#ifndef HT_IO_INSTALLED_H
#define HT_IO_INSTALLED_H

#include "base/error.h"

/* Returns where a folder that was configured at build time lies now, even if the whole prefix has
 * been moved. The caller frees the path. */
char *ht_installed_folder(const char *configured);

/* A module wraps a library that is slow to load, or that a build may lack, so that a job which does
 * not need it never pays for it. It exports one table of functions, called `ht_module_table`, and
 * can call nothing of the core. This returns the table of modules/NAME.so, which stays loaded. It
 * is safe on several threads. An error is HT_REFUSED, and leaves it to the caller to say what
 * needed the module. */
const void *ht_module_table_of(const char *name, GError **error);

#endif
