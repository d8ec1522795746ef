/* Reads and writes INI text as a list of sections and keys. Each has a `where`, its place for
 * messages, such as "cells.ini:12". Errors are HT_REFUSED. */
#ifndef HT_TEXT_INI_H
#define HT_TEXT_INI_H

#include "base/error.h"

typedef struct ht_key {
    char *name;  /* see ht_name_fold */
    char *value; /* UTF-8, with its line breaks, without quotes and comments */
    char *where;
    char *comment; /* NULL, or what followed a `;` on its first line */
    bool typed;    /* it was added or overridden by a call, not read from a file */
} ht_key;

typedef struct ht_section {
    char *name;  /* see ht_name_fold */
    char *title; /* as written */
    char *where;
    GPtrArray *keys;
} ht_section;

/* Returns an array that owns its ht_section pointers. Places are "ORIGIN:LINE". */
GPtrArray *ht_ini_parse(const char *text, const char *origin, GError **error);

/* Returns text that parses to the same sections, keys and values, for the caller to free. */
char *ht_ini_write(const GPtrArray *sections);

/* These look up a name that ht_name_fold has folded, and return NULL if there is none. */
ht_section *ht_ini_find(const GPtrArray *sections, const char *name);
ht_key *ht_section_find(const ht_section *section, const char *name);

/* Refuses a title that a header could not hold. */
ht_section *ht_section_new(const char *title, const char *where, GError **error);
void ht_section_free(ht_section *section);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ht_section, ht_section_free)

/* Refuses a key that the section already has. */
ht_key *ht_section_add(ht_section *section, const char *name, const char *value, const char *where,
                       GError **error);

/* Fails with a message that starts with "WHERE: ". */
bool ht_refuse(GError **error, const char *where, const char *format, ...) G_GNUC_PRINTF(3, 4);

#endif
