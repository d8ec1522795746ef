/* A log that passes each warning on once, however often a graph is built. */
#ifndef HT_BASE_ONCE_H
#define HT_BASE_ONCE_H

#include "base/error.h"

/* `next` must outlive it. */
ht_log *ht_once_log_new(const ht_log *next);
void ht_once_log_free(ht_log *log);

#endif
