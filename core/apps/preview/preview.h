/* A contact sheet of a pipeline's steps, for one region of its input. */
#ifndef HT_APPS_PREVIEW_PREVIEW_H
#define HT_APPS_PREVIEW_PREVIEW_H

#include "exec/engine.h"
#include "pipeline/script.h"

typedef struct ht_preview {
    ht_engine *engine;
    ht_registry *registry;
    const ht_script *script;
    const char *input, *sheet;
    ht_preview_options what;
    ht_run_options options;
} ht_preview;

bool ht_preview_write(const ht_preview *preview, GError **error);

#endif
