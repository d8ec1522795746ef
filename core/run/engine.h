/* What the jobs of one context share: settings, devices, and memory for tiles. Safe on several
 * threads at once. */
#ifndef HT_RUN_ENGINE_H
#define HT_RUN_ENGINE_H

#include "base/error.h"

typedef struct ht_engine ht_engine;

/* Copies what it needs of `options`. `log` must outlive it. Opens no device. */
ht_engine *ht_engine_new(const ht_context_options *options, const ht_log *log);
void ht_engine_free(ht_engine *engine);

#endif
