/* The plugin tester, which checks filters on generated images. */
#ifndef HT_APPS_TESTER_TESTER_H
#define HT_APPS_TESTER_TESTER_H

#include "exec/engine.h"
#include "registry/registry.h"

/* `plugin` and `keys` are as for ht_report_test. Runs take `engine`'s device and limits. */
json_t *ht_tester_report(ht_registry *registry, ht_engine *engine, const char *plugin,
                         const char *keys, GError **error);

#endif
