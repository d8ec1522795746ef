/* A log that drops repeated warnings. A job may build its graph many times, and each build gives
 * the same warnings. Safe on several threads. */
#ifndef HT_BASE_ONCE_H
#define HT_BASE_ONCE_H

#include "base/error.h"

/* The new log passes messages on to `next`, which must outlive it. */
ht_log *ht_once_log_new(const ht_log *next);
void ht_once_log_free(ht_log *log);

#endif
