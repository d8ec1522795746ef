/* Drops repeated warnings. A job may build its graph many times, and a batch may run many files,
 * and each of those gives the same warnings. Safe on several threads. */
#ifndef HT_BASE_ONCE_H
#define HT_BASE_ONCE_H

#include "base/error.h"

/* The texts that have been seen. */
typedef struct ht_once ht_once;

ht_once *ht_once_new(void);
void ht_once_free(ht_once *once);
/* Returns true the first time that it is given this text. */
bool ht_once_is_first(ht_once *once, const char *text);

/* A log that passes each warning on once, and every detail, to `next`, which must outlive it. */
ht_log *ht_once_log_new(const ht_log *next);
void ht_once_log_free(ht_log *log);

#endif
