/* Finds a device's fastest settings by timing a sample job with each. */
#ifndef HT_APPS_TUNE_TUNE_H
#define HT_APPS_TUNE_TUNE_H

#include <jansson.h>

#include "registry/registry.h"

/* Tunes each device that `choice` names, stores the results, and reports them. */
json_t *ht_tune(ht_registry *registry, const char *choice, const ht_log *log, GError **error);

#endif
