/* What `halotile test` does: checks filters on generated images. */
#ifndef HT_HARNESS_HARNESS_H
#define HT_HARNESS_HARNESS_H

#include "registry/registry.h"
#include "sweep/engine.h"

/* `plugin` and `keys` are as for ht_report_test. Runs take `engine`'s device and limits. */
json_t *ht_harness_report(ht_registry *registry, ht_engine *engine, const char *plugin,
                          const char *keys, GError **error);

#endif
