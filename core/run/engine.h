/* What the jobs of one context share: settings, devices, and memory for tiles. Safe on several
 * threads at once. */
#ifndef HT_RUN_ENGINE_H
#define HT_RUN_ENGINE_H

#include "run/slot.h"

typedef struct ht_engine ht_engine;

/* A device, and how passes run on it. */
typedef struct ht_unit {
    ht_device *device; /* NULL for the host, which only copies */
    ht_style style;
} ht_unit;

/* Copies what it needs of `options`. `log` must outlive it. It takes over `trace`, which may be
 * NULL. Opens no device. */
ht_engine *ht_engine_new(const ht_context_options *options, const ht_log *log, ht_trace *trace);
void ht_engine_free(ht_engine *engine);

const ht_context_options *ht_engine_options(const ht_engine *engine);
const ht_log *ht_engine_log(const ht_engine *engine);
/* NULL unless one was asked for. */
ht_trace *ht_engine_trace(const ht_engine *engine);

/* An array of ht_unit that belongs to the engine: its devices, opened at the first call, or for a
 * sweep that does not compute, the host. */
const GArray *ht_engine_units(ht_engine *engine, bool computes, GError **error);

/* Slots are kept between sweeps for as long as the next one wants the same. */
ht_slot *ht_engine_take_slot(ht_engine *engine, ht_device *device,
                             ht_layout *const layouts[HT_VARIANTS], GError **error);
void ht_engine_return_slot(ht_engine *engine, ht_slot *slot);

#endif
