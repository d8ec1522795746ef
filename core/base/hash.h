#ifndef HT_BASE_HASH_H
#define HT_BASE_HASH_H

#include <glib.h>
#include <libdeflate.h>
#include <string.h>

/* For tables keyed by kernel source, on which g_str_hash would take much of a small file's time. */
static inline guint ht_hash_long_text(const void *text)
{
    return libdeflate_crc32(0, text, strlen(text));
}

#endif
