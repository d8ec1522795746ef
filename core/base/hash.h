/* Hashing: a quick hash for long keys of hash tables, and ways to add values to a digest. */
#ifndef HT_BASE_HASH_H
#define HT_BASE_HASH_H

#include <glib.h>

/* A GHashFunc for tables keyed by kernel source. On such long texts, g_str_hash would take much of
 * the time that a small file needs. */
guint ht_hash_long_text(const void *text);

/* Each value goes in as text with a terminator, so a digest is the same on any machine, and "1" and
 * "23" differ from "12" and "3". A NULL text counts as an empty one. */
void ht_digest_text(GChecksum *sum, const char *text);
void ht_digest_numbers(GChecksum *sum, const double *numbers, size_t count);

/* Adds any count of numbers, as in HT_DIGEST(sum, width, height). */
#define HT_DIGEST(sum, ...)                                                                        \
    ht_digest_numbers(sum, (const double[]){__VA_ARGS__},                                          \
                      sizeof((double[]){__VA_ARGS__}) / sizeof(double))

#endif
